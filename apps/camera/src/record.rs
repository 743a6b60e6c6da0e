//! Saving frames to train on.
//!
//! A run is one take, and its files are `DIR/LABEL/take-TAKE-FRAME.png`. The validation split knows a take
//! by that name. PNG is lossless, so training sees the same pixels that `--model` will.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use picnn_std::image::DynamicImage;
use picnn_std::image::codecs::png::PngEncoder;
use picnn_std::video::Likeness;

use crate::console::note;
use crate::options::RecordOptions;
use crate::source::Pace;

/// The least time between live frames, so that a take lasts long enough to show an object from every side.
const LIVE_INTERVAL: Duration = Duration::from_millis(200);

/// How many of the latest pictures a new one must differ from.
const HISTORY: usize = 256;

pub struct Recorder {
    folder: PathBuf,
    take: u64,
    wanted: u32,
    saved: u32,
    min_change: f32,
    earlier: VecDeque<Likeness>,
    interval: Duration,
    not_before: Instant,
}

impl Recorder {
    pub fn open(options: &RecordOptions, pace: Pace) -> Result<Option<Self>> {
        let (Some(root), Some(label)) = (&options.record, &options.label) else { return Ok(None) };
        let folder = root.join(label);
        let last = fs::create_dir_all(&folder).and_then(|()| last_take(&folder));
        let last = last.with_context(|| format!("cannot record in {}", folder.display()))?;
        Ok(Some(Self {
            folder,
            take: u64::from(last) + 1,
            wanted: options.count,
            saved: 0,
            min_change: options.change / 100.0,
            earlier: VecDeque::new(),
            interval: if pace == Pace::Live { LIVE_INTERVAL } else { Duration::ZERO },
            not_before: Instant::now(),
        }))
    }

    pub fn is_done(&self) -> bool {
        self.saved == self.wanted
    }

    /// Saves the picture if it shows something new. Returns how many have been saved.
    pub fn save_if_new(&mut self, picture: &DynamicImage) -> Result<u32> {
        if Instant::now() < self.not_before {
            return Ok(self.saved);
        }
        let likeness = Likeness::of(picture)?;
        if self.earlier.iter().all(|earlier| likeness.change(earlier) >= self.min_change) {
            self.not_before = Instant::now() + self.interval;
            let mut png = vec![];
            picture.write_with_encoder(PngEncoder::new(&mut png))?;
            let name = format!("take-{:03}-{:05}.png", self.take, self.saved + 1);
            picnn_std::write_new(self.folder.join(name), &png)?;
            self.saved += 1;
            self.earlier.truncate(HISTORY - 1);
            self.earlier.push_front(likeness);
        }
        Ok(self.saved)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        note(format_args!("saved {} of {} pictures in {}", self.saved, self.wanted, self.folder.display()));
    }
}

fn last_take(folder: &Path) -> std::io::Result<u32> {
    let take = |name: &str| name.strip_prefix("take-")?.split_once('-')?.0.parse::<u32>().ok();
    let mut entries = fs::read_dir(folder)?;
    entries.try_fold(0, |last, entry| Ok(last.max(entry?.file_name().to_str().and_then(take).unwrap_or(0))))
}
