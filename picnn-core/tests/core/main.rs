//! The core through its public interface.

mod algorithms;
mod api;
mod costs;
mod dropout;
mod files;
mod gradients;
mod int8;
mod kernels;
mod planning;
mod reference;
mod support;
