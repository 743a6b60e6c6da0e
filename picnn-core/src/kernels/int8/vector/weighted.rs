//! Convolutions, depthwise convolutions and dense layers.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::SimdBase;

use super::dot::{Dot, Set, Words};
use super::factor::{Factors, Rounding};
use super::layout::{Layout, Mode, split};
use super::stage::{keeps_bytes, stage};
use super::tile::{Places, Tiles};
use crate::kernels::Geometry;
use crate::kernels::int8::Head;
use crate::kernels::int8::conv::PREFIX;
use crate::kernels::int8::rescale;
use crate::kernels::simd::wide::Partial;

/// A layer with weights.
#[derive(Clone, Copy)]
pub struct Weighted<'a> {
    pub geometry: &'a Geometry,
    pub mode: Mode,
    pub head: Head,
    pub packed: &'a [f32],
}

pub fn forward<D: Dot>(
    dot: D,
    layer: Weighted,
    wanted: Range<usize>,
    x: &[i8],
    y: &mut [i8],
    scratch: &mut [f32],
) {
    let Weighted { geometry: g, mode, head, .. } = layer;
    let packed = cast_slice::<_, u32>(layer.packed);
    // A chain gives it only some of the rows that it was packed for.
    let [pixels, band] = packed.last_chunk().unwrap_or(&[1; 2]).map(|size| size as usize);
    let layout = Layout { band, ..Layout::new(g, mode, D::FORM, pixels) };
    let [panels, roundings, starts, targets, taps] = split(packed, layout.packed(), <[u32]>::split_at);
    let [staged, spare] =
        split(scratch, layout.scratch(), <[f32]>::split_at_mut).map(cast_slice_mut::<_, i8>);
    let panels = cast_slice::<_, i8>(panels);
    let is_depthwise = mode == Mode::Depthwise;
    for (x, y) in x.chunks_exact(g.input.size()).zip(y.chunks_exact_mut(wanted.len() * g.row_len())) {
        let mut top = wanted.start;
        while top < wanted.end {
            let rows = layout.band.min(wanted.end - top);
            let windows = layout.windows(rows);
            let places = dot.enter(
                #[inline(always)]
                || Places::new([&starts[..windows], &targets[..windows], taps]),
            );
            let read = top * g.row_step()..top * g.row_step() + g.rows_read(rows);
            let zero = head.input_zero as i8;
            let input = match x.get(read.start * g.pitch()..) {
                Some(x)
                    if mode == Mode::Conv
                        && keeps_bytes::<D, false>()
                        && !g.is_padded()
                        && places.reach()[0] + 4 <= x.len() =>
                {
                    x
                }
                _ if is_depthwise => stage::<D, true>(dot, g, zero, x, read, staged),
                _ => stage::<D, false>(dot, g, zero, x, read, staged),
            };
            let y = &mut y[(top - wanted.start) * g.row_len()..];
            // Spare lanes write past the band's end, which the last band has no room for.
            let fits = places.reach()[1] + layout.vectors * D::LANES <= y.len();
            let run = layout.run();
            for first in (0..windows.max(1)).step_by(run) {
                let places = places.part(first..windows.min(first.saturating_add(run)));
                for (lane, vectors) in layout.panels() {
                    let panel = Panel {
                        bytes: &panels[lane * layout.lane_bytes()..]
                            [..vectors * D::LANES * layout.lane_bytes()],
                        rounding: Rounding::ALL[roundings[lane / D::LANES] as usize],
                        input: if is_depthwise { &input[lane * layout.value_bytes()..] } else { input },
                        output: if fits { &mut y[lane..] } else { &mut spare[lane..] },
                        places: &places,
                        pooled: g.fused_pool > 1,
                        head: &head,
                    };
                    panel.run(dot, mode, vectors);
                }
            }
            if !fits {
                y[..rows * g.row_len()].copy_from_slice(&spare[..rows * g.row_len()]);
            }
            top += rows;
        }
    }
}

/// A panel, and the band that it is to work on.
struct Panel<'a> {
    bytes: &'a [i8],
    rounding: Rounding,
    input: &'a [i8],
    output: &'a mut [i8],
    places: &'a Places<'a>,
    pooled: bool,
    head: &'a Head,
}

