//! The ways to compute a float convolution, and the choice among them.

use super::winograd;
use crate::error::each;
use crate::kernels::Geometry;
use crate::ops::estimate::{self, Estimate};
use crate::{HalfPrecision, Job, MAX_LANES, Method};

/// How a float convolution is computed. The planner takes the one of least estimated cost, unless
/// [`Job::algorithm`](crate::Job#structfield.algorithm) names one. The results differ only by rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// A product of matrices, with a vector's lanes along the output maps. It is the only one without vectors.
    Direct,
    /// The same with the lanes along the output's rows, for few maps. It takes no dilation or groups.
    ByRows,
    /// The same with the lanes along the samples. See [`Job::bundles`](crate::Job#structfield.bundles).
    Bundled,
    /// Winograd's F(2x2, 3x3), for 3x3 kernels with a stride of 1 on enough channels to fill half a vector.
    Winograd2,
    /// Winograd's F(4x4, 3x3), for the same.
    Winograd4,
    /// Through the Fourier transform. It takes no dilation or groups.
    Fft,
    /// [`Direct`](Self::Direct) with 16-bit inputs, weights and sums, for 8 maps or more without groups. It takes
    /// [`Job::half`](crate::Job::half()). Results keep about three digits, and a value beyond ±65,504 is infinite.
    Half,
}

impl Algorithm {
    /// Every algorithm that computes in `f32`.
    pub const ALL: [Self; 6] =
        [Self::Direct, Self::ByRows, Self::Bundled, Self::Winograd2, Self::Winograd4, Self::Fft];

    /// Whether `job` insists on it.
    pub(crate) const fn is_forced(self, job: Job) -> bool {
        matches!(job.algorithm, Some(forced) if forced as u8 == self as u8)
    }

    /// Whether it is to be taken, given whether it `is_cheaper` than the best so far.
    pub(super) const fn wins(self, job: Job, is_cheaper: bool) -> bool {
        if job.algorithm.is_some() { self.is_forced(job) } else { is_cheaper }
    }
}

pub(super) struct Choice {
    pub algorithm: Algorithm,
    /// Whether the gradients use Winograd's algorithm too.
    pub for_gradients: bool,
    pub estimate: Estimate,
}

/// The best algorithm for samples that are not bundled, other than the FFT.
pub(super) const fn choose(g: &Geometry, method: Method, job: Job, kept: f32) -> Choice {
    let direct = estimate::direct(g, job, kept);
    let mut best = Choice { algorithm: Algorithm::Direct, for_gradients: false, estimate: direct };
    if MAX_LANES == 1 || job.lanes == 1 {
        return best;
    }
    if g.is_plain() && g.output.size() > 0 {
        let forward = estimate::by_rows(g, job);
        if Algorithm::ByRows.wins(job, forward < direct.forward) {
            best = Choice { algorithm: Algorithm::ByRows, estimate: Estimate { forward, ..direct }, ..best };
        }
    }
    each!(index in 0..2 => {
        let (algorithm, side) = [(Algorithm::Winograd2, 2), (Algorithm::Winograd4, 4)][index];
        let (Method::Auto, Some(own)) = (method, winograd::estimate(g, side, job)) else { break };
        let for_gradients = job.training && algorithm.wins(job, own.weights + own.inputs < direct.weights + direct.inputs);
        let estimate = if for_gradients { own } else { Estimate { forward: own.forward, ..direct } };
        let is_cheaper = estimate.total(job.training, job.training) < best.estimate.total(job.training, job.training);
        if algorithm.wins(job, is_cheaper) {
            best = Choice { algorithm, for_gradients, estimate };
        }
    });
    if job.half.is_some() && g.groups == 1 && g.output.channels >= HalfPrecision::LANES && g.output.size() > 0
    {
        let forward = estimate::half(g, job);
        if Algorithm::Half.wins(job, forward < best.estimate.forward) {
            best = Choice { algorithm: Algorithm::Half, estimate: Estimate { forward, ..direct }, ..best };
        }
    }
    best
}
