//! int8 layers as LiteRT defines them, written for clarity alone.

use picnn_core::Shape;

/// A positive real number as `multiplier * 2^(shift - 31)`.
fn split(factor: f64) -> (i128, i32) {
    let shift = (factor.to_bits() >> 52) as i32 - 1022;
    let mantissa = factor.to_bits() & ((1 << 52) - 1) | 1 << 52;
    match ((mantissa + (1 << 21)) >> 22, shift) {
        (_, ..-31) => (0, 0),
        (0x8000_0000, _) => (1 << 30, shift + 1),
        (multiplier, _) => (multiplier.into(), shift),
    }
}

/// Divides by a power of two, with ties away from zero.
fn shift_down(value: i128, bits: i32) -> i32 {
    (value.signum() * ((value.abs() + (1 << bits >> 1)) >> bits)) as i32
}

/// How convolutions and sums multiply.
pub fn round_twice(sum: i32, factor: f64) -> i32 {
    let (multiplier, shift) = split(factor);
    let product = ((i128::from(sum) << shift.max(0)) * multiplier + (1 << 30)) >> 31;
    shift_down(product, (-shift).max(0))
}

/// How dense layers do.
pub fn round_once(sum: i32, factor: f64) -> i32 {
    let (multiplier, shift) = split(factor);
    shift_down(i128::from(sum) * multiplier, 31 - shift)
}

/// The sum of two values, from their `scales` to the third.
pub fn add(values: [i32; 2], scales: [f64; 3]) -> i32 {
    let common = 2.0 * scales[0].max(scales[1]);
    let [a, b] = [0, 1].map(|input| round_twice(values[input] << 20, scales[input] / common));
    round_twice(a + b, common / (f64::from(1 << 20) * scales[2]))
}

/// A layer's windows. Pairs are rows, then columns.
#[derive(Clone, Copy, Debug)]
pub struct Windows {
    pub input: Shape,
    pub maps: usize,
    pub is_depthwise: bool,
    pub size: [usize; 2],
    pub stride: [usize; 2],
    pub padding: [[u16; 2]; 2],
}

impl Windows {
    /// One map's weighted sum in one window. `x` has had its zero taken away.
    pub fn sum(&self, x: &[i16], weights: &[i8], [row, column, map]: [usize; 3]) -> i32 {
        let Shape { rows, columns, channels } = self.input;
        let taps = self.size[0] * self.size[1];
        let mut sum = 0;
        for tap in 0..taps {
            let row = (row * self.stride[0] + tap / self.size[1]).wrapping_sub(self.padding[0][0].into());
            let column =
                (column * self.stride[1] + tap % self.size[1]).wrapping_sub(self.padding[1][0].into());
            if row >= rows || column >= columns {
                continue;
            }
            let pixel = &x[(row * columns + column) * channels..][..channels];
            let (values, weights) = match self.is_depthwise {
                true => (&pixel[map..=map], &weights[tap * channels + map..]),
                false => (pixel, &weights[(map * taps + tap) * channels..]),
            };
            sum +=
                values.iter().zip(weights).map(|(&x, &weight)| i32::from(x) * i32::from(weight)).sum::<i32>();
        }
        sum
    }
}
