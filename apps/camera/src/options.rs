//! The command line.

use std::fmt::Display;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use picnn_std::video::{Region, Rotation, View};

use crate::wiring::Wiring;

const EXAMPLES: &str = "Examples:
  picnn-camera --source demo --preview          try it anywhere, and watch in a browser
  picnn-camera --gpio segments:17,27,22,5,6,13,19
                                                show the digit on a seven-segment display
  picnn-camera --source note.jpg --json         read a photograph
  picnn-camera --record parts --label nut       collect pictures for `picnn train parts`
  picnn-camera --model parts.picnn --gpio pulse:nut=17,bolt=27
                                                sort with what it learned
  picnn-camera --source /dev/video0 --changes   use a USB webcam, and print JSON when the answer changes";

const GPIO: &str = "The pins to drive, by their BCM (GPIO) numbers:
  segments:A,B,C,D,E,F,G     a seven-segment display
  binary:PIN,...,valid=PIN   a number, lowest bit first
  class:NAME=PIN,...         a pin is on while its class is seen
  pulse:NAME=PIN,...         one pulse for each object
  servo:PIN,NAME=ANGLE,...   a servo turns to each class's angle, or else to rest=ANGLE (90)";

/// Reads handwritten digits, or anything that you teach it, from a camera, and drives GPIO pins.
#[derive(clap::Parser)]
#[command(version, after_help = EXAMPLES)]
pub struct Options {
    /// pi, a webcam (/dev/video0), a film, a stream's address, picture files, demo, or - (Y4M on standard input)
    #[arg(long, num_args = 1.., default_value = "pi")]
    pub source: Vec<PathBuf>,
    /// Classify the frame with this model, instead of reading digits
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Neither invert nor centre frames that are unlike the model's pictures
    #[arg(long, requires = "model")]
    pub as_is: bool,
    /// Run the model in half precision, which is faster and less exact, on a CPU that has it (Raspberry Pi 5)
    #[arg(long, requires = "model")]
    pub half: bool,
    /// Write a line of JSON for each frame
    #[arg(long)]
    pub json: bool,
    /// Write that JSON only when the steady answer changes
    #[arg(long)]
    pub changes: bool,
    /// Serve a page that shows the picture; beyond loopback it needs the token that is printed
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = "127.0.0.1:8080")]
    #[arg(value_parser = address)]
    pub preview: Option<SocketAddr>,
    /// Turn each frame clockwise
    #[arg(long, value_name = "0|90|180|270", value_parser = rotation)]
    rotation: Option<Rotation>,
    /// Look only at this part of the turned frame, in fractions of it
    #[arg(long, value_name = "X,Y,WIDTH,HEIGHT", value_parser = region)]
    region: Option<Region>,
    /// Stop after this many frames
    #[arg(long, value_name = "N", value_parser = within(1..=u64::MAX))]
    pub frames: Option<u64>,
    /// Drop no frame of a pipe, a stream or the demo, and take them as fast as they can be read
    #[arg(long)]
    pub every_frame: bool,
    /// Print a script that completes these options in a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    pub completions: Option<clap_complete::Shell>,
    #[command(flatten)]
    pub outputs: OutputOptions,
    #[command(flatten)]
    pub recording: RecordOptions,
    #[command(flatten)]
    pub camera: CameraOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Outputs")]
pub struct OutputOptions {
    #[arg(long, value_name = "SPEC", help = GPIO)]
    pub gpio: Option<Wiring>,
    /// A pin that is on is low, as for a common anode and most relay boards
    #[arg(long, requires = "gpio")]
    pub active_low: bool,
    /// Draw the outputs, and touch no pin
    #[arg(long, requires = "gpio")]
    pub dry_run: bool,
    /// Switch the pins off and end
    #[arg(long, requires = "gpio")]
    pub off: bool,
    /// The length of a pulse
    #[arg(long, value_name = "SECONDS", default_value = "0.2", value_parser = seconds)]
    pub pulse: Duration,
    /// A servo's pulses at 0 and 180 degrees, in microseconds
    #[arg(long, value_name = "LEAST,MOST", default_value = "544,2400", value_parser = servo_range)]
    pub servo_range: [Duration; 2],
    /// The least confidence that a reading needs
    #[arg(long, value_name = "0..1", default_value_t = 0.8, value_parser = within(0.0..=1.0_f32))]
    pub confidence: f32,
    /// The frames in a row that must agree
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = within(1..=10_000_u32))]
    pub steady: u32,
    /// Pins go off after this long without a frame, and a camera or a stream is given up after ten times as long
    /// [default: 1, or three frames at --fps if that is longer]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Recording")]
pub struct RecordOptions {
    /// Save frames in DIR/NAME, for `picnn train DIR`
    #[arg(long, value_name = "DIR", requires = "label")]
    pub record: Option<PathBuf>,
    /// The class that the frames show
    #[arg(long, value_name = "NAME", requires = "record", value_parser = label)]
    pub label: Option<String>,
    /// Stop after saving this many
    #[arg(long, value_name = "N", default_value_t = 100, requires = "record")]
    #[arg(value_parser = within(1..=99_999_u32))]
    pub count: u32,
    /// Skip a frame unless this much of it differs from those saved; 0 saves a still scene too
    #[arg(long, value_name = "PERCENT", default_value_t = 0.5, requires = "record")]
    #[arg(value_parser = within(0.0..=100.0_f32))]
    pub change: f32,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "The camera")]
