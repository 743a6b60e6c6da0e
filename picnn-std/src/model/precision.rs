//! The precision in which a model predicts.

use picnn_core::{HalfPrecision, Job};

use super::Model;

impl Model {
    /// Lets its float convolutions predict in half precision where that is faster, or goes back to `f32`. Returns
    /// whether it now may: that takes a CPU such as a Raspberry Pi 5's, and on any other nothing changes.
    ///
    /// Each such layer keeps about three digits, and a value beyond ±65,504 in it is infinite. The weights stay
    /// `f32`, and the choice is not saved with them.
    pub fn set_half_precision(&mut self, wanted: bool) -> bool {
        self.half = HalfPrecision::detect().filter(|_| wanted);
        self.compiled.take();
        self.half.is_some()
    }

    /// Inference in its precision.
    pub(super) fn job(&self) -> Job {
        Job { half: self.half, ..Job::infer() }
    }
}
