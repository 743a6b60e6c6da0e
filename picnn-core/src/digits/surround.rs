//! Whether a mark lies on clean paper, as writing does, or among other things.

use super::glyph::{Canvas, GLYPH_SIDE};
use super::paper::grey_levels;

/// A change between neighbouring pixels of the glyph is an edge from this share of the mark's contrast.
const EDGE: f32 = 0.25;

/// The share of the paper around the mark that has edges.
pub fn clutter(canvas: &Canvas, contrast: f32) -> f32 {
    let (mut edges, mut all) = (0, 0);
    for y in 0..GLYPH_SIDE - 1 {
        let rows =
            canvas.touched[y.saturating_sub(1)..(y + 3).min(GLYPH_SIDE)].iter().fold(0, |all, row| all | row);
        let near = rows | rows << 1 | rows >> 1 | rows >> 2;
        for x in (0..GLYPH_SIDE - 1).filter(|x| near >> x & 1 == 0) {
            let grey = canvas.grey[y][x];
            let change = grey.abs_diff(canvas.grey[y][x + 1]).max(grey.abs_diff(canvas.grey[y + 1][x]));
            edges += u32::from(change > grey_levels(canvas.level[y][x], (EDGE * contrast) as u8));
            all += 1;
        }
    }
    edges as f32 / all.max(1) as f32
}

/// How much the two sides of the mark's strokes differ, as a share of its contrast. A pen has the same
/// paper on both sides; the rim of an object or of the frame does not.
pub fn lopsidedness(canvas: &Canvas, contrast: f32) -> f32 {
    let (mut sum, mut count) = (0.0, 0);
    let mut cross = |mut touched: u32, at: &dyn Fn(usize) -> [usize; 2]| {
        while touched != 0 {
            let start = touched.trailing_zeros() as usize;
            let end = start + (touched >> start).trailing_ones() as usize;
            touched &= u32::MAX << end;
            let grey = |[x, y]: [usize; 2]| canvas.grey[y][x];
            let before = grey(at(start.saturating_sub(1))).max(grey(at(start.saturating_sub(2))));
            let after = grey(at(end.min(GLYPH_SIDE - 1))).max(grey(at((end + 1).min(GLYPH_SIDE - 1))));
            let [x, y] = at(start);
            sum += f32::from(before.abs_diff(after))
                / f32::from(grey_levels(canvas.level[y][x], contrast as u8).max(1));
            count += 1;
        }
    };
    for line in 0..GLYPH_SIDE {
        cross(canvas.touched[line], &|x| [x, line]);
        let column = canvas.touched.iter().rev().fold(0, |bits, row| bits << 1 | row >> line & 1);
        cross(column, &|y| [line, y]);
    }
    sum / count.max(1) as f32
}
