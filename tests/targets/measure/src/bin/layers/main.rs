//! Runs seeded random int8 layers, and compares every byte with a plain reference. It writes the layers and the bytes
//! that it compared, and how many of those were not at a limit. At a difference it describes the layer and fails.

#![no_std]
#![no_main]

mod reference;

use core::array::from_fn;

use cortex_m_semihosting::heprintln;
use fastrand::Rng;
use picnn_core::{Affine, Job, Layer, Padding, Plan, Runner, Sample, Scales, Scaling, Shape, Step};
use picnn_measure::{finish, write};
use reference::Windows;

const LAYERS: u64 = 3000;
const MOST_SIDE: usize = 16;
const MOST_MAPS: usize = 20;
const MOST_KERNEL: usize = 7;
/// Room for any buffer.
const ROOM: usize = MOST_KERNEL * MOST_KERNEL * MOST_MAPS * MOST_MAPS + MOST_MAPS;

struct Memory {
    x: [i16; ROOM],
    weights: [i8; ROOM],
    floats: [f32; ROOM],
    theta: [f32; ROOM],
    arena: [f32; ROOM],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Conv,
    Pointwise,
    Pooled,
    Depthwise,
    Dense,
    /// A depthwise layer that keeps the shape, with its input added.
    Residual,
}

fn random_windows(kind: Kind, random: &mut Rng) -> Windows {
    let sides = [(); 2].map(|()| random.usize(1..=MOST_SIDE));
    let [few, any] = [4, MOST_MAPS].map(|most| random.usize(1..=most));
    let is_depthwise = matches!(kind, Kind::Depthwise | Kind::Residual);
    let channels = if random.bool() && !is_depthwise { few } else { any };
    let side = random.usize(1..=MOST_KERNEL);
    let mut size = [side, if random.bool() { side } else { random.usize(1..=MOST_KERNEL) }];
    let mut stride = [(); 2].map(|()| random.choice([1, 1, 1, 2, 2, 3]).unwrap());
    let mut padding =
        size.map(|side| [(); 2].map(|()| if random.bool() { random.u16(..side as u16) } else { 0 }));
    match kind {
        Kind::Pointwise | Kind::Residual => (size, stride, padding) = ([1; 2], [1; 2], [[0; 2]; 2]),
        Kind::Dense => padding = [[0; 2]; 2],
        Kind::Conv | Kind::Pooled | Kind::Depthwise => {}
    }
    let [rows, columns] = if kind == Kind::Dense { size } else { sides };
    let maps = if is_depthwise { channels } else { random.usize(1..=MOST_MAPS) };
    Windows { input: Shape::new(rows, columns, channels), maps, is_depthwise, size, stride, padding }
}

/// The steps of a case, and how many of them it uses.
fn steps(kind: Kind, windows: &Windows) -> ([Step; 2], usize) {
    let layer = match kind {
        Kind::Dense => Layer::dense(windows.maps),
        Kind::Depthwise | Kind::Residual => Layer::depthwise_rect(windows.size),
        Kind::Conv | Kind::Pointwise | Kind::Pooled => Layer::conv_rect(windows.maps, windows.size),
    };
    let first = layer.strides(windows.stride).padding(Padding::Cells(windows.padding));
    let second = if kind == Kind::Residual { Layer::add(0) } else { Layer::max_pool(2) };
    let count = if matches!(kind, Kind::Pooled | Kind::Residual) { 2 } else { 1 };
    ([first, second].map(|layer| Step::new(Layer { int8: true, ..layer })), count)
}

/// A bias and a factor. Most keep the sums of so many `weights` within a byte, and the rest try the extremes.
fn random_map(weights: usize, random: &mut Rng) -> (i32, f32) {
    let usual = -7 - weights.ilog2() as i32 / 2 - random.i32(0..3);
    let (bias_bits, power) = match random.u8(..16) {
        0 => (30, random.i32(-35..-20)),
        1 => (8, random.i32(-3..2)),
        _ => (5 - usual, usual),
    };
    // A short mantissa makes many ties.
    let mantissa = random.choice([0, 1 << 22, (1 << 23) - 1]).filter(|_| random.bool());
    let factor = f32::from_bits(((127 + power) as u32) << 23 | mantissa.unwrap_or(random.u32(..1 << 23)));
    (random.i32(-1 << bias_bits..=1 << bias_bits), factor)
}