impl<'a> Panel<'a> {
    #[inline(always)]
    fn run<D: Dot>(self, dot: D, mode: Mode, vectors: usize) {
        // The conditions are `const`, so that only the shapes that this CPU uses are compiled.
        if const { D::FORM.widest == 4 } {
            match (mode, vectors) {
                (Mode::Conv, 4) => return self.windows::<D, 4, 4, false>(dot),
                (Mode::Dense, 4) => return self.units::<D, 2, 4>(dot),
                (Mode::Depthwise, _) => return self.windows::<D, 4, 4, true>(dot),
                _ => {}
            }
        }
        match (mode, vectors) {
            (Mode::Conv, 1) => self.windows::<D, 8, 1, false>(dot),
            (Mode::Conv, _) if const { D::Set::REGISTERS < 32 || D::HALVED } => {
                self.windows::<D, 4, 2, false>(dot)
            }
            (Mode::Conv, _) => self.windows::<D, 8, 2, false>(dot),
            (Mode::Dense, 1) => self.units::<D, 8, 1>(dot),
            (Mode::Dense, _) => self.units::<D, 4, 2>(dot),
            (Mode::Depthwise, _) if const { D::FORM.block != 2 } => {}
            (Mode::Depthwise, _) if const { D::Set::REGISTERS < 32 } => self.windows::<D, 4, 2, true>(dot),
            (Mode::Depthwise, _) => self.windows::<D, 8, 2, true>(dot),
        }
    }

    /// The biases, the multipliers and the shifts, then the kernels.
    #[inline(always)]
    fn parts<D: Dot, const N: usize>(&self, dot: D) -> ([[Words<D>; N]; PREFIX], &'a [i8]) {
        let (prefix, kernels) = self.bytes.split_at(PREFIX * N * 4 * D::LANES);
        let mut parts = [[dot.set().load(prefix); N]; PREFIX];
        for (index, part) in parts.as_flattened_mut().iter_mut().enumerate() {
            *part = dot.set().load(&prefix[index * 4 * D::LANES..]);
        }
        (parts, kernels)
    }

    fn windows<D: Dot, const M: usize, const N: usize, const EACH: bool>(self, dot: D) {
        dot.enter(
            #[inline(always)]
            || {
                let ([biases, multipliers, shifts], kernels) = self.parts::<D, N>(dot);
                let zero = self.head.sum_zero;
                let pooled = self.pooled;
                let factors = Factors::new(dot.set(), multipliers, shifts, self.rounding);
                Tiles { biases, kernels, factors, pooled, zero }.run::<M, EACH>(
                    dot,
                    *self.places,
                    self.input,
                    self.output,
                );
            },
        );
    }

    /// A dense layer's `N` vectors of units. Each has `M` sums, so that none waits for the one before.
    fn units<D: Dot, const M: usize, const N: usize>(self, dot: D) {
        dot.enter(
            #[inline(always)]
            || {
                let (([biases, ..], kernels), size) = (self.parts::<D, N>(dot), D::LANES * D::FORM.depth);
                let mut sums = [[Words::<D>::splat(dot.set(), 0); N]; M];
                let (runs, rest) =
                    self.input.as_chunks::<4>().0[..kernels.len() / (N * size)].as_chunks::<M>();
                let (whole, last) = kernels.split_at(runs.len() * M * N * size);
                for (run, weights) in runs.iter().zip(whole.chunks_exact(M * N * size)) {
                    dot.add_all::<M, N>(
                        &mut sums,
                        #[inline(always)]
                        |m, n| (dot.narrow_weights(&weights[(m * N + n) * size..]), dot.shared(&run[m])),
                    );
                }
                let mut totals = biases;
                for (word, weights) in rest.iter().zip(last.chunks_exact(N * size)) {
                    for n in 0..N {
                        totals[n] =
                            dot.add(totals[n], dot.narrow_weights(&weights[n * size..]), dot.shared(word));
                    }
                }
                let (factors, mut lanes) = (
                    cast_slice::<_, i32>(&self.bytes[..4 * PREFIX * N * D::LANES]),
                    [0; 4 * crate::MAX_LANES],
                );
                for n in 0..N {
                    for row in &sums {
                        totals[n] += row[n];
                    }
                    totals[n].store_slice(&mut lanes[n * D::LANES..][..D::LANES]);
                }
                for (lane, y) in self.output[..N * D::LANES].iter_mut().enumerate() {
                    *y = self.head.byte(rescale::requantise_once(
                        lanes[lane],
                        factors[N * D::LANES + lane],
                        factors[2 * N * D::LANES + lane],
                    ));
                }
            },
        );
    }
}
