//! The arena as one thread of a chain sees it. Places are always counted from the start of the whole.

use core::cell::Cell;
use core::ops::Range;

use super::buffers;

pub(super) trait Memory {
    /// Two buffers to read, and two to write. Any may be empty.
    fn lend(&mut self, read: [Range<usize>; 2], written: [Range<usize>; 2])
    -> ([&[f32]; 2], [&mut [f32]; 2]);

    /// Moves some words within a line buffer.
    fn shift(&mut self, from: Range<usize>, to: usize);
}

/// A thread that works alone has all of it.
impl Memory for [f32] {
    fn lend(
        &mut self,
        [a, b]: [Range<usize>; 2],
        [c, d]: [Range<usize>; 2],
    ) -> ([&[f32]; 2], [&mut [f32]; 2]) {
        let [a, b, c, d] = buffers(self, [a, b, c, d]);
        ([a, b], [c, d])
    }

    fn shift(&mut self, from: Range<usize>, to: usize) {
        if cfg!(target_os = "none") { move_words(self, from, to) } else { self.copy_within(from, to) }
    }
}

/// `copy_within`, without the kilobyte of code that it would add to firmware.
fn move_words(work: &mut [f32], from: Range<usize>, to: usize) {
    let work = Cell::from_mut(bytemuck::cast_slice_mut::<_, u32>(work)).as_slice_of_cells();
    let pairs = work[to..][..from.len()].iter().zip(&work[from.clone()]);
    let copy = |(to, from): (&Cell<u32>, &Cell<u32>)| to.set(from.get());
    if to > from.start { pairs.rev().for_each(copy) } else { pairs.for_each(copy) }
}

/// A part of the arena, and where it starts.
pub(super) type Part<Values> = (usize, Values);

/// One of several threads has its rows of the chain's output and line buffers of its own, and may read the rest.
pub(super) struct Share<'m> {
    pub rest: [Part<&'m [f32]>; 3],
    pub output: Part<&'m mut [f32]>,
    pub own: Part<&'m mut [f32]>,
}

/// Cuts two buffers out of the arena, and gives them and what lies around them.
pub(super) fn cut_out(work: &mut [f32], [a, b]: [Range<usize>; 2]) -> ([&mut [f32]; 2], [Part<&[f32]>; 3]) {
    let (low, high) = if a.start < b.start || a.is_empty() { (&a, &b) } else { (&b, &a) };
    let around = [0..low.start, low.end..high.start, high.end..work.len()];
    let starts = around.each_ref().map(|range| range.start);
    let [below, between, above] = around;
    let [a, b, below, between, above] = buffers(work, [a, b, below, between, above]);
    ([a, b], [(starts[0], below), (starts[1], between), (starts[2], above)])
}

/// Where `range` is within a part, or nowhere.
fn within((start, values): Part<&[f32]>, range: &Range<usize>) -> Range<usize> {
    let is_inside = !range.is_empty() && range.start >= start && range.end <= start + values.len();
    if is_inside { range.start - start..range.end - start } else { 0..0 }
}

impl Memory for Share<'_> {
    fn lend(
        &mut self,
        read: [Range<usize>; 2],
        [y, scratch]: [Range<usize>; 2],
    ) -> ([&[f32]; 2], [&mut [f32]; 2]) {
        let own = [&read[0], &read[1], &y, &scratch].map(|range| within((self.own.0, self.own.1), range));
        let [a, b, line, scratch] = buffers(self.own.1, own);
        let in_output = within((self.output.0, self.output.1), &y);
        let y = if line.is_empty() { &mut self.output.1[in_output] } else { line };
        let mut inputs = [&*a, &*b];
        for (input, range) in inputs.iter_mut().zip(&read) {
            for part in self.rest {
                if input.is_empty() {
                    *input = &part.1[within(part, range)];
                }
            }
        }
        (inputs, [y, scratch])
    }

    fn shift(&mut self, from: Range<usize>, to: usize) {
        let (start, values) = &mut self.own;
        values.copy_within(from.start - *start..from.end - *start, to - *start);
    }
}
