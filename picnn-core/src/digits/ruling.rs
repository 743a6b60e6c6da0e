//! Wipes the lines of ruled and squared paper from a picture, and leaves the strokes that cross them.

use super::picture::Picture;

/// A line is darker than the pixels this far to each side. Thicker ones are met again at half the size.
const FLANK: usize = 3;
/// A line is followed in steps of this many pixels.
const STEP: usize = 4;
/// It may be hidden by writing for this many steps.
const HIDDEN: usize = 8;
/// After this many sightings its slope is known.
const SETTLED: usize = 6;
/// The steepest line, 17 degrees.
const STEEPEST: f32 = 0.3;
/// Lines are looked for where they cross this many probes.
const PROBES: usize = 4;
/// The faintest line that is worth wiping, in grey levels.
const FAINTEST: i32 = 10;
/// The shortest, in pixels.
const SHORTEST: usize = 56;
/// The sheet ends where its brightness changes by this share.
const SHEET_EDGE: f32 = 0.1;
/// The most lines in each direction, and the most false starts, which bound the time.
const MOST_LINES: usize = 48;
const MOST_STARTS: usize = 120;

/// A picture as it is, or with its rows as columns.
struct View<'a> {
    pixels: &'a mut [u8],
    /// The pixels along the lines, and across them.
    length: usize,
    breadth: usize,
    strides: [usize; 2],
}

/// A point on a line, and the line's look there.
#[derive(Clone, Copy)]
struct Point {
    along: usize,
    across: f32,
    slope: f32,
    /// In grey levels.
    depth: f32,
}

#[derive(Clone, Copy)]
struct Line {
    ends: [Point; 2],
}

/// Wipes the ruling from `picture`.
pub fn wipe(picture: &mut Picture) {
    let width = picture.width;
    let height = picture.height;
    let stride = picture.stride;
    let mut rows = View { pixels: picture.pixels, length: width, breadth: height, strides: [1, stride] };
    let lines = rows.lines(PROBES);
    let mut depth = 0.0_f32;
    for line in &lines {
        // A 2 or a 7 has a long level stroke too, but not from edge to edge, nor among others like it.
        let peers = line.peers(&lines);
        let spans_all = line.length() + 2 * STEP >= width.max(2 * SHORTEST);
        if spans_all || peers >= 1 && rows.is_crossed_by(line) || peers >= 2 && line.length() >= width / 5 {
            rows.erase(line);
            depth = depth.max(line.depth());
        }
    }

    let mut columns = View { pixels: picture.pixels, length: height, breadth: width, strides: [stride, 1] };
    // With no level lines, only those from edge to edge count, and one probe meets most.
    let lines = columns.lines(if depth > 0.0 { PROBES } else { 1 });
    for line in &lines {
        // A row of 1s looks like upright ruling, so that takes more proof.
        let crosses = columns.is_crossed_by(line);
        let peers = line.peers(&lines);
        let is_grid = line.depth() <= 1.3 * depth && line.length() >= height / 4 && peers >= 2;
        if is_grid || crosses && (peers >= 1 || depth > 0.0) {
            columns.erase(line);
        }
    }
}

impl Line {
    fn length(&self) -> usize {
        self.ends[1].along - self.ends[0].along
    }

    fn slope(&self) -> f32 {
        (self.ends[1].across - self.ends[0].across) / self.length() as f32
    }

    fn depth(&self) -> f32 {
        (self.ends[0].depth + self.ends[1].depth) / 2.0
    }

    fn is_straight(&self) -> bool {
        self.ends.iter().all(|end| (end.slope - self.slope()).abs() < 0.1)
    }

    fn passes(&self, along: usize, across: usize) -> bool {
        let [first, last] = self.ends;
        (first.along..=last.along).contains(&along)
            && (first.across + self.slope() * (along - first.along) as f32 - across as f32).abs()
                <= FLANK as f32
    }

    /// How many other lines run beside it, and look like it.
    fn peers(&self, lines: &[Self]) -> usize {
        let is_peer = |other: &&Self| {
            let shared = self.ends[1]
                .along
                .min(other.ends[1].along)
                .saturating_sub(self.ends[0].along.max(other.ends[0].along));
            2 * shared > self.length()
                && (self.slope() - other.slope()).abs() < 0.06
                && (0.55..1.8).contains(&(self.depth() / other.depth()))
        };
        lines.iter().filter(is_peer).count().saturating_sub(1)
    }
}

