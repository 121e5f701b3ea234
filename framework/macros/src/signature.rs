//! Sorts a function's parameters into their roles, and explains a signature that cannot work.

use quote::ToTokens;
use syn::{
    Error, Expr, FnArg, GenericArgument, Ident, Lit, Pat, PathArguments, PathSegment, Result,
    Signature, Type,
};

use crate::attributes::mentions;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Scalar,
    List,
    Input,
    Output,
}

/// A parameter that the descriptor lists.
pub struct Parameter {
    pub name: Ident,
    pub role: Role,
    pub element: Type,
    pub rank: usize,
}

impl Parameter {
    pub fn is_array(&self) -> bool {
        matches!(self.role, Role::Input | Role::Output)
    }
}

/// The names of the parameters in one role.
pub fn names(parameters: &[Parameter], role: Role) -> Vec<&Ident> {
    parameters.iter().filter(|p| p.role == role).map(|p| &p.name).collect()
}

/// The name and type of each of a plain function's parameters.
pub fn typed_names(signature: &Signature) -> Result<Vec<(Ident, &Type)>> {
    if let Some(keyword) = signature.asyncness {
        return Err(Error::new(keyword.span, "a Thalweg function cannot be `async`"));
    }
    let typed = signature.inputs.iter().map(|argument| match argument {
        FnArg::Typed(typed) if mentions(typed.ty.to_token_stream(), "static") => {
            let message = "this is lent only until the function returns, so remove `'static`";
            Err(Error::new_spanned(&typed.ty, message))
        }
        FnArg::Typed(typed) => match &*typed.pat {
            Pat::Ident(pattern) => Ok((pattern.ident.clone(), &*typed.ty)),
            other => Err(Error::new_spanned(other, "give this parameter a plain name")),
        },
        other => Err(Error::new_spanned(other, "a Thalweg function cannot take `self`")),
    });
    typed.collect()
}

/// The last name of a type's path, with its arguments: `In<f32, 1>` of `prelude::In<f32, 1>`.
pub fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match ty {
        Type::Path(path) => path.path.segments.last(),
        Type::Group(group) => last_segment(&group.elem),
        _ => None,
    }
}

pub fn is_named(ty: &Type, name: &str) -> bool {
    last_segment(ty).is_some_and(|segment| segment.ident == name)
}

/// A type's arguments, without lifetimes.
pub fn type_arguments(ty: &Type) -> Vec<&GenericArgument> {
    match last_segment(ty).map(|segment| &segment.arguments) {
        Some(PathArguments::AngleBracketed(list)) => {
            list.args.iter().filter(|a| !matches!(a, GenericArgument::Lifetime(_))).collect()
        }
        _ => Vec::new(),
    }
}

/// Reads an array type such as `In<f32, 2>`.
pub fn array(name: Ident, role: Role, ty: &Type) -> Result<Parameter> {
    if let [GenericArgument::Type(element), GenericArgument::Const(Expr::Lit(rank))] =
        type_arguments(ty)[..]
        && let Lit::Int(rank) = &rank.lit
        && let rank @ 1..=4 = rank.base10_parse()?
    {
        return Ok(Parameter { name, role, element: number(element)?, rank });
    }
    Err(Error::new_spanned(ty, "give an element type and a rank from 1 to 4, as in `<f32, 2>`"))
}

/// Reads a scalar or a list. `arrays` says how this kind of function spells its arrays.
pub fn value(name: Ident, ty: &Type, arrays: &str) -> Result<Parameter> {
    let (role, element) = match ty {
        Type::Reference(reference) if reference.mutability.is_none() => match &*reference.elem {
            Type::Slice(slice) => (Role::List, &*slice.elem),
            other => {
                number(other)?;
                return Err(Error::new_spanned(ty, "take this parameter by value, without `&`"));
            }
        },
        Type::Reference(_) | Type::Ptr(_) => return Err(Error::new_spanned(ty, arrays)),
        _ if !type_arguments(ty).is_empty() => return Err(Error::new_spanned(ty, arrays)),
        _ => (Role::Scalar, ty),
    };
    Ok(Parameter { name, role, element: number(element)?, rank: 0 })
}

/// Refuses the likeliest types that are not elements. The compiler refuses the rest, less briefly.
fn number(ty: &Type) -> Result<Type> {
    const OTHERS: [&str; 7] = ["bool", "char", "str", "String", "isize", "i128", "u128"];
    let Some(other) = OTHERS.iter().find(|name| is_named(ty, name)) else { return Ok(ty.clone()) };
    let advice = "use u8 to u64, i8 to i64, usize, f32 or f64";
    Err(Error::new_spanned(
        ty,
        format!("`{other}` cannot be passed to a Thalweg function: {advice}"),
    ))
}
