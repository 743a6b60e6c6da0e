//! int8 depthwise convolution. The body has every map's bias, with the input's zero folded in, then the
//! two words of their factors, then the weights by tap.

use core::array::from_fn;
use core::ops::Range;

use super::dot::Taps;
use super::rescale::Fraction;
use super::{Head, rescale};
use crate::kernels::Geometry;

pub const fn body_len(g: &Geometry) -> usize {
    let maps = g.input.channels;
    g.taps().saturating_mul(maps).div_ceil(4).saturating_add((1 + rescale::WORDS) * maps)
}

pub struct Kernels<'a> {
    g: &'a Geometry,
    head: Head,
    /// The biases, the multipliers and the shifts.
    factors: [&'a [i32]; 3],
    weights: &'a [i8],
}

impl<'a> Kernels<'a> {
    #[inline(always)]
    pub fn new(g: &'a Geometry, head: Head, body: &'a [i32]) -> Self {
        let maps = g.input.channels;
        let factors = from_fn(|part| &body[part * maps..][..maps]);
        Self { g, head, factors, weights: bytemuck::cast_slice(&body[3 * maps..]) }
    }

    /// Computes these `rows` of one sample, a few maps at a time.
    #[inline(always)]
    pub fn convolve(&self, rows: Range<usize>, x: &[i8], y: &mut [i8]) {
        let mut map = 0;
        while map < self.g.input.channels {
            map += match self.g.input.channels - map {
                4.. => self.maps::<4>(map, rows.clone(), x, y),
                _ => self.maps::<1>(map, rows.clone(), x, y),
            };
        }
    }

    /// Every pixel of the `W` maps from `first`. Returns `W`.
    #[inline(never)]
    fn maps<const W: usize>(&self, first: usize, rows: Range<usize>, x: &[i8], y: &mut [i8]) -> usize {
        let g = self.g;
        let head = self.head;
        let maps = g.input.channels;
        let biases = self.centred_biases::<W>(first);
        let [multipliers, shifts] = [1, 2].map(|part| &self.factors[part][first..][..W]);
        let fractions: [_; W] = from_fn(|map| Fraction::new(multipliers[map], shifts[map]));
        let right = g.stride[1].wrapping_mul(maps);
        let mut y = &mut y[first..rows.len() * g.output.columns * maps];
        for row in rows {
            let taps = Taps::new(g, row, &x[first..], &self.weights[first..], biases, head.input_zero as i8);
            let mut left = -((g.padding[1][0] * maps) as isize);
            for _ in 0..g.output.columns {
                let sums = taps.sums(left);
                let Some(bytes) = y.first_chunk_mut::<W>() else { break };
                for map in 0..W {
                    bytes[map] = match fractions[map] {
                        Some(fraction) => head.byte_by(sums[map], fraction),
                        None => self.head.requantise(sums[map], multipliers[map], shifts[map]),
                    };
                }
                left = left.wrapping_add_unsigned(right);
                let Some(rest) = y.get_mut(maps..) else { return W };
                y = rest;
            }
        }
        W
    }

    /// The biases without the input's zero. That is taken from each input instead, so that padding adds nothing.
    #[inline(always)]
    fn centred_biases<const W: usize>(&self, first: usize) -> [i32; W] {
        let maps = self.g.input.channels;
        let mut totals = [0_i32; W];
        let mut rest = &self.weights[first..self.g.taps() * maps];
        while let Some(weights) = rest.first_chunk::<W>() {
            for map in 0..W {
                totals[map] = totals[map].wrapping_add(weights[map].into());
            }
            let Some(next) = rest.get(maps..) else { break };
            rest = next;
        }
        let zero = i32::from(self.head.input_zero as i8);
        let biases = &self.factors[0][first..][..W];
        from_fn(|map| biases[map].wrapping_add(zero.wrapping_mul(totals[map])))
    }
}