impl View<'_> {
    fn index(&self, along: usize, across: usize) -> usize {
        along * self.strides[0] + across * self.strides[1]
    }

    fn at(&self, along: usize, across: usize) -> i32 {
        self.pixels[self.index(along, across)].into()
    }

    /// How much darker a pixel is than both its flanks.
    fn ridge(&self, along: usize, across: usize) -> i32 {
        self.at(along, across - FLANK).min(self.at(along, across + FLANK)) - self.at(along, across)
    }

    /// Whether a line runs off the picture, or off the sheet, at both ends.
    fn is_crossed_by(&self, line: &Line) -> bool {
        let paper = |end: &Point, offset: isize| {
            let along = end.along.checked_add_signed(offset).filter(|&along| along < self.length)?;
            let across = (end.across + end.slope * offset as f32) as usize;
            (2 * FLANK <= across && across + 2 * FLANK < self.breadth)
                .then(|| self.at(along, across - FLANK).max(self.at(along, across + FLANK)))
        };
        line.ends.iter().zip([-3 * STEP as isize, 3 * STEP as isize]).all(|(end, outwards)| {
            match (paper(end, -outwards), paper(end, outwards)) {
                (Some(before), Some(beyond)) => (before - beyond).abs() as f32 > SHEET_EDGE * before as f32,
                _ => true,
            }
        })
    }

    fn lines(&self, probes: usize) -> heapless::Vec<Line, MOST_LINES> {
        let (mut lines, mut starts) = (heapless::Vec::<Line, _>::new(), 0);
        if self.length < SHORTEST {
            return lines;
        }
        for along in (0..probes).map(|probe| self.length * (2 * probe + 1) / (2 * probes)) {
            let mut across = FLANK + 1;
            while across + FLANK + 2 < self.breadth && starts < MOST_STARTS {
                across += 1;
                let depth = self.ridge(along, across);
                if depth < FAINTEST || self.ridge(along, across + 1) > depth {
                    continue;
                }
                let seed = Point { along, across: across as f32, slope: 0.0, depth: depth as f32 };
                if !lines.iter().any(|line| line.passes(along, across)) {
                    starts += 1;
                    // The way back starts from the far end, where the slope is known.
                    let last = self.follow(seed, STEP as isize, 1);
                    let line = Line { ends: [self.follow(last, -(STEP as isize), SETTLED), last] };
                    if line.length() >= SHORTEST && line.is_straight() && lines.push(line).is_err() {
                        return lines;
                    }
                }
                across += FLANK;
            }
        }
        lines
    }

    /// The next point of a line, and whether the line shows there. `None` at the picture's edge.
    fn step(&self, point: Point, step: isize, seen: usize) -> Option<(Point, bool)> {
        let along = point.along.checked_add_signed(step).filter(|&along| along < self.length)?;
        let expected = Point { along, across: point.across + point.slope * step as f32, ..point };
        let middle = (expected.across + 0.5) as usize;
        if middle <= FLANK || middle + FLANK + 1 >= self.breadth || point.slope.abs() > STEEPEST {
            return None;
        }
        let [before, here, after] =
            [middle - 1, middle, middle + 1].map(|across| self.ridge(along, across).max(0) as f32);
        let depth = before.max(here).max(after);
        if depth < 0.4 * point.depth || depth > 1.9 * point.depth {
            return Some((expected, false));
        }
        // The longer it has been followed, the less one sighting moves it.
        let miss = middle as f32 + (after - before) / (before + here + after) - expected.across;
        let trust = (1.0 / (seen + 1) as f32).max(0.08);
        let across = expected.across + miss * (3.0 * trust).clamp(0.4, 1.0);
        let slope = point.slope + miss * trust / step as f32;
        Some((Point { along, across, slope, depth: point.depth + (depth - point.depth) * trust }, true))
    }

    /// The last point at which a line shows, given how often it has been `seen` so far.
    fn follow(&self, start: Point, step: isize, mut seen: usize) -> Point {
        let mut point = start;
        let mut last = start;
        let mut hidden = 0;
        while let Some((next, shows)) = self.step(point, step, seen) {
            point = next;
            if shows {
                // Chance sightings must not keep a lost line alive.
                (seen, hidden) = (seen + 1, usize::saturating_sub(hidden, 2));
                if hidden == 0 {
                    last = point;
                }
            } else if hidden >= seen.min(HIDDEN) {
                break;
            } else {
                hidden += 1;
            }
        }
        last
    }

    fn erase(&mut self, line: &Line) {
        let mut point = line.ends[1];
        let mut seen = SETTLED;
        let last = line.ends[0].along.saturating_sub(2 * STEP);
        let mut along = (point.along + 2 * STEP).min(self.length - 1);
        loop {
            if along + STEP / 2 < point.along
                && let Some((next, shows)) = self.step(point, -(STEP as isize), seen)
            {
                (point, seen) = (next, seen + usize::from(shows));
            }
            let across = point.across + point.slope * (along as f32 - point.along as f32);
            self.mend(along, (across + 0.5) as usize, point.depth);
            if along == last {
                return;
            }
            along -= 1;
        }
    }

    /// Lightens a cross-section of a line, but by no more than the line's own depth.
    fn mend(&mut self, along: usize, across: usize, depth: f32) {
        if across < FLANK || across + FLANK >= self.breadth {
            return;
        }
        let paper = self.at(along, across - FLANK).min(self.at(along, across + FLANK));
        let darkest = (across - 1..=across + 1).map(|across| self.at(along, across)).min().unwrap_or(paper);
        let is_bare = (paper - darkest) as f32 <= 1.45 * depth;
        for (across, share) in (across + 1 - FLANK..across + FLANK).zip([0.15, 0.4, 0.5, 0.4, 0.15]) {
            let pixel = self.at(along, across);
            let mended = if is_bare { paper } else { paper.min(pixel + (depth * share) as i32) };
            self.pixels[self.index(along, across)] = mended.max(pixel) as u8;
        }
    }
}
