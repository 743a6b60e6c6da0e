//! The real `picnn` command, run in scratch folders.

mod bad_input;
mod cluster;
mod commands;
mod copies;
mod defaults;
mod exchange;
mod fetch;
mod files;
mod graphs;
mod learning;
#[cfg(target_os = "linux")]
mod limits;
mod made;
mod mnist;
mod report;
mod safeguards;
mod scratch;
mod show;
#[cfg(unix)]
mod stopping;
