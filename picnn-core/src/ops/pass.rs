//! What an operator's kernels are given, and the ways to share their work among threads.

use core::ops::Range;

use super::Node;
use crate::kernels::Geometry;
use crate::kernels::float::band::{Band, Padder};
use crate::peers::Peers;
use crate::threads::Threads;
use crate::{Axis, Sample, Scaling};

/// What a kernel reads, in either direction.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub node: &'a Node,
    /// The samples, or the bundles of them.
    pub samples: usize,
    /// The lanes of the last bundle that hold no sample. Their values are of no account, and their gradients zero.
    pub idle: u8,
    /// The lanes in use.
    pub lanes: usize,
    pub threads: Threads,
    pub peers: Peers<'a>,
    /// While training, the seed of the first sample's randomness. The next sample has the next number.
    pub seed: Option<u64>,
    /// Its weights and biases, and its statistics.
    pub learned: &'a [f32],
    pub statistics: &'a [f32],
    /// Those of a PReLU in its [`Epilogue`](super::Epilogue).
    pub slopes: &'a [f32],
    /// Its kernels as its plan packs them, or else its weights and biases.
    pub packed: &'a [f32],
    /// The first input or, for a kernel that runs once for each, that one. Going backward it is empty unless it is kept.
    pub x: &'a [f32],
}

impl<'a> Pass<'a> {
    pub fn geometry(&self) -> &'a Geometry {
        &self.node.kernel.geometry
    }

    /// How many samples are in a bundle, or 1 for a sample.
    pub fn live(&self, bundle: usize) -> usize {
        self.node.kernel.bundle() - if bundle + 1 == self.samples { self.idle.into() } else { 0 }
    }

    pub fn weights(&self) -> &'a [f32] {
        &self.learned[..self.node.kernel.weights]
    }

    /// One sample of the input.
    pub fn input(&self, sample: usize) -> &'a [f32] {
        self.input_rows(sample, 0..self.geometry().input.rows)
    }

    /// Some rows of that.
    pub fn input_rows(&self, sample: usize, rows: Range<usize>) -> &'a [f32] {
        let input = self.geometry().input;
        let row_len = input.stride(Axis::Rows);
        &self.x[sample * input.size()..][rows.start * row_len..rows.end * row_len]
    }

    pub fn biases(&self) -> &'a [f32] {
        &self.learned[self.node.kernel.weights..]
    }
}

/// What a kernel with several inputs knows of them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Operand<'a> {
    /// The input that this call is for: going backward, or for a kernel that runs once for each.
    pub index: usize,
    /// The values of one sample in all the inputs before that one, and in that one.
    pub before: usize,
    pub len: usize,
    /// The second input, for a kernel that takes two at once.
    pub other: &'a [f32],
}

impl<'a> Operand<'a> {
    /// With its second input, which is the `first` again if `second` is empty.
    pub fn beside(self, first: &'a [f32], second: &'a [f32]) -> Self {
        Self { other: if second.is_empty() { first } else { second }, ..self }
    }
}

pub(crate) struct Forward<'a> {
    pub pass: Pass<'a>,
    pub operand: Operand<'a>,
    /// The lowest and highest output, for a kernel whose plan says that it applies them.
    pub clamp: [f32; 2],
    pub y: &'a mut [f32],
    /// Empty unless a backward pass may follow.
    pub saved: &'a mut [f32],
    pub scratch: &'a mut [f32],
}

impl<'a> Forward<'a> {
    /// Shares the output's rows among the threads. `kernel` gets a sample's number, some of its rows and their output.
    pub(super) fn by_rows(self, kernel: &(impl Fn(usize, Range<usize>, &mut [f32]) + Sync)) {
        let g = self.pass.geometry();
        self.pass.threads.share(
            0..self.pass.samples * g.output.rows,
            [self.y],
            &mut [],
            &|mut rows, [mut y], _| {
                while !rows.is_empty() {
                    let first = rows.start % g.output.rows;
                    let count = rows.len().min(g.output.rows - first);
                    let own = y.split_off_mut(..count * g.row_len()).unwrap_or_default();
                    kernel(rows.start / g.output.rows, first..first + count, own);
                    rows.start += count;
                }
            },
        );
    }

