//! Stands in for `rpicam-vid`, with its defaults, padding, log, errors and stalls.
//!
//! It films the file `scene`, which is 640 by 480 grey bytes, and stalls while there is none. `CAMERA_ERROR`
//! makes it fail with that text, `CAMERA_SIZE` makes it choose that size, and `CAMERA_ALIGN` is the board's
//! row alignment. It leaves its process id in `camera.pid` and its arguments in `camera.args`.

use std::io::{self, Write};
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

fn fail(text: &str) -> ! {
    eprintln!("ERROR: *** {text} ***");
    process::exit(255)
}

/// The options that are given, and their values.
fn parse(arguments: &[String]) -> Vec<(&str, &str)> {
    const WITH_VALUE: &str = "--timeout --codec --output --width --height --framerate --camera \
        --lens-position --shutter --gain --awbgains --flicker-period";
    let mut words = arguments.iter().flat_map(|argument| argument.splitn(2, '='));
    let mut options = vec![];
    while let Some(name) = words.next() {
        options.push(match name {
            "--nopreview" | "--flush" => (name, ""),
            _ if WITH_VALUE.split(' ').any(|known| known == name) => (name, words.next().unwrap()),
            _ => fail(&format!("unrecognised option '{name}'")),
        });
    }
    options
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    fs::write("camera.args", arguments.join(" ")).unwrap();
    fs::write("camera.pid", process::id().to_string()).unwrap();
    let options = parse(&arguments);
    let option = |name: &str, default| options.iter().find(|one| one.0 == name).map_or(default, |one| one.1);
    // More than a pipe holds, so that a reader that does not drain the log hangs.
    (0..2000).for_each(|_| eprintln!("[0:00:01.0] [1]  INFO Camera camera_manager.cpp:330 libcamera v0.5"));
    if let Ok(text) = env::var("CAMERA_ERROR") {
        fail(&text);
    }
    let asked = format!("{}x{}", option("--width", "640"), option("--height", "480"));
    let size = env::var("CAMERA_SIZE").unwrap_or(asked);
    eprintln!("[0:00:01.1] [1]  INFO Camera camera.cpp:1215 configuring streams: (0) {size}-YUV420/sYCC");

    let (width, height) = size.split_once('x').unwrap();
    let (width, height): (usize, usize) = (width.parse().unwrap(), height.parse().unwrap());
    let stride = width.next_multiple_of(env::var("CAMERA_ALIGN").map_or(128, |text| text.parse().unwrap()));
    let period = Duration::from_secs_f32(1.0 / option("--framerate", "30").parse::<f32>().unwrap());
    let is_raw = option("--output", "") == "-" && option("--codec", "h264") == "yuv420";
    let start = Instant::now();
    while option("--timeout", "5000") == "0" || start.elapsed() < Duration::from_secs(5) {
        thread::sleep(period);
        let Ok(scene) = fs::read("scene") else {
            eprintln!("ERROR: Device timeout detected, attempting a restart!!!");
            continue;
        };
        let mut frame = vec![128; stride * height * 3 / 2];
        for (y, row) in frame.chunks_mut(stride).take(height).enumerate() {
            let line = &scene[y * 480 / height * 640..][..640];
            row[..width].iter_mut().enumerate().for_each(|(x, pixel)| *pixel = line[x * 640 / width]);
        }
        if is_raw && io::stdout().write_all(&frame).and_then(|()| io::stdout().flush()).is_err() {
            process::abort();
        }
    }
}
