//! Where frames come from. Each source fills a [`Feed`] from a thread of its own.

mod demo;
mod feed;
mod frame;
mod pi;
mod y4m;

use std::fs::File;
use std::io::{self, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail, ensure};
use picnn_std::data::open_picture;

pub use self::feed::Event;
use self::feed::Feed;
pub use self::frame::Frame;
use crate::options::{CameraOptions, Options};
use crate::system;

/// The Pi camera is given up when a frame is overdue by this many timeouts.
const PATIENCE: u32 = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// Only the newest frame is kept.
    Live,
    /// Every frame is read.
    Recorded,
    /// Every frame is read, and has nothing to do with the one before.
    Stills,
}

pub struct Source {
    pub pace: Pace,
    feed: Feed,
    camera: Option<pi::Camera>,
    timeout: Duration,
    /// How many have passed since the last frame.
    timeouts: u32,
    has_started: bool,
}

impl Source {
    pub fn open(options: &Options) -> Result<Self> {
        let only = if let [only] = &options.source[..] { only.to_str() } else { None };
        if only == Some("pi") {
            ensure!(!options.every_frame, "--every-frame is not for the Pi camera, which cannot wait");
        } else if options.camera != CameraOptions::default() {
            bail!("the camera's options, such as --size and --focus, need --source pi");
        }
        let unless_told = if options.every_frame { Pace::Recorded } else { Pace::Live };
        let pace = match only {
            Some("pi" | "demo") => unless_told,
            Some("-") if !system::stdin_is_file() => unless_told,
            Some("-") => Pace::Recorded,
            _ if matches!(&options.source[..], [only] if is_video(only)) => Pace::Recorded,
            _ => Pace::Stills,
        };

        let (feed, mut camera) = (Feed::new(pace != Pace::Live), None);
        match only {
            Some("pi") => camera = Some(pi::Camera::start(&options.camera, &feed)?),
            Some("demo") => feed.fill(move |feed| demo::play(pace == Pace::Live, feed))?,
            Some(device) if device.starts_with("/dev/video") => bail!("{device} needs ffmpeg. {}", y4m::HOW),
            Some("-") => {
                ensure!(!io::stdin().is_terminal(), "standard input is a terminal. {}", y4m::HOW);
                feed.fill(|feed| y4m::read(io::stdin().lock(), "-", feed).context("standard input"))?;
            }
            _ if pace == Pace::Recorded => {
                let path = options.source[0].clone();
                feed.fill(move |feed| read_video(&path, feed).with_context(|| path.display().to_string()))?;
            }
            _ => {
                let paths = options.source.clone();
                feed.fill(move |feed| read_pictures(&paths, feed))?;
            }
        }
        Ok(Self { pace, feed, camera, timeout: options.timeout(), timeouts: 0, has_started: false })
    }

    /// Waits for what happens next, at most for the timeout.
    pub fn next(&mut self) -> Result<Event> {
        let event = self.feed.take(self.timeout)?;
        // Counted and not timed, so that being suspended is not mistaken for a stall.
        self.timeouts = if matches!(event, Event::Late) { self.timeouts + 1 } else { 0 };
        self.has_started |= matches!(event, Event::Frame(_));
        let waited = self.timeout * self.timeouts;
        match (&mut self.camera, event) {
            (Some(camera), Event::End) => Err(camera.explain(None)),
            (Some(camera), Event::Late)
                if waited >= camera.frame_delay(!self.has_started) + self.timeout * PATIENCE =>
            {
                Err(camera.explain(Some(waited)))
            }
            (_, event) => Ok(event),
        }
    }

    /// Takes no more frames, and returns when the [`Source::stopper`] is called.
    pub fn wait_for_signal(&self) {
        self.feed.wait_for_signal();
    }

    /// Makes [`Source::next`] give [`Event::Signal`], from any thread.
    pub fn stopper(&self) -> impl Fn(u8) + Send + use<> {
        let feed = self.feed.clone();
        move |signal| feed.interrupt(signal)
    }
}

fn is_video(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("y4m"))
}

fn read_video(path: &Path, feed: &Feed) -> Result<()> {
    y4m::read(BufReader::new(File::open(path)?), &path.to_string_lossy(), feed)
}

fn read_pictures(paths: &[PathBuf], feed: &Feed) -> Result<()> {
    for path in paths {
        let source = path.display().to_string();
        feed.put(match open_picture(path) {
            Ok(picture) => Event::Frame(Frame::from_picture(source, picture)),
            Err(_) if path.is_dir() => {
                Event::Unreadable(Error::msg(format!("{source} is a folder; name its pictures: {source}/*")))
            }
            Err(error) => Event::Unreadable(error.into()),
        });
    }
    Ok(())
}
