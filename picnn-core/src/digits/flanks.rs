//! A quick test that turns away most of a room: a pen stroke has the same paper on both sides.

use super::blobs::{Blobs, MAIN_SHARE};
use super::paper::{Paper, grey_levels};
use super::picture::Picture;

/// A blob is probed at about this many places.
const PROBES: u32 = 12;
/// The sides of a stroke differ if they do so by this share of its contrast.
const DIFFERENT: f32 = 0.36;
/// A shadow may cross a digit, so they may differ at this share of the places.
const MOST_DIFFERENT: f32 = 0.55;

/// Whether a blob may be ink on paper, and not the rim of something.
pub fn are_alike(blobs: &Blobs, blob: usize, picture: &Picture, paper: &Paper) -> bool {
    let tally = blobs.all()[blob].tally;
    // The main thing in the picture deserves a closer look, whatever the light.
    if tally.area as f32 > MAIN_SHARE * blobs.area as f32 {
        return true;
    }
    let stroke = tally.stroke() as usize + 1;
    let contrast = (DIFFERENT * tally.contrast()) as u8;
    let margin = 1 + stroke / 2;
    let grey = |x: usize, y: usize| {
        (x < picture.width && y < picture.height).then(|| picture.pixels[y * picture.stride + x])
    };
    let mut different = 0;
    let mut all = 0;
    for run in blobs.runs(blob).step_by(1 + (tally.runs / PROBES) as usize) {
        let start = usize::from(run.start);
        let end = usize::from(run.end);
        let y = usize::from(run.y);
        // Across the stroke, at two distances, since one may land on another stroke.
        let sides = |by: usize| match end - start <= 3 * stroke {
            true => [grey(start.wrapping_sub(by + 1), y), grey(end + by, y)],
            false => [y.wrapping_sub(stroke + by), y + stroke + by].map(|y| grey(start.midpoint(end), y)),
        };
        let close = sides(margin);
        let further = sides(2 * margin + 1);
        if let [Some(before), Some(after)] = [close[0].max(further[0]), close[1].max(further[1])] {
            different +=
                u32::from(before.abs_diff(after) > grey_levels(paper.level[paper.cell(start, y)], contrast));
            all += 1;
        }
    }
    different as f32 <= MOST_DIFFERENT * all as f32 + 0.5
}
