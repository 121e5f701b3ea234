//! The attributes `#[function]`, `#[graph]` and `#[kernel]`. Use them through `thalweg_function`.
//!
//! Each adds a type with the function's name, which holds its descriptor and its `call`. A Rust
//! function is left as it is.

mod attributes;
mod descriptor;
mod kernel;
mod knobs;
mod planned;
mod shapes;
mod signature;
#[cfg(test)]
mod tests;
mod tiled;

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, quote};
use syn::{Error, FnArg, ItemFn, Pat, parse_quote};

use attributes::Attributes;

/// Exports a function that computes one tile of its outputs.
///
/// It returns `Status`, and its parameters are of these kinds:
///
/// | Parameter | Is |
/// |---|---|
/// | `a: f32` | a scalar |
/// | `bounds: &[usize]` | a short list, which the attributes below may use |
/// | `x: In<f32, 1>` | an input array |
/// | `mut result: Out<f32, 1>` | this call's tile of an output array |
/// | `scratch: Scratch` | working space |
/// | `simd: S`, where `S: Simd` | the widest vector instructions of the CPU that runs the tile |
///
/// Six more attributes may follow it. Their values are Rust expressions, which may use the
/// scalars, the lists and the names of axes.
///
/// | Attribute | Says | If left out |
/// |---|---|---|
/// | `#[shape(a = [m, k], result = [m, 2 * k])]` | the shape of each array. A lower-case name is set by its first use in an input, and `_` fits anything. | all arrays have one shape |
/// | `#[tile(result = [64, ..])]` | the largest tile: for each axis a length, `..`, or a list of bounds | one grain |
/// | `#[grain(result = [8, 1])]` | the pieces that are never cut | one cell; without `#[tile]`, the whole output |
/// | `#[footprint(a = [tile.rows(), 0..k])]` | what the tile `tile` of the first output reads | all of that input |
/// | `#[place(tile.start[0] / 64 % nodes)]` | on which of a cluster's `nodes` the tile runs | the scheduler decides |
/// | `#[knob(rows = [64, 16, 256])]` | that callers may leave out the scalar `rows: usize`, and a tuner choose it. The first choice is the default, and knobs follow all other inputs. | callers give every scalar |
///
/// Several outputs must have equally many tiles along each axis. One that `#[tile]` and `#[grain]`
/// do not name is cut like the first.
#[proc_macro_attribute]
pub fn function(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(arguments, item, tiled::expand)
}

/// Exports a function that plans a job of several calls.
///
/// Its first parameter is `graph: &Graph`, and the others are scalars, lists and `Array`s. It
/// returns `Result<Array<T, N>>`, or a tuple of arrays in the `Result`. `#[knob]` and `#[shape]` are
/// as for [`macro@function`]. The shapes that are not of parameters name the outputs, in order.
#[proc_macro_attribute]
pub fn graph(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(arguments, item, planned::expand)
}

/// Exports a function whose body is the OpenCL C `kernel` of the same name.
///
/// ```text
/// #[kernel(KERNELS)]
/// #[shape(x = [n], result = [n])]
/// #[launch(items = [n], group = [256])]
/// fn scale_gpu(a: f32, x: In<f32, 1>, result: Out<f32, 1>);
/// ```
///
/// `KERNELS` is a constant that `program!` made, and `#[shape]` is as for [`macro@function`].
/// `#[launch]` gives the work-items and the work-group on 1 to 3 axes, in OpenCL's order. The
/// work-items are rounded up to whole work-groups.
///
/// Each parameter of the OpenCL C kernel is bound by its name: to an array, to a scalar, or to the
/// extent of an axis. The kernel may leave any out, and take them in any order.
#[proc_macro_attribute]
pub fn kernel(program: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(program.into(), item.into()).unwrap_or_else(Error::into_compile_error).into()
}

/// Stands for an attribute such as `#[shape]` where no `#[function]`, `#[graph]` or `#[kernel]` has
/// taken it.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn misplaced(_: TokenStream, _: TokenStream) -> TokenStream {
    quote!(compile_error!("put `#[function]`, `#[graph]` or `#[kernel]` above this attribute");)
        .into()
}

/// Writes the code that goes with a function or a graph.
type Generate = fn(&mut ItemFn, &Attributes) -> syn::Result<Tokens>;

/// An error replaces the function, whose body would only raise more errors for the same mistake.
fn expand(arguments: TokenStream, item: TokenStream, generate: Generate) -> TokenStream {
    try_expand(arguments.into(), item.into(), generate)
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

fn try_expand(arguments: Tokens, item: Tokens, generate: Generate) -> syn::Result<Tokens> {
    if !arguments.is_empty() {
        let advice = "put each decision on a line of its own, as in `#[tile(result = [64])]`";
        return Err(Error::new_spanned(arguments, advice));
    }
    let mut item: ItemFn = syn::parse2(item)?;
    let attributes = Attributes::take(&mut item.attrs)?;
    allow_unused(&mut item, &attributes);
    let generated = generate(&mut item, &attributes)?;
    Ok(quote!(#item #generated))
}

/// Spares the author warnings about parameters that are not unused by mistake.
fn allow_unused(item: &mut ItemFn, attributes: &Attributes) {
    // A starter does not use its parameters yet.
    if attributes::mentions(item.block.to_token_stream(), "todo") {
        item.attrs.push(parse_quote!(#[allow(unused_variables, unused_mut)]));
    }
    // A scalar or a list may serve only to set a shape, a grid or a footprint.
    for parameter in &mut item.sig.inputs {
        if let FnArg::Typed(parameter) = parameter
            && let Pat::Ident(pattern) = &*parameter.pat
            && attributes.mention(&pattern.ident.to_string())
        {
            parameter.attrs.push(parse_quote!(#[allow(unused_variables)]));
        }
    }
}
