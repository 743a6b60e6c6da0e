//! What the ranks of a run settle together, besides its steps. One machine is a group of one.

use std::ops::Range;
use std::path::Path;

use twox_hash::XxHash64;

use super::checkpoint::first_difference;
use super::{Trainer, Validation};
use crate::cluster::Peers;
use crate::{Cost, Dataset, Error, Model, Result};

#[derive(Clone, Copy)]
pub(super) struct ProcessGroup<'a>(pub &'a dyn Peers);

impl ProcessGroup<'_> {
    pub fn is_alone(self) -> bool {
        self.0.ranks() == 1
    }

    /// Whether this is the rank that reports and saves.
    pub fn leads(self) -> bool {
        self.0.rank() == 0
    }

    /// This rank's run of `len` samples. It never grows as `len` shrinks, and rank 0's is the longest.
    pub fn share(self, len: usize) -> Range<usize> {
        let start = |rank: usize| rank * (len / self.0.ranks()) + rank.min(len % self.0.ranks());
        start(self.0.rank())..start(self.0.rank() + 1)
    }

    /// Fails on every rank unless all were started alike. `description` is a journal's.
    pub fn agree(self, description: &str, model: &Model, trainer: &Trainer) -> Result<()> {
        // The network may have been chosen for the data, and the settings for the network.
        let (data, settings) = description.split_once('\n').unwrap_or_default();
        let layers = &model.network().layers;
        let all = self.0.gather(&format!(
            "the version of picnn: {}\n{data}\nthe network: {} layers of {} parameters (fingerprint {})\n\
             {settings}what is exchanged: {:?}\nraising the rate: {}",
            env!("CARGO_PKG_VERSION"),
            layers.len(),
            model.theta().len(),
            XxHash64::oneshot(0, format!("{:?} {layers:?}", model.input()).as_bytes()),
            trainer.exchange,
            trainer.raise_rate == Some(true),
        ));
        for (rank, theirs) in all.iter().enumerate() {
            if let Some((name, [theirs, first])) = first_difference(theirs, &all[0]) {
                return Err(Error::Cluster(format!(
                    "the ranks differ: {name} is {theirs} on {} and {first} on {}; \
                     give them all the same program, files and options",
                    self.0.name(rank),
                    self.0.name(0)
                )));
            }
        }
        Ok(())
    }

    /// The contents of rank 0's file, if it names one that exists.
    pub fn read(self, path: Option<&Path>) -> Result<Option<Vec<u8>>> {
        let path = path.filter(|path| self.leads() && path.exists());
        let mut bytes =
            path.map_or(Ok(vec![]), |path| std::fs::read(path).map_err(Error::io("read", path)))?;
        self.0.broadcast(0, &mut bytes);
        Ok((path.is_some() || !bytes.is_empty()).then_some(bytes))
    }

    /// Each rank tests its share of `data`.
    pub fn validate(self, model: &Model, data: &Dataset, cost: Cost) -> Result<Validation> {
        let own: Vec<u32> = self.share(data.len()).map(|index| index as u32).collect();
        let tested = model.evaluate_by(&data.select(&own), cost)?;
        let (weight, rmse) = (own.len() as f32 / data.len() as f32, tested.rmse.unwrap_or(0.0));
        let mut sums = [weight * tested.loss, tested.correct.unwrap_or(0) as f32, weight * rmse * rmse];
        self.0.sum(&mut sums);
        let [loss, correct, square] = sums;
        Ok(Validation {
            loss,
            accuracy: tested.correct.map(|_| correct / data.len() as f32),
            rmse: tested.rmse.map(|_| square.sqrt()),
        })
    }
}
