//! The core through its public interface.

mod absurd;
mod algorithms;
mod api;
mod costs;
mod dropout;
mod files;
mod forks;
mod fusion;
mod gradients;
mod graphs;
mod half;
mod int8;
mod int8_forks;
mod kernels;
mod memory;
mod planning;
mod reference;
mod support;
