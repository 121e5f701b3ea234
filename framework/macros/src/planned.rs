//! `#[graph]`: the entry point of a function that plans other calls.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, GenericArgument, Ident, ItemFn, Result, ReturnType, Type};

use crate::attributes::Attributes;
use crate::descriptor::{companion, entry_point};
use crate::shapes::{self, Shapes};
use crate::signature::{self, Parameter, Role};

const ARRAYS: &str = "a graph takes an array as `Array<f32, 1>`, and returns its outputs";

pub fn expand(item: &mut ItemFn, attributes: &Attributes) -> Result<TokenStream> {
    attributes
        .only_shapes("a graph has no tiles of its own: put this on the functions that it calls")?;
    let mut parameters = inputs(item)?;
    let first_output = parameters.len();
    parameters.extend(outputs(item, &parameters, attributes)?);
    let shapes = Shapes::new(&parameters, &attributes.shape)?;

    let frame = shapes::frame();
    let [function, graph, planner, handles] = ["function", "graph", "planner", "handles"]
        .map(|name| Ident::new(name, Span::mixed_site()));
    let export = quote!(::thalweg_function::export);
    let (mut arguments, mut results, mut publish) = (Vec::new(), Vec::new(), TokenStream::new());
    for (index, Parameter { name, role, .. }) in parameters.iter().enumerate() {
        match role {
            Role::Scalar | Role::List => arguments.push(quote!(#name)),
            Role::Input => arguments.push(quote!(unsafe { #frame.array(#index, &#graph) })),
            Role::Output => {
                let result = format_ident!("result_{index}", span = Span::mixed_site());
                let (text, position) = (name.to_string(), index - first_output);
                for (axis, extent) in shapes.0[index].iter().enumerate() {
                    if !matches!(extent, Expr::Infer(_)) {
                        publish.extend(quote_spanned! {extent.span()=>
                            #export::check_output((#text, &#result.shape(), #axis), #extent)?;
                        });
                    }
                }
                let handle = quote!(#export::array_argument(&#graph, &#result).handle);
                publish.extend(quote!(unsafe { #handles.add(#position).write(#handle) };));
                results.push(result);
            }
        }
    }

    let (name, bind) = (&item.sig.ident, shapes.bind(&parameters));
    let plan = entry_point(
        quote!(#planner: *const __abi::Planner, #handles: *mut __abi::Handle),
        quote! {
            // A scalar or an axis may have the function's name, and would then hide it.
            let #function = #name;
            #bind
            let #graph = unsafe { #frame.graph(#planner) };
            #[allow(unused_parens)]
            let (#(#results),*) = #function(&#graph, #(#arguments),*)?;
            #publish
            Ok(())
        },
    );
    let entry_points = quote!(plan: #plan);
    companion(item, &parameters, &shapes, &attributes.knob, entry_points)
}

fn inputs(item: &ItemFn) -> Result<Vec<Parameter>> {
    let mut typed = signature::typed_names(&item.sig)?.into_iter();
    if !matches!(typed.next(), Some((_, Type::Reference(to))) if signature::is_named(&to.elem, "Graph"))
    {
        return Err(Error::new(
            item.sig.ident.span(),
            "a graph's first parameter is `graph: &Graph`",
        ));
    }
    let parameter = |(name, ty)| match signature::is_named(ty, "Array") {
        true => signature::array(name, Role::Input, ty),
        false => signature::value(name, ty, ARRAYS),
    };
    typed.map(parameter).collect()
}

/// The returned arrays, named by the entries of `#[shape]` that are not inputs.
fn outputs(item: &ItemFn, inputs: &[Parameter], given: &Attributes) -> Result<Vec<Parameter>> {
    let returned = match &item.sig.output {
        ReturnType::Type(_, ty) if signature::is_named(ty, "Result") => {
            signature::type_arguments(ty)
        }
        _ => Vec::new(),
    };
    let types = match returned[..] {
        [GenericArgument::Type(Type::Tuple(tuple))] => tuple.elems.iter().collect(),
        [GenericArgument::Type(ty)] => vec![ty],
        _ => Vec::new(),
    };
    if types.is_empty() || !types.iter().all(|ty| signature::is_named(ty, "Array")) {
        let message = "a graph returns its outputs, as in `-> Result<Array<f32, 1>>`";
        return Err(Error::new(item.sig.ident.span(), message));
    }

    let mut names = Vec::from_iter(given.shape.0.iter().map(|entry| entry.array.clone()));
    names.retain(|name| inputs.iter().all(|input| input.name != *name));
    if names.is_empty() {
        names.push(Ident::new("result", item.sig.ident.span()));
    }
    if names.len() != types.len() {
        let message = "`#[shape]` must name each array that the graph returns, and nothing unknown";
        return Err(Error::new(item.sig.ident.span(), message));
    }
    names
        .into_iter()
        .zip(types)
        .map(|(name, ty)| signature::array(name, Role::Output, ty))
        .collect()
}
