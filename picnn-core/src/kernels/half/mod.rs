//! Arithmetic on 16-bit floats, of which a vector holds twice as many. They are stored as `u16`.

#[cfg(simd = "neon")]
pub(crate) mod product;

/// Proof that this CPU computes in half precision, as a Raspberry Pi 5's does. See [`Job::half`](crate::Job::half()).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HalfPrecision(Proof);

/// Other targets have no such value, so a plan for them spends no byte on it.
type Proof = cfg_select! {
    simd = "neon" => (),
    _ => core::convert::Infallible,
};

impl HalfPrecision {
    /// The values in a vector.
    pub(crate) const LANES: usize = 8;

    /// Asks the CPU. It takes 64-bit ARM with `FEAT_FP16`.
    pub fn detect() -> Option<Self> {
        cfg_select! {
            simd = "neon" => std::arch::is_aarch64_feature_detected!("fp16").then_some(Self(())),
            _ => None,
        }
    }
}
