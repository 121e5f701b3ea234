//! Turns `#[shape]` into code that names the axes and checks the inputs.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Error, Expr, ExprBinary, Ident, Result, parse_quote};

use crate::attributes::{self, Entries};
use crate::signature::{Parameter, Role};

/// The extent of each axis of each parameter. Scalars and lists have no axes.
pub struct Shapes(pub Vec<Vec<Expr>>);

impl Shapes {
    pub fn new(parameters: &[Parameter], entries: &Entries) -> Result<Self> {
        let arrays = Vec::from_iter(parameters.iter().filter(|p| p.is_array()));
        entries.only_for(&Vec::from_iter(arrays.iter().map(|p| &p.name)), "an array")?;
        let all_alike = entries.0.is_empty()
            && arrays.iter().any(|array| array.role == Role::Input)
            && arrays.iter().all(|array| array.rank == arrays[0].rank);

        let shape = |Parameter { name, role, rank, .. }: &Parameter| match entries.get(name) {
            Some(value) => match attributes::axes(value, name, *rank)? {
                Some(axes) => Ok(axes.into_iter().cloned().collect()),
                None => Err(Error::new_spanned(value, "list the axes, as in `[m, n]`")),
            },
            None if all_alike => Ok((0..*rank).map(|axis| default_axis(axis, *rank)).collect()),
            None if *role != Role::Output => Ok(vec![parse_quote!(_); *rank]),
            None => {
                let example = ["n", "m, n", "l, m, n", "k, l, m, n"][rank - 1];
                let advice = format!("say how large it is, as in `#[shape({name} = [{example}])]`");
                Err(Error::new(name.span(), format!("the shape of `{name}` is unknown: {advice}")))
            }
        };
        parameters.iter().map(shape).collect::<Result<_>>().map(Self)
    }

    /// A parameter's axes as text, for the descriptor.
    pub fn text(&self, index: usize) -> String {
        let axes = self.0[index].iter().map(|axis| axis.to_token_stream().to_string());
        let shown = axes.map(|axis| if axis.len() > 12 { "_".into() } else { axis });
        shown.collect::<Vec<_>>().join(", ")
    }

    /// Statements that bring the scalars, the lists and the names of axes into scope, and return
    /// an error if the inputs' shapes disagree.
    pub fn bind(&self, parameters: &[Parameter]) -> TokenStream {
        let frame = frame();
        let (mut bindings, mut checks) = (TokenStream::new(), TokenStream::new());
        let mut named: Vec<(&Ident, TokenStream)> = Vec::new();
        let mut implied: Vec<(&Ident, TokenStream)> = Vec::new();
        for (index, Parameter { name, role, element, rank }) in parameters.iter().enumerate() {
            let shape = format_ident!("shape_{index}", span = Span::mixed_site());
            bindings.extend(match role {
                Role::Scalar => quote!(let #name = unsafe { #frame.scalar::<#element>(#index) };),
                Role::List => quote!(let #name = unsafe { #frame.list::<#element>(#index) };),
                Role::Input => quote!(let #shape = unsafe { #frame.shape::<#rank>(#index) };),
                Role::Output => continue,
            });
            let array = name.to_string();
            for (axis, extent) in self.0[index].iter().enumerate() {
                let here = quote!((#array, &#shape, #axis));
                if let Some((name, more)) = name_plus_number(extent, parameters) {
                    implied.push((name, quote!(#shape[#axis].saturating_sub(#more))));
                }
                match axis_name(extent, parameters) {
                    Some(name) => match named.iter().find(|(known, _)| *known == name) {
                        Some((_, first)) => checks.extend(quote_spanned! {name.span()=>
                            ::thalweg_function::export::same_axis(stringify!(#name), #first, #here)?;
                        }),
                        None => {
                            bindings.extend(quote!(let #name: usize = #shape[#axis];));
                            named.push((name, here));
                        }
                    },
                    None if matches!(extent, Expr::Infer(_)) => {}
                    None => checks.extend(quote_spanned! {extent.span()=>
                        ::thalweg_function::export::expect_axis(#here, #extent)?;
                    }),
                }
            }
        }
        for (name, extent) in implied {
            if named.iter().all(|(known, _)| *known != name) {
                bindings.extend(quote!(let #name: usize = #extent;));
                named.push((name, extent));
            }
        }
        quote!(#bindings #checks)
    }
}

/// The generated code's name for its `Frame`, which no name of the author's can clash with.
pub fn frame() -> Ident {
    Ident::new("frame", Span::mixed_site())
}

fn default_axis(axis: usize, rank: usize) -> Expr {
    let name = Ident::new(["k", "l", "m", "n"][4 - rank + axis], Span::mixed_site());
    parse_quote!(#name)
}

/// The parts of an extent such as `n + 1`, which sets `n` if no axis has that name alone.
fn name_plus_number<'a>(extent: &'a Expr, given: &[Parameter]) -> Option<(&'a Ident, &'a Expr)> {
    let Expr::Binary(ExprBinary { left, op: BinOp::Add(_), right, .. }) = extent else {
        return None;
    };
    matches!(**right, Expr::Lit(_)).then_some((axis_name(left, given)?, right))
}

/// The name that an extent gives to its axis, unless it is a constant, a scalar or a formula.
fn axis_name<'a>(extent: &'a Expr, parameters: &[Parameter]) -> Option<&'a Ident> {
    let Expr::Path(path) = extent else { return None };
    let name = path.path.get_ident()?;
    let is_scalar = parameters.iter().any(|p| p.role == Role::Scalar && p.name == *name);
    (name.to_string().starts_with(char::is_lowercase) && !is_scalar).then_some(name)
}
