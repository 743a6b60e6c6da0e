//! What the network learns from: glyphs as the finder draws them, labelled from the scenes' answers.

use picnn_std::Result;
use picnn_std::core::digits::{Found, Glyph, Verdict, find, scratch_len};
use picnn_std::digits::{Bounds, Frame};

use crate::scene::{NONE, Scene};

/// Each glyph that the finder asks about in `scene`, with its class.
pub fn harvest(scene: &Scene) -> Result<Vec<(u8, Vec<u8>)>> {
    let mut lessons = vec![];
    let teach = |glyph: &Glyph, bounds| {
        let class = class_at(scene, bounds).filter(|&class| class != NONE || !is_plain_line(glyph, bounds));
        lessons.extend(class.map(|class| (class, glyph.to_vec())));
        let mut scores = [0.0; NONE as usize + 1];
        scores[usize::from(class.unwrap_or(NONE))] = 1.0;
        Ok(Verdict::from_scores(&scores))
    };
    let frame = Frame::new(&scene.pixels, scene.width, scene.height, scene.width)?;
    find(frame, &mut vec![0; scratch_len(scene.width, scene.height)], &mut [Found::EMPTY; 8], teach)?;
    // A mark that is no digit is asked about at every size, which would make such marks too common.
    let mut others = 0;
    lessons.retain(|(class, _)| {
        others += usize::from(*class == NONE);
        *class != NONE || others % 2 == scene.width % 2
    });
    Ok(lessons)
}

/// Most of a digit has no class: it is neither that digit nor clearly none.
fn class_at(scene: &Scene, mark: Bounds) -> Option<u8> {
    let touched: Vec<_> =
        scene.marks.iter().filter(|(_, ink)| 4 * ink.overlap(&mark) > ink.area().min(mark.area())).collect();
    let matches = |ink: &Bounds| {
        let edges = |b: &Bounds| [b.x, b.y, b.right(), b.bottom()];
        edges(ink).iter().zip(edges(&mark)).all(|(a, b)| a.abs_diff(b) <= 1 + ink.height / 7)
    };
    let swallowed = touched.iter().filter(|(_, ink)| 4 * ink.overlap(&mark) > 3 * ink.area()).count();
    let is_scrap =
        touched.iter().all(|(class, ink)| *class == NONE || 5 * ink.overlap(&mark) < 2 * ink.area());
    match touched.iter().find(|(_, ink)| matches(ink)) {
        Some((digit, _)) => Some(*digit),
        None => (is_scrap || swallowed > 1).then_some(NONE),
    }
}

/// Whether a mark is an upright line with little around it. Nothing tells that from a 1.
fn is_plain_line(glyph: &Glyph, mark: Bounds) -> bool {
    let dim = |columns: std::ops::Range<usize>| -> u32 {
        let pixels = glyph.chunks(28).flat_map(|row| &row[columns.clone()]);
        pixels.filter(|&&ink| ink <= 90).map(|&ink| u32::from(ink)).sum()
    };
    let widths =
        glyph.chunks(28).map(|row| row.iter().filter(|&&ink| ink > 90).count()).filter(|&width| width > 0);
    let (narrowest, widest) =
        widths.skip(2).take(15).fold((28, 0), |(low, high), width| (width.min(low), width.max(high)));
    3 * mark.width < 2 * mark.height
        && 2 * widest <= 3 * narrowest + 3
        && dim(12..16) < 2200
        && dim(0..28) < 14000
}
