//! The serialized forms of the runtime's types. Reading one checks it.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use thalweg::abi::{Block, MAX_RANK};
use thalweg::device::Grid;
use thalweg::{Shape, Type, Values};
use thalweg_function::Cuts;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Block")]
pub struct Bounds {
    start: [usize; MAX_RANK],
    end: [usize; MAX_RANK],
}

/// Written as `["f", 32, 1]`.
pub mod element {
    use super::*;

    pub fn serialize<S: Serializer>(element: &Type, to: S) -> Result<S::Ok, S::Error> {
        (element.kind as char, element.bits, element.width).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Type, D::Error> {
        let (kind, bits, width): (char, _, _) = Deserialize::deserialize(from)?;
        let element = u8::try_from(kind).ok().map(|kind| Type { kind, bits, width });
        element.filter(|element| element.is_valid()).ok_or_else(|| Error::custom("no such type"))
    }
}

pub mod shape {
    use super::*;

    pub fn serialize<S: Serializer>(shape: &Shape, to: S) -> Result<S::Ok, S::Error> {
        shape[..].serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Shape, D::Error> {
        Shape::new(&Vec::deserialize(from)?).map_err(Error::custom)
    }
}

/// Written as bytes, which keeps every bit of a float.
pub mod values {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Form(#[serde(with = "element")] Type, Vec<u8>);

    pub fn serialize<S: Serializer>(values: &Values, to: S) -> Result<S::Ok, S::Error> {
        Form(values.element(), values.bytes().to_vec()).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Values, D::Error> {
        let Form(element, bytes) = Form::deserialize(from)?;
        if bytes.len() % element.size() != 0 {
            return Err(Error::custom(format!("{} bytes are no list of {element}", bytes.len())));
        }
        Ok(Values::from_bytes(element, &bytes))
    }
}

pub mod grid {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Form(#[serde(with = "shape")] Shape, Vec<Axis>);

    #[derive(Serialize, Deserialize)]
    struct Axis(#[serde(with = "AxisCuts")] Cuts);

    #[derive(Serialize, Deserialize)]
    #[serde(remote = "Cuts", rename_all = "lowercase")]
    enum AxisCuts {
        Every(usize),
        At(Vec<usize>),
    }

    pub fn serialize<S: Serializer>(grid: &Grid, to: S) -> Result<S::Ok, S::Error> {
        Form(grid.shape, grid.cuts().into_iter().map(Axis).collect()).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Grid, D::Error> {
        let Form(shape, axes) = Form::deserialize(from)?;
        let cuts = Vec::from_iter(axes.into_iter().map(|Axis(cuts)| cuts));
        Grid::new(shape, &cuts).map_err(Error::custom)
    }
}