    /// Shares the samples among the threads. `kernel` gets one's input, its output, and scratch memory.
    pub(super) fn by_samples(self, kernel: &(impl Fn(&[f32], &mut [f32], &mut [f32]) + Sync)) {
        let pass = self.pass;
        pass.threads.share(0..pass.samples, [self.y], self.scratch, &|samples, [y], scratch| {
            for (sample, y) in samples.zip(y.chunks_exact_mut(pass.geometry().output.size())) {
                kernel(pass.input(sample), y, scratch);
            }
        });
    }

    /// Takes the scratch memory that [`Forward::in_bands`](Self::in_bands) does not need.
    pub(super) fn spare(&mut self) -> &'a mut [f32] {
        let needed = self.pass.geometry().padded_len(self.pass.lanes) * self.pass.threads.count;
        self.scratch.split_off_mut(needed..).unwrap_or_default()
    }

    /// Shares the output's rows among the threads, and calls `kernel` with each band, its padded input,
    /// its output and what it saves.
    pub(super) fn in_bands(self, kernel: &(impl Fn(&Band, &[f32], &mut [f32], &mut [f32]) + Sync)) {
        let Self { pass, y, saved, scratch, .. } = self;
        let g = pass.geometry();
        pass.threads.share(
            0..pass.samples * g.output.rows,
            [y, saved],
            scratch,
            &|rows, [y, saved], scratch| {
                let first = rows.start;
                let mut padder = Padder::new(&mut scratch[..g.padded_len(pass.lanes)]);
                for band in g.bands(rows) {
                    let saved = saved.get_mut(band.outputs(first)).unwrap_or_default();
                    kernel(&band, padder.input(&band, pass.x), &mut y[band.outputs(first)], saved);
                }
            },
        );
    }
}

/// Zeroes `dx` unless it has values, for a kernel that can only add to it.
pub(crate) fn begin(dx: &mut [f32], adds: bool) {
    if !adds {
        dx.fill(0.0);
    }
}

/// A backward kernel runs once for each input, and adds to `gradient`.
pub(crate) struct Backward<'a> {
    pub pass: Pass<'a>,
    pub operand: Operand<'a>,
    pub dy: &'a [f32],
    pub saved: &'a [f32],
    /// Empty where nothing before this layer learns.
    pub dx: &'a mut [f32],
    /// Whether `dx` has a part of the gradient already. If not, it may hold anything.
    pub adds: bool,
    /// For its weights and biases.
    pub gradient: &'a mut [f32],
    pub scratch: &'a mut [f32],
}

impl Backward<'_> {
    /// Shares the samples among the threads. `kernel` gets one's number and its `dy`, and adds to its `dx`.
    pub(super) fn by_samples(self, kernel: &(impl Fn(usize, &[f32], &mut [f32]) + Sync)) {
        let Self { pass, dy, dx, adds, .. } = self;
        if dx.is_empty() {
            return;
        }
        let inputs = dx.len() / pass.samples;
        let outputs = dy.len() / pass.samples;
        pass.threads.share(0..pass.samples, [dx], &mut [], &|samples, [dx], _| {
            begin(dx, adds);
            for (sample, dx) in samples.zip(dx.chunks_exact_mut(inputs)) {
                kernel(sample, &dy[sample * outputs..][..outputs], dx);
            }
        });
    }
}

/// Writes sample `index`, whose length is checked, into the input of a network whose first layer is float.
pub(crate) fn load(pass: &Pass, scaling: Scaling, sample: Sample, inputs: &mut [f32], index: usize) {
    scaling.apply(sample, pass.lanes, &mut inputs[index * sample.size()..][..sample.size()]);
}
