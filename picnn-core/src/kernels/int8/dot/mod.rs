//! Four weights times four inputs, without vectors. A word holds the four bytes, and they are multiplied as two
//! pairs of 16-bit values: bytes 0 and 2, then 1 and 3.

#[cfg(cortex_m0)]
mod cortex_m0;
#[cfg(dsp)]
mod dsp;
#[cfg(not(dsp))]
mod portable;
mod taps;

#[cfg(cortex_m0)]
pub(super) use self::cortex_m0::patches;
#[cfg(dsp)]
use self::dsp as pairs;
#[cfg(dsp)]
pub(super) use self::dsp::add_upper_half;
#[cfg(not(dsp))]
use self::portable as pairs;
pub(super) use pairs::inputs;
#[cfg(not(cortex_m0))]
pub(super) use pairs::patches;
pub(super) use taps::Taps;

/// Four inputs, ready to multiply.
pub(super) type Quad = [i32; 2];

#[inline(always)]
pub(super) fn add(sum: i32, word: i32, inputs: Quad) -> i32 {
    let weights = pairs::weights(word);
    pairs::add(pairs::add(sum, weights[0], inputs[0]), weights[1], inputs[1])
}

/// Calls `work` in a function of its own, where it has all the registers.
#[inline(never)]
pub(super) fn apart<R>(work: impl FnOnce() -> R) -> R {
    work()
}
