//! Training one model on several machines. Each runs the same program, and is called a rank.
//!
//! A [`Trainer`](crate::Trainer) reaches the other ranks through [`Peers`]. With the feature `mpi`, `Cluster`
//! is those that `mpirun` started. `docs/cluster.md` is the guide.

mod launch;
#[cfg(feature = "mpi")]
mod mpi;
#[cfg(feature = "mpi")]
mod watchdog;

#[cfg(feature = "mpi")]
pub use self::mpi::Cluster;
pub(crate) use launch::keep_own;
pub use launch::{launched_rank, own_cores};

/// The ranks of a run, as one of them sees them.
///
/// Every rank makes the same calls in the same order. A call cannot fail: if a rank is gone, it does not return.
pub trait Peers: Sync {
    /// Which this is, from 0.
    fn rank(&self) -> usize;

    /// How many there are.
    fn ranks(&self) -> usize;

    /// Replaces each value by its sum over the ranks. All of them get the same bits.
    fn sum(&self, values: &mut [f32]);

    /// Replaces `bytes` by those of rank `from`.
    fn broadcast(&self, from: usize, bytes: &mut Vec<u8>);

    /// What messages call a rank.
    fn name(&self, rank: usize) -> String {
        format!("rank {rank}")
    }

    /// Each rank's `text`, in order.
    fn gather(&self, text: &str) -> Vec<String> {
        let of_rank = |rank| {
            let mut bytes = text.into();
            self.broadcast(rank, &mut bytes);
            String::from_utf8_lossy(&bytes).into_owned()
        };
        (0..self.ranks()).map(of_rank).collect()
    }
}

/// A single machine, as a cluster of one.
#[derive(Clone, Copy, Debug)]
pub struct Alone;

impl Peers for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn ranks(&self) -> usize {
        1
    }

    fn sum(&self, _: &mut [f32]) {}

    fn broadcast(&self, _: usize, _: &mut Vec<u8>) {}
}

/// How the ranks keep to one model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    /// They share each batch out, and sum its gradient. The model is one machine's, to rounding.
    Gradients,
    /// Each takes steps on batches of its own, and they average θ. Far less is sent.
    Weights {
        /// The steps between averages. An epoch also ends with one.
        every: usize,
    },
}

impl Exchange {
    /// How much higher a learning rate suits so many ranks. With local steps it is √ranks, up to 4: an epoch
    /// has fewer steps, and averaging damps their noise.
    pub fn rate_factor(self, ranks: usize) -> f32 {
        match self {
            Self::Gradients => 1.0,
            Self::Weights { .. } => (ranks.min(16) as f32).sqrt(),
        }
    }
}

impl Default for Exchange {
    /// What reaches an accuracy soonest over a Pi's Ethernet.
    fn default() -> Self {
        Self::Weights { every: 32 }
    }
}
