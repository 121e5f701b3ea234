//! Lab 06: bodies that pull on one another.

use std::array::from_fn;

use rayon::prelude::*;
use thalweg_function::prelude::*;

use crate::{Cost, Estimate, Inputs, Oracle, Problem, Random};

pub const PROBLEMS: &[Problem] = &[
    Problem {
        reference: forces::FUNCTION,
        data: &["digits", "cloud", "orbits", "far", "wide", "twins", "invalid"],
        generate: |inputs, data, random| {
            let [n] = inputs.shape("bodies");
            inputs.fill("bodies", |i| draw(data, random, i, n)[0]);
            inputs.fill("eps2", |_| softening(data));
        },
        oracle: Some(forces_oracle),
        residual: None,
        cost: |inputs| Cost::Flops(PAIR_FLOPS * inputs.shape::<1>("bodies")[0].pow(2)),
        callees: &[],
    },
    Problem {
        reference: leapfrog::FUNCTION,
        data: &["digits", "cloud", "orbits", "invalid"],
        generate: |inputs, data, random| {
            generate_state(inputs, data, random);
            inputs.fill("dt", |_| if data == "digits" { 0.0625_f32 } else { 0.015625 });
        },
        oracle: Some(leapfrog_oracle),
        residual: None,
        cost: |inputs| {
            let steps = inputs.scalar::<u32>("steps") as usize;
            Cost::Flops(PAIR_FLOPS * inputs.shape::<2>("state")[1].pow(2) * steps)
        },
        callees: &[],
    },
    Problem {
        reference: energy::FUNCTION,
        data: &["digits", "cloud", "orbits", "twins", "invalid"],
        generate: generate_state,
        oracle: Some(energy_oracle),
        residual: None,
        cost: |inputs| Cost::Items(inputs.shape::<2>("state")[1].pow(2), "pairs"),
        callees: &[],
    },
];

/// The operations that one body's pull on another is counted as, by custom.
const PAIR_FLOPS: usize = 20;

/// The roundings in one pull. The squared distance has 6, and its power of 3/2 makes them 9. The
/// reciprocal root may be off by 12, as OpenCL's root and division together may, or an estimate
/// after Newton's step. Its cube makes them 36. The offset and four products add 5.
const PAIR_ROUNDINGS: usize = 50;

/// The roundings in a drift or a kick, however it is written.
const MOVE_ROUNDINGS: usize = 4;

#[function]
#[shape(bodies = [n], result = [n])]
fn forces(bodies: In<[f32; 4], 1>, eps2: f32, mut result: Out<[f32; 4], 1>) -> Status {
    check(eps2)?;
    let bodies = bodies.slice(0..bodies.len());
    result.fill(|i| acceleration(bodies, i, eps2));
    Ok(())
}

#[function]
#[shape(state = [2, n], result = [2, n])]
fn leapfrog(
    state: In<[f32; 4], 2>,
    eps2: f32,
    dt: f32,
    steps: u32,
    mut result: Out<[f32; 4], 2>,
) -> Status {
    check(eps2)?;
    let [_, n] = state.shape();
    let [mut bodies, mut velocities] = [0, 1].map(|row| state.row(row, 0..n).to_vec());
    let advance = |values: &mut [[f32; 4]], rates: &[[f32; 4]], time: f32| {
        for (value, rate) in values.iter_mut().zip(rates) {
            (0..3).for_each(|axis| value[axis] += rate[axis] * time);
        }
    };
    for _ in 0..steps {
        advance(&mut bodies, &velocities, dt / 2.0);
        let accelerations = Vec::from_iter((0..n).map(|i| acceleration(&bodies, i, eps2)));
        advance(&mut velocities, &accelerations, dt);
        advance(&mut bodies, &velocities, dt / 2.0);
    }
    result.fill(|[row, i]| [&bodies, &velocities][row][i]);
    Ok(())
}

#[function]
#[shape(state = [2, n], result = [n])]
fn energy(state: In<[f32; 4], 2>, eps2: f32, mut result: Out<f32, 1>) -> Status {
    check(eps2)?;
    let [bodies, velocities] = [0, 1].map(|row| state.row(row, 0..state.shape()[1]));
    result.fill(|i| energy_terms(bodies, velocities[i], i, eps2).sum::<f64>() as f32);
    Ok(())
}

fn check(eps2: f32) -> Status {
    ensure!(eps2 > 0.0, "eps2 is {eps2}, but must be more than 0");
    Ok(())
}

