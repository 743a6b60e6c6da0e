//! What `rpicam-vid` is asked for.
//!
//! Left to itself it crops twice: it takes the sensor mode nearest to the frame's size, however little that
//! mode sees, and then trims the picture to the frame's shape. `--mode` and `--roi` prevent both.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use picnn_std::video::{Chroma, YuvFormat};

use super::modes::Mode;
use crate::options::CameraOptions;

const DEFAULT_SIZE: [u16; 2] = [640, 480];

pub struct Settings {
    pub format: YuvFormat,
    pub fps: f32,
    mode: Option<Mode>,
}

impl Settings {
    /// With no `modes`, `rpicam-vid` chooses one.
    pub fn choose(options: &CameraOptions, modes: &[Mode]) -> Result<Self> {
        let modes = with_whole_view(modes);
        let fps = frame_rate(options, &modes)?;
        let [width, height] = options.size.unwrap_or_else(|| default_size(&modes));
        let fast_enough = modes.into_iter().filter(|mode| mode.max_fps >= fps);
        let mode = fast_enough.min_by_key(|mode| {
            let [columns, rows] = mode.size;
            let missing = u32::from(width).saturating_sub(columns) + u32::from(height).saturating_sub(rows);
            // The widest view, then enough pixels, then the fewest, then rpicam-vid's own choice of depth.
            (Reverse(area(mode.crop)), missing, area(mode.size), mode.bit_depth.abs_diff(12))
        });
        Ok(Self { format: YuvFormat { width, height, chroma: Chroma::C420, limited: false }, fps, mode })
    }

    pub fn arguments(&self, options: &CameraOptions) -> Vec<String> {
        let mode = |Mode { size: [width, height], bit_depth, .. }| format!("{width}:{height}:{bit_depth}");
        let settings = [
            ("--width", Some(self.format.width.to_string())),
            ("--height", Some(self.format.height.to_string())),
            ("--framerate", Some(self.fps.to_string())),
            ("--mode", self.mode.map(mode)),
            ("--roi", (!options.sets_the_view()).then(|| "0,0,1,1".into())),
            ("--camera", options.camera.map(|number| number.to_string())),
            ("--lens-position", options.focus.map(|centimetres| (100.0 / centimetres).to_string())),
            ("--shutter", options.exposure.map(|milliseconds| format!("{:.0}", 1000.0 * milliseconds))),
            ("--gain", options.gain.map(|gain| gain.to_string())),
            ("--awbgains", options.white_balance.map(|[red, blue]| format!("{red},{blue}"))),
        ];
        let always = "--timeout 0 --nopreview --codec yuv420 --flush --output -".split(' ').map(String::from);
        let chosen = settings.into_iter().filter_map(|(name, value)| Some([name.into(), value?])).flatten();
        always.chain(chosen).chain(options.camera_arg.iter().cloned()).collect()
    }
}

/// The camera pads the rows of other widths, by an amount that depends on the board and that it does not tell.
pub fn check_size([width, height]: [u16; 2]) -> Result<()> {
    ensure!(
        width >= 512 && width.is_multiple_of(128),
        "--size: the width must be a multiple of 128 from 512 to 4096, such as 512, 640, 1024 or 1280"
    );
    ensure!(height >= 64 && height.is_multiple_of(2), "--size: the height must be even, 64 to 4096");
    Ok(())
}

fn area([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height)
}

/// Binned modes may lose a few pixels at the edges: Camera Module 1's fastest has 97.5% of the area.
fn with_whole_view(modes: &[Mode]) -> Vec<Mode> {
    let whole = modes.iter().map(|mode| area(mode.crop)).max().unwrap_or(0);
    modes.iter().copied().filter(|mode| 100 * area(mode.crop) >= 97 * whole).collect()
}

/// The default width, and the height that keeps the sensor's shape.
fn default_size(modes: &[Mode]) -> [u16; 2] {
    let Some([columns, rows]) = modes.iter().map(|mode| mode.crop).max_by_key(|&crop| area(crop)) else {
        return DEFAULT_SIZE;
    };
    let [width, _] = DEFAULT_SIZE;
    let height = (f32::from(width) * rows as f32 / columns as f32).clamp(64.0, 4096.0);
    // Rounded so that every sensor that is nearly 4:3 gives 480.
    [width, 8 * (height / 8.0).round() as u16]
}

/// `rpicam-vid` holds the frame rate at any cost: it shortens the exposure, or changes to a cropped mode.
fn frame_rate(options: &CameraOptions, modes: &[Mode]) -> Result<f32> {
    let sensor_limit = modes.iter().map(|mode| mode.max_fps).reduce(f32::max).unwrap_or(f32::INFINITY);
    let Some(fps) = options.fps else { return Ok(options.frame_rate().min(sensor_limit)) };
    let exposure_limit = options.exposure_limit();
    ensure!(
        fps <= exposure_limit,
        "that --exposure allows at most {exposure_limit:.1} frames a second; lower --fps"
    );
    ensure!(
        fps <= sensor_limit,
        "this camera gives its whole view at up to {sensor_limit} frames a second, and --fps asks for {fps}. \
         Lower it, or choose a cropped mode from `rpicam-hello --list-cameras` with \
         --camera-arg=--mode=WIDTH:HEIGHT"
    );
    Ok(fps)
}
