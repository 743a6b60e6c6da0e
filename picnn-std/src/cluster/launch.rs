//! What a process can tell of how it was started, without MPI.

fn number(variable: &str) -> Option<usize> {
    std::env::var(variable).ok()?.parse().ok()
}

/// The rank that `mpirun` or a launcher like it gave this process, if one started it.
pub fn launched_rank() -> Option<usize> {
    ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"].into_iter().find_map(number)
}

/// The cores of the machine, whether or not this process may use them; 0 if Linux does not say.
fn all_cores() -> usize {
    let listed = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    listed.lines().filter(|line| line.starts_with("processor")).count()
}

/// It asks about the main thread, since the caller's may be pinned on purpose.
#[cfg(feature = "mpi")]
pub(super) fn is_bound_to_one_core() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:"));
    allowed.is_some_and(|list| !list.contains([',', '-'])) && all_cores() > 1
}

/// This rank's share of the cores, if `mpirun` put several ranks on its machine.
pub fn own_cores() -> Option<usize> {
    let neighbours = number("OMPI_COMM_WORLD_LOCAL_SIZE").filter(|&ranks| ranks > 1)?;
    let allowed = std::thread::available_parallelism().ok()?.get();
    Some((all_cores().max(allowed) / neighbours).clamp(1, allowed))
}
