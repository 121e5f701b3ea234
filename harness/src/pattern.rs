//! Says what the bad cells of an array have in common.

/// The index of the number at a position in row-major order.
pub fn index(shape: &[usize], mut position: usize) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (axis, &extent) in shape.iter().enumerate().rev() {
        (index[axis], position) = (position % extent, position / extent);
    }
    index
}

fn stride(shape: &[usize], axis: usize) -> usize {
    shape[axis + 1..].iter().product()
}

fn axis_name(shape: &[usize], axis: usize) -> String {
    match (shape.len(), axis) {
        (1, _) => "cell".into(),
        (2, 0) => "row".into(),
        (2, _) => "column".into(),
        _ => format!("layer of axis {axis}"),
    }
}

/// Where the `bad` positions lie. `cuts` holds, for each axis, the starts of all tiles but the first.
pub fn of_places(shape: &[usize], bad: &[usize], cuts: &[Vec<usize>]) -> Option<String> {
    let total: usize = shape.iter().product();
    if bad.len() == total {
        return None;
    }
    let on = |axis: usize, at: usize| at / stride(shape, axis) % shape[axis];
    let long_axes = || (0..shape.len()).filter(|&axis| shape[axis] > 1);
    // The end that the bad cells fill best is the most telling.
    let ends = long_axes().flat_map(|axis| [(axis, shape[axis] - 1, "last"), (axis, 0, "first")]);
    let ends = ends.filter(|&(axis, end, _)| bad.iter().all(|&at| on(axis, at) == end));
    if let Some((axis, _, which)) = ends.max_by_key(|&(axis, ..)| shape[axis]) {
        return Some(format!("only the {which} {}", axis_name(shape, axis)));
    }

    let cuts = |axis: usize| cuts.get(axis).map_or(&[][..], Vec::as_slice);
    let at_cut = |at| {
        long_axes().any(|a| [0, 1].iter().any(|d| cuts(a).binary_search(&(on(a, at) + d)).is_ok()))
    };
    let at_border =
        |at| long_axes().any(|axis| on(axis, at) == 0 || on(axis, at) + 1 == shape[axis]);
    // A pattern says nothing if nearly every cell fits it.
    let fits = |test: &dyn Fn(usize) -> bool| {
        bad.iter().all(|&at| test(at)) && (0..total).filter(|&at| test(at)).count() * 4 <= total * 3
    };
    if shape.len() > 1 && fits(&at_border) {
        return Some("only the edges of the array".into());
    }
    if bad.iter().any(|&at| at_cut(at)) && fits(&|at| at_cut(at) || at_border(at)) {
        return Some("only the edges of tiles".into());
    }
    let in_first_tile =
        |at| long_axes().all(|axis| cuts(axis).first().is_none_or(|&cut| on(axis, at) < cut));
    if bad.len() >= 4
        && bad.len() * 2 > (0..total).filter(|&at| !in_first_tile(at)).count()
        && !bad.iter().any(|&at| in_first_tile(at))
    {
        return Some(
            "every tile but the first, as if indices counted from the tile's corner".into(),
        );
    }
    long_axes().find_map(|axis| {
        let from = bad.iter().map(|&at| on(axis, at)).min()?;
        let tail = total / shape[axis] * (shape[axis] - from);
        let count = shape[axis] - from;
        (from > 0 && bad.len() * 4 >= tail * 3)
            .then(|| format!("only the last {count} {}s", axis_name(shape, axis)))
    })
}

/// How the values are wrong. `fits(a, b)` says whether the answer at `a` would be right at `b`,
/// and `values(at)` gives the answer and the right value.
pub fn of_values(
    shape: &[usize],
    bad: &[usize],
    fits: impl Fn(usize, usize) -> bool,
    values: impl Fn(usize) -> (f64, f64),
) -> Option<String> {
    let total: usize = shape.iter().product();
    // With fewer cells, any of these could hold by chance.
    if bad.len() < 2 || total < 4 {
        return None;
    }
    let (first, first_right) = values(bad[0]);
    if (0..total).all(|at| values(at).0 == first) {
        return Some(format!("every value is {first}"));
    }
    if let &[rows, columns] = shape
        && (0..total).all(|at| fits(at, at % rows * columns + at / rows))
    {
        return Some("the result is transposed".into());
    }
    for axis in (0..shape.len()).filter(|&axis| shape[axis] > 2) {
        let (step, name) = (stride(shape, axis), axis_name(shape, axis));
        let pairs =
            || (0..total).filter(|at| at / step % shape[axis] > 0).map(|at| (at - step, at));
        if pairs().all(|(before, after)| fits(after, before)) {
            return Some(format!("off by one: each {name} holds the value of the one before it"));
        }
        if pairs().all(|(before, after)| fits(before, after)) {
            return Some(format!("off by one: each {name} holds the value of the one after it"));
        }
    }
    let excess = first - first_right;
    let is_shifted = bad.len() == total
        && bad.iter().map(|&at| values(at)).all(|(got, right)| got - right == excess);
    is_shifted.then(|| format!("every value is off by {excess:+}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(shape: &[usize], cuts: &[Vec<usize>], is_bad: impl Fn(&[usize]) -> bool) -> String {
        let all = 0..shape.iter().product();
        of_places(shape, &Vec::from_iter(all.filter(|&at| is_bad(&index(shape, at)))), cuts)
            .unwrap_or_default()
    }

    fn values(shape: &[usize], answer: impl Fn(usize) -> usize) -> String {
        let right = |at: usize| at * at;
        let bad = Vec::from_iter((0..shape.iter().product()).filter(|&at| answer(at) != right(at)));
        let pair = |at| (answer(at) as f64, right(at) as f64);
        of_values(shape, &bad, |a, b| answer(a) == right(b), pair).unwrap_or_default()
    }

    #[test]
    fn places_are_named() {
        let cuts = [vec![16], vec![16, 32]];
        assert_eq!(places(&[30, 40], &cuts, |i| i[1] == 39), "only the last column");
        assert_eq!(places(&[30, 40], &cuts, |i| i[0] == 0), "only the first row");
        assert_eq!(
            places(&[30, 40], &cuts, |i| i[0] == 0 || i[1] == 0),
            "only the edges of the array"
        );
        assert_eq!(places(&[30, 40], &cuts, |i| i[1] % 16 == 15), "only the edges of tiles");
        assert_eq!(places(&[30, 40], &cuts, |i| i[1] >= 37), "only the last 3 columns");
        assert!(
            places(&[30, 40], &cuts, |i| i[0] >= 16 || i[1] >= 16)
                .starts_with("every tile but the first")
        );
        assert_eq!(places(&[30, 40], &cuts, |i| (i[0] * 7 + i[1]) % 5 == 0), "");
    }

    #[test]
    fn values_are_named() {
        assert_eq!(values(&[3, 4], |_| 0), "every value is 0");
        assert_eq!(values(&[3, 4], |at| (at % 3 * 4 + at / 3).pow(2)), "the result is transposed");
        assert!(
            values(&[9], |at| (at + 1).pow(2))
                .ends_with("each cell holds the value of the one after it")
        );
        assert_eq!(values(&[9], |at| at * at + 1), "every value is off by +1");
        assert_eq!(values(&[9], |at| at * 5), "");
    }
}
