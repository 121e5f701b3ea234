//! What a caller passes to a function.

use crate::abi::{self, Type};
use crate::{Array, Element};

/// The value of one parameter that is not an output.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar or a list.
    Values(Values),
    /// An input array.
    Array(Array),
}

/// A list of values, or a scalar as a list of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Values {
    element: Type,
    len: usize,
    /// The bytes, in words so that every element type is aligned.
    words: Vec<u64>,
}

impl Values {
    /// A copy of `values`.
    pub fn new<T: Element>(values: &[T]) -> Self {
        Self::from_bytes(T::TYPE, bytemuck::cast_slice(values))
    }

    /// A copy of the values that `bytes` holds, in this machine's byte order.
    pub fn from_bytes(element: Type, bytes: &[u8]) -> Self {
        let mut words = vec![0; bytes.len().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        Self { element, len: bytes.len() / element.size(), words }
    }

    /// The type of each value.
    pub fn element(&self) -> Type {
        self.element
    }

    /// The values as bytes, in this machine's byte order.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len * self.element.size()]
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }
}

impl Argument {
    /// The form for the ABI. It points at the heap, so it stays valid if `self` is moved.
    pub(crate) fn lend(&self) -> abi::Argument {
        match self {
            Self::Array(array) => abi::Argument::shaped(array.shape().block().end),
            Self::Values(list) => abi::Argument {
                values: list.words.as_ptr().cast(),
                ..abi::Argument::shaped(abi::pad(&[list.len], 1))
            },
        }
    }
}

impl<T: Element> From<T> for Argument {
    fn from(scalar: T) -> Self {
        Self::Values(Values::new(&[scalar]))
    }
}

impl From<Values> for Argument {
    fn from(values: Values) -> Self {
        Self::Values(values)
    }
}

impl From<Array> for Argument {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl From<&Array> for Argument {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

/// All arguments of a call: a tuple of scalars, [`Values`] and arrays, or one array alone.
pub trait Arguments {
    /// The arguments, in order.
    fn into_vec(self) -> Vec<Argument>;
}

impl Arguments for &Array {
    fn into_vec(self) -> Vec<Argument> {
        vec![self.into()]
    }
}

macro_rules! tuples {
    ($(($($name:ident: $ty:ident),*))+) => {$(
        impl<$($ty: Into<Argument>),*> Arguments for ($($ty,)*) {
            fn into_vec(self) -> Vec<Argument> {
                let ($($name,)*) = self;
                vec![$($name.into()),*]
            }
        }
    )+};
}

tuples! {
    ()
    (a: A)
    (a: A, b: B)
    (a: A, b: B, c: C)
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
    (a: A, b: B, c: C, d: D, e: E, f: F)
    (a: A, b: B, c: C, d: D, e: E, f: F, g: G)
    (a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H)
}
