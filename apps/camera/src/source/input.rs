//! What `--source` names.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::ffmpeg::Medium;
use super::{Pace, y4m};
use crate::options::{CameraOptions, Options};
use crate::system;

pub enum Input {
    Pi,
    Demo,
    /// Y4M video on standard input.
    Pipe,
    Y4m(PathBuf),
    Ffmpeg(PathBuf, Medium),
    Pictures(Vec<PathBuf>),
}

impl Input {
    pub fn of(options: &Options) -> Self {
        let [only] = &options.source[..] else { return Self::Pictures(options.source.clone()) };
        let is_y4m = only.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("y4m"));
        match (only.to_str(), Medium::of(only)) {
            (Some("pi"), _) => Self::Pi,
            (Some("demo"), _) => Self::Demo,
            (Some("-"), _) => Self::Pipe,
            (_, Some(Medium::Film)) if is_y4m => Self::Y4m(only.clone()),
            (_, Some(medium)) => Self::Ffmpeg(only.clone(), medium),
            (_, None) => Self::Pictures(vec![only.clone()]),
        }
    }

    /// Refuses the options that do not suit it.
    pub fn check(&self, options: &Options) -> Result<()> {
        let camera = &options.camera;
        if !matches!(self, Self::Pi) {
            let needs_pi = "--camera, --focus, --exposure, --gain and --white-balance need --source pi";
            ensure!(!camera.is_for_the_pi(), needs_pi);
        }
        match self {
            Self::Pi | Self::Ffmpeg(_, Medium::Webcam) => {
                ensure!(!options.every_frame, "--every-frame is not for a camera, which cannot wait");
            }
            Self::Ffmpeg(..) => {}
            _ => ensure!(
                *camera == CameraOptions::default(),
                "--size, --fps and --camera-arg need --source pi, a webcam, a stream or a film other than Y4M"
            ),
        }
        let is_terminal = matches!(self, Self::Pipe) && io::stdin().is_terminal();
        ensure!(!is_terminal, "standard input is a terminal. {}", y4m::FFMPEG_HINT);
        Ok(())
    }

    pub fn pace(&self, options: &Options) -> Pace {
        match self {
            Self::Pictures(_) => Pace::Stills,
            Self::Y4m(_) | Self::Ffmpeg(_, Medium::Film) => Pace::Recorded,
            Self::Pipe if system::stdin_is_file() => Pace::Recorded,
            _ if options.every_frame => Pace::Recorded,
            _ => Pace::Live,
        }
    }
}
