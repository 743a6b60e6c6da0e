//! int8 depthwise convolution. The body has every map's bias, with the input's zero folded in, then the
//! two words of their factors, then the weights by tap.

use core::ops::Range;

use super::dot::apart;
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
        let factors = core::array::from_fn(|part| &body[part * maps..][..maps]);
        Self { g, head, factors, weights: bytemuck::cast_slice(&body[3 * maps..]) }
    }

    /// Computes these `rows` of one sample.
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
    #[inline(always)]
    fn maps<const W: usize>(&self, first: usize, rows: Range<usize>, x: &[i8], y: &mut [i8]) -> usize {
        apart(
            #[inline(always)]
            || {
                let g = self.g;
                let head = self.head;
                let maps = self.g.input.channels;
                let [biases, multipliers, shifts] =
                    self.factors.map(|words| core::array::from_fn::<i32, W, _>(|map| words[first + map]));
                let inner = [g.inner(0), g.inner(1)];
                let line = g.input.columns * maps;
                let mut to = first;
                let x = &x[first..];
                let weights = &self.weights[first..];
                for row in rows {
                    // Places in the padding above and to the left wrap around, and so are outside as the others are.
                    let top = (row * g.stride[0]).wrapping_sub(g.padding[0][0]);
                    for column in 0..g.output.columns {
                        let left = (column * g.stride[1]).wrapping_sub(g.padding[1][0]);
                        let sums = if g.size[1] == 3 && inner[0].contains(&row) && inner[1].contains(&column)
                        {
                            three_wide(biases, &x[top * line + left * maps..], weights, g.size[0], line, maps)
                        } else {
                            self.anywhere(biases, x, weights, [top, left])
                        };
                        let y = &mut y[to..][..W];
                        for map in 0..W {
                            y[map] = head.byte(rescale::requantise(sums[map], multipliers[map], shifts[map]));
                        }
                        to += maps;
                    }
                }
            },
        );
        W
    }

    #[inline(always)]
    fn anywhere<const W: usize>(
        &self,
        mut sums: [i32; W],
        x: &[i8],
        weights: &[i8],
        [top, left]: [usize; 2],
    ) -> [i32; W] {
        let g = self.g;
        let padding = [self.head.input_zero as i8; W];
        let mut tap = 0;
        for row in (0..g.size[0]).map(|down| top.wrapping_add(down)) {
            for column in (0..g.size[1]).map(|across| left.wrapping_add(across)) {
                let inside = row < g.input.rows && column < g.input.columns;
                let values =
                    if inside { &x[(row * g.input.columns + column) * g.input.channels..] } else { &padding };
                multiply_add(&mut sums, values, &weights[tap..]);
                tap += g.input.channels;
            }
        }
        sums
    }
}

/// The usual kernel, away from the edges.
#[inline(always)]
fn three_wide<const W: usize>(
    mut sums: [i32; W],
    x: &[i8],
    weights: &[i8],
    rows: usize,
    line: usize,
    maps: usize,
) -> [i32; W] {
    // Far more maps than there can be. It lets the compiler see that one check covers a row.
    let maps = maps & (usize::MAX >> 3);
    for row in 0..rows {
        let values = &x[row * line..][..2 * maps + W];
        let weights = &weights[row * 3 * maps..][..2 * maps + W];
        for tap in 0..3 {
            multiply_add(&mut sums, &values[tap * maps..], &weights[tap * maps..]);
        }
    }
    sums
}

#[inline(always)]
fn multiply_add<const W: usize>(sums: &mut [i32; W], values: &[i8], weights: &[i8]) {
    let values = &values[..W];
    let weights = &weights[..W];
    #[cfg(dsp)]
    if let Ok(sums) = (&mut sums[..]).try_into() {
        let word = |bytes| bytemuck::pod_read_unaligned(bytemuck::cast_slice(bytes));
        return super::dot::add_each(sums, word(values), word(weights));
    }
    for map in 0..W {
        sums[map] = sums[map].wrapping_add((i16::from(values[map]) * i16::from(weights[map])).into());
    }
}
