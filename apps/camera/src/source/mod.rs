//! Where frames come from. Each source sends them through a [`Channel`] from a thread of its own.

mod channel;
mod demo;
mod ffmpeg;
mod frame;
mod input;
mod pi;
mod program;
mod y4m;

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Error, Result};
use picnn_std::data::open_picture;

use self::channel::Channel;
pub use self::channel::Event;
use self::ffmpeg::{Ffmpeg, Medium};
pub use self::frame::Frame;
use self::input::Input;
use crate::options::Options;

/// A camera or a stream is given up when a frame is overdue by this many timeouts.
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

/// The program that sends the frames, where there is one.
enum Feeder {
    Pi(pi::Camera),
    Ffmpeg(Ffmpeg),
}

pub struct Source {
    pub pace: Pace,
    channel: Channel,
    feeder: Option<Feeder>,
    timeout: Duration,
    /// How many timeouts have passed since the last frame.
    timeouts: u32,
    has_started: bool,
}

impl Source {
    pub fn open(options: &Options) -> Result<Self> {
        let input = Input::of(options);
        input.check(options)?;
        let pace = input.pace(options);
        let channel = Channel::new(pace != Pace::Live);
        let mut feeder = None;
        match input {
            Input::Pi => feeder = Some(Feeder::Pi(pi::Camera::start(&options.camera, &channel)?)),
            Input::Ffmpeg(source, medium) => {
                feeder =
                    Some(Feeder::Ffmpeg(Ffmpeg::start(&source, medium, pace, &options.camera, &channel)?));
            }
            Input::Demo => channel.spawn_source(move |channel| demo::play(pace == Pace::Live, channel))?,
            Input::Pipe => channel.spawn_source(|channel| {
                y4m::read(io::stdin().lock(), "-", channel).context("standard input")
            })?,
            Input::Y4m(path) => channel.spawn_source(move |channel| {
                read_video(&path, channel).with_context(|| path.display().to_string())
            })?,
            Input::Pictures(paths) => channel.spawn_source(move |channel| read_pictures(&paths, channel))?,
        }
        Ok(Self { pace, channel, feeder, timeout: options.timeout(), timeouts: 0, has_started: false })
    }

    /// Waits for what happens next, at most for the timeout.
    pub fn next(&mut self) -> Result<Event> {
        let event = self.channel.receive(self.timeout)?;
        // Timeouts are counted instead of reading a clock, so that time spent suspended is not blamed on
        // the camera.
        self.timeouts = if matches!(event, Event::Late) { self.timeouts + 1 } else { 0 };
        self.has_started |= matches!(event, Event::Frame(_));
        let waited = self.timeout * self.timeouts;
        let is_first = !self.has_started;
        let is_overdue = |delay: Duration| waited >= delay + self.timeout * MAX_TIMEOUTS;
        match (&mut self.feeder, event) {
            (Some(Feeder::Pi(camera)), Event::End) => Err(camera.diagnose(None)),
            (Some(Feeder::Pi(camera)), Event::Late) if is_overdue(camera.frame_delay(is_first)) => {
                Err(camera.diagnose(Some(waited)))
            }
            (Some(Feeder::Ffmpeg(ffmpeg)), Event::End) => {
                ffmpeg.finish(self.has_started).map(|()| Event::End)
            }
            (Some(Feeder::Ffmpeg(ffmpeg)), Event::Late)
                if ffmpeg.frame_delay(is_first).is_some_and(is_overdue) =>
            {
                Err(ffmpeg.give_up(waited))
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
            Err(_) if Medium::of(path).is_some() => {
                Event::Unreadable(Error::msg("a film, a webcam or a stream must be the only --source"))
            }
            Err(error) => Event::Unreadable(error.into()),
        });
    }
    Ok(())
}
