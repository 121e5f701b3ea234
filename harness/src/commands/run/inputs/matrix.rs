//! Sparse matrices, which a function takes as three arrays and the command line gives as one file.
//!
//! Inputs named `a_starts`, `a_columns` and `a_values` make the matrix `a`. Any axis named
//! `a_height` or `a_width` must fit its rows or its columns.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use thalweg::{Data, Element, Function, Parameter, Role, Type};
use thalweg_mtx::{Csr, Reader};

use crate::case::Axis;

/// The ending of each array's name, and its type.
const ARRAYS: [(&str, Type); 3] =
    [("_starts", usize::TYPE), ("_columns", u32::TYPE), ("_values", f64::TYPE)];

pub struct Matrix<'a> {
    pub name: &'a str,
    pub arrays: [&'a Parameter; 3],
    function: &'a Function,
}

impl<'a> Matrix<'a> {
    /// The matrix of which an input is a part, if it is of any.
    pub fn holding(function: &'a Function, input: &'a Parameter) -> Option<Self> {
        let name = ARRAYS.iter().find_map(|(ending, _)| input.name.strip_suffix(ending))?;
        let [starts, columns, values] = ARRAYS.map(|(ending, element)| {
            let named = function.inputs().find(|input| input.name == format!("{name}{ending}"));
            named.filter(|input| input.kind() == (Role::INPUT, element, 1))
        });
        Some(Self { name, arrays: [starts?, columns?, values?], function })
    }

    /// Adds its arrays to the inputs that are `read` so far, whose shapes it must fit.
    pub fn read(&self, path: &Path, read: &mut BTreeMap<&'a str, Data>) -> Result<()> {
        let about = || format!("for the sparse matrix `{}`", self.name);
        let reader = Reader::open(path).with_context(about)?;
        self.check_shapes(path, reader.shape(), read)?;
        let Csr { starts, columns, values, .. } = reader.read().with_context(about)?;
        let arrays = [row_of(starts)?, row_of(columns)?, row_of(values)?];
        read.extend(self.arrays.map(|input| input.name.as_str()).into_iter().zip(arrays));
        Ok(())
    }

    fn check_shapes(
        &self,
        path: &Path,
        shape: [usize; 2],
        read: &BTreeMap<&str, Data>,
    ) -> Result<()> {
        let ([height, width], name) = (shape, self.name);
        let found = format!("`{name}` ({}) has {height} rows and {width} columns", path.display());
        let needed = |axis: &str| {
            let Axis { size, more } = Axis::read(axis);
            match size?.strip_prefix(name)? {
                "_height" => Some(height + more),
                "_width" => Some(width + more),
                _ => None,
            }
        };
        let fits_starts = needed(&self.arrays[0].axes[0]).is_none_or(|len| len == height + 1);
        ensure!(fits_starts, "{found}, but `{}` needs a square matrix", self.function.name());
        for input in self.function.inputs() {
            let Some(given) = read.get(input.name.as_str()).map(Data::shape) else { continue };
            let axes = input.axes.iter().zip(given.iter());
            let right = Vec::from_iter(axes.map(|(axis, &extent)| needed(axis).unwrap_or(extent)));
            ensure!(
                given.starts_with(&right),
                "{found}, so `{}` must have the shape {right:?}, but it has {given:?}",
                input.name
            );
        }
        Ok(())
    }
}

fn row_of<T: Element>(values: Vec<T>) -> Result<Data> {
    Ok(Data::new([values.len()], &values)?)
}
