//! A webcam, a film or a network stream, which ffmpeg turns into Y4M video.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, ErrorKind};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail};

use super::channel::Channel;
use super::program::{self, Program};
use super::{Pace, y4m};
use crate::console::note;
use crate::options::CameraOptions;

const FILM_EXTENSIONS: &str =
    "264 3gp avi flv h264 h265 hevc m2ts m4v mjpeg mjpg mkv mov mp4 mpeg mpg mts ogv ts webm wmv y4m";

/// Left alone, a webcam keeps whatever size the last program gave it. Its driver takes the nearest that it has.
const WEBCAM_SIZE: [u16; 2] = [640, 480];

/// Time to connect, to examine a stream and to wait for a key frame.
const STARTUP: Duration = Duration::from_secs(20);

/// What `Yuv` assumes. HD video is BT.709, and Y4M cannot say so.
const COLOURS: &str = "out_color_matrix=bt601:out_range=limited,format=yuv420p";

const LIST_WEBCAMS: &str = "`v4l2-ctl --list-devices` lists the webcams; take the first device of one. \
    For a camera on the Pi's ribbon cable, use --source pi";

/// Text in ffmpeg's log, and the remedy. The first entry that matches is used.
const REMEDIES: [(&str, &str); 6] = [
    ("Option not found", "Check --camera-arg"),
    ("Unrecognized option 'fps_mode'", "Install ffmpeg 5.1 or later"),
    ("Device or resource busy", "Stop the program that has the webcam; `sudo fuser -v /dev/video*` names it"),
    ("401 Unauthorized", "Give the user and password, as in rtsp://USER:PASSWORD@HOST/PATH"),
    ("Connection refused", "Check the address, and that the camera's server is running"),
    ("matches no streams", "It has no video"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    Webcam,
    Film,
    Stream,
}

impl Medium {
    pub fn of(source: &Path) -> Option<Self> {
        let text = source.to_string_lossy();
        let is_scheme = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric());
        let extension = source.extension().unwrap_or_default();
        // Names such as /dev/v4l/by-id/... are links to the device.
        let target = source.canonicalize().unwrap_or_else(|_| source.into());
        if text.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme)) {
            Some(Self::Stream)
        } else if target.to_string_lossy().starts_with("/dev/video") || source.starts_with("/dev/v4l") {
            Some(Self::Webcam)
        } else {
            FILM_EXTENSIONS
                .split(' ')
                .any(|known| extension.eq_ignore_ascii_case(known))
                .then_some(Self::Film)
        }
    }
}

pub struct Ffmpeg {
    program: Program,
    medium: Medium,
    /// The source, without any password.
    name: String,
}

impl Ffmpeg {
    /// A film whose `pace` is live stands in for a camera: it plays at its own speed, again and again.
    pub fn start(
        source: &Path,
        medium: Medium,
        pace: Pace,
        options: &CameraOptions,
        channel: &Channel,
    ) -> Result<Self> {
        let given = source.to_string_lossy().into_owned();
        let secret = credentials(&given).filter(|_| medium == Medium::Stream).map(String::from);
        let hide = move |text: String| match &secret {
            Some(secret) => text.replace(secret, ""),
            None => text,
        };
        let name = hide(given);
        check_readable(source, medium)?;
        let child =
            match program::spawn(Command::new("ffmpeg").args(arguments(source, medium, pace, options))) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    bail!("{name} needs ffmpeg, which is not installed. Run `sudo apt install ffmpeg`")
                }
                result => result.context("cannot start ffmpeg")?,
            };
        let (program, mut video) = Program::follow(child, hide)?;
        let ffmpeg = Self { program, medium, name: name.clone() };
        channel.spawn_source(move |channel| match video.fill_buf()?.is_empty() {
            // Its log says why.
            true => Ok(()),
            false => y4m::read(video, &name, channel).with_context(|| format!("{name}, through ffmpeg")),
        })?;
        Ok(ffmpeg)
    }

    /// How long a healthy source may take over its next frame. A film may take as long as it likes.
    pub fn frame_delay(&self, is_first: bool) -> Option<Duration> {
        (self.medium != Medium::Film).then_some(if is_first { STARTUP } else { Duration::ZERO })
    }

    /// Called when its video has ended. Fails unless that is the proper end of a film or a stream.
    pub fn finish(&mut self, had_frames: bool) -> Result<()> {
        let (status, log) = self.program.finish();
        let Self { name, medium, .. } = self;
        let said = log.quote("ffmpeg");
        if had_frames && *medium != Medium::Webcam && status.is_ok_and(|status| status.success()) {
            if !said.is_empty() {
                note(format_args!("warning: some of {name} may have been lost.{said}"));
            }
            return Ok(());
        }
        let known = REMEDIES.iter().find(|(text, _)| log.find(text).is_some()).map(|&(_, remedy)| remedy);
        let remedy = known.unwrap_or(match medium {
            Medium::Webcam if had_frames => "Check its cable and the Pi's power supply",
            Medium::Webcam => LIST_WEBCAMS,
            Medium::Film | Medium::Stream => "See whether a video player can show it",
        });
        bail!("{name} {}. {remedy}.{said}", if had_frames { "was lost" } else { "gave no frame" })
    }

    /// Stops it, after it has sent no frame for that `time`.
    pub fn give_up(&mut self, time: Duration) -> Error {
        let said = self.program.stop().1.quote("ffmpeg");
        anyhow!("{} sent no frame for {time:.1?}. Check its connection, or raise --timeout.{said}", self.name)
    }
}

