//! The Pi camera, through `rpicam-vid`.

mod modes;
mod settings;

use std::io::{self, ErrorKind};
use std::process::{Child, Command};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail};
use picnn_std::video::YuvFormat;

use self::modes::Mode;
use self::settings::Settings;
use super::channel::{Channel, Event};
use super::frame::Frame;
use super::program::{self, Program};
use crate::console::note;
use crate::options::CameraOptions;

/// The program's name, and its name before November 2023.
const PROGRAMS: [&str; 2] = ["rpicam-vid", "libcamera-vid"];

/// Listing takes a few seconds on the slowest Pi.
const LISTING_TIMEOUT: Duration = Duration::from_secs(30);

/// libcamera discards frames while exposure and white balance settle: 7 to 10, and twice as many with HDR.
const STARTUP_FRAMES: u32 = 25;

const UNKNOWN_VIEW: &str = "warning: `rpicam-vid --list-cameras` gave no sensor modes, so the view may be cropped. \
    Update rpicam-apps, or choose a mode with --camera-arg=--mode=WIDTH:HEIGHT";

const CHECK_CABLE: &str = "Switch the Pi off, and check both ends of the camera's cable";

/// Text in its log, the problem and the remedy. It exits with 255 after any error, so only the log tells them
/// apart. The first entry that matches is used.
const KNOWN_ERRORS: [(&str, &str, &str); 8] = [
    (
        "Permission denied",
        "this user may not use the camera",
        "Run `sudo usermod -aG video $USER`, then log in again",
    ),
    (
        "no cameras available",
        "no camera was found",
        "Switch the Pi off and check the cable, then try `rpicam-hello --list-cameras`. \
         For a USB webcam, use --source /dev/video0",
    ),
    (
        "selected camera is not available",
        "there is no camera with that number",
        "`rpicam-hello --list-cameras` shows the numbers",
    ),
    (
        "failed to acquire camera",
        "the camera is busy",
        "Stop the program or service that has it; `sudo fuser -v /dev/media*` names it",
    ),
    (
        "legacy camera stack",
        "the legacy camera stack is on",
        "Switch it off in `sudo raspi-config`, then restart the Pi",
    ),
    ("only supports the Raspberry Pi", "this is not a Raspberry Pi", "Try --source demo, or see --help"),
    ("failed to allocate capture buffers", "the camera has too little memory", "Ask for a smaller --size"),
    ("Device timeout detected", "the camera has stopped sending frames", CHECK_CABLE),
];

pub struct Camera {
    program: Program,
    frame_period: Duration,
}

impl Camera {
    pub fn start(options: &CameraOptions, channel: &Channel) -> Result<Self> {
        options.size.map_or(Ok(()), settings::check_size)?;
        let modes = if options.sets_the_view() { vec![] } else { list_modes(options)? };
        // If no frame comes, there is an error to report instead.
        let mut warning = (modes.is_empty() && !options.sets_the_view()).then_some(UNKNOWN_VIEW);
        let settings = Settings::choose(options, &modes)?;
        let format = settings.format;
        let frame_period = Duration::from_secs_f32(1.0 / settings.fps);
        let log_channel = channel.clone();
        let (program, mut frames) = Program::follow(spawn(&settings.arguments(options))?, move |line| {
            check_size(&line, format, &log_channel);
            line
        })?;
        channel.spawn_source(move |channel| {
            while let Some(frame) = Frame::read(&mut frames, format, "pi")? {
                if let Some(warning) = warning.take() {
                    note(warning);
                }
                channel.send(Event::Frame(frame));
            }
            Ok(())
        })?;
        Ok(Self { program, frame_period })
    }

    /// How long a healthy camera may take over its next frame.
    pub fn frame_delay(&self, is_first: bool) -> Duration {
        self.frame_period * if is_first { STARTUP_FRAMES } else { 1 }
    }

    /// Stops the program, and says why its frames ended or `stalled`.
    pub fn diagnose(&mut self, stalled: Option<Duration>) -> Error {
        let (status, log) = self.program.stop();
        let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        let known = KNOWN_ERRORS.iter().find_map(|&(text, problem, remedy)| {
            let line = log.find(text)?;
            Some(anyhow!("{problem}. {remedy}.\nrpicam-vid said: {line}"))
        });
        known.unwrap_or_else(|| {
            let said = log.quote("rpicam-vid");
            match stalled {
                Some(time) => anyhow!("the camera sent no frame for {time:.1?}. {CHECK_CABLE}.{said}"),
                None => anyhow!("the camera was lost ({status}). See whether `rpicam-hello` works.{said}"),
            }
        })
    }
}

/// The sensor's modes. There are none if the camera is missing or busy, which starting it then explains.
fn list_modes(options: &CameraOptions) -> Result<Vec<Mode>> {
    // Some arguments, such as --hdr, change the modes.
    let mut child = spawn(&[&["--list-cameras".into()], &options.camera_arg[..]].concat())?;
    let pipes = child.stdout.take().zip(child.stderr.take());
    let (output, mut log) = pipes.context("rpicam-vid started without its pipes")?;
    let (sender, listing) = mpsc::channel();
    thread::Builder::new().spawn(move || io::copy(&mut log, &mut io::sink()))?;
    thread::Builder::new().spawn(move || sender.send(io::read_to_string(output).unwrap_or_default()))?;
    let listing = listing.recv_timeout(LISTING_TIMEOUT);
    child.kill().and_then(|()| child.wait()).ok();
    let Ok(listing) = listing else {
        bail!("`rpicam-vid --list-cameras` gave no answer in {LISTING_TIMEOUT:?}. Restart the Pi");
    };
    Ok(modes::parse(&listing, options.camera.unwrap_or(0)))
}

fn spawn(arguments: &[String]) -> Result<Child> {
    for name in PROGRAMS {
        match program::spawn(Command::new(name).args(arguments)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            result => return result.with_context(|| format!("cannot start {name}")),
        }
    }
    bail!(
        "rpicam-vid is not installed. On a Raspberry Pi, run `sudo apt install rpicam-apps-lite`. \
         Elsewhere try --source demo, or see --help"
    )
}

/// Frames have no header, so those of another size than the log's `line` gives would be read as noise.
fn check_size(line: &str, format: YuvFormat, channel: &Channel) {
    let wanted = format!("{}x{}", format.width, format.height);
    let size = line.split_once("configuring streams: (0) ").and_then(|(_, rest)| rest.split_once('-'));
    if let Some((size, _)) = size.filter(|(size, _)| *size != wanted) {
        channel.end(Err(anyhow!("the camera gives {size} when asked for {wanted}. Choose another --size")));
    }
}