fn acceleration(bodies: &[[f32; 4]], i: usize, eps2: f32) -> [f32; 4] {
    let mut sum = [0.0; 4];
    for other in bodies {
        let d: [f32; 3] = from_fn(|axis| other[axis] - bodies[i][axis]);
        let squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps2;
        let strength = other[3] / (squared * squared.sqrt());
        (0..3).for_each(|axis| sum[axis] += strength * d[axis]);
    }
    sum
}

/// A body's kinetic energy, and then its half of the potential energy of each pair that it is in.
fn energy_terms(
    bodies: &[[f32; 4]],
    velocity: [f32; 4],
    i: usize,
    eps2: f32,
) -> impl Iterator<Item = f64> {
    let body = widen(bodies[i]);
    let others = (0..bodies.len()).filter(move |&j| j != i).map(|j| widen(bodies[j]));
    let potentials = others.map(move |other| -other[3] / separation(body, other, eps2).1);
    let terms = [length(widen(velocity)).powi(2)].into_iter().chain(potentials);
    terms.map(move |term| body[3] * term / 2.0)
}

fn softening(data: &str) -> f32 {
    match data {
        "digits" => 4.0,
        "wide" => 1e-6,
        "invalid" => 0.0,
        _ => 0.015625,
    }
}

/// Body i of n, and its velocity.
fn draw(data: &str, random: Random, i: usize, n: usize) -> [[f32; 4]; 2] {
    let at = 8 * if data == "twins" { i / 2 } else { i };
    let number = if data == "digits" { Random::digit } else { Random::uniform };
    let [x, y, z, weight, vx, vy, vz] = from_fn(|k| number(random, at + k));
    let (mass, velocity) = ((1.0 + weight / 2.0) / n as f32, [vx, vy, vz, 0.0]);
    match data {
        "digits" => [[x, y, z, weight.abs()], velocity],
        "far" => [[x + 1000.0, y - 2000.0, z, mass], velocity],
        "wide" => [[x, y, z, random.wide(at + 7).abs()], velocity],
        // A star, and light planets that circle it.
        "orbits" if i == 0 => [[0.0, 0.0, 0.0, 1.0], [0.0; 4]],
        "orbits" => {
            let (radius, (sin, cos)) = (1.5 + x / 2.0, (y * std::f32::consts::PI).sin_cos());
            let (body, speed) =
                ([radius * cos, radius * sin, z / 8.0, mass / 64.0], radius.powf(-0.5));
            [body, [-speed * sin, speed * cos, 0.0, 0.0]]
        }
        _ => [[x, y, z, mass], velocity],
    }
}

fn generate_state(inputs: &mut Inputs, data: &str, random: Random) {
    let [_, n] = inputs.shape("state");
    inputs.fill("state", |at| draw(data, random, at % n, n)[at / n]);
    inputs.fill("eps2", |_| softening(data));
}

fn widen(vector: [f32; 4]) -> [f64; 4] {
    vector.map(f64::from)
}

fn length([x, y, z, _]: [f64; 4]) -> f64 {
    (x * x + y * y + z * z).sqrt()
}

/// The offset from one body to another, and their softened distance.
fn separation(from: [f64; 4], to: [f64; 4], eps2: f32) -> ([f64; 3], f64) {
    let d: [f64; 3] = from_fn(|axis| to[axis] - from[axis]);
    (d, (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + f64::from(eps2)).sqrt())
}

fn exactly(value: f64) -> Estimate {
    Estimate::sum([value], 0)
}

fn forces_oracle(inputs: &Inputs) -> Oracle<'_> {
    let (bodies, eps2) = (inputs.values::<[f32; 4]>("bodies"), inputs.scalar("eps2"));
    Box::new(move |_, at| {
        let (body, axis) = (widen(bodies[at / 4]), at % 4);
        let pull = |&other: &[f32; 4]| {
            let (d, distance) = separation(body, widen(other), eps2);
            f64::from(other[3]) * d[axis] / distance.powi(3)
        };
        match axis {
            3 => exactly(0.0),
            _ => Estimate::sum(bodies.iter().map(pull), PAIR_ROUNDINGS + bodies.len()),
        }
    })
}

fn energy_oracle(inputs: &Inputs) -> Oracle<'_> {
    let (state, eps2) = (inputs.values::<[f32; 4]>("state"), inputs.scalar("eps2"));
    let (bodies, velocities) = state.split_at(state.len() / 2);
    // A term has fewer roundings than a pull.
    let roundings = PAIR_ROUNDINGS + bodies.len();
    Box::new(move |_, i| Estimate::sum(energy_terms(bodies, velocities[i], i, eps2), roundings))
}

/// A true vector, and the radius of the ball around it in which a right answer lies.
#[derive(Clone, Copy)]
struct Ball {
    centre: [f64; 4],
    radius: f64,
}

