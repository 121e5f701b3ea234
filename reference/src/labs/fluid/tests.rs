//! Tests the method against known flows, and the error bound from both sides.

use std::array::from_fn;

use thalweg::{Data, Element};

use super::lattice::{Cell, WEIGHTS, direction};
use super::*;

#[test]
fn a_channel_gives_the_parabola() {
    // Row 0 is both walls, which stand half a cell outside the first and last rows of fluid.
    let (width, viscosity, force) = (24, 0.15, 1e-5);
    let solid = (0..=width).map(|i| u8::from(i == 0)).collect();
    let mut lattice = Lattice::at_rest([width + 1, 1], solid);
    let fluid = Fluid::new(viscosity as f32, force as f32).unwrap();
    lattice.advance(6000, Threads::One, |cell, is_solid| fluid.update(cell, is_solid));

    let parabola = |y: f64| force / (2.0 * viscosity) * y * (width as f64 - y);
    for i in 1..=width {
        let (_, [along, across]) = lattice.measure(i);
        let error = (along - parabola(i as f64 - 0.5)).abs() + across.abs();
        assert!(error < 0.002 * parabola(width as f64 / 2.0), "row {i} is off by {error}");
    }
}

#[test]
fn obstacles_keep_the_mass() {
    let solid = (0..13 * 17).map(obstacles("porous", [13, 17], Random::new(1))).collect();
    let (mut lattice, fluid) = (Lattice::at_rest([13, 17], solid), Fluid::new(0.05, 1e-3).unwrap());
    lattice.advance(100, Threads::One, |cell, is_solid| fluid.update(cell, is_solid));
    let mass: f64 = lattice.cells.as_flattened().iter().sum();
    assert!((mass - 13.0 * 17.0).abs() < 1e-10, "{mass}");
}

/// The largest error of another way to update a cell, in bounds, on each of several cases.
fn errors(update: impl Fn(Fluid, Cell, bool) -> Cell + Sync) -> Vec<f64> {
    let error = |(data, steps): (&str, u32)| {
        let (mut inputs, [h, w]) = (Inputs::default(), [19, 23]);
        inputs.push("solid", true, Data::zeros(u8::TYPE, [h, w]).unwrap());
        for (name, kind) in [("viscosity", f32::TYPE), ("force", f32::TYPE), ("steps", u32::TYPE)] {
            inputs.push(name, false, Data::zeros(kind, [1]).unwrap());
        }
        inputs.fill("steps", |_| steps);
        generate(&mut inputs, data, Random::new(steps.into()).fork(data));

        let fluid = Fluid::new(inputs.scalar("viscosity"), inputs.scalar("force")).unwrap();
        let mut lattice = Lattice::at_rest([h, w], inputs.values("solid").to_vec());
        lattice.advance(steps, Threads::One, |cell, is_solid| update(fluid, cell, is_solid));
        let oracle = oracle(&inputs);
        let numbers = (0..h * w).flat_map(|at| {
            let (density, [ux, uy]) = lattice.measure(at);
            [(density, oracle(0, at)), (ux, oracle(1, 2 * at)), (uy, oracle(1, 2 * at + 1))]
        });
        let errors = numbers.map(|(got, right)| (got - right.value).abs() / right.bound);
        errors.max_by(f64::total_cmp).unwrap()
    };
    let cases = ["channel", "disc", "dam", "porous"].map(|data| [5, 40, 200].map(|n| (data, n)));
    cases.into_iter().flatten().map(error).collect()
}

/// A step in `f32`, with its sums in the given order, and the given way to find a × b + c.
fn rounded(
    order: [usize; 9],
    mul_add: fn(f32, f32, f32) -> f32,
) -> impl Fn(Fluid, Cell, bool) -> Cell + Sync {
    move |fluid, cell, is_solid| {
        let (f, rate, force) = (cell.map(|f| f as f32), fluid.rate as f32, fluid.force as f32);
        let c = |q: usize| direction(q).map(|c| c as f32);
        let density: f32 = order.iter().map(|&q| f[q]).sum();
        let [ux, uy] = from_fn(|a| order.iter().map(|&q| c(q)[a] * f[q]).sum::<f32>() / density);
        let collided = from_fn(|q| {
            let (along, weight) = (mul_add(c(q)[0], ux, c(q)[1] * uy), WEIGHTS[q] as f32);
            let still = mul_add(-1.5, mul_add(ux, ux, uy * uy), 1.0);
            let shape = mul_add(along, mul_add(4.5, along, 3.0), still);
            let kept = mul_add(1.0 - rate, f[q], 3.0 * weight * c(q)[0] * force);
            mul_add(rate * weight * density, shape, kept).into()
        });
        if is_solid { fluid.update(cell, true) } else { collided }
    }
}

#[test]
fn reordered_and_fused_arithmetic_stays_far_inside_the_bound() {
    for order in [from_fn(|q| q), from_fn(|q| 8 - q), [4, 1, 3, 5, 7, 0, 2, 6, 8]] {
        for mul_add in [f32::mul_add, |a, b, c| a * b + c] {
            let errors = errors(rounded(order, mul_add));
            assert!(errors.iter().all(|&error| 0.0 < error && error < 0.1), "{errors:?}");
        }
    }
}

#[test]
fn wrong_physics_is_outside_the_bound_in_every_case() {
    let is_refused = |name: &str, update: fn(Fluid, Cell, bool) -> Cell| {
        let errors = errors(update);
        assert!(errors.iter().all(|&error| error > 1.0), "{name}: {errors:?}");
    };
    is_refused("no force", |fluid, cell, is_solid| {
        Fluid { force: 0.0, ..fluid }.update(cell, is_solid)
    });
    is_refused("a weight that is 1% off", |fluid, cell, is_solid| {
        let mut cell = fluid.update(cell, is_solid);
        cell[8] += if is_solid { 0.0 } else { 0.01 * fluid.rate * WEIGHTS[8] };
        cell
    });
    is_refused(
        "a wall that lets through",
        |fluid, cell, is_solid| {
            if is_solid { cell } else { fluid.update(cell, false) }
        },
    );
    is_refused("a wall that only mirrors rows", |fluid, cell, is_solid| {
        if is_solid { from_fn(|q| cell[6 - q / 3 * 3 + q % 3]) } else { fluid.update(cell, false) }
    });
}
