//! What a process can tell of how it was started, without MPI.

fn number(variable: &str) -> Option<usize> {
    std::env::var(variable).ok()?.parse().ok()
}

/// The rank that `mpirun` or a launcher like it gave this process, if one started it.
pub fn launched_rank() -> Option<usize> {
    ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"].into_iter().find_map(number)
}

/// How many cores the main thread of a process may use, if Linux says. `process` is its id, or `self`.
fn allowed_cores(process: &str) -> Option<usize> {
    let mask = status(process, "Cpus_allowed:")?;
    Some(mask.chars().filter_map(|digit| digit.to_digit(16)).map(|bits| bits.count_ones() as usize).sum())
}

fn status(process: &str, field: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(field)?.trim().to_owned()))
}

/// It asks about the main thread, since the caller's may be pinned on purpose.
#[cfg(feature = "mpi")]
pub(super) fn is_bound_to_one_core() -> bool {
    let cpus = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    allowed_cores("self") == Some(1) && cpus.lines().filter(|line| line.starts_with("processor")).count() > 1
}

/// This rank's share of the cores, if `mpirun` put several ranks on its machine.
pub fn own_cores() -> Option<usize> {
    let local_ranks = number("OMPI_COMM_WORLD_LOCAL_SIZE").filter(|&ranks| ranks > 1)?;
    let allowed = std::thread::available_parallelism().ok()?.get();
    // The launcher's cores are what the ranks divide. It may have bound each to its share already.
    let shared = status("self", "PPid:").and_then(|launcher| allowed_cores(&launcher)).unwrap_or(allowed);
    Some((shared / local_ranks).clamp(1, allowed))
}

/// Of the `cores` that this process may use, those that the other ranks on its machine leave to it.
pub(crate) fn keep_own<Core: Copy>(cores: Vec<Core>) -> Vec<Core> {
    match (number("OMPI_COMM_WORLD_LOCAL_RANK"), own_cores()) {
        (Some(local_rank), Some(count)) => share(&cores, local_rank, count),
        _ => cores,
    }
}

/// Ranks take `count` cores each in turn, and start again if there are too few.
fn share<Core: Copy>(cores: &[Core], local_rank: usize, count: usize) -> Vec<Core> {
    let first = local_rank.saturating_mul(count) % cores.len().max(1);
    cores.iter().copied().cycle().skip(first).take(count).collect()
}

#[cfg(test)]
mod tests {
    use super::share;

    #[test]
    fn ranks_take_cores_in_turn() {
        assert_eq!([0, 1].map(|rank| share(&[0, 1, 2, 3], rank, 2)), [[0, 1], [2, 3]]);
        assert_eq!([0, 1, 2].map(|rank| share(&[4, 6], rank, 1)), [[4], [6], [4]]);
    }

    #[test]
    fn a_rank_that_is_bound_to_its_share_keeps_it() {
        assert_eq!(share(&[2, 3], 1, 2), [2, 3]);
    }
}
