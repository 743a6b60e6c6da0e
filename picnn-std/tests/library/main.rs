//! What picnn-std promises, through its public interface.

mod augmenting;
mod class_names;
mod class_weights;
mod cluster;
mod fine_tuning;
mod graphs;
mod limits;
mod model_files;
mod network_files;
mod predicting;
mod quantizing;
mod resuming;
mod saving;
mod stopping;
mod support;
mod teaching;
mod threads;
mod training;
#[cfg(feature = "xml")]
mod xml;
