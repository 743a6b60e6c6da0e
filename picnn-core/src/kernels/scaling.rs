//! From a sample's raw values to the network's input.

use crate::kernels::simd::{dispatch, opaque};
use crate::{Error, Sample};

/// A model's preprocessing: `input = raw * scale + offset`.
///
/// It holds one `[scale, offset]` for all values, one for each channel, or none. A flat sample has a channel
/// for each value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling<'a>(pub &'a [[f32; 2]]);

impl Scaling<'_> {
    /// Values go in as they are.
    pub const NONE: Self = Self(&[]);

    /// Checks that it suits samples with so many channels.
    pub const fn check(self, channels: usize) -> Result<(), Error> {
        if self.0.len() <= 1 { Ok(()) } else { Error::check_length("the scaling", channels, self.0.len()) }
    }

    pub(crate) fn apply(self, sample: Sample, lanes: usize, input: &mut [f32]) {
        match sample {
            Sample::Bytes(raw) => dispatch!(lanes, _simd => self.convert(raw, input)),
            Sample::Shorts(raw) => dispatch!(lanes, _simd => self.convert(raw, input)),
            Sample::Floats(raw) => dispatch!(lanes, _simd => self.convert(raw, input)),
        }
    }

    /// Grey and colour have loops of their own, which the compiler turns into vector code.
    #[inline(always)]
    fn convert<T: Copy + Into<f32>>(self, raw: &[T], input: &mut [f32]) {
        #[inline(always)]
        fn pixels<T: Copy + Into<f32>>(pairs: &[[f32; 2]], raw: &[T], input: &mut [f32]) {
            for (raw, input) in raw.chunks_exact(pairs.len()).zip(input.chunks_exact_mut(pairs.len())) {
                for ((&raw, input), [scale, offset]) in raw.iter().zip(input).zip(pairs) {
                    *input = raw.into() * scale + offset;
                }
            }
        }
        /// In runs that are whole pixels and whole vectors.
        #[inline(always)]
        fn runs<T: Copy + Into<f32>, const N: usize>(pairs: [[f32; 2]; N], raw: &[T], input: &mut [f32]) {
            let whole = if crate::MAX_LANES > 1 { raw.len() / 48 * 48 } else { 0 };
            for at in (0..whole).step_by(48).map(opaque) {
                let raw = &raw[at..at + 48];
                let input = &mut input[at..at + 48];
                let mut run = [0.0; 48];
                for i in 0..48 {
                    run[i] = raw[i].into() * pairs[i % N][0] + pairs[i % N][1];
                }
                input.copy_from_slice(&run);
            }
            pixels(&pairs, &raw[whole..], &mut input[whole..]);
        }
        match *self.0 {
            [] => runs([[1.0, -0.0]], raw, input),
            [all] => runs([all], raw, input),
            [red, green, blue] if crate::MAX_LANES > 1 => runs([red, green, blue], raw, input),
            _ => pixels(self.0, raw, input),
        }
    }
}
