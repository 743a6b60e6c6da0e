//! The sizes of a weighted layer's packed kernels and of its scratch memory.
//!
//! A layer with few maps would leave most lanes empty. So a group of neighbouring pixels is taken as one, with
//! all their maps, and with kernels that are wider by as many zeros.

use super::dot::Form;
use crate::error::each;
pub(crate) use crate::kernels::int8::Mode;
use crate::kernels::int8::conv::PREFIX;
use crate::kernels::{Geometry, smaller};

/// The most windows in a tile.
pub const TILE: usize = 8;

/// A band has about this many windows, or fewer if their input would not stay in the nearest cache.
const BAND_WINDOWS: usize = 256;
const BAND_BYTES: usize = 20_000;

/// A depthwise layer's band has more, so that few rows are staged twice. It is taken in shorter runs.
const DEPTHWISE_BAND_BYTES: usize = 80_000;

pub struct Layout<'a> {
    pub g: &'a Geometry,
    pub mode: Mode,
    pub form: Form,
    /// The pixels in a group, its vectors, and the groups in a row.
    pub pixels: usize,
    pub vectors: usize,
    pub groups: usize,
    /// The rows of words in a kernel, and the words in each.
    pub kernel: [usize; 2],
    /// The output rows in a band.
    pub band: usize,
}

impl<'a> Layout<'a> {
    #[inline(always)]
    pub const fn new(g: &'a Geometry, mode: Mode, form: Form, pixels: usize) -> Self {
        let columns = (pixels - 1) * g.fused_pool * g.stride[1] + g.size[1];
        let is_depthwise = matches!(mode, Mode::Depthwise);
        let form = Form { depth: if is_depthwise { form.block } else { form.depth }, ..form };
        let kernel = match is_depthwise {
            true => [1, g.taps().next_multiple_of(2)],
            false => [g.size[0], (columns * g.input.channels).div_ceil(form.depth)],
        };
        let vectors = (pixels * g.output.channels).div_ceil(form.lanes);
        let vectors = if is_depthwise { vectors.next_multiple_of(form.block) } else { vectors };
        let groups = g.output.columns.div_ceil(pixels);
        let row_bytes = g.pitch() * (4 / form.depth) * g.row_step();
        let most = match is_depthwise {
            true => smaller((2 * BAND_WINDOWS).div_ceil(groups), DEPTHWISE_BAND_BYTES.div_ceil(row_bytes)),
            false => smaller(
                BAND_WINDOWS.div_ceil(groups * g.fused_pool * g.fused_pool),
                BAND_BYTES.div_ceil(row_bytes),
            ),
        };
        // A few rows more are better than a short band at the end.
        let band = if g.output.rows <= most + most / 2 { g.output.rows } else { most };
        Self { g, mode, form, pixels, vectors, groups, kernel, band }
    }

    /// With the size of group that takes the least time.
    pub const fn best(g: &'a Geometry, mode: Mode, form: Form) -> Self {
        let mut best = Self::new(g, mode, form, 1);
        // A depthwise kernel's lanes must read neighbours.
        let most = if matches!(mode, Mode::Depthwise) && g.stride[1] > 1 { 1 } else { g.output.columns };
        each!(pixels in 2..smaller(most, 16 * form.lanes / g.output.channels) + 1 => {
            let other = Self::new(g, mode, form, pixels);
            if other.cost() < best.cost() {
                best = other;
            }
        });
        best
    }

    /// Narrow panels count for more, since they load each input for fewer products.
    const fn cost(&self) -> usize {
        let widest = self.widest();
        let each = self.g.fused_pool * self.g.fused_pool * self.words() + self.form.finish;
        let panels = self.vectors / widest + (self.vectors % widest).count_ones() as usize;
        // Starting a panel costs about as much as two windows.
        (2 * self.vectors + panels) * each * (self.groups * self.band + 2) / self.band
    }

    const fn widest(&self) -> usize {
        if matches!(self.mode, Mode::Depthwise) { self.form.block } else { self.form.widest }
    }

    /// The first lane and the vectors of each panel, which a tile takes at once. The last comes first, so that
    /// what its spare lanes write is overwritten.
    #[inline(always)]
    pub fn panels(&self) -> impl Iterator<Item = (usize, usize)> {
        let mut end = self.vectors;
        let widest = self.widest();
        let lanes = self.form.lanes;
        core::iter::from_fn(move || {
            let vectors = 1 << (end | widest).trailing_zeros();
            end = end.checked_sub(vectors)?;
            Some((end * lanes, vectors))
        })
    }

    pub const fn words(&self) -> usize {
        self.kernel[0] * self.kernel[1]
    }

    /// The bytes that a packed word takes.
    pub const fn word_bytes(&self) -> usize {
        match self.mode {
            Mode::Conv => 4,
            Mode::Dense => self.form.depth,
            Mode::Depthwise => 2,
        }
    }

    /// The bytes that one lane's bias, factor and kernel take.
    pub const fn lane_bytes(&self) -> usize {
        4 * PREFIX + self.words() * self.word_bytes()
    }

    /// The words for the panels, for their [`Rounding`](super::factor::Rounding)s by their first vectors, and for a
    /// band's [`Places`](super::tile::Places): starts, targets and taps.
    pub const fn packed(&self) -> [usize; 5] {
        let windows = self.windows(self.band);
        let taps = if matches!(self.mode, Mode::Dense) { 0 } else { self.words() };
        [self.vectors * self.form.lanes / 4 * self.lane_bytes(), self.vectors, windows, windows, taps]
    }

    /// The bytes of a staged value.
    pub const fn value_bytes(&self) -> usize {
        4 / self.form.depth
    }

    /// The windows in so many rows. Those of a fused pool fill their last tile.
    pub const fn windows(&self, rows: usize) -> usize {
        match self.mode {
            Mode::Dense => 0,
            _ if self.g.fused_pool > 1 => (rows * self.groups * 4).next_multiple_of(TILE),
            _ => rows * self.groups,
        }
    }

    /// How many windows go through all the panels before the next do. A depthwise panel reads only a part of each
    /// cache line, so the lines must still be near for its neighbour.
    pub fn run(&self) -> usize {
        if self.mode != Mode::Depthwise {
            return usize::MAX;
        }
        let window_bytes = self.pixels * self.g.moves()[1] * self.value_bytes() * self.g.size[0];
        (BAND_BYTES / window_bytes).max(4 * TILE).next_multiple_of(TILE)
    }

    /// The words for a band's staged input and for its output. They have room for the vectors and the groups that
    /// hang over their ends.
    #[inline(always)]
    pub const fn scratch(&self) -> [usize; 2] {
        let g = self.g;
        let Form { lanes, depth, .. } = self.form;
        let spare_rows = !matches!(self.mode, Mode::Dense) as usize;
        let staged = (g.rows_read(self.band) + spare_rows) * g.pitch() / depth;
        let output = (self.band * g.row_len() + self.vectors * lanes).div_ceil(4);
        [staged.next_multiple_of(lanes) + 2 * lanes, output]
    }
}

/// Cuts the front of `whole` into parts of these lengths.
#[inline(always)]
pub fn split<Slice: Default, const N: usize>(
    mut whole: Slice,
    lens: [usize; N],
    split_at: impl Fn(Slice, usize) -> (Slice, Slice),
) -> [Slice; N] {
    lens.map(|len| {
        let (part, rest) = split_at(core::mem::take(&mut whole), len);
        whole = rest;
        part
    })
}

pub const fn total(lens: &[usize]) -> usize {
    let mut total = 0;
    each!(part in 0..lens.len() => { total += lens[part] });
    total
}