impl Ball {
    /// Adds `rate` times `time`. Both errors carry over, and the roundings add theirs.
    fn advance(&mut self, rate: Self, time: f64) {
        let sizes = [length(self.centre) + self.radius, (length(rate.centre) + rate.radius) * time];
        self.radius += rate.radius * time.abs() + Estimate::sum(sizes, MOVE_ROUNDINGS).bound;
        (0..3).for_each(|axis| self.centre[axis] += rate.centre[axis] * time);
    }

    /// The acceleration of body i. At a softened distance s, a pull is at most m / s², and an error
    /// of e in the offset changes it by at most 2 m e / s³.
    fn acceleration(bodies: &[Self], i: usize, eps2: f32) -> Self {
        let (mut centre, mut size, mut radius) = ([0.0; 4], 0.0, 0.0);
        for other in bodies[..i].iter().chain(&bodies[i + 1..]) {
            let (d, distance) = separation(bodies[i].centre, other.centre, eps2);
            let (mass, error) = (other.centre[3], bodies[i].radius + other.radius);
            let strength = mass / distance.powi(3);
            (0..3).for_each(|axis| centre[axis] += strength * d[axis]);
            let nearest = (distance - error).max(f64::from(eps2).sqrt());
            let most = mass.abs() / nearest.powi(2);
            size += most;
            radius += 2.0 * most * error / nearest;
        }
        Self { centre, radius: radius + Estimate::sum([size], PAIR_ROUNDINGS + bodies.len()).bound }
    }
}

/// Takes the same steps in `f64`, and carries a bound along with each position and velocity.
fn leapfrog_oracle(inputs: &Inputs) -> Oracle<'_> {
    let ([_, n], eps2) = (inputs.shape("state"), inputs.scalar("eps2"));
    let dt = f64::from(inputs.scalar::<f32>("dt"));
    let ball = |&vector| Ball { centre: widen(vector), radius: 0.0 };
    let mut state = Vec::from_iter(inputs.values("state").iter().map(ball));
    let (bodies, velocities) = state.split_at_mut(n);
    let advance = |values: &mut [Ball], rates: &[Ball], time| {
        values.iter_mut().zip(rates).for_each(|(value, &rate)| value.advance(rate, time));
    };
    for _ in 0..inputs.scalar::<u32>("steps") {
        advance(bodies, velocities, dt / 2.0);
        let accelerations = (0..n).into_par_iter().map(|i| Ball::acceleration(bodies, i, eps2));
        advance(velocities, &accelerations.collect::<Vec<_>>(), dt);
        advance(bodies, velocities, dt / 2.0);
    }
    Box::new(move |_, at| match (state[at / 4], at % 4) {
        (Ball { centre, .. }, 3) => exactly(centre[3]),
        // With no scale, no error is put down to rounding: a wrong method is near the truth too.
        (Ball { centre, radius }, axis) => {
            Estimate { value: centre[axis], bound: radius, scale: 0.0 }
        }
    })
}

#[cfg(test)]
mod tests {
    use thalweg::{Data, Element};
    use thalweg_function::testing::Cells;

    use super::*;

