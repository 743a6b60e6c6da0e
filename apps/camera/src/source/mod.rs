//! Where frames come from. Each source sends them through a [`Channel`] from a thread of its own.

mod channel;
mod demo;
mod frame;
mod pi;
mod y4m;

use std::fs::File;
use std::io::{self, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail, ensure};
use picnn_std::data::open_picture;

use self::channel::Channel;
pub use self::channel::Event;
pub use self::frame::Frame;
use crate::options::{CameraOptions, Options};
use crate::system;

/// The Pi camera is given up when a frame is overdue by this many timeouts.
const MAX_TIMEOUTS: u32 = 10;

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
    channel: Channel,
    camera: Option<pi::Camera>,
    timeout: Duration,
    /// How many timeouts have passed since the last frame.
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
        let stream_pace = if options.every_frame { Pace::Recorded } else { Pace::Live };
        let pace = match only {
            Some("pi" | "demo") => stream_pace,
            Some("-") if !system::stdin_is_file() => stream_pace,
            Some("-") => Pace::Recorded,
            _ if matches!(&options.source[..], [only] if is_video(only)) => Pace::Recorded,
            _ => Pace::Stills,
        };

        let channel = Channel::new(pace != Pace::Live);
        let mut camera = None;
        match only {
            Some("pi") => camera = Some(pi::Camera::start(&options.camera, &channel)?),
            Some("demo") => channel.spawn_source(move |channel| demo::play(pace == Pace::Live, channel))?,
            Some(device) if device.starts_with("/dev/video") => {
                bail!("{device} needs ffmpeg. {}", y4m::FFMPEG_HINT)
            }
            Some("-") => {
                ensure!(!io::stdin().is_terminal(), "standard input is a terminal. {}", y4m::FFMPEG_HINT);
                channel.spawn_source(|channel| {
                    y4m::read(io::stdin().lock(), "-", channel).context("standard input")
                })?;
            }
            _ if pace == Pace::Recorded => {
                let path = options.source[0].clone();
                channel.spawn_source(move |channel| {
                    read_video(&path, channel).with_context(|| path.display().to_string())
                })?;
            }
            _ => {
                let paths = options.source.clone();
                channel.spawn_source(move |channel| read_pictures(&paths, channel))?;
            }
        }
        Ok(Self { pace, channel, camera, timeout: options.timeout(), timeouts: 0, has_started: false })
    }

    /// Waits for what happens next, at most for the timeout.
    pub fn next(&mut self) -> Result<Event> {
        let event = self.channel.receive(self.timeout)?;
        // Timeouts are counted instead of reading a clock, so that time spent suspended is not blamed on
        // the camera.
        self.timeouts = if matches!(event, Event::Late) { self.timeouts + 1 } else { 0 };
        self.has_started |= matches!(event, Event::Frame(_));
        let waited = self.timeout * self.timeouts;
        match (&mut self.camera, event) {
            (Some(camera), Event::End) => Err(camera.diagnose(None)),
            (Some(camera), Event::Late)
                if waited >= camera.frame_delay(!self.has_started) + self.timeout * MAX_TIMEOUTS =>
            {
                Err(camera.diagnose(Some(waited)))
            }
            (_, event) => Ok(event),
        }
    }

    /// Whether a live frame is too old to act on.
    pub fn is_stale(&self, frame: &Frame) -> bool {
        self.pace == Pace::Live && (frame.arrived.elapsed() > self.timeout || self.channel.is_backlog(frame))
    }

    /// Tells the source, from any thread, that the process is about to be suspended or has gone on.
    pub fn suspend_handle(&self) -> impl Fn(bool) + Send + use<> {
        let channel = self.channel.clone();
        move |is_suspended| channel.set_suspended(is_suspended)
    }

    /// Takes no more frames, and returns when the [`Source::interrupter`] is called.
    pub fn wait_for_signal(&self) {
        self.channel.wait_for_signal();
    }

    /// Makes [`Source::next`] give [`Event::Signal`], from any thread.
    pub fn interrupter(&self) -> impl Fn(u8) + Send + use<> {
        let channel = self.channel.clone();
        move |signal| channel.interrupt(signal)
    }
}

fn is_video(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("y4m"))
}

fn read_video(path: &Path, channel: &Channel) -> Result<()> {
    y4m::read(BufReader::new(File::open(path)?), &path.to_string_lossy(), channel)
}

fn read_pictures(paths: &[PathBuf], channel: &Channel) -> Result<()> {
    for path in paths {
        let source = path.display().to_string();
        channel.send(match open_picture(path) {
            Ok(picture) => Event::Frame(Frame::from_picture(source, picture)),
            Err(_) if path.is_dir() => {
                Event::Unreadable(Error::msg(format!("{source} is a folder; name its pictures: {source}/*")))
            }
            Err(error) => Event::Unreadable(error.into()),
        });
    }
    Ok(())
}
