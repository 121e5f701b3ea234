//! Error bounds that follow from the computation.

/// The most that rounding to `f32` changes a number, relative to it.
const UNIT_ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;

/// The same for `f64`.
const UNIT_ROUNDOFF_F64: f64 = f64::EPSILON / 2.0;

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
        let (value, scale) = add_up(terms);
        // The factor's slight excess covers the rounding of this very sum, in `f64`.
        let growth = (roundings as f64 * UNIT_ROUNDOFF * 1.001).exp_m1();
        Self { value, bound: growth * scale, scale }
    }

    /// As [`sum`](Self::sum), for a sum computed in `f64`. `roundings` must cover the terms as they
    /// are given here too: their own rounding, and their addition from first to last.
    pub fn sum_f64(terms: impl IntoIterator<Item = f64>, roundings: usize) -> Self {
        let (value, scale) = add_up(terms);
        Self::rounded_f64(value, scale, roundings)
    }

    /// A `value` that was itself computed in `f64`, from terms whose magnitudes add up to `scale`.
    /// It may lie as far from the truth on one side as an answer does on the other, so the bound
    /// is twice that of `roundings` roundings.
    pub fn rounded_f64(value: f64, scale: f64, roundings: usize) -> Self {
        let growth = (roundings as f64 * UNIT_ROUNDOFF_F64 * 1.001).exp_m1();
        Self { value, bound: 2.0 * growth * scale, scale }
    }

    /// Whether an answer is within the bound. NaN never is.
    pub fn admits(&self, answer: f64) -> bool {
        (answer - self.value).abs() <= self.bound
    }
}

/// The sum of some terms, and that of their magnitudes.
fn add_up(terms: impl IntoIterator<Item = f64>) -> (f64, f64) {
    terms.into_iter().fold((0.0, 0.0), |(value, scale), term| (value + term, scale + term.abs()))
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
    fn a_sum_in_f64_admits_other_orders_but_not_single_precision() {
        for seed in 0..200 {
            let (random, n) = (Random::new(seed), 2 + seed as usize);
            let mut terms = Vec::from_iter((0..n).map(|i| random.uniform_f64(i) / 3.0));
            let estimate = Estimate::sum_f64(terms.iter().copied(), n - 1);
            terms.sort_by(f64::total_cmp);
            assert!(
                estimate.admits(terms.iter().sum()) && estimate.admits(terms.iter().rev().sum())
            );
            assert!(!estimate.admits(terms.iter().map(|&term| f64::from(term as f32)).sum()));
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
