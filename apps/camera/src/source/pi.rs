//! The Pi camera, through `rpicam-vid`.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail};
use picnn_std::video::{Chroma, YuvFormat};

use super::y4m::read_frame;
use super::{Event, Feed};
use crate::options::CameraOptions;
use crate::system;

/// Its name, and its name before November 2023.
const PROGRAMS: [&str; 2] = ["rpicam-vid", "libcamera-vid"];

const CABLE: &str = "Switch the Pi off, and check both ends of the camera's cable";

/// It exits with 255 whatever went wrong, so its words must tell. The first that it said decides.
const REMEDIES: [(&str, &str, &str); 8] = [
    (
        "Permission denied",
        "this user may not use the camera",
        "Run `sudo usermod -aG video $USER`, then log in again",
    ),
    (
        "no cameras available",
        "no camera was found",
        "Switch the Pi off and check the cable, then try `rpicam-hello --list-cameras`. \
         For a USB webcam see --help",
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
    ("Device timeout detected", "the camera has stopped sending frames", CABLE),
];

/// The running program. It is killed when this is dropped.
pub struct Camera {
    child: Child,
    /// The end of its standard error, once that is closed.
    last_words: Receiver<VecDeque<String>>,
}

impl Camera {
    pub fn start(options: &CameraOptions, feed: &Feed) -> Result<Self> {
        let [width, height] = options.size.unwrap_or([640, 480]);
        let format = YuvFormat { width, height, chroma: Chroma::C420, limited: false };
        let (sender, last_words) = mpsc::channel();
        let mut camera = Self { child: spawn(&arguments(options, format)?)?, last_words };
        let pipes = camera.child.stdout.take().zip(camera.child.stderr.take());
        let (frames, log) = pipes.context("rpicam-vid started without its pipes")?;

        let log_feed = feed.clone();
        thread::Builder::new().spawn(move || sender.send(follow_log(log, format, &log_feed)))?;
        feed.fill(move |feed| {
            let mut frames = BufReader::new(frames);
            while let Some(frame) = read_frame(&mut frames, format, "pi")? {
                feed.put(Event::Frame(frame));
            }
            Ok(())
        })?;
        Ok(camera)
    }

    /// Stops the program, and says why its frames ended or `stalled`.
    pub fn explain(&mut self, stalled: Option<Duration>) -> Error {
        self.child.kill().ok();
        let status = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let words = self.last_words.recv_timeout(Duration::from_secs(2)).unwrap_or_default();
        let known = REMEDIES.iter().find_map(|&(sign, problem, remedy)| {
            let line = words.iter().rfind(|line| line.contains(sign))?;
            Some(anyhow!("{problem}. {remedy}.\nrpicam-vid said: {line}"))
        });
        known.unwrap_or_else(|| {
            let said: String = words.iter().rev().take(5).rev().map(|line| format!("\n  {line}")).collect();
            let said = if said.is_empty() { said } else { format!("\nrpicam-vid said:{said}") };
            match stalled {
                Some(time) => anyhow!("the camera sent no frame for {time:?}. {CABLE}.{said}"),
                None => anyhow!("the camera was lost ({status}). See whether `rpicam-hello` works.{said}"),
            }
        })
    }
}

impl Drop for Camera {
    fn drop(&mut self) {
        // Killed, since it notices SIGINT only when a frame arrives.
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// It holds the frame rate whatever happens, and silently cuts an exposure that is longer than a frame.
fn frame_rate(options: &CameraOptions) -> Result<f32> {
    let most = options.exposure.map_or(f32::INFINITY, |milliseconds| 1000.0 / milliseconds);
    match options.fps {
        Some(fps) if fps > most => {
            bail!("that --exposure allows at most {most:.1} frames a second; lower --fps")
        }
        fps => Ok(fps.unwrap_or(most.min(30.0))),
    }
}

fn arguments(options: &CameraOptions, format: YuvFormat) -> Result<Vec<String>> {
    let settings = [
        ("--width", Some(format.width.to_string())),
        ("--height", Some(format.height.to_string())),
        ("--framerate", Some(frame_rate(options)?.to_string())),
        ("--camera", options.camera.map(|number| number.to_string())),
        ("--lens-position", options.focus.map(|centimetres| (100.0 / centimetres).to_string())),
        ("--shutter", options.exposure.map(|milliseconds| format!("{:.0}", 1000.0 * milliseconds))),
        ("--gain", options.gain.map(|gain| gain.to_string())),
        ("--awbgains", options.white_balance.map(|[red, blue]| format!("{red},{blue}"))),
    ];
    let always = "--timeout 0 --nopreview --codec yuv420 --flush --output -".split(' ').map(String::from);
    let chosen = settings.into_iter().filter_map(|(name, value)| Some([name.into(), value?])).flatten();
    Ok(always.chain(chosen).chain(options.camera_arg.iter().cloned()).collect())
}

fn spawn(arguments: &[String]) -> Result<Child> {
    for program in PROGRAMS {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        system::tie_to_this_process(&mut command);
        match command.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            result => return result.with_context(|| format!("cannot start {program}")),
        }
    }
    bail!(
        "rpicam-vid is not installed. On a Raspberry Pi, run `sudo apt install rpicam-apps-lite`. \
         Elsewhere try --source demo, or see --help"
    )
}

/// Drains the log, which would block the program if it filled its pipe, and returns its last lines.
fn follow_log(log: impl Read, format: YuvFormat, feed: &Feed) -> VecDeque<String> {
    let (mut lines, wanted) = (VecDeque::new(), format!("{}x{}", format.width, format.height));
    for line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line).trim().to_owned();
        // Frames have no header, so those of another size would be read as noise.
        let size = line.split_once("configuring streams: (0) ").and_then(|(_, rest)| rest.split_once('-'));
        if let Some((size, _)) = size.filter(|(size, _)| *size != wanted) {
            feed.end(Err(anyhow!("the camera gives {size} when asked for {wanted}. Choose another --size")));
        }
        if lines.len() == 40 {
            lines.pop_front();
        }
        lines.push_back(line);
    }
    lines
}
