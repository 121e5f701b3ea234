//! Lab 04: sorting.

use thalweg_function::prelude::*;

use crate::{Cost, Inputs, Problem, Random};

pub const PROBLEMS: &[Problem] = &[Problem {
    reference: sort::FUNCTION,
    data: &[
        "small",
        "random",
        "sorted",
        "reversed",
        "all-equal",
        "few-distinct",
        "skewed",
        "extremes",
    ],
    generate,
    oracle: None,
    residual: None,
    callees: &[],
    cost: |inputs| Cost::Items(inputs.values::<u32>("keys").len(), "keys"),
}];

#[function]
#[shape(keys = [n], result = [n])]
fn sort(keys: In<u32, 1>, mut result: Out<u32, 1>) -> Status {
    result.fill(|i| keys[i]);
    result.slice_mut(0..keys.len()).sort_unstable();
    Ok(())
}

fn generate(inputs: &mut Inputs, data: &str, random: Random) {
    let [n] = inputs.shape("keys");
    // A key comes from the low bits of a draw, and `below` from the high ones.
    let key = |i| random.bits(i) as u32;
    let stride = u32::MAX as usize / n.max(1);
    let rising = |i| (i * stride + random.below(i, stride)) as u32;
    match data {
        "small" => inputs.fill("keys", |i| random.below(i, 100) as u32),
        "sorted" => inputs.fill("keys", rising),
        "reversed" => inputs.fill("keys", |i| rising(n - 1 - i)),
        "all-equal" => inputs.fill("keys", |_| key(0)),
        "few-distinct" => inputs.fill("keys", |i| key(random.below(i, 5))),
        // Each power of two holds about as many keys as the next, so half are below 2^16.
        "skewed" => inputs.fill("keys", |i| key(i) >> random.below(i, 32)),
        "extremes" => inputs.fill("keys", |i| {
            [0, 0, 1, key(i), key(i), u32::MAX - 1, u32::MAX, u32::MAX][random.below(i, 8)]
        }),
        _ => inputs.fill("keys", key),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use thalweg::{Data, Element};

    use super::*;

    fn draw(data: &str) -> Vec<u32> {
        let mut inputs = Inputs::default();
        inputs.push("keys", true, Data::zeros(u32::TYPE, [10_000]).unwrap());
        generate(&mut inputs, data, Random::new(1));
        inputs.values("keys").to_vec()
    }

    #[test]
    fn each_kind_of_keys_fits_its_name() {
        let distinct = |data| BTreeSet::from_iter(draw(data));
        assert!(draw("sorted").is_sorted_by(|a, b| a < b));
        assert!(draw("reversed").is_sorted_by(|a, b| a > b));
        assert_eq!([distinct("all-equal").len(), distinct("few-distinct").len()], [1, 5]);
        assert!(distinct("extremes").is_superset(&[0, u32::MAX].into()));
        let low = draw("skewed").into_iter().filter(|&key| key < 1 << 16).count();
        assert!((4500..6000).contains(&low), "{low} of 10,000 keys are below 2^16");
    }
}
