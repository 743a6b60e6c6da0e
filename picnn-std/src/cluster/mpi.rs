//! The ranks that `mpirun` started.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};

use super::watchdog::{Watchdog, give_up};
use super::{Peers, launch};
use crate::Error;

/// The most values in one call. MPI counts them in an `int`, and a sum needs a copy of them.
const PIECE: usize = 1 << 20;

/// How long a rank that has failed may take to say why and exit.
const GRACE: Duration = Duration::from_secs(10);

/// The processes that `mpirun` started, for [`Trainer::cluster`](crate::Trainer::cluster).
pub struct Cluster {
    rank: usize,
    ranks: usize,
    /// Each rank's machine.
    hosts: Vec<String>,
    notes: Vec<String>,
    watchdog: Watchdog,
    /// The copy that a sum sends. Its lock keeps MPI to one thread at a time.
    outgoing: Mutex<Vec<f32>>,
}

impl Cluster {
    /// A deadline that suits most runs.
    pub const DEADLINE: Duration = Duration::from_secs(120);

    /// Joins the other ranks, does `work`, and leaves when all have done theirs. A process can do so once.
    ///
    /// A rank that waits longer than `deadline` for the others **ends its process**, and `mpirun` then ends
    /// the rest. So does one whose `work` fails or panics, if it is still running ten seconds later. Do
    /// long work that is for one rank alone after this returns.
    pub fn run<T, E: From<Error>>(
        deadline: Duration,
        work: impl FnOnce(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        Error::require(
            deadline >= Duration::from_secs(1),
            "the deadline",
            format!("{deadline:?}"),
            "at least 1s",
        )?;
        let watchdog = Watchdog::start(deadline, launch::launched_rank().unwrap_or(0))?;
        // A trainer calls from a thread of its pool.
        let (universe, threading) = watchdog
            .watch(|| mpi::initialize_with_threading(Threading::Serialized))
            .ok_or_else(|| Error::Cluster("MPI can be started only once in a process".into()))?;
        // Dropping it waits for every rank, and after a failure they would never come.
        let universe = std::mem::ManuallyDrop::new(universe);
        let failure = Failure;
        if threading < Threading::Serialized {
            return Err(Error::Cluster("this MPI was built without threads; use Open MPI".into()).into());
        }
        let cluster = Self::meet(watchdog)?;
        let result = work(&cluster)?;
        std::mem::forget(failure);
        cluster.watchdog.watch(|| drop(std::mem::ManuallyDrop::into_inner(universe)));
        Ok(result)
    }

    fn meet(watchdog: Watchdog) -> Result<Self, Error> {
        let world = SimpleCommunicator::world();
        let (rank, ranks) = (world.rank() as usize, world.size() as usize);
        // Each would take itself for rank 0, and save over the others.
        if ranks == 1 && launch::launched_rank().is_some_and(|launched| launched > 0) {
            let problem =
                "the ranks cannot find one another; use the mpirun of the MPI that picnn was built with";
            return Err(Error::Cluster(problem.into()));
        }
        let mut cluster =
            Self { rank, ranks, hosts: vec![], notes: vec![], watchdog, outgoing: Mutex::default() };
        cluster.hosts = cluster.gather(&mpi::environment::processor_name().unwrap_or_default());
        let bound = cluster.gather(if launch::is_bound_to_one_core() { "bound" } else { "" });
        let bound: Vec<_> =
            (0..ranks).filter(|&rank| !bound[rank].is_empty()).map(|rank| cluster.name(rank)).collect();
        if !bound.is_empty() {
            cluster
                .notes
                .push(format!("bound to one core: {}; give mpirun `--bind-to none`", bound.join(", ")));
        }
        if ranks == 1 {
            cluster.notes.push("there is only one rank; start several with `mpirun -np N`".into());
        }
        Ok(cluster)
    }

    /// The name of each rank's machine.
    pub fn hosts(&self) -> &[String] {
        &self.hosts
    }

    /// What makes the run slower than it could be, as sentences to show to the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    fn call(&self, call: impl FnOnce(SimpleCommunicator, &mut Vec<f32>)) {
        let mut outgoing = self.outgoing.lock().unwrap_or_else(PoisonError::into_inner);
        self.watchdog.watch(|| call(SimpleCommunicator::world(), &mut outgoing));
    }
}

impl Peers for Cluster {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.ranks
    }

    fn sum(&self, values: &mut [f32]) {
        for piece in values.chunks_mut(PIECE) {
            self.call(|world, outgoing| {
                (*piece).clone_into(outgoing);
                world.all_reduce_into(&outgoing[..], piece, SystemOperation::sum());
            });
        }
    }

    fn broadcast(&self, from: usize, bytes: &mut Vec<u8>) {
        let mut len = bytes.len() as u64;
        self.call(|world, _| world.process_at_rank(from as i32).broadcast_into(&mut len));
        bytes.resize(len as usize, 0);
        for piece in bytes.chunks_mut(PIECE) {
            self.call(|world, _| world.process_at_rank(from as i32).broadcast_into(piece));
        }
    }

    fn name(&self, rank: usize) -> String {
        format!("rank {rank} ({})", self.hosts[rank])
    }
}

/// Dropped by an error or a panic. The program then usually exits, but if it goes on the others must not wait.
struct Failure;

impl Drop for Failure {
    fn drop(&mut self) {
        std::thread::spawn(|| {
            std::thread::sleep(GRACE);
            give_up(format_args!("this rank has failed, so the job ends"))
        });
    }
}