pub struct CameraOptions {
    /// Which Pi camera, where there are two [default: 0]
    #[arg(long, value_name = "N")]
    pub camera: Option<u8>,
    /// The frame's size, which holds the whole view [default: 640 wide for a camera]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = size)]
    pub size: Option<[u16; 2]>,
    /// Frames a second [default: 30, or as many as the sensor and --exposure allow]
    #[arg(long, value_name = "N", value_parser = within(1.0..=240.0_f32))]
    pub fps: Option<f32>,
    /// Fix the focus at this distance
    #[arg(long, value_name = "CM", value_parser = within(1.0..=f32::INFINITY))]
    pub focus: Option<f32>,
    /// Fix the exposure time; without --gain, the gain still adapts
    #[arg(long, value_name = "MS", value_parser = within(0.01..=1000.0_f32))]
    pub exposure: Option<f32>,
    /// Fix the sensor's gain
    #[arg(long, value_name = "X", value_parser = within(1.0..=64.0_f32))]
    pub gain: Option<f32>,
    /// Fix the white balance with these gains, such as 1.8,1.6
    #[arg(long, value_name = "RED,BLUE", value_parser = gains)]
    pub white_balance: Option<[f32; 2]>,
    /// Pass an argument on to rpicam-vid, such as --camera-arg=--flicker-period=10000us, or to ffmpeg's input
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    pub camera_arg: Vec<String>,
}

impl Options {
    pub fn view(&self) -> View {
        View { rotation: self.rotation.unwrap_or_default(), region: self.region.unwrap_or_default() }
    }

    /// How long a reading counts without another frame.
    pub fn timeout(&self) -> Duration {
        let three_frames = Duration::from_secs_f32(3.0 / self.camera.frame_rate());
        self.outputs.timeout.unwrap_or(three_frames.max(Duration::from_secs(1)))
    }
}

impl CameraOptions {
    /// The frames a second that are wanted. The sensor may allow fewer.
    pub fn frame_rate(&self) -> f32 {
        self.fps.unwrap_or(self.exposure_limit().min(30.0))
    }

    /// The most frames a second that leave time for the exposure.
    pub fn exposure_limit(&self) -> f32 {
        self.exposure.map_or(f32::INFINITY, |milliseconds| 1000.0 / milliseconds)
    }

    /// Whether any option is given that only the Pi camera has.
    pub fn is_for_the_pi(&self) -> bool {
        let optics = [self.focus, self.exposure, self.gain];
        self.camera.is_some() || self.white_balance.is_some() || optics.iter().any(Option::is_some)
    }

    /// Whether the user tells `rpicam-vid` what part of the sensor to read.
    pub fn sets_the_view(&self) -> bool {
        self.camera_arg.iter().any(|argument| matches!(argument.split('=').next(), Some("--mode" | "--roi")))
    }
}

fn within<T>(range: RangeInclusive<T>) -> impl Fn(&str) -> Result<T> + Clone
where
    T: FromStr + PartialOrd + Display + Clone,
{
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.with_context(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
}

fn numbers<T: FromStr, const N: usize>(text: &str, between: char) -> Option<[T; N]> {
    let numbers: Option<Vec<T>> = text.split(between).map(|number| number.trim().parse().ok()).collect();
    numbers?.try_into().ok()
}

fn seconds(text: &str) -> Result<Duration> {
    within(0.001..=3600.0)(text).map(Duration::from_secs_f64)
}

fn address(text: &str) -> Result<SocketAddr> {
    let port_alone = text.parse().ok().map(|port| SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
    let host_alone = || text.parse().ok().map(|host| SocketAddr::new(host, 8080));
    let address = port_alone.or_else(host_alone).or_else(|| text.to_socket_addrs().ok()?.next());
    address.context("expected a port such as 8080, or an address such as 0.0.0.0:8080")
}

/// A label becomes a folder's name.
fn label(text: &str) -> Result<String> {
    let is_forbidden = |c: char| c.is_control() || "/\\".contains(c);
    ensure!(
        !text.trim().is_empty() && !text.starts_with('.') && !text.contains(is_forbidden),
        "expected a name such as nut, with no slash and no dot at its start"
    );
    Ok(text.into())
}

fn rotation(text: &str) -> Result<Rotation> {
    Ok(match text {
        "0" => Rotation::None,
        "90" => Rotation::Quarter,
        "180" => Rotation::Half,
        "270" => Rotation::ThreeQuarters,
        _ => bail!("expected 0, 90, 180 or 270"),
    })
}

fn region(text: &str) -> Result<Region> {
    Ok(Region::new(numbers(text, ',').context("expected four fractions, such as 0.25,0.25,0.5,0.5")?)?)
}

fn gains(text: &str) -> Result<[f32; 2]> {
    let gains = numbers(text, ',').filter(|gains| gains.iter().all(|gain| (0.1..=32.0).contains(gain)));
    gains.context("expected two gains from 0.1 to 32, such as 1.8,1.6")
}

fn servo_range(text: &str) -> Result<[Duration; 2]> {
    let range = numbers(text, ',').filter(|&[least, most]| 400 <= least && least < most && most <= 2600);
    let range = range.context("expected two rising widths from 400 to 2600, such as 1000,2000")?;
    Ok(range.map(Duration::from_micros))
}

fn size(text: &str) -> Result<[u16; 2]> {
    let size = numbers(text, 'x').filter(|sides| sides.iter().all(|side| (16..=4096).contains(side)));
    size.context("expected a size such as 640x480, with sides from 16 to 4096")
}
