//! What a plan is for.

use super::Algorithm;
use crate::{HalfPrecision, MAX_LANES};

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
    /// Which layers are computed together, a band of rows at a time.
    pub fusion: Fusion,
    /// Whether convolutions may take [`Algorithm::Half`]. Training never does.
    pub half: Option<HalfPrecision>,
}

/// When neighbouring layers are fused into a chain. A chain is computed a band of rows at a time, so the outputs
/// between its layers are never whole in memory. Only inference on one sample a pass is fused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fusion {
    /// Never. This is the default, but on bare metal.
    Off,
    /// Only as far as it takes to fit the work into so many bytes, or as near to that as it can come.
    ToFit(usize),
    /// Wherever that is faster, because the rows stay in the cache or threads wait for one another less often.
    /// Convolutions then also compute the residual sums and PReLUs that follow them.
    ForSpeed,
    /// Wherever it is possible, in bands of so many rows. It is for tests and measurements.
    Always(usize),
}

impl Fusion {
    /// The default on bare metal. A network that needs less is not worth slowing down.
    pub const FIRMWARE: Self = Self::ToFit(32 * 1024);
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
            fusion: if cfg!(target_os = "none") { Fusion::FIRMWARE } else { Fusion::Off },
            half: None,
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

    /// Sets [`Job::fusion`](#structfield.fusion).
    pub const fn fusion(self, fusion: Fusion) -> Self {
        Self { fusion, ..self }
    }

    /// Sets [`Job::half`](#structfield.half) if this CPU has half precision. On any other it changes nothing.
    pub fn half(self) -> Self {
        Self { half: HalfPrecision::detect(), ..self }
    }

    /// Narrows [`Job::lanes`](#structfield.lanes) to this CPU's, and allows [`Job::bundles`] and
    /// [`Fusion::ForSpeed`]: the fastest plan to run here.
    pub fn here(self) -> Self {
        Self { lanes: crate::lanes(self.lanes), bundles: true, fusion: Fusion::ForSpeed, ..self }
    }

    /// The nearest job that makes sense: no count is zero, and the lanes are a power of two.
    pub(crate) const fn tidy(self) -> Self {
        const fn positive(count: usize) -> usize {
            if count == 0 { 1 } else { count }
        }
        let lanes = if self.lanes > 16 { 16 } else { 1 << positive(self.lanes).ilog2() };
        let half = if self.training || lanes < 4 { None } else { self.half };
        Self { samples: positive(self.samples), threads: positive(self.threads), lanes, half, ..self }
    }
}
