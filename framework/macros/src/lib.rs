//! The attributes `#[function]` and `#[graph]`. Use them through `thalweg_function`.
//!
//! Each leaves the Rust function as it is, and adds a type of the same name that holds its
//! descriptor and its `call`.

mod attributes;
mod descriptor;
mod planned;
mod shapes;
mod signature;
mod tiled;

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::{ItemFn, parse_macro_input, parse_quote};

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
/// Four more attributes may follow it. Their values are Rust expressions, which may use the
/// scalars, the lists and the names of axes.
///
/// | Attribute | Says | If left out |
/// |---|---|---|
/// | `#[shape(a = [m, k], result = [m, 2 * k])]` | the shape of each array. A lower-case name is set by its first use in an input, and `_` fits anything. | all arrays have one shape |
/// | `#[tile(result = [64, ..])]` | the largest tile: for each axis a length, `..`, or a list of bounds | one grain |
/// | `#[grain(result = [8, 1])]` | the pieces that are never cut | one cell; without `#[tile]`, the whole output |
/// | `#[footprint(a = [tile.rows(), 0..k])]` | what the tile `tile` of the first output reads | all of that input |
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
/// returns `Result<Array<T, N>>`, or a tuple of arrays in the `Result`. `#[shape]` is as for
/// [`macro@function`], and its entries that are not parameters name the outputs, in order.
#[proc_macro_attribute]
pub fn graph(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(arguments, item, planned::expand)
}

fn expand(
    arguments: TokenStream,
    item: TokenStream,
    generate: fn(&mut ItemFn, &Attributes) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let mut item = parse_macro_input!(item as ItemFn);
    let generated = Attributes::take(&mut item.attrs).and_then(|attributes| {
        if !arguments.is_empty() {
            let advice = "put each decision on a line of its own, as in `#[tile(result = [64])]`";
            return Err(syn::Error::new_spanned(proc_macro2::TokenStream::from(arguments), advice));
        }
        generate(&mut item, &attributes)
    });
    // A starter does not use its parameters yet.
    if item.block.to_token_stream().to_string().replace(' ', "").contains("todo!") {
        item.attrs.push(parse_quote!(#[allow(unused_variables, unused_mut)]));
    }
    let generated = generated.unwrap_or_else(syn::Error::into_compile_error);
    quote!(#item #generated).into()
}
