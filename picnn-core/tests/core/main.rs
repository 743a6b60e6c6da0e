//! The core through its public interface.

mod costs;
mod dropout;
mod files;
mod gradients;
mod kernels;
mod planning;
mod reference;
mod support;