/// The `USER:PASSWORD@` of an address.
fn credentials(address: &str) -> Option<&str> {
    let authority = address.split_once("://")?.1.split(['/', '?', '#']).next()?;
    Some(&authority[..=authority.rfind('@')?]).filter(|credentials| credentials.len() > 1)
}

fn check_readable(source: &Path, medium: Medium) -> Result<()> {
    let name = source.display();
    match medium {
        Medium::Stream => Ok(()),
        Medium::Film => source.metadata().map(drop).with_context(|| format!("cannot read {name}")),
        Medium::Webcam => File::open(source).map(drop).map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied => {
                anyhow!("this user may not use {name}. Run `sudo usermod -aG video $USER`, then log in again")
            }
            _ => anyhow!("cannot open {name}: {error}. {LIST_WEBCAMS}"),
        }),
    }
}

fn arguments(source: &Path, medium: Medium, pace: Pace, options: &CameraOptions) -> Vec<OsString> {
    let mut reading = String::from("-nostdin -loglevel error");
    let mut input = OsString::new();
    let mut filters = String::new();
    let mut size = String::new();
    match medium {
        Medium::Webcam => {
            let [width, height] = options.size.unwrap_or(WEBCAM_SIZE);
            reading += &format!(" -f v4l2 -video_size {width}x{height}");
            reading.extend(options.fps.map(|fps| format!(" -framerate {fps}")));
        }
        Medium::Film | Medium::Stream => {
            filters.extend(options.fps.map(|fps| format!("fps={fps},")));
            size.extend(options.size.map(|[width, height]| format!("w={width}:h={height}:")));
        }
    }
    match (medium, pace) {
        (Medium::Film, Pace::Live) => reading += " -re -stream_loop -1",
        // By default it examines five seconds, whose frames then arrive late.
        (Medium::Stream, Pace::Live) => reading += " -analyzeduration 500000",
        _ => {}
    }
    if medium == Medium::Film {
        // Or else a colon in its name would be read as the end of a protocol's.
        input.push("file:");
    }
    if source.to_string_lossy().starts_with("rtsp://") {
        // UDP loses packets on Wi-Fi, and each loss smears the picture.
        reading += " -rtsp_flags prefer_tcp";
    }
    input.push(source);
    // Without `passthrough`, ffmpeg repeats and drops frames to make their rate even.
    let writing = format!(
        "-map 0:V:0 -fps_mode passthrough -vf {filters}scale={size}{COLOURS} -flush_packets 1 -f yuv4mpegpipe -"
    );

    let mut arguments: Vec<OsString> = reading.split(' ').map(OsString::from).collect();
    arguments.extend(options.camera_arg.iter().map(OsString::from));
    arguments.extend(["-i".into(), input]);
    arguments.extend(writing.split(' ').map(OsString::from));
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_told_by_its_name() {
        for (source, medium) in [
            ("/dev/video99", Some(Medium::Webcam)),
            ("/dev/v4l/by-id/usb-none-video-index0", Some(Medium::Webcam)),
            ("films/a.MOV", Some(Medium::Film)),
            ("rtsp://camera.example/a.jpg", Some(Medium::Stream)),
            ("odd/name://a.jpg", None),
            ("mp4", None),
        ] {
            assert_eq!(Medium::of(source.as_ref()), medium, "{source}");
        }
    }

    #[test]
    fn credentials_end_at_the_last_at_sign_before_the_path() {
        assert_eq!(credentials("rtsp://me:p@ss@camera.example/a@b"), Some("me:p@ss@"));
        assert_eq!(credentials("http://camera.example/a@b"), None);
    }
}
