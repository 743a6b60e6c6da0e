//! How likely a mark is to be a written digit, in log odds: the classifier's opinion, less a doubt for
//! each way in which the mark is unlike ink on paper.

use super::picture::Ink;
use super::surround::Surround;

/// From this, a mark counts by itself.
pub const SURE: f32 = 2.0;
/// From this, it counts beside a sure one.
pub const POSSIBLE: f32 = -2.5;
/// The most that the classifier's opinion counts for: it is too sure of things that it never saw.
pub const MOST_TRUST: f32 = 8.0;
/// Much in a room is a straight line, so a 1 needs more proof.
const LINE_DOUBT: f32 = 0.5;
/// Glints are common, and chalk is not.
const LIGHT_INK_DOUBT: f32 = 1.5;

/// What a classifier makes of a glyph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// The likeliest digit, from 0 to 9.
    pub digit: u8,
    /// Its probability.
    pub confidence: f32,
    /// The probability that the glyph is no digit at all.
    pub none: f32,
}

impl Verdict {
    /// From the probabilities of the ten digits, followed by those of any other classes.
    pub fn from_scores(scores: &[f32]) -> Self {
        let (digits, others) = scores.split_at(scores.len().min(10));
        let best = (0..).zip(digits).max_by(|a, b| a.1.total_cmp(b.1));
        let (digit, &confidence) = best.unwrap_or((0, &0.0));
        Self { digit, confidence, none: others.iter().sum() }
    }

    /// Its log odds. Hesitating between two digits counts against it less than a vote for "none".
    pub(super) fn odds(&self) -> f32 {
        let against = self.none + 0.1 * (1.0 - self.confidence).max(0.0);
        libm::logf(self.confidence.max(1e-9) / against.max(1e-9)).min(MOST_TRUST)
    }
}

/// What a mark shows at a glance.
#[derive(Clone, Copy, Debug)]
pub struct Glance {
    /// In 255ths of the paper's brightness.
    pub contrast: f32,
    /// In the frame's pixels.
    pub height: f32,
    /// Its share of the picture's height.
    pub fill: f32,
    /// Its share of all the ink in the picture.
    pub share: f32,
    /// The length along which it touches the frame's edge, as a share of its height.
    pub on_edge: f32,
    /// Its paper's brightness, as a share of the brightest surface in the picture.
    pub whiteness: f32,
    /// The width of its strokes over its height.
    pub weight: f32,
    /// Its width over its height.
    pub aspect: f32,
    /// See [`Tally::winding`](super::blobs::Tally::winding).
    pub winding: f32,
    pub ink: Ink,
}

// Each doubt starts about where photographs of digits end, and rises so as to turn away what is in rooms.

impl Glance {
    /// Whether it is clear of the frame's edge, or touches it only because the crop is close.
    fn is_whole(&self) -> bool {
        self.on_edge == 0.0 || self.fill > 0.7
    }

    pub fn doubt(&self) -> f32 {
        let faint = 0.1 * excess(55.0, self.contrast) + 0.2 * excess(25.0, self.contrast);
        let small = 0.25 * excess(22.0, self.height);
        let blot = 35.0 * excess(self.weight, 0.19);
        // A close crop cannot help touching the edges, but only a border lies along them.
        let cut_off = 4.0 * self.on_edge * (1.2 - self.fill) + 9.0 * excess(self.on_edge, 0.9);
        // Chance makes digits out of clutter, and seldom out of the one mark on a page.

        let alone = if self.is_whole() { 3.0 * self.share * self.share } else { 0.0 };
        // People write on the palest thing in a room.
        let dingy = 7.0 * excess(0.6, self.whiteness);
        faint + small + blot + dingy + cut_off - alone
            + if self.ink == Ink::Light { LIGHT_INK_DOUBT } else { 0.0 }
    }

    /// The further doubt if it is read as a 1. A bare line proves little by its shape, so it needs cleaner
    /// paper, the more so in a busy picture; and if it leans far it is more often a rod.
    pub fn doubt_as_one(&self, surround: &Surround) -> f32 {
        let bare = (5.0 * excess(1.4, self.winding)).min(1.0);
        let line = 0.7 * surround.doubt() + 2.0 * (1.0 - self.share) + 12.0 * excess(self.aspect, 0.55);
        // A line that leaves a wider view is the edge of something.
        let leaves = if self.is_whole() { 0.0 } else { 3.0 };
        LINE_DOUBT + bare * line + leaves
    }
}

impl Surround {
    pub fn doubt(&self) -> f32 {
        19.0 * excess(self.lopsided, 0.07) + 17.0 * self.near_edges + 6.0 * self.far_edges
    }
}

/// By how much `a` is more than `b`.
fn excess(a: f32, b: f32) -> f32 {
    (a - b).max(0.0)
}
