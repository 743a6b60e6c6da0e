//! Connected pieces of ink, found as runs along the rows.

use bytemuck::{Pod, Zeroable};

use super::Bounds;
use super::bits::{GROUP, any_below, below, stretches};
use super::paper::Paper;
use super::picture::{CELL, Picture};

/// The end of a list of runs, or no blob.
const NONE: u16 = u16::MAX;
/// A blob with this share of the ink is the main thing in its picture.
pub const MAIN_SHARE: f32 = 0.35;
/// A blob of no more pixels than this is noise.
const SPECK: u16 = 2;
/// The most blobs that are kept, which bounds the time spent on them.
const MOST_BLOBS: usize = 500;

/// Pixels of ink side by side.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    pub y: u16,
    pub start: u16,
    pub end: u16,
    /// How many of them have ink right above.
    pub covered: u16,
    /// The depth of the darkest.
    pub depth: u16,
    /// While joining, an earlier run of its blob or itself; then its blob.
    owner: u16,
    /// While joining, a run that it touches; then the next in its blob's list.
    next: u16,
}

/// Sums over runs.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    pub area: u32,
    outline: u32,
    depths: u32,
    pub runs: u32,
    left: u16,
    top: u16,
    right: u16,
    bottom: u16,
}

impl Tally {
    pub const EMPTY: Self =
        Self { area: 0, outline: 0, depths: 0, runs: 0, left: u16::MAX, top: u16::MAX, right: 0, bottom: 0 };

    pub fn of(run: Run) -> Self {
        let area = u32::from(run.end - run.start);
        let outline = 2 + 2 * area.saturating_sub(run.covered.into());
        let left = run.start;
        let top = run.y;
        let right = run.end;
        let bottom = run.y + 1;
        Self { area, outline, depths: run.depth.into(), runs: 1, left, top, right, bottom }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            area: self.area + other.area,
            outline: self.outline + other.outline,
            depths: self.depths + other.depths,
            runs: self.runs + other.runs,
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub fn bounds(&self) -> Bounds {
        let width = self.right.saturating_sub(self.left);
        let height = self.bottom.saturating_sub(self.top);
        Bounds { x: self.left.into(), y: self.top.into(), width: width.into(), height: height.into() }
    }

    /// The width of its strokes. An outline of pixel edges is a quarter longer than the curve it follows.
    pub fn stroke(&self) -> f32 {
        2.5 * self.area as f32 / self.outline as f32
    }

    /// Its outline over that of its bounds: 1 for a straight or a gently bent line, more for any digit but 1.
    pub fn winding(&self) -> f32 {
        self.outline as f32 / (2 * (self.bounds().width + self.bounds().height)) as f32
    }

    /// The mean depth along the middle of its strokes.
    pub fn contrast(&self) -> f32 {
        (self.depths as f32 / self.runs as f32).max(1.0)
    }
}

/// Runs that touch one another.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Blob {
    pub tally: Tally,
    first: u16,
    /// Not 0 once it is part of a digit.
    pub taken: u16,
}

/// The blobs of a picture.
pub struct Blobs<'a> {
    blobs: &'a mut [Blob],
    count: usize,
    /// The pixels of ink in them all.
    pub area: u32,
    runs: &'a mut [Run],
}

impl<'a> Blobs<'a> {
    pub fn new(blobs: &'a mut [Blob], runs: &'a mut [Run]) -> Self {
        Self { blobs, count: 0, area: 0, runs }
    }

    /// The blobs, largest first.
    pub fn all(&self) -> &[Blob] {
        &self.blobs[..self.count]
    }

    pub fn take(&mut self, blob: usize) {
        self.blobs[blob].taken = 1;
    }

    /// Keeps the blobs that pass a test.
    pub fn retain(&mut self, keep: impl Fn(&Self, usize) -> bool) {
        let mut kept = 0;
        for index in 0..self.count {
            let passes = keep(self, index);
            self.blobs[kept] = self.blobs[index];
            kept += usize::from(passes);
        }
        self.count = kept;
    }

    pub fn runs(&self, blob: usize) -> impl Iterator<Item = Run> {
        let run = |index: u16| self.runs.get(usize::from(index)).copied();
        core::iter::successors(run(self.blobs[blob].first), move |last| run(last.next))
    }

