//! Reads `#[shape]`, `#[tile]`, `#[grain]`, `#[footprint]`, `#[knob]` and `#[place]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, Ident, Result, Token};

/// One `array = value` of an attribute.
pub struct Entry {
    pub array: Ident,
    pub value: Expr,
}

impl Parse for Entry {
    fn parse(input: ParseStream) -> Result<Self> {
        if !input.peek2(Token![=]) {
            return Err(input.error("name the array first, as in `result = [64]`"));
        }
        let (array, _, value) = (input.parse()?, input.parse::<Token![=]>()?, input.parse()?);
        Ok(Self { array, value })
    }
}

/// The entries of one attribute.
#[derive(Default)]
pub struct Entries(pub Vec<Entry>);

impl Parse for Entries {
    fn parse(input: ParseStream) -> Result<Self> {
        Ok(Self(Punctuated::<Entry, Token![,]>::parse_terminated(input)?.into_iter().collect()))
    }
}

impl Entries {
    pub fn get(&self, array: &Ident) -> Option<&Expr> {
        self.0.iter().find(|entry| entry.array == *array).map(|entry| &entry.value)
    }

    /// Refuses an entry for anything but `arrays`, which are `what` (such as "an output").
    pub fn only_for(&self, arrays: &[&Ident], what: &str) -> Result<()> {
        match self.0.iter().find(|entry| !arrays.contains(&&entry.array)) {
            Some(Entry { array, .. }) => {
                Err(Error::new(array.span(), format!("`{array}` is not {what} of this function")))
            }
            None => Ok(()),
        }
    }
}

#[derive(Default)]
pub struct Attributes {
    pub shape: Entries,
    pub tile: Entries,
    pub grain: Entries,
    pub footprint: Entries,
    pub knob: Entries,
    pub place: Option<Expr>,
}

impl Attributes {
    /// Removes our attributes from a function's, and parses them.
    pub fn take(attributes: &mut Vec<Attribute>) -> Result<Self> {
        const NAMES: [&str; 5] = ["shape", "tile", "grain", "footprint", "knob"];
        let kind = |attribute: &Attribute| NAMES.iter().position(|n| attribute.path().is_ident(n));
        let ours: Vec<_> = attributes.extract_if(.., |a| kind(a).is_some()).collect();

        let mut all: [Entries; 5] = Default::default();
        for (attribute, kind) in ours.iter().filter_map(|a| Some((a, kind(a)?))) {
            for entry in attribute.parse_args::<Entries>()?.0 {
                if all[kind].get(&entry.array).is_some() {
                    let message =
                        format!("`{}` has two entries in #[{}]", entry.array, NAMES[kind]);
                    return Err(Error::new(entry.array.span(), message));
                }
                all[kind].0.push(entry);
            }
        }
        let [shape, tile, grain, footprint, knob] = all;
        let place = attributes.extract_if(.., |a| a.path().is_ident("place")).next();
        let place = place.map(|attribute| attribute.parse_args()).transpose()?;
        Ok(Self { shape, tile, grain, footprint, knob, place })
    }

    /// Refuses, with this advice, any attribute that is about tiles.
    pub fn only_shapes(&self, advice: &str) -> Result<()> {
        let of_tiles = [&self.tile, &self.grain, &self.footprint];
        let first = of_tiles.iter().find_map(|entries| Some(&entries.0.first()?.value));
        first.or(self.place.as_ref()).map_or(Ok(()), |value| Err(Error::new_spanned(value, advice)))
    }

    /// Whether some entry's value uses this name.
    pub fn mention(&self, name: &str) -> bool {
        let all = [&self.shape, &self.tile, &self.grain, &self.footprint];
        let values = all.iter().flat_map(|entries| &entries.0).map(|entry| &entry.value);
        values.chain(&self.place).any(|value| mentions(value.to_token_stream(), name))
    }
}

/// Whether a name is among some tokens, at any depth.
pub fn mentions(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

/// The elements of `[a, b]`, which must be one for each of the array's axes. `None` for an
/// expression of another form.
pub fn axes<'a>(value: &'a Expr, array: &Ident, rank: usize) -> Result<Option<Vec<&'a Expr>>> {
    let Expr::Array(list) = value else { return Ok(None) };
    if list.elems.len() != rank {
        let message = format!("`{array}` has rank {rank}, so give one value for each of its axes");
        return Err(Error::new_spanned(value, message));
    }
    Ok(Some(list.elems.iter().collect()))
}
