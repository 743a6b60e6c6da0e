//! The options for training on several machines, and joining them.

use anyhow::Result;
use picnn_std::cluster::{Alone, Exchange, Peers};

#[derive(clap::Args)]
#[command(next_help_heading = "Several machines")]
pub struct Ranks {
    /// Train one model on all the ranks that mpirun starts
    #[arg(long)]
    pub cluster: bool,
    /// Share each batch out and sum its gradient, which gives one machine's model but sends far more
    #[arg(long, requires = "cluster")]
    sync: bool,
    /// The steps that each rank takes by itself before the weights are averaged [default: 32]
    #[arg(long, value_name = "N", requires = "cluster", conflicts_with = "sync", value_parser = clap::value_parser!(u32).range(1..))]
    local_steps: Option<u32>,
    /// End the job when a rank has waited this long for the others [default: 120]
    #[arg(long, value_name = "SECONDS", requires = "cluster", value_parser = clap::value_parser!(u32).range(1..))]
    deadline: Option<u32>,
}

impl Ranks {
    pub fn exchange(&self) -> Exchange {
        match (self.sync, self.local_steps) {
            (true, _) => Exchange::Gradients,
            (_, Some(every)) => Exchange::Weights { every: every as usize },
            _ => Exchange::default(),
        }
    }

    /// Does `work` as one of the cluster's ranks, or else alone.
    pub fn run<T>(&self, work: impl FnOnce(&dyn Peers) -> Result<T>) -> Result<T> {
        if self.cluster { self.join(work) } else { work(&Alone) }
    }

    #[cfg(not(feature = "mpi"))]
    fn join<T>(&self, _: impl FnOnce(&dyn Peers) -> Result<T>) -> Result<T> {
        anyhow::bail!(
            "--cluster needs MPI, and this picnn was built without it: run `sudo apt install libopenmpi-dev \
             libclang-dev`, then `cargo install --locked --path apps/cli --features mpi` in picnn's source"
        )
    }

    #[cfg(feature = "mpi")]
    fn join<T>(&self, work: impl FnOnce(&dyn Peers) -> Result<T>) -> Result<T> {
        use std::time::Duration;

        use anyhow::Context;
        use picnn_std::cluster::Cluster;

        use crate::output::{mute, note};

        /// `mpirun` takes about two seconds to end a job.
        const UNTIL_ENDED: Duration = Duration::from_secs(3);

        let deadline = self.deadline.map_or(Cluster::DEADLINE, |seconds| Duration::from_secs(seconds.into()));
        Cluster::run(deadline, |cluster| {
            if cluster.rank() > 0 {
                let result = mute(|| work(cluster));
                // Rank 0 has most likely met the same error, and says it for all.
                return result
                    .inspect_err(|_| std::thread::sleep(UNTIL_ENDED))
                    .with_context(|| cluster.name(cluster.rank()));
            }
            let mut hosts = cluster.hosts().to_vec();
            hosts.dedup();
            let how = match self.exchange() {
                Exchange::Gradients => "summing each step's gradient".into(),
                Exchange::Weights { every } => format!("averaging the weights every {every} steps"),
            };
            if cluster.ranks() > 1 {
                note(format_args!("cluster: {} ranks on {}, {how}", cluster.ranks(), hosts.join(", ")));
            }
            cluster.notes().iter().for_each(|message| note(format_args!("note: {message}")));
            work(cluster)
        })
    }
}
