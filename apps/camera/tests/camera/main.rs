//! The real program, in a scratch folder, against stand-ins for what it would meet on a Pi.
//!
//! No test assumes a speed: each waits for what it expects, and fails only after minutes.
#![cfg(target_os = "linux")]

mod browser;
mod camera;
mod changes;
mod emulated;
mod ffmpeg;
mod files;
mod gpio;
mod outputs;
mod preview;
mod record;
mod stalls;
mod stream;
mod view;

mod support {
    pub mod browser;
    pub mod http;
    pub mod pictures;
    pub mod rig;
    #[expect(dead_code, reason = "it is a program of its own, and a module so that it is linted")]
    mod rpicam_vid;
}