    /// Finds the blobs and keeps the largest; none if the runs do not fit.
    pub fn find(&mut self, picture: &Picture, paper: &Paper) {
        self.count = 0;
        let Some(runs) = self.trace(picture, paper) else { return };
        self.collect(runs);

        self.retain(|blobs, index| blobs.blobs[index].tally.area > SPECK.into());
        self.area = self.all().iter().map(|blob| blob.tally.area).sum();
        self.blobs[..self.count].sort_unstable_by_key(|blob| core::cmp::Reverse(blob.tally.bounds().size()));
        self.count = self.count.min(MOST_BLOBS);
    }

    /// Lists the runs, each joined to those that it touches in the row above.
    fn trace(&mut self, picture: &Picture, paper: &Paper) -> Option<usize> {
        let mut count = 0;
        let mut above = 0;
        for band in 0..paper.rows {
            let cells = band * paper.columns..(band + 1) * paper.columns;
            let threshold = &paper.threshold[cells.clone()];
            let depth = &paper.depth[cells.clone()];
            // Blank paper is most of a picture: find the groups of cells that have any ink.
            let groups = paper.darkest[cells].chunks(GROUP).zip(threshold.chunks(GROUP));
            let inked = groups
                .rev()
                .fold(0_u32, |bits, (darkest, limit)| bits << 1 | u32::from(any_below(darkest, limit)));
            for y in band * CELL..picture.height.min((band + 1) * CELL) {
                let row = picture.row(y).as_chunks::<CELL>().0;
                let first = count;
                for cells in stretches(inked.into()).flatten().map(|group| group * GROUP) {
                    for pixels in stretches(below(&row[cells..], &threshold[cells..])) {
                        let [start, end] = [pixels.start, pixels.end].map(|x| cells * CELL + x);
                        let depth = depth[start / CELL]
                            .max(depth[start.midpoint(end) / CELL])
                            .max(depth[(end - 1) / CELL]);
                        let start = start as u16;
                        let end = end as u16;
                        let depth = u16::from(depth);
                        match self.runs[first..count].last_mut() {
                            Some(last) if last.end == start => {
                                (last.end, last.depth) = (end, last.depth.max(depth))
                            }
                            _ => {
                                let y = y as u16;
                                let owner = count as u16;
                                *self.runs.get_mut(count)? =
                                    Run { y, start, end, covered: 0, depth, owner, next: NONE };
                                count += 1;
                            }
                        }
                    }
                }
                join(&mut self.runs[..count], above, first);
                above = first;
            }
        }
        Some(count)
    }

    /// Makes a blob of each set of joined runs.
    fn collect(&mut self, runs: usize) {
        for index in 0..runs {
            let run = self.runs[index];
            let owner = if usize::from(run.owner) < index {
                self.runs[usize::from(run.owner)].owner
            } else if (run.next != NONE || run.end - run.start > SPECK)
                && let Some(blob) = self.blobs.get_mut(self.count)
            {
                *blob = Blob { tally: Tally::EMPTY, first: NONE, taken: 0 };
                self.count += 1;
                self.count as u16 - 1
            } else {
                NONE
            };
            self.runs[index].owner = owner;
            if let Some(blob) = self.blobs.get_mut(usize::from(owner)) {
                self.runs[index].next = core::mem::replace(&mut blob.first, index as u16);
                blob.tally = blob.tally.plus(Tally::of(run));
            }
        }
    }
}

/// Joins the runs from `first` on to those of the row before, which start at `above`. Corners count.
fn join(runs: &mut [Run], mut above: usize, first: usize) {
    let mut below = first;
    while above < first && below < runs.len() {
        let upper = runs[above];
        let lower = runs[below];
        if let Some(shared) = upper.end.min(lower.end).checked_sub(upper.start.max(lower.start)) {
            runs[below].covered += shared;
            runs[above].next = below as u16;
            runs[below].next = above as u16;
            let a = root(runs, above);
            let b = root(runs, below);
            runs[a.max(b)].owner = a.min(b) as u16;
        }
        if upper.end < lower.end { above += 1 } else { below += 1 }
    }
}

fn root(runs: &mut [Run], mut index: usize) -> usize {
    while usize::from(runs[index].owner) != index {
        runs[index].owner = runs[usize::from(runs[index].owner)].owner;
        index = runs[index].owner.into();
    }
    index
}
