//! How bright the paper is in each cell, and how dark a pixel must be to count as ink there.

use super::picture::{CELL, Picture};

/// The most cells in a row.
pub const MOST_COLUMNS: usize = 512;
/// Anything dark and narrower than twice this many cells is ink; anything wider is shade, or not paper.
const STROKE_REACH: usize = 3;
/// Ink is compared with the darkest ink within this many cells, which parts it from faint lines.
const PEAK_REACH: usize = 2;
/// A stroke ends where its depth falls to this many 256ths of the darkest nearby.
const EDGE: u16 = 96;
/// Ink is darker than the paper by at least this many grey levels, and a 32nd, beyond the noise.
const FAINTEST: u8 = 4;
/// Contrast is a share of the paper's brightness, but of no less than this: black has no contrast.
const DIMMEST: u8 = 32;

/// Maps with a value for each cell of a picture.
pub struct Paper<'a> {
    pub columns: usize,
    pub rows: usize,
    /// The greatest level.
    pub brightest: u8,
    /// The paper's brightness, as if it had no ink.
    pub level: &'a mut [u8],
    /// The cell's darkest pixel.
    pub darkest: &'a mut [u8],
    /// The [`depth`] of that pixel.
    pub depth: &'a mut [u8],
    /// Pixels below this are ink.
    pub threshold: &'a mut [u8],
    /// The spread of grey levels in the quietest cell nearby.
    pub noise: &'a mut [u8],
    spare: &'a mut [u8],
}

/// How far `pixel` is below the paper's `level`, in 255ths of that. Shade leaves it unchanged.
pub fn depth(level: u8, pixel: u8) -> u8 {
    (f32::from(level.saturating_sub(pixel)) * 255.0 / f32::from(level.max(DIMMEST))) as u8
}

/// The grey levels that a depth stands for.
pub fn grey_levels(level: u8, depth: u8) -> u8 {
    (u16::from(level.max(DIMMEST)) * u16::from(depth) / 256) as u8
}

impl<'a> Paper<'a> {
    pub const MAPS: usize = 6;

    pub fn new([level, darkest, depth, threshold, noise, spare]: [&'a mut [u8]; Paper::MAPS]) -> Self {
        Self { columns: 0, rows: 0, brightest: 0, level, darkest, depth, threshold, noise, spare }
    }

    /// The place in the maps of a pixel's cell.
    pub fn cell(&self, x: usize, y: usize) -> usize {
        y / CELL * self.columns + x / CELL
    }

    /// Fills the maps for `picture`.
    pub fn survey(&mut self, picture: &Picture) {
        (self.columns, self.rows) = (picture.stride / CELL, picture.height.div_ceil(CELL));
        let columns = self.columns;
        let cells = self.columns * self.rows;
        let [level, darkest, depths, threshold, noise, spare] = [
            &mut self.level,
            &mut self.darkest,
            &mut self.depth,
            &mut self.threshold,
            &mut self.noise,
            &mut self.spare,
        ]
        .map(|map| &mut map[..cells]);

        for (row, at) in (0..cells).step_by(columns).enumerate() {
            let lines = core::array::from_fn(|line| picture.row(row * CELL + line));
            summarise(lines, &mut level[at..][..columns], &mut darkest[at..], &mut noise[at..]);
        }
        // A closing fills the strokes and keeps the edges of shadows. Going one cell further back puts
        // each edge on its bright side, where it cannot pass for ink.
        spread(level, spare, columns, STROKE_REACH, u8::max);
        spread(level, spare, columns, STROKE_REACH + 1, u8::min);
        spread(noise, spare, columns, STROKE_REACH, u8::min);
        self.brightest = level.iter().copied().fold(0, u8::max);

        for cell in 0..cells {
            depths[cell] = depth(level[cell], darkest[cell]);
        }
        threshold.copy_from_slice(depths);
        spread(threshold, spare, columns, PEAK_REACH, u8::max);
        for cell in 0..cells {
            let edge = (u16::from(grey_levels(level[cell], threshold[cell])) * EDGE / 256) as u8;
            let floor = noise[cell].saturating_mul(2).saturating_add(FAINTEST + level[cell] / 32);
            threshold[cell] = level[cell].saturating_sub(edge.max(floor));
        }
    }
}

/// The mean, the least and the range of each cell in a row of them.
fn summarise(lines: [&[u8]; CELL], mean: &mut [u8], least: &mut [u8], range: &mut [u8]) {
    let count = mean.len();
    let least = &mut least[..count];
    let range = &mut range[..count];
    let [a, b, c, d] = lines;
    let lines = [
        &a.as_chunks::<CELL>().0[..count],
        &b.as_chunks().0[..count],
        &c.as_chunks().0[..count],
        &d.as_chunks().0[..count],
    ];
    for cell in 0..count {
        let mut sum = 0;
        let mut low = u8::MAX;
        let mut high = 0;
        for line in lines {
            for pixel in line[cell] {
                (sum, low, high) = (sum + u16::from(pixel), low.min(pixel), high.max(pixel));
            }
        }
        (mean[cell], least[cell], range[cell]) = ((sum / (CELL * CELL) as u16) as u8, low, high - low);
    }
}

/// Gives each cell the `pick` of all those within `reach` of it, across and down.
fn spread(
    map: &mut [u8],
    spare: &mut [u8],
    columns: usize,
    reach: usize,
    pick: impl Fn(u8, u8) -> u8 + Copy,
) {
    let mut reached = 0;
    while reached < reach {
        // Three windows side by side make a wider one, so few passes are needed.
        let step = (reached + 1).min(reach - reached);
        widen(map, spare, step, pick);
        for (from, to) in map.chunks_exact(columns).zip(spare.chunks_exact_mut(columns)) {
            // That pass ran on from each row into the next: redo the ends.
            for x in (0..step.min(columns)).chain(columns.saturating_sub(step)..columns) {
                to[x] = pick(pick(from[x.saturating_sub(step)], from[x]), from[(x + step).min(columns - 1)]);
            }
        }
        widen(spare, map, step * columns, pick);
        reached += step;
    }
}

/// Picks among each value and those `step` before and after it.
fn widen(from: &[u8], to: &mut [u8], step: usize, pick: impl Fn(u8, u8) -> u8) {
    let len = from.len();
    if len < 2 * step {
        return to.copy_from_slice(from);
    }
    let combine = |to: &mut [u8], [a, b, c]: [usize; 3]| {
        for (((to, &a), &b), &c) in to.iter_mut().zip(&from[a..]).zip(&from[b..]).zip(&from[c..]) {
            *to = pick(pick(a, b), c);
        }
    };
    combine(&mut to[..step], [0, 0, step]);
    combine(&mut to[step..len - step], [0, step, 2 * step]);
    combine(&mut to[len - step..], [len - 2 * step, len - step, len - step]);
}
