//! Whether a mark lies on clean paper, as writing does, or among other things.

use core::ops::Range;

use super::Bounds;
use super::bits::stretches;
use super::glyph::{Canvas, GLYPH_SIDE, Placement};
use super::paper::grey_levels;

/// A change between neighbouring pixels of the glyph is an edge from this share of the mark's contrast.
const EDGE: f32 = 0.2;
/// One crossing of a stroke counts for at most this, so that a shadow over part of a digit is forgiven.
const MOST_DIFFERENCE: f32 = 0.7;
/// Any digit has more crossings than this.
const FEWEST_CROSSINGS: u32 = 10;
/// The paper within this many of the glyph's pixels of a stroke is near it.
const NEAR: usize = 2;

/// What lies around a mark, as far as its glyph reaches.
#[derive(Clone, Copy, Debug)]
pub struct Surround {
    /// How much the two sides of its strokes differ, as a share of its contrast. A pen has the same paper on
    /// both; the rim of an object or of the frame does not.
    pub lopsided: f32,
    /// The share of the paper between and beside its strokes that has edges.
    pub near_edges: f32,
    /// The same further off, where the sheet may end or the next digit begin.
    pub far_edges: f32,
}

impl Surround {
    /// Looks at a framed canvas, but not at the `neighbours`, which may be more writing.
    pub fn of(
        canvas: &Canvas,
        place: Placement,
        neighbours: impl Iterator<Item = Bounds>,
        contrast: f32,
        noise: u8,
    ) -> Self {
        let mut open = canvas.seen;
        for neighbour in neighbours {
            let around = |start: usize, end: usize| [start as f32 - place.pitch, end as f32 + place.pitch];
            let across = place.inside(0, around(neighbour.x, neighbour.right()));
            let down = place.inside(1, around(neighbour.y, neighbour.bottom()));
            open.iter_mut()
                .enumerate()
                .filter(|(y, _)| down >> y & 1 == 1)
                .for_each(|(_, row)| *row &= !across);
        }
        let paper = canvas.level[GLYPH_SIDE / 2][GLYPH_SIDE / 2];
        let strength = f32::from(grey_levels(paper, contrast as u8).max(1));
        let difference = difference_across(canvas, &open, (MOST_DIFFERENCE * strength) as u8);
        let edge = ((EDGE * strength) as u8).max(noise.saturating_mul(2));
        let columns = filled(canvas.touched.iter().fold(0, |all, row| all | row));
        let rows = filled(canvas.touched.iter().rev().fold(0, |bits, &row| bits << 1 | u32::from(row != 0)));
        let mut near = [0; 2];
        let mut far = [0; 2];
        for y in 0..GLYPH_SIDE - 1 {
            let row = &canvas.grey[y];
            let below = &canvas.grey[y + 1];
            let is_edge = |x: usize| row[x].abs_diff(row[x + 1]).max(row[x].abs_diff(below[x])) > edge;
            let edges = (0..GLYPH_SIDE - 1).fold(0, |bits, x| bits | u32::from(is_edge(x)) << x);
            let inside = if rows >> y & 1 == 1 { columns } else { 0 };
            let own = within(canvas, y, 1);
            let close = within(canvas, y, NEAR) | inside;
            for (counts, zone) in [(&mut near, close & !own), (&mut far, !close)] {
                let zone = zone & open[y] & open[y + 1] >> 1;
                *counts = [counts[0] + (edges & zone).count_ones(), counts[1] + zone.count_ones()];
            }
        }
        let share = |[edges, all]: [u32; 2]| edges as f32 / all.max(1) as f32;
        Self { lopsided: difference / strength, near_edges: share(near), far_edges: share(far) }
    }
}

/// Ones from the lowest one to the highest.
fn filled(bits: u32) -> u32 {
    u32::MAX.unbounded_shr(bits.leading_zeros()) & u32::MAX.unbounded_shl(bits.trailing_zeros())
}

/// A bit for each pixel of row `y` that is within `reach` of the mark, or whose next neighbour is.
fn within(canvas: &Canvas, y: usize, reach: usize) -> u32 {
    let rows = &canvas.touched[y.saturating_sub(reach)..(y + reach + 2).min(GLYPH_SIDE)];
    let ink = rows.iter().fold(0, |all, row| all | row);
    (0..reach).fold(ink | ink >> 1, |ink, _| ink | ink << 1 | ink >> 1)
}

/// The mean difference between the two sides of the strokes, taking none for more than `most`.
fn difference_across(canvas: &Canvas, open: &[u32; GLYPH_SIDE], most: u8) -> f32 {
    let mut difference = 0;
    let mut count = 0;
    let mut cross = |touched: u32, seen: u32, grey: &dyn Fn(usize) -> u8| {
        for Range { start, end } in stretches(touched.into()) {
            if seen << 1 >> start & seen >> end & 1 == 0 {
                continue;
            }
            let before = grey(start.saturating_sub(1)).max(grey(start.saturating_sub(2)));
            let after = grey(end.min(GLYPH_SIDE - 1)).max(grey((end + 1).min(GLYPH_SIDE - 1)));

            difference += u32::from(before.abs_diff(after).min(most));
            count += 1;
        }
    };
    for line in 0..GLYPH_SIDE {
        cross(canvas.touched[line], open[line], &|x| canvas.grey[line][x]);
        let column =
            |rows: &[u32; GLYPH_SIDE]| rows.iter().rev().fold(0, |bits, row| bits << 1 | row >> line & 1);
        cross(column(&canvas.touched), column(open), &|y| canvas.grey[y][line]);
    }
    // A side that is out of sight is not known to be paper.
    let unseen = FEWEST_CROSSINGS.saturating_sub(count);
    (difference + unseen * u32::from(most) / 2) as f32 / (count + unseen) as f32
}
