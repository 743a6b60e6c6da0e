//! One lane: microcontrollers, and any CPU without vector kernels.

use super::Simd;

#[derive(Clone, Copy)]
pub(crate) struct Scalar;

impl Simd for Scalar {
    type Vector = f32;
    const LANES: usize = 1;
    const ROOMY: bool = false;

    #[inline(never)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat(self, value: f32) -> f32 {
        value
    }

    #[inline(always)]
    fn load(self, values: &[f32]) -> f32 {
        values[0]
    }

    #[inline(always)]
    fn store(self, vector: f32, values: &mut [f32]) {
        values[0] = vector;
    }

    #[inline(always)]
    fn load_part(self, values: &[f32]) -> f32 {
        values.first().copied().unwrap_or(0.0)
    }

    #[inline(always)]
    fn store_part(self, vector: f32, values: &mut [f32]) {
        if let Some(first) = values.first_mut() {
            *first = vector;
        }
    }

    #[inline(always)]
    fn mul_add(self, a: f32, b: f32, c: f32) -> f32 {
        a * b + c
    }

    #[inline(always)]
    fn max(self, a: f32, b: f32) -> f32 {
        self.if_above(a, b, a, b)
    }

    #[inline(always)]
    fn min(self, a: f32, b: f32) -> f32 {
        self.if_above(b, a, a, b)
    }

    #[inline(always)]
    fn if_above(self, a: f32, b: f32, yes: f32, no: f32) -> f32 {
        if a > b { yes } else { no }
    }

    #[inline(always)]
    fn if_equal(self, a: f32, b: f32, yes: f32) -> f32 {
        if a == b { yes } else { 0.0 }
    }

    #[inline(always)]
    fn shift_to_exponent(self, vector: f32) -> f32 {
        f32::from_bits(vector.to_bits() << 23)
    }

    #[inline(always)]
    fn add_pairs(self, a: f32, b: f32) -> f32 {
        a + b
    }

    #[inline(always)]
    fn interleave(self, a: f32, b: f32) -> [f32; 2] {
        [a, b]
    }

    #[inline(always)]
    fn total(self, vector: f32) -> f32 {
        vector
    }
}
