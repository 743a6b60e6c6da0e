//! int8 depthwise convolution. The body has every map's bias, with the input's zero folded in, then the
//! two words of their factors, then the weights by tap.
//!
//! A few maps are taken together in plain arrays, which the compiler turns into vector code.

use super::record::{Head, Record};
use super::rescale;
use crate::layers::{Forward, Geometry};
use crate::simd::{Simd, dispatch};

pub(super) const fn body_len(g: &Geometry) -> usize {
    let maps = g.input.channels;
    g.taps().saturating_mul(maps).div_ceil(4).saturating_add((1 + rescale::WORDS) * maps)
}

struct Kernels<'a> {
    g: &'a Geometry,
    head: Head,
    /// The biases, the fractions and the powers.
    factors: [&'a [i32]; 3],
    weights: &'a [i8],
}

pub(super) fn forward(work: Forward) {
    let (lanes, g, Record { head, body, .. }) =
        (work.pass.lanes, work.pass.geometry(), Record::of(&work.pass));
    let maps = g.input.channels;
    let factors = core::array::from_fn(|part| &body[part * maps..][..maps]);
    let kernels = Kernels { g, head, factors, weights: bytemuck::cast_slice(&body[3 * maps..]) };
    work.each_sample(|x, y, _| dispatch!(lanes, simd => kernels.convolve(simd, x, y)));
}

impl Kernels<'_> {
    #[inline(always)]
    fn convolve<S: Simd>(&self, _: S, x: &[i8], y: &mut [i8]) {
        let (maps, mut map) = (self.g.input.channels, 0);
        while map < maps {
            map += match maps - map {
                16.. if S::LANES > 1 => self.maps::<16>(map, x, y),
                8.. if S::LANES > 1 => self.maps::<8>(map, x, y),
                4.. => self.maps::<4>(map, x, y),
                _ => self.maps::<1>(map, x, y),
            };
        }
    }

    /// Every pixel of the `W` maps from `first`. Returns `W`.
    #[inline(always)]
    fn maps<const W: usize>(&self, first: usize, x: &[i8], y: &mut [i8]) -> usize {
        let (g, maps, padding) = (self.g, self.g.input.channels, [self.head.input_zero as i8; W]);
        let [biases, fractions, powers] = self.factors.map(|words| &words[first..][..W]);
        let (line, mut to) = (g.input.columns * maps, first);
        for row in 0..g.output.rows {
            for column in 0..g.output.columns {
                // Places in the padding above and to the left wrap around, and so are outside too.
                let top = (row * g.stride[0]).wrapping_sub(g.padding[0][0]);
                let left = (column * g.stride[1])
                    .wrapping_sub(g.padding[1][0])
                    .wrapping_mul(maps)
                    .wrapping_add(first);
                let (mut sums, mut tap) = (core::array::from_fn::<i32, W, _>(|map| biases[map]), first);
                for down in 0..g.size[0] {
                    let (row, mut at) = (top.wrapping_add(down), left);
                    let from = if row < g.input.rows { &x[row * line..][..line] } else { &[] };
                    for _ in 0..g.size[1] {
                        let values = from.get(at..).and_then(<[i8]>::first_chunk).unwrap_or(&padding);
                        let weights = &self.weights[tap..][..W];
                        for map in 0..W {
                            sums[map] =
                                sums[map].wrapping_add(i32::from(values[map]) * i32::from(weights[map]));
                        }
                        (at, tap) = (at.wrapping_add(maps), tap + maps);
                    }
                }
                let bytes: [i8; W] = core::array::from_fn(|map| {
                    self.head.byte(rescale::twice(sums[map], fractions[map], powers[map]))
                });
                y[to..][..W].copy_from_slice(&bytes);
                to += maps;
            }
        }
        W
    }
}
