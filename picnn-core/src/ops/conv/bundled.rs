//! Convolution of bundles: the weights are broadcast from θ, and the lanes hold samples. No lane is idle
//! however few the maps are, and every vector is whole and aligned.

use super::backward::{self, Given};
use super::forward::Outputs;
use crate::Job;
use crate::kernels::float::places::Places;
use crate::kernels::float::product::Sink;
use crate::kernels::float::reduction::Table;
use crate::kernels::float::tile::{add_lanes, dots, products};
use crate::kernels::simd::{Simd, dispatch_wide, unrolled};
use crate::kernels::strided::{Loop, Strided};
use crate::kernels::{Geometry, larger};
use crate::ops::weighted;
use crate::ops::{Backward, Forward, KernelPlan, Saved};

pub(super) const fn plan(plain: KernelPlan, job: Job) -> KernelPlan {
    let lanes = job.lanes;
    let g = plain.geometry;
    // A band stays in the second cache, and is long enough for its weights' gradient to be worth adding up.
    let per_row = g.moves()[0].saturating_mul(g.fused_pool).saturating_add(g.row_len());
    let band = larger(2048 / per_row, 64_usize.div_ceil(larger(g.output.columns, 1)));
    let geometry = g.widened(lanes).with_band(band, job.samples.div_ceil(lanes));
    let padded = geometry.padded_len(lanes);
    let table = Table::room(g.patch(), lanes);
    let quadrant = if g.fused_pool > 1 { geometry.band.saturating_mul(geometry.row_len()) } else { 0 };
    KernelPlan {
        geometry,
        algorithm: Some(super::Algorithm::Bundled),
        bundle: lanes as u8,
        saved: if g.fused_pool > 1 { Saved::PerSample(geometry.output.size()) } else { Saved::NONE },
        forward_scratch: padded.saturating_add(table),
        backward_scratch: padded.saturating_mul(2).saturating_add(table).saturating_add(quadrant),
        ..plain.with_kernels(forward, backward)
    }
}

/// Each weight's place in its kernel, and its place in a window of the widened geometry `g`.
pub(super) fn taps<'a>(g: &Geometry, lanes: usize, room: &'a mut [f32], paired: bool) -> Table<'a> {
    let [outer, middle, inner] = g.kernel();
    let in_weights = |axis: Loop| Loop::new(axis.count, axis.steps[1] / lanes, axis.steps[0]);
    Table::new(
        room,
        Strided([in_weights(outer), in_weights(middle), Loop::new(inner.count / lanes, 1, lanes)]),
        paired,
    )
}

fn forward(mut work: Forward) {
    let pass = work.pass;
    let clamp = work.clamp;
    let g = pass.geometry();
    let taps = taps(g, pass.lanes, work.spare(), true);
    work.in_bands(&|band, x, y, saved| {
        let mut outputs = Outputs::new(&pass, clamp, y, saved);
        for (group, kernels) in pass.weights().chunks(pass.weights().len() / g.groups).enumerate() {
            let windows =
                Windows { geometry: g, pixels: band.pixels(), taps, x: &x[group * g.group_channels()..] };
            windows.convolve(pass.lanes, kernels, outputs.of_group(group, g.groups, pass.lanes));
        }
    });
}

/// Runs `$work` with `$m` set to the size of the fewest equal pieces of `$count` that are at most `$most`.
macro_rules! in_pieces {
    ($count:expr, $most:expr, $m:ident => $work:expr) => {
        in_pieces!($count.div_ceil($count.div_ceil($most)), $most, $m => $work; 1 2 3 4 5 6)
    };
    ($size:expr, $most:expr, $m:ident => $work:expr; $($each:literal)*) => {
        match $size {
            $($each => if const { $each <= $most } {
                const $m: usize = $each;
                $work
            })*
            _ => unreachable!("no piece is larger than the most"),
        }
    };
}

/// The most rows in a tile of four vectors.
const fn most_rows<S: Simd>() -> usize {
    if S::BY_LANE {
        5
    } else if S::ROOMY {
        6
    } else {
        3
    }
}

/// Some windows of a padded input.
pub(super) struct Windows<'a> {
    pub geometry: &'a Geometry,
    /// Through `x` and the outputs.
    pub pixels: Strided,
    pub taps: Table<'a>,
    pub x: &'a [f32],
}

