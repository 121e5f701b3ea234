//! Writes what functions, graphs and kernels have in common: the descriptor and the typed `call`.

use std::ffi::CString;

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Ident, ItemFn, Result};

use crate::attributes::Entries;
use crate::knobs;
use crate::shapes::{self, Shapes};
use crate::signature::{Parameter, Role};

/// An entry point, as the value of its field in the descriptor.
///
/// `body` holds expressions of the author's, so it is not unsafe code as a whole. It marks its own
/// unsafe calls, and keeps those expressions out of them.
pub fn entry_point(more_parameters: TokenStream, body: TokenStream) -> TokenStream {
    let frame = shapes::frame();
    let [call, closure] = ["call", "body"].map(|name| Ident::new(name, Span::mixed_site()));
    quote!(Some({
        extern "C" fn __entry(#call: *const __abi::Call, #more_parameters) -> __abi::Code {
            let #closure = &mut |#frame: ::thalweg_function::export::Frame<'_>| { #body };
            unsafe { ::thalweg_function::export::enter(#call, #closure) }
        }
        __entry
    }))
}

/// The type that shares the function's name. `entry_points` are fields of the descriptor.
pub fn companion(
    item: &ItemFn,
    parameters: &[Parameter],
    shapes: &Shapes,
    knobs: &Entries,
    entry_points: TokenStream,
) -> Result<TokenStream> {
    let choices = knobs::choices(parameters, knobs)?;
    let (visibility, name) = (&item.vis, &item.sig.ident);
    let (c_name, count) = (c_text(name.unraw()), parameters.len());
    let described = parameters.iter().enumerate().map(|(index, parameter)| {
        let Parameter { name, role, element, rank } = parameter;
        let axes = choices[index].clone().unwrap_or_else(|| shapes.text(index));
        let (name, axes, rank) = (c_text(name.unraw()), c_text(axes), *rank as u32);
        let role = match role {
            Role::Scalar if choices[index].is_some() => quote!(KNOB),
            Role::Scalar => quote!(SCALAR),
            Role::List => quote!(LIST),
            Role::Input => quote!(INPUT),
            Role::Output => quote!(OUTPUT),
        };
        quote_spanned! {element.span()=>
            ::thalweg_function::export::parameter::<#element>(#name, #axes, __abi::Role::#role, #rank)
        }
    });
    let call = typed_call(&c_name, parameters);
    Ok(quote! {
        #[doc = concat!("The exported form of `", stringify!(#name), "`.")]
        #[allow(non_camel_case_types)]
        #visibility struct #name {}

        #[allow(dead_code, unreachable_code, unused_variables, unused_unsafe)]
        #[allow(clippy::all, clippy::restriction)]
        const _: () = {
            use ::thalweg_function::abi as __abi;
            static __PARAMETERS: [__abi::Parameter; #count] = [#(#described),*];
            impl #name {
                /// The descriptor, for a host that links this function statically.
                pub const FUNCTION: __abi::Function = __abi::Function {
                    name: #c_name.as_ptr(),
                    parameters: __PARAMETERS.as_ptr(),
                    parameter_count: #count,
                    #entry_points,
                    ..__abi::Function::BLANK
                };
                #call
            }
            ::thalweg_function::export::inventory::submit!(#name::FUNCTION);
        };
    })
}

/// `f::call(graph, inputs...)`, by which a graph calls `f`.
fn typed_call(c_name: &Literal, parameters: &[Parameter]) -> TokenStream {
    let [graph, made] = ["graph", "made"].map(|name| Ident::new(name, Span::mixed_site()));
    let export = quote!(::thalweg_function::export);
    let (mut inputs, mut arguments, mut types, mut outputs) = (vec![], vec![], vec![], vec![]);
    for Parameter { name, role, element, rank } in parameters {
        let array = quote!(::thalweg_function::Array<#element, #rank>);
        let (ty, argument) = match role {
            Role::Scalar => {
                (quote!(#element), quote!(list_argument(::std::slice::from_ref(&#name))))
            }
            Role::List => (quote!(&[#element]), quote!(list_argument(#name))),
            Role::Input => (quote!(&#array), quote!(array_argument(#graph, #name))),
            Role::Output => {
                let position = outputs.len();
                outputs.push(quote!(#export::made_array(#graph, #made[#position])));
                types.push(array);
                continue;
            }
        };
        inputs.push(quote!(#name: #ty));
        arguments.push(quote!(#export::#argument));
    }
    let count = outputs.len();
    quote! {
        /// Adds a call of this function to a graph, and returns its outputs before they are ready.
        #[track_caller]
        #[allow(unused_parens)]
        pub fn call(
            #graph: &::thalweg_function::Graph, #(#inputs),*
        ) -> ::thalweg_function::Result<(#(#types),*)> {
            let mut #made = [__abi::Made::default(); #count];
            unsafe {
                #graph.call(#c_name, &[#(#arguments),*], &mut #made)?;
                Ok((#(#outputs),*))
            }
        }
    }
}

fn c_text(text: impl ToString) -> Literal {
    Literal::c_string(&CString::new(text.to_string()).expect("source text holds no NUL"))
}
