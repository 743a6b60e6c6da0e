//! int8 radial basis units.

use super::{Head, rescale};

/// A centre is kept in 16 bits, this many finer than the input, since it may lie outside the input's range.
pub const CENTRE_BITS: u32 = 3;

/// A unit's words: how far to shift its squared distance down, a factor, then its centre.
pub const fn unit_len(inputs: usize) -> usize {
    1 + rescale::WORDS + inputs.div_ceil(2)
}

/// Gives each unit's exponent, for one sample. The layer's table does the rest.
#[inline(always)]
pub fn exponents(head: &Head, body: &[i32], x: &[i8], y: &mut [i8]) {
    for (y, unit) in y.iter_mut().zip(body.chunks_exact(unit_len(x.len()))) {
        let centre = bytemuck::cast_slice::<_, i16>(&unit[3..]);
        let gaps =
            x.iter().zip(centre).map(|(&x, &centre)| (i32::from(x) << CENTRE_BITS) - i32::from(centre));
        let distance: u64 = gaps.map(|gap| u64::from(gap.unsigned_abs().pow(2))).sum();
        let distance = distance.wrapping_shr(unit[0] as u32).min(1 << 29) as i32;
        *y = head.byte(rescale::requantise_once(-distance, unit[1], unit[2]));
    }
}