impl Windows<'_> {
    pub fn convolve(&self, lanes: usize, kernels: &[f32], outputs: Outputs) {
        dispatch_wide!(lanes, simd => self.convolve_with(simd, kernels, outputs));
    }

    #[inline(always)]
    fn convolve_with<S: Simd>(&self, simd: S, kernels: &[f32], outputs: Outputs) {
        in_pieces!(outputs.biases.len(), most_rows::<S>(), M => {
            simd.enter(#[inline(always)] move || self.tiles::<S, M>(simd, kernels, outputs))
        });
    }

    /// Takes `M` maps of four windows at a time: a fused pool's, or else four pixels.
    #[inline(always)]
    fn tiles<S: Simd, const M: usize>(&self, simd: S, kernels: &[f32], mut outputs: Outputs) {
        let Self { geometry, pixels, taps, x } = *self;
        let maps = outputs.biases.len();
        let pools = geometry.fused_pool > 1;
        let quadrants = geometry.quadrants();
        let patch = kernels.len() / maps;
        let mut cursor = pixels.cursor();
        for _ in 0..pixels.count().div_ceil(if pools { 1 } else { 4 }) {
            let places = if pools { [cursor.step(); 4] } else { cursor.take() };
            let mut windows = [0; 4];
            for n in 0..4 {
                windows[n] = if pools { places[0][0] + quadrants[n] } else { places[n][0] };
            }
            for piece in 0..maps.div_ceil(M) {
                let map = (piece * M).min(maps - M);
                let mut rows = [0; M];
                let mut sums = [[simd.zero(); 4]; M];
                for (m, &bias) in outputs.biases[map..][..M].iter().enumerate() {
                    (rows[m], sums[m]) = ((map + m) * patch, [simd.splat(bias); 4]);
                }
                let sums = products(simd, (kernels, rows), (x, windows), &taps, sums);
                let mut by_window = [[simd.zero(); M]; 4];
                unrolled!(n in 4 => unrolled!(m in M => by_window[n][m] = sums[m][n]));
                let columns = [map * S::LANES, M * S::LANES];
                if pools {
                    Sink::<4>::finish(&mut outputs, simd, Places::new([places[0][1]; 4], columns), by_window);
                } else {
                    let pixels = [places[0][1], places[1][1], places[2][1], places[3][1]];
                    Sink::<1>::finish(&mut outputs, simd, Places::new(pixels, columns), by_window);
                }
            }
        }
    }
}

fn backward(work: Backward) {
    let maps = work.pass.biases().len();
    weighted::backward(work, maps, |mut piece| {
        let g = piece.pass.geometry();
        let lanes = piece.pass.lanes;
        let room = piece.scratch.split_off_mut(..Table::room(g.patch() / lanes, lanes)).unwrap_or_default();
        let taps = taps(g, lanes, room, false).singles();
        backward::each_band(piece, &mut |given, gradient, dx, scratch| {
            given.each_quadrant(lanes, scratch, &mut |given, offset| {
                if !gradient.is_empty() {
                    dispatch_wide!(lanes, simd => of_weights(simd, given, taps, &given.x[offset..], gradient));
                }
                if !dx.is_empty() {
                    dispatch_wide!(lanes, simd => of_inputs(simd, given, taps, &mut dx[offset..]));
                }
            });
        });
    });
}

#[inline(always)]
fn of_weights<S: Simd>(simd: S, given: &Given, taps: &[[u32; 2]], x: &[f32], gradient: &mut [f32]) {
    in_pieces!(given.maps.len(), if S::ROOMY { 5 } else { 2 }, M => {
        simd.enter(#[inline(always)] move || weight_tiles::<S, M, 5>(simd, given, taps, x, gradient))
    });
}

/// Sums `M` maps and `N` taps over all the pixels, and only then over the lanes.
#[inline(always)]
fn weight_tiles<S: Simd, const M: usize, const N: usize>(
    simd: S,
    given: &Given,
    taps: &[[u32; 2]],
    x: &[f32],
    gradient: &mut [f32],
) {
    let maps = given.maps.clone();
    let pixels = given.pixels.swapped();
    for first in maps.clone().step_by(M) {
        let rows: [_; M] = core::array::from_fn(|m| (first + m).min(maps.end - 1) * S::LANES);
        for some in taps.chunks(N) {
            let columns: [_; N] = core::array::from_fn(|n| some[n.min(some.len() - 1)][1] as usize);
            let sums = dots(
                simd,
                (given.dy, rows),
                (x, columns),
                &pixels,
                #[inline(always)]
                |a, b, sum| simd.mul_add(a, b, sum),
            );
            let totals = add_lanes(simd, sums);
            for (map, totals) in (first..maps.end).zip(totals[..M * N].chunks(N)) {
                let gradients =
                    &mut gradient[(map - maps.start) * taps.len() + some[0][0] as usize..][..some.len()];
                gradients.iter_mut().zip(totals).for_each(|(gradient, total)| *gradient += total);
            }
        }
    }
}

#[inline(always)]
fn of_inputs<S: Simd>(simd: S, given: &Given, taps: &[[u32; 2]], dx: &mut [f32]) {
    in_pieces!(taps.len(), most_rows::<S>(), M => {
        simd.enter(#[inline(always)] move || input_tiles::<S, M>(simd, given, taps, dx))
    });
}

/// Sums `M` taps of four pixels over the maps, and adds each to the input that the tap read.
#[inline(always)]
fn input_tiles<S: Simd, const M: usize>(simd: S, given: &Given, taps: &[[u32; 2]], dx: &mut [f32]) {
    let kernels = &given.weights[given.maps.start * taps.len()..];
    let dy = &given.dy[given.maps.start * S::LANES..];
    let maps = Strided::line(Loop::new(given.maps.len(), taps.len(), S::LANES));
    let mut cursor = given.pixels.cursor();
    let count = given.pixels.count();
    for done in (0..count).step_by(4) {
        let places = cursor.take::<4>();
        let pixels = [places[0][1], places[1][1], places[2][1], places[3][1]];
        for fresh in (0..taps.len()).step_by(M) {
            // The last tile moves back to end with the kernel.
            let first = fresh.min(taps.len() - M);
            let mut rows = [0; M];
            unrolled!(m in M => rows[m] = first + m);
            let sums = products(simd, (kernels, rows), (dy, pixels), &maps, [[simd.zero(); 4]; M]);
            let taps = &taps[first..][..M];
            unrolled!(n in 4 => if done + n < count {
                unrolled!(m in M => if first + m >= fresh {
                    simd.add_to(sums[m][n], dx, places[n][0] + taps[m][1] as usize, S::LANES);
                });
            });
        }
    }
}
