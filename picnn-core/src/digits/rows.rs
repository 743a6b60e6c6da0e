//! Reading order.

use super::{Bounds, Found};

/// Numbers the rows from the top, and sorts the digits by row and from left to right.
pub fn arrange(found: &mut [Found]) {
    found.sort_unstable_by_key(|found| 2 * found.digit.bounds.x + found.digit.bounds.width);
    // Each digit joins the row whose last digit is most nearly level with it, so rows may slope.
    // A row is known by the index of its first digit.
    for index in 0..found.len() {
        let earlier = &found[..index];
        let own = found[index].digit.bounds;
        let ends = earlier
            .iter()
            .enumerate()
            .filter(|(at, end)| earlier[at + 1..].iter().all(|later| later.digit.row != end.digit.row));
        let nearest =
            ends.filter_map(|(_, end)| Some((step_between(&end.digit.bounds, &own)?, end.digit.row))).min();
        found[index].digit.row = nearest.map_or(index, |(_, row)| row);
    }
    // Then by its mean height in the frame, with that index to break ties.
    let count = found.len();
    for first in 0..count {
        let members = found.iter().filter(|found| found.digit.row == first).map(|found| found.digit.bounds);
        let (sum, len) =
            members.fold((0, 0), |(sum, len), bounds| (sum + bounds.y + bounds.bottom(), len + 1));
        for found in found.iter_mut().filter(|found| found.digit.row == first) {
            found.digit.row = (sum / len + 1) * count + first;
        }
    }
    found
        .sort_unstable_by_key(|found| (found.digit.row, 2 * found.digit.bounds.x + found.digit.bounds.width));
    for (row, members) in found.chunk_by_mut(|a, b| a.digit.row == b.digit.row).enumerate() {
        members.iter_mut().for_each(|found| found.digit.row = row);
    }
}

/// How far up or down it is from a digit to the next, if they can be in one row.
fn step_between(left: &Bounds, right: &Bounds) -> Option<usize> {
    let step = (left.y + left.bottom()).abs_diff(right.y + right.bottom()) / 2;
    let distance = (right.x + right.right() - left.x - left.right()) / 2;
    let height = (left.height + right.height) / 2;
    // Most of a digit's height, and a little more for a slope.
    (step <= height * 6 / 10 + (distance / 6).min(height / 2)).then_some(step)
}
