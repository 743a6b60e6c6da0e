//! The int8 layers that take a few lines: copies, sums and radial basis units.

use super::dot::apart;
use super::record::Record;
use super::rescale;
use crate::layers::Forward;

/// Copies its input, as often as its output has room for each pixel.
pub(super) fn spread(mut work: Forward) {
    let g = work.pass.geometry();
    let pixel = if g.input.size() == g.output.size() {
        [g.input.size(); 2]
    } else {
        [g.input.channels, g.output.channels]
    };
    work.each_sample(|x, y, _| {
        for (from, to) in x.chunks(pixel[0]).zip(y.chunks_mut(pixel[1])) {
            for to in to.chunks_mut(from.len()) {
                to.copy_from_slice(from);
            }
        }
    });
}

/// The second input's zero, then the factors of the first input, of the second and of the sum.
pub(super) const ADD_WORDS: usize = 1 + 3 * rescale::WORDS;

/// Inputs are made this many bits finer before they are brought to one scale.
pub(super) const ADD_BITS: u32 = 20;

/// The first input waits in the output until the second comes.
pub(super) fn add(mut work: Forward) {
    let (second_input, Record { head, body, .. }) = (work.second_input, Record::of(&work.pass));
    let body: [i32; ADD_WORDS] = core::array::from_fn(|at| body[at]);
    let scaled =
        |value: i32, factor: usize| rescale::twice(value, body[1 + 2 * factor], body[2 + 2 * factor]);
    let fine = |byte: i8, zero: i32| i32::from(byte).wrapping_sub(zero).wrapping_shl(ADD_BITS);
    work.each_sample(|x, y, _| match second_input {
        false => y.copy_from_slice(x),
        true => apart(|| {
            for (y, &x) in y.iter_mut().zip(x) {
                *y = head.byte(scaled(
                    scaled(fine(*y, head.input_zero), 0).wrapping_add(scaled(fine(x, body[0]), 1)),
                    2,
                ));
            }
        }),
    });
}

/// A centre is kept in 16 bits, this many finer than the input, since it may lie outside the input's range.
pub(super) const CENTRE_BITS: u32 = 3;

/// A unit's words: how far to shift its squared distance down, a factor, then its centre.
pub(super) const fn radial_unit_len(inputs: usize) -> usize {
    1 + rescale::WORDS + inputs.div_ceil(2)
}

/// Gives each unit's exponent. The table does the rest.
pub(super) fn radial(mut work: Forward) {
    let Record { head, body, .. } = Record::of(&work.pass);
    work.each_sample(|x, y, _| {
        for (y, unit) in y.iter_mut().zip(body.chunks_exact(radial_unit_len(x.len()))) {
            let gaps = x
                .iter()
                .zip(bytemuck::cast_slice::<_, i16>(&unit[3..]))
                .map(|(&x, &centre)| (i32::from(x) << CENTRE_BITS) - i32::from(centre));
            let distance: u64 = gaps.map(|gap| u64::from(gap.unsigned_abs().pow(2))).sum();
            let distance = distance.wrapping_shr(unit[0] as u32).min(1 << 29) as i32;
            *y = head.byte(rescale::once(-distance, unit[1], unit[2]));
        }
    });
}
