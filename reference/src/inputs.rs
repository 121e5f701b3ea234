//! The inputs of one call, by name.

use std::sync::Arc;

use rayon::prelude::*;
use thalweg::{Argument, Context, Data, Element, Values};

/// The arrays and scalars of one call, in the order of the parameters.
///
/// Asking for a name or a type that the function does not have is a fault in the lab, and panics.
#[derive(Default)]
pub struct Inputs(Vec<Input>, Vec<usize>);

struct Input {
    name: String,
    is_array: bool,
    data: Arc<Data>,
}

impl Inputs {
    /// Adds the next input. A scalar is given as an array of one value.
    pub fn push(&mut self, name: &str, is_array: bool, data: Data) {
        self.0.push(Input { name: name.into(), is_array, data: Arc::new(data) });
    }

    /// Each input's name and values.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Data)> {
        self.0.iter().map(|input| (input.name.as_str(), &*input.data))
    }

    /// The inputs as arguments of a call. They cannot be changed until those are dropped.
    pub fn arguments(&self, context: &Context) -> Vec<Argument> {
        let argument = |Input { is_array, data, .. }: &Input| match is_array {
            true => context.share(data.clone()).into(),
            false => Values::from_bytes(data.element(), data.bytes()).into(),
        };
        self.0.iter().map(argument).collect()
    }

    /// An array's values, in row-major order.
    #[track_caller]
    pub fn values<T: Element>(&self, name: &str) -> &[T] {
        self.0[self.position(name)].data.values()
    }

    /// An array's values, to change them.
    #[track_caller]
    pub fn values_mut<T: Element>(&mut self, name: &str) -> &mut [T] {
        let position = self.position(name);
        Arc::get_mut(&mut self.0[position].data).expect("no call is using it").values_mut()
    }

    /// An array's shape.
    #[track_caller]
    pub fn shape<const N: usize>(&self, name: &str) -> [usize; N] {
        self.0[self.position(name)].data.shape()[..].try_into().expect("the rank is right")
    }

    /// A scalar's value.
    #[track_caller]
    pub fn scalar<T: Element>(&self, name: &str) -> T {
        self.values(name)[0]
    }

    /// Sets each value of an array or scalar from its position in row-major order.
    #[track_caller]
    pub fn fill<T: Element>(&mut self, name: &str, value: impl Fn(usize) -> T + Sync) {
        const CHUNK: usize = 1 << 16;
        self.values_mut(name).par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, cells)| {
            cells
                .iter_mut()
                .zip(chunk * CHUNK..)
                .for_each(|(cell, position)| *cell = value(position));
        });
    }

    /// Sets the length of an array whose one axis the reference writes as `_`, and leaves its
    /// values to be filled. The length may follow from the sizes and the kind of data, but not from
    /// the seed, as a benchmark fills the same arrays again and again.
    #[track_caller]
    pub fn resize(&mut self, name: &str, len: usize) {
        let data = &self.0[self.position(name)].data;
        if data.shape().cells() != len {
            let resized = Data::zeros(data.element(), [len]).expect("a lab's cases fit in memory");
            self.replace(name, resized);
        }
    }

    /// Puts other values in the place of an input's.
    #[track_caller]
    pub fn replace(&mut self, name: &str, data: Data) {
        let position = self.position(name);
        self.0[position].data = Arc::new(data);
    }

    /// Notes where a generator has planted what the function must find, in place of any earlier note.
    pub fn plant(&mut self, places: Vec<usize>) {
        self.1 = places;
    }

    /// That note. It is for the oracle alone: no function is given it, so the reference may be wrong.
    pub fn planted(&self) -> &[usize] {
        &self.1
    }

    #[track_caller]
    fn position(&self, name: &str) -> usize {
        let position = self.0.iter().position(|input| input.name == name);
        position.unwrap_or_else(|| panic!("the function has no input `{name}`"))
    }
}
