//! What a plan is for.

use super::Algorithm;
use crate::MAX_LANES;

/// What a plan is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    /// Whether to keep what the backward pass needs.
    pub training: bool,
    /// The most samples in one pass.
    pub samples: usize,
    /// The most vector lanes to use. With 1, as on a microcontroller, no weights are copied.
    pub lanes: usize,
    /// The most threads that share a layer. See [`Runner::joining`](crate::Runner::joining).
    pub threads: usize,
    /// How many of the first layers keep their weights, as all up to the last int8 one do. They cost no gradient work or memory.
    pub frozen: usize,
    /// Whether the first layers may work on bundles where that is faster. A bundle is as many samples as a vector
    /// has lanes, interleaved so that each lane holds one: a batch-interleaved layout. It takes
    /// [`Plan::within`](crate::Plan::within), and `lanes` that this CPU has.
    pub bundles: bool,
    /// The algorithm for every convolution that can take it, with [`Algorithm::Direct`] for the others. It is for
    /// tests and measurements, and [`Step::algorithm`](crate::Step::algorithm) says what each got.
    pub algorithm: Option<Algorithm>,
}

impl Job {
    /// Inference on one sample, with the widest vectors that the CPU has.
    pub const fn infer() -> Self {
        Self {
            training: false,
            samples: 1,
            lanes: MAX_LANES,
            threads: 1,
            frozen: 0,
            bundles: false,
            algorithm: None,
        }
    }

    /// Training on one sample a pass. Passes add up, so a batch may be of any size.
    pub const fn train() -> Self {
        Self { training: true, ..Self::infer() }
    }

    /// Sets [`Job::samples`](#structfield.samples).
    pub const fn samples(self, samples: usize) -> Self {
        Self { samples, ..self }
    }

    /// Sets [`Job::lanes`](#structfield.lanes).
    pub const fn lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    /// Sets [`Job::threads`](#structfield.threads).
    pub const fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Sets [`Job::frozen`](#structfield.frozen).
    pub const fn frozen(self, frozen: usize) -> Self {
        Self { frozen, ..self }
    }

    /// Sets [`Job::algorithm`](#structfield.algorithm).
    pub const fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { algorithm: Some(algorithm), ..self }
    }

    /// Narrows [`Job::lanes`](#structfield.lanes) to this CPU's, and allows [`Job::bundles`]: the fastest plan
    /// to run here.
    pub fn here(self) -> Self {
        Self { lanes: crate::lanes(self.lanes), bundles: true, ..self }
    }

    /// The nearest job that makes sense: no count is zero, and the lanes are a power of two.
    pub(crate) const fn tidy(self) -> Self {
        const fn positive(count: usize) -> usize {
            if count == 0 { 1 } else { count }
        }
        let lanes = if self.lanes > 16 { 16 } else { 1 << positive(self.lanes).ilog2() };
        Self { samples: positive(self.samples), threads: positive(self.threads), lanes, ..self }
    }
}
