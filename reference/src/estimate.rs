//! Error bounds that follow from the computation.

/// The most that rounding to `f32` changes a number, relative to it.
const UNIT_ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;

/// A true value, and how far from it a right answer may lie.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The true value.
    pub value: f64,
    /// The largest error that rounding can explain.
    pub bound: f64,
    /// The sum of the magnitudes of the terms that made the value.
    pub scale: f64,
}

impl Estimate {
    /// A sum computed in `f32`, in any order in which no term is rounded more than `roundings`
    /// times on its way to the result.
    ///
    /// Each rounding changes a term by a factor within 1 ± u, so the error is at most
    /// ((1 + u)^roundings - 1) times the sum of the terms' magnitudes. The bound follows the terms
    /// and not the result, so it holds where they cancel, and shrinks where they are tiny.
    pub fn sum(terms: impl IntoIterator<Item = f64>, roundings: usize) -> Self {
        let add = |(value, scale): (f64, f64), term: f64| (value + term, scale + term.abs());
        let (value, scale) = terms.into_iter().fold((0.0, 0.0), add);
        // The factor's slight excess covers the rounding of this very sum, in `f64`.
        let growth = (roundings as f64 * UNIT_ROUNDOFF * 1.001).exp_m1();
        Self { value, bound: growth * scale, scale }
    }

    /// Whether an answer is within the bound. NaN never is.
    pub fn admits(&self, answer: f64) -> bool {
        (answer - self.value).abs() <= self.bound
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    fn pairwise(terms: &[f32]) -> f32 {
        match terms.split_at(terms.len() / 2) {
            ([], one) => one[0],
            (left, right) => pairwise(left) + pairwise(right),
        }
    }

    #[test]
    fn every_order_of_summation_is_admitted() {
        for seed in 0..200 {
            let (random, n) = (Random::new(seed), 1 + seed as usize * 7);
            let mut terms = Vec::from_iter((0..n).map(|i| random.wide(i)));
            let estimate = Estimate::sum(terms.iter().map(|&term| term.into()), n - 1);
            let mut sums = vec![terms.iter().sum(), terms.iter().rev().sum(), pairwise(&terms)];
            terms.sort_by(f32::total_cmp);
            sums.push(terms.iter().sum());
            assert!(sums.iter().all(|&sum| estimate.admits(sum.into())), "{sums:?} {estimate:?}");
        }
    }

    #[test]
    fn zero_is_refused_however_small_the_terms() {
        assert!(!Estimate::sum([1e-30, 2e-30], 2).admits(0.0));
    }

    #[test]
    fn terms_that_cancel_keep_their_bound() {
        let terms = [1e8_f32, 1.0, -1e8];
        let rounded: f32 = terms.iter().sum();
        assert_eq!(rounded, 0.0);
        assert!(Estimate::sum(terms.map(f64::from), 2).admits(rounded.into()));
    }

    #[test]
    fn nan_and_infinity_are_refused() {
        let estimate = Estimate::sum([1.0], 1000);
        assert!(!estimate.admits(f64::NAN) && !estimate.admits(f64::INFINITY));
    }
}
