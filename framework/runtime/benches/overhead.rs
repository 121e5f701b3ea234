//! What the framework costs: `cargo bench -p thalweg --bench overhead`.
//!
//! Each large call is timed in turn with the same loop written directly on rayon, on the same
//! memory and the same threads. The figure is the median of the ratios within each turn.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;
use thalweg::device::Cpu;
use thalweg::{Context, Data, Element, Library, Options};
use thalweg_function::prelude::*;

const TILE: usize = 1 << 16;
const TURNS: usize = 61;

#[function]
#[tile(result = [TILE])]
#[footprint(x = tile, y = tile)]
fn saxpy(a: f32, x: In<f32, 1>, y: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    result.fill(|i| a * x[i] + y[i]);
    Ok(())
}

#[inline(always)]
fn polynomial(x: f32) -> f32 {
    (0..24).fold(x, |sum, _| sum * x + 0.5)
}

#[function]
#[tile(result = [TILE])]
#[footprint(x = tile)]
fn horner(x: In<f32, 1>, mut result: Out<f32, 1>) -> Status {
    result.fill(|i| polynomial(x[i]));
    Ok(())
}

fn seconds(job: impl FnOnce()) -> f64 {
    let start = Instant::now();
    job();
    start.elapsed().as_secs_f64()
}

fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
}

fn race(name: &str, result: &mut Data, ours: impl Fn(&mut Data), direct: impl Fn(&mut Data)) {
    direct(result);
    let expected = result.bytes().to_vec();
    result.bytes_mut().fill(0);
    ours(result);
    assert!(result.bytes() == expected, "{name}: the two sides disagree");

    let ratios = (0..TURNS).map(|_| {
        // Each side goes first once, so that neither always inherits the other's caches.
        let [a, b, c, d] = [true, false, false, true]
            .map(|is_ours| seconds(|| if is_ours { ours(result) } else { direct(result) }));
        (a + d) / (b + c)
    });
    let [low, median, high] = quartiles(ratios.collect());
    println!("{name}: {median:.3} times the time on rayon (quartiles {low:.3} and {high:.3})");
}

fn main() -> thalweg::Result<()> {
    let cpu = Arc::new(Cpu::default());
    let mut context = Context::on(cpu.clone(), Options::default());
    context.add(Library::linked("bench", &[saxpy::FUNCTION, horner::FUNCTION])?);

    for n in [1 << 24, 1 << 26] {
        let ramp =
            |period| Data::new([n], &Vec::from_iter((0..n).map(|i| (i % period) as f32 / 1e3)));
        let (x, y) = (Arc::new(ramp(997)?), Arc::new(ramp(499)?));
        let (x_array, y_array) = (context.share(x.clone()), context.share(y.clone()));
        let (x, y, a) = (x.values::<f32>(), y.values::<f32>(), black_box(1.5_f32));
        let mut result = Data::zeros(f32::TYPE, [n])?;
        let save = |call: thalweg::Result<[thalweg::Array; 1]>, to: &mut Data| {
            call.and_then(|[array]| array.save_to(to)).expect("the call is valid");
        };

        let ours = |to: &mut Data| save(context.call("saxpy", (a, &x_array, &y_array)), to);
        race(&format!("saxpy, 2^{} cells", n.ilog2()), &mut result, ours, |to| {
            let tiles = to.values_mut::<f32>().par_chunks_mut(TILE);
            let tiles = tiles.zip(x.par_chunks(TILE).zip(y.par_chunks(TILE)));
            cpu.pool().install(|| {
                tiles.for_each(|(to, (x, y))| {
                    to.iter_mut().zip(x.iter().zip(y)).for_each(|(to, (x, y))| *to = a * x + y);
                });
            });
        });

        let ours = |to: &mut Data| save(context.call("horner", &x_array), to);
        race(&format!("polynomial, 2^{} cells", n.ilog2()), &mut result, ours, |to| {
            let tiles = to.values_mut::<f32>().par_chunks_mut(TILE).zip(x.par_chunks(TILE));
            cpu.pool().install(|| {
                tiles.for_each(|(to, x)| {
                    to.iter_mut().zip(x).for_each(|(to, &x)| *to = polynomial(x))
                });
            });
        });
    }

    let x = context.load([16], &[1.0_f32; 16])?;
    let call = || {
        let [result] = context.call("saxpy", (2.0_f32, &x, &x)).expect("the call is valid");
        result.wait().expect("the tile is valid");
    };
    let turns = (0..TURNS).map(|_| seconds(|| (0..1000).for_each(|_| call())) * 1e3);
    let [low, median, high] = quartiles(turns.collect());
    println!("one tile, from call to ready: {median:.2} µs (quartiles {low:.2} and {high:.2})");
    Ok(())
}
