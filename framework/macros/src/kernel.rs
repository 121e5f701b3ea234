//! `#[kernel]`: the descriptor of a function whose body is OpenCL C.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, Expr, ForeignItemFn, Ident, ItemFn, Result, parse_quote};

use crate::attributes::{self, Attributes, Entries};
use crate::descriptor::{companion, entry_point};
use crate::shapes::Shapes;
use crate::signature::{self, Parameter, Role};
use crate::tiled;

const LAUNCH: &str = "say how it is launched, as in `#[launch(items = [n], group = [256])]`";

pub fn expand(program: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let program: Expr = syn::parse2(program).map_err(|error| {
        Error::new(error.span(), "name a constant that `program!` made, as in `#[kernel(KERNELS)]`")
    })?;
    let ForeignItemFn { mut attrs, vis, sig, .. } = syn::parse2(item).map_err(|error| {
        Error::new(error.span(), "a kernel's body is in its .cl file, so end this with `;`")
    })?;
    let shape = attrs.extract_if(.., |attribute| attribute.path().is_ident("launch")).next();
    let shape = shape.ok_or_else(|| Error::new(sig.ident.span(), LAUNCH))?;
    let attributes = Attributes::take(&mut attrs)?;
    attributes.only_shapes("a kernel computes all of its outputs in one launch: remove this")?;

    let item: ItemFn = parse_quote!(#vis #sig {});
    let parameter = |(name, ty)| match () {
        _ if signature::is_named(ty, "In") => signature::array(name, Role::Input, ty),
        _ if signature::is_named(ty, "Out") => signature::array(name, Role::Output, ty),
        _ => signature::value(name, ty, tiled::ARRAYS),
    };
    let parameters = signature::typed_names(&sig)?.into_iter().map(parameter);
    let parameters = parameters.collect::<Result<Vec<_>>>()?;
    tiled::expect_output(&item, &parameters)?;

    let shapes = Shapes::new(&parameters, &attributes.shape)?;
    let layout = tiled::layout(&parameters, &shapes, &attributes)?;
    let launch = launch(&parameters, &shapes, shape.meta.require_list()?.tokens.clone())?;
    let entry_points = quote!(layout: #layout, program: &#program, launch: #launch);
    companion(&item, &parameters, &shapes, &attributes.knob, entry_points)
}

fn launch(parameters: &[Parameter], shapes: &Shapes, given: TokenStream) -> Result<TokenStream> {
    let [launch, shape] = ["launch", "shape"].map(|name| Ident::new(name, Span::mixed_site()));
    let value = if attributes::mentions(given.clone(), "todo") {
        given
    } else {
        let entries: Entries = syn::parse2(given.clone())?;
        let axes = |name| match entries.get(&Ident::new(name, Span::call_site())) {
            Some(Expr::Array(axes)) if entries.0.len() == 2 => Ok(axes),
            _ => Err(Error::new_spanned(&given, LAUNCH)),
        };
        let (items, group) = (axes("items")?, axes("group")?);
        if items.elems.len() != group.elems.len() || !(1..=3).contains(&items.elems.len()) {
            let message = "`items` and `group` need equally many axes, from 1 to 3";
            return Err(Error::new_spanned(given, message));
        }
        quote!(::thalweg_function::export::launch(&#items, &#group))
    };
    let bind = shapes.bind(parameters);
    Ok(entry_point(
        quote!(#launch: *mut __abi::Launch),
        quote! {
            #bind
            let #shape: __abi::Launch = #value;
            unsafe { #launch.write(#shape) };
            Ok(())
        },
    ))
}
