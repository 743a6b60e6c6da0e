//! Clipping a window to the input.

use crate::kernels::Geometry;

/// The part of a window that is inside the input, along one axis.
pub struct Inside {
    /// The first such tap, and the input's cell under it.
    pub tap: usize,
    pub cell: usize,
    /// At least one, since padding is narrower than a window.
    pub taps: usize,
}

impl Inside {
    #[inline(always)]
    pub fn new(g: &Geometry, axis: usize, window: usize) -> Self {
        let start = window * g.stride[axis];
        let before = g.padding[axis][0];
        let tap = before.saturating_sub(start);
        let cell = start + tap - before;
        let cells = [g.input.rows, g.input.columns][axis];
        Self { tap, cell, taps: (g.size[axis] - tap).min(cells - cell) }
    }
}