    /// Generated inputs, whose array has this name and shape.
    fn inputs(problem: usize, name: &str, shape: &[usize], data: &str, steps: u32) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.push(name, true, Data::zeros(<[f32; 4]>::TYPE, shape).unwrap());
        for (name, element) in [("eps2", f32::TYPE), ("dt", f32::TYPE), ("steps", u32::TYPE)] {
            inputs.push(name, false, Data::zeros(element, [1]).unwrap());
        }
        inputs.fill("steps", |_| steps);
        (PROBLEMS[problem].generate)(&mut inputs, data, Random::new(shape[shape.len() - 1] as u64));
        inputs
    }

    fn admits(oracle: &Oracle, answer: &[[f32; 4]]) -> bool {
        answer.as_flattened().iter().enumerate().all(|(at, &x)| oracle(0, at).admits(x.into()))
    }

    /// Adds up the pulls of `sources` in their order, with this reciprocal root.
    fn pulls(
        on: &[[f32; 4]],
        sources: &[[f32; 4]],
        eps2: f32,
        root: fn(f32) -> f32,
    ) -> Vec<[f32; 4]> {
        let add = |body: &[f32; 4], sum: [f32; 4], other: &[f32; 4]| {
            let d: [f32; 4] = from_fn(|k| if k < 3 { other[k] - body[k] } else { 0.0 });
            let y = root(d.iter().fold(eps2, |sum, d| sum + d * d));
            from_fn(|k| sum[k] + other[3] * y * y * y * d[k])
        };
        on.iter().map(|b| sources.iter().fold([0.0; 4], |sum, other| add(b, sum, other))).collect()
    }

    fn root(x: f32) -> f32 {
        1.0 / x.sqrt()
    }

    /// As far off as x86's estimate may be.
    fn estimate(x: f32) -> f32 {
        root(x) * (1.0 + 1.5 / 4096.0)
    }

    fn refined(x: f32) -> f32 {
        estimate(x) * (1.5 - 0.5 * x * estimate(x) * estimate(x))
    }

    #[test]
    fn the_bound_on_forces_admits_rounding_and_no_more() {
        for data in ["digits", "cloud", "orbits", "far", "wide", "twins"] {
            for n in [3, 17, 300] {
                let inputs = inputs(0, "bodies", &[n], data, 0);
                let (bodies, eps2) = (inputs.values::<[f32; 4]>("bodies"), inputs.scalar("eps2"));
                let oracle = forces_oracle(&inputs);
                let passes = |sources: &[_], eps2, root| {
                    admits(&oracle, &pulls(bodies, sources, eps2, root))
                };
                let (mut backwards, mut heavy_first) = (bodies.to_vec(), bodies.to_vec());
                backwards.reverse();
                heavy_first.sort_by(|a, b| b[3].total_cmp(&a[3]));
                for order in [bodies, &backwards, &heavy_first] {
                    assert!(
                        passes(order, eps2, root) && passes(order, eps2, refined),
                        "{data} {n}"
                    );
                }
                assert!(!passes(bodies, eps2, estimate), "{data} {n}");
                // Where masses differ widely, a light body and the softening hardly matter.
                if data != "wide" {
                    assert!(!passes(&bodies[..n - 1], eps2, root), "{data} {n}");
                    assert!(!passes(bodies, eps2 * eps2, root), "{data} {n}");
                }
            }
        }
    }

    /// Steps in which the bodies drift for a share `before` of `dt`, are kicked, and drift the rest.
    fn integrate(inputs: &Inputs, before: f32) -> Vec<[f32; 4]> {
        let (mut state, dt) =
            (inputs.values::<[f32; 4]>("state").to_vec(), inputs.scalar::<f32>("dt"));
        let (bodies, velocities) = state.split_at_mut(inputs.shape::<2>("state")[1]);
        let add = |to: &mut [[f32; 4]], rates: &[[f32; 4]], time: f32| {
            (0..to.len()).for_each(|i| to[i] = from_fn(|k| rates[i][k].mul_add(time, to[i][k])));
        };
        for _ in 0..inputs.scalar::<u32>("steps") {
            add(bodies, velocities, before * dt);
            add(velocities, &pulls(bodies, bodies, inputs.scalar("eps2"), refined), dt);
            add(bodies, velocities, (1.0 - before) * dt);
        }
        state
    }

    #[test]
    fn the_bound_on_steps_admits_leapfrog_and_no_method_of_first_order() {
        for (data, steps) in [("digits", 1), ("digits", 12), ("cloud", 12), ("orbits", 100)] {
            for n in [2, 5, 64] {
                let inputs = inputs(1, "state", &[2, n], data, steps);
                let oracle = leapfrog_oracle(&inputs);
                let verdicts =
                    [0.5, 0.0, 1.0].map(|share| admits(&oracle, &integrate(&inputs, share)));
                assert_eq!(verdicts, [true, false, false], "{data} {n}");
            }
        }
    }

    #[test]
    fn a_binary_star_comes_round_and_keeps_its_energy() {
        // Two masses of 1/2, a distance of 1 apart, circle in a time of 2 π with an energy of -1/8.
        let start = [
            [0.5, 0.0, 0.0, 0.5],
            [-0.5, 0.0, 0.0, 0.5],
            [0.0, 0.5, 0.0, 0.0],
            [0.0, -0.5, 0.0, 0.0],
        ];
        let (state, mut end) = (Cells::new([2, 2], start), Cells::filled([2, 2], [0.0; 4]));
        leapfrog(
            state.input(),
            1e-12,
            std::f32::consts::TAU / 1000.0,
            1000,
            end.tile([0..2, 0..2]),
        )
        .unwrap();
        let mut pairs = end.values().as_flattened().iter().zip(start.as_flattened());
        assert!(pairs.all(|(end, start)| (end - start).abs() < 1e-4), "{:?}", end.values());
        let mut shares = Cells::filled([2], 0.0);
        energy(end.input(), 1e-12, shares.tile(0..2)).unwrap();
        assert!((shares.values().iter().sum::<f32>() + 0.125).abs() < 1e-6);
    }
}
