//! What the machine offers: memory, and a folder for large files.

use std::path::PathBuf;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The most that samples take by default, where memory is plentiful or its size is unknown.
const MOST: usize = 1 << if usize::BITS > 32 { 34 } else { 29 };

/// A quarter to a half of the memory that this process can still have.
///
/// It is a power of two, so that it seldom differs between two runs.
pub fn default_budget() -> usize {
    let Ok(mut system) = System::new() else { return MOST };
    system.refresh_memory();
    let own_group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing_more = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing_more);
        system.process(pid)?.cgroup_limits()
    });
    // Not a group's free memory, which counts cached files as used.
    let in_group = own_group.map(|group| group.total_memory.saturating_sub(group.rss));
    let available = system.available_memory().min(in_group.unwrap_or(u64::MAX));
    match (available / 2).min(MOST as u64).checked_ilog2() {
        Some(bits) => 1 << bits,
        None => MOST,
    }
}

/// The user's cache, which unlike `/tmp` is on a disk.
pub fn cache_folder() -> PathBuf {
    dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("picnn")
}
