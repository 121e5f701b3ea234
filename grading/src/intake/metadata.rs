//! Loads only the wanted keys of Gradescope's YAML file.
//!
//! The file repeats all the feedback on every try of every student. That passes by, and is not kept.

use std::io::{BufRead, BufReader};

use anyhow::{Context, Result};
use yaml_rust2::parser::{Event, MarkedEventReceiver, Parser};
use yaml_rust2::scanner::Marker;
use yaml_rust2::{Yaml, YamlLoader};

use super::node::{Node, decode};

/// Reads a map of maps, and calls `each` with the outer keys and their maps. Those have only `keys`.
pub fn read(
    file: &Node,
    keys: &[&str],
    mut each: impl FnMut(&Yaml, &Yaml) -> Result<()>,
) -> Result<()> {
    let mut unread = Ok(());
    let lines = BufReader::new(file.spool()?).split(b'\n');
    let text = lines
        .map_while(|line| line.map_err(|error| unread = Err(error)).ok())
        .flat_map(|line| Vec::from_iter(decode(line).chars().chain(['\n'])));
    let mut sieve =
        Sieve { loader: YamlLoader::default(), keys, depth: 0, is_value: false, is_wanted: false };
    let parsed = Parser::new(text).load(&mut sieve, false);
    unread?;
    parsed?;
    let listed = sieve.loader.documents().first().and_then(Yaml::as_hash);
    let listed = listed.context("it lists no submissions, or has one key twice")?;
    listed.iter().try_for_each(|(key, map)| each(key, map))
}

/// Stands between the parser and the loader.
struct Sieve<'a> {
    loader: YamlLoader,
    keys: &'a [&'a str],
    /// How many maps and lists are open. The inner maps' keys and values start at 2.
    depth: usize,
    /// Whether the next to start there is a value.
    is_value: bool,
    /// Whether the latest key there is one of `keys`.
    is_wanted: bool,
}

impl MarkedEventReceiver for Sieve<'_> {
    fn on_event(&mut self, event: Event, marker: Marker) {
        let opens = matches!(event, Event::MappingStart(..) | Event::SequenceStart(..));
        let closes = matches!(event, Event::MappingEnd | Event::SequenceEnd);
        self.depth -= usize::from(closes);
        if self.depth < 2 {
            self.is_value = false;
        } else if self.depth == 2 && !closes {
            if !self.is_value {
                self.is_wanted =
                    matches!(&event, Event::Scalar(key, ..) if self.keys.contains(&key.as_str()));
            }
            self.is_value = !self.is_value;
        }
        if self.depth < 2 || self.is_wanted {
            self.loader.on_event(event, marker);
        }
        self.depth += usize::from(opens);
    }
}