/// The bytes compared and those that were not at a limit, or nothing if the random window does not fit its input.
fn compare(seed: u64, Memory { x, weights, floats, theta, arena }: &mut Memory) -> Option<[u32; 2]> {
    use Kind::*;
    let random = &mut Rng::with_seed(seed);
    let kind = random.choice([Conv, Conv, Pointwise, Pooled, Depthwise, Depthwise, Dense, Residual])?;
    let windows = random_windows(kind, random);
    let (mut steps, count) = steps(kind, &windows);
    let plan = Plan::within(windows.input, &mut steps[..count], Job::infer()).ok()?;

    let maps = windows.maps;
    let parameters =
        windows.size[0] * windows.size[1] * if windows.is_depthwise { 1 } else { windows.input.channels };
    let prefixes: [_; MOST_MAPS] = from_fn(|_| random_map(parameters, random));
    let biases = prefixes.map(|(bias, _)| bias);
    let factors = prefixes.map(|(_, factor)| factor);
    for at in 0..parameters * maps {
        weights[at] = random.i8(-127..=127);
        floats[at] =
            f32::from(weights[at]) * factors[if windows.is_depthwise { at % maps } else { at / parameters }];
    }
    let mut affine = || Affine { scale: 1.0, zero: if random.bool() { -128 } else { random.i32(-128..128) } };
    let [input, sums, total] = [affine(), affine(), affine()];
    let theta = &mut theta[..plan.parameters()];
    let scales =
        Scales { inputs: &[input], sums, output: sums, weights: &factors[..maps], biases: &biases[..maps] };
    plan.steps()[0].quantise(&floats[..(parameters + 1) * maps], &scales, Scaling::NONE, theta).unwrap();

    // The sum is told other scales for its inputs, some of them equal and some far apart.
    let mut scale = || match random.u8(..8) {
        0 => 1e-9,
        1..3 => 1.0,
        _ => 0.2 + random.f32(),
    };
    let addends = [sums, input].map(|affine| Affine { scale: scale(), ..affine });
    let total = Affine { scale: 2.0 * scale().max(0.1), ..total };
    if let Some(step) = plan.steps().get(1) {
        let (inputs, output) = if kind == Residual { (&addends[..], total) } else { (&[sums][..], sums) };
        let scales = Scales { inputs, sums: output, output, weights: &[], biases: &[] };
        step.quantise(&[], &scales, Scaling::NONE, theta).unwrap();
    }

    let x = &mut x[..windows.input.size()];
    x.fill_with(|| i16::from(random.i8(..)) - input.zero as i16);
    // What an earlier layer left in the arena must not matter.
    let arena = &mut arena[..plan.arena_len()];
    arena.fill_with(|| f32::from_bits(random.u32(..)));
    let mut runner = Runner::new(&plan, theta, arena).unwrap();
    let found = runner.load([Sample::Shorts(x)]).unwrap().predict_int8().unwrap();

    let round = if kind == Dense { reference::round_once } else { reference::round_twice };
    let byte = |place @ [_, _, map]: [usize; 3]| {
        (round(biases[map] + windows.sum(x, weights, place), factors[map].into()) + sums.zero)
            .clamp(-128, 127)
    };
    let columns = plan.output().columns;
    for (at, &found) in found.iter().enumerate() {
        let [row, column, map] = [at / maps / columns, at / maps % columns, at % maps];
        let expected = match kind {
            Pooled => (0..4).map(|cell| byte([2 * row + cell / 2, 2 * column + cell % 2, map])).max()?,
            Residual => {
                let values = [byte([row, column, map]) - sums.zero, x[at].into()];
                let scales = [addends[0], addends[1], total].map(|affine| affine.scale.into());
                (reference::add(values, scales) + total.zero).clamp(-128, 127)
            }
            Conv | Pointwise | Depthwise | Dense => byte([row, column, map]),
        };
        if i32::from(found) != expected {
            heprintln!("seed {}, {:?} {:?}: byte {} is {}, not {}", seed, kind, windows, at, found, expected);
            panic!();
        }
    }
    Some(
        [found.len(), found.iter().filter(|byte| (-127..127).contains(*byte)).count()]
            .map(|count| count as u32),
    )
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut MEMORY: Memory = Memory {
        x: [0; ROOM],
        weights: [0; ROOM],
        floats: [0.0; ROOM],
        theta: [0.0; ROOM],
        arena: [0.0; ROOM],
    };
    let mut totals = [0; 3];
    for [bytes, within] in (0..LAYERS).filter_map(|seed| compare(seed, MEMORY)) {
        totals = [totals[0] + 1, totals[1] + bytes, totals[2] + within];
    }
    write(totals);
    finish(&[])
}
