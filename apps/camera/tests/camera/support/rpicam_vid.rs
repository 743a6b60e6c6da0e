//! Stands in for `rpicam-vid`, with its defaults, sensor modes, crops, padding, log, errors and stalls.
//!
//! It films the file `scene`, 640 by 480 grey bytes that cover the sensor, and stalls while there is none.
//! It leaves its process id in `camera.pid` and its arguments in `camera.args`.
//!
//! | Variable | Effect |
//! |---|---|
//! | `CAMERA_SENSORS` | The cameras, by their sensors' names; a name that is not known lists no modes |
//! | `CAMERA_ERROR` | It fails with this text |
//! | `CAMERA_SIZE` | It chooses this size |
//! | `CAMERA_ALIGN` | The board's row alignment |

use std::io::{self, Write};
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

/// Left, top, width and height on the sensor.
type Rectangle = [f64; 4];

/// The sensor, bit depth, size, greatest frame rate and crop.
struct Mode(&'static str, u32, [u32; 2], f64, [u32; 4]);

/// As real cameras list them. Each sensor's last mode is the whole of it.
const MODES: [Mode; 23] = [
    Mode("ov5647", 10, [640, 480], 58.92, [16, 0, 2560, 1920]),
    Mode("ov5647", 10, [1296, 972], 43.25, [0, 0, 2592, 1944]),
    Mode("ov5647", 10, [1920, 1080], 30.62, [348, 434, 1928, 1080]),
    Mode("ov5647", 10, [2592, 1944], 15.63, [0, 0, 2592, 1944]),
    Mode("imx219", 10, [640, 480], 206.65, [1000, 752, 1280, 960]),
    Mode("imx219", 10, [1640, 1232], 41.85, [0, 0, 3280, 2464]),
    Mode("imx219", 10, [1920, 1080], 47.57, [680, 692, 1920, 1080]),
    Mode("imx219", 10, [3280, 2464], 21.19, [0, 0, 3280, 2464]),
    Mode("imx219", 8, [640, 480], 206.65, [1000, 752, 1280, 960]),
    Mode("imx219", 8, [1640, 1232], 41.85, [0, 0, 3280, 2464]),
    Mode("imx708", 10, [1536, 864], 120.13, [768, 432, 3072, 1728]),
    Mode("imx708", 10, [2304, 1296], 56.03, [0, 0, 4608, 2592]),
    Mode("imx708", 10, [4608, 2592], 14.35, [0, 0, 4608, 2592]),
    Mode("imx477", 10, [1332, 990], 120.05, [696, 528, 2664, 1980]),
    Mode("imx477", 12, [2028, 1080], 50.03, [0, 440, 4056, 2160]),
    Mode("imx477", 12, [2028, 1520], 40.01, [0, 0, 4056, 3040]),
    Mode("imx477", 12, [4056, 3040], 10.0, [0, 0, 4056, 3040]),
    Mode("imx296", 10, [1456, 1088], 60.38, [0, 0, 1456, 1088]),
    Mode("imx519", 10, [1280, 720], 80.01, [1048, 1042, 2560, 1440]),
    Mode("imx519", 10, [1920, 1080], 60.05, [408, 674, 3840, 2160]),
    Mode("imx519", 10, [2328, 1748], 30.0, [0, 0, 4656, 3496]),
    Mode("imx519", 10, [3840, 2160], 18.0, [408, 672, 3840, 2160]),
    Mode("imx519", 10, [4656, 3496], 9.0, [0, 0, 4656, 3496]),
];

fn modes(sensor: &str) -> impl DoubleEndedIterator<Item = &'static Mode> {
    MODES.iter().filter(move |mode| mode.0 == sensor)
}

fn sensor_size(sensor: &str) -> [u32; 2] {
    modes(sensor).next_back().map_or([640, 480], |&Mode(.., [_, _, width, height])| [width, height])
}

fn fail(text: &str) -> ! {
    eprintln!("ERROR: *** {text} ***");
    process::exit(255)
}

/// The options that are given, and their values.
fn parse(arguments: &[String]) -> Vec<(&str, &str)> {
    const WITH_VALUE: &str = "--timeout --codec --output --width --height --framerate --camera \
        --lens-position --shutter --gain --awbgains --flicker-period --mode --roi";
    let mut words = arguments.iter().flat_map(|argument| argument.splitn(2, '='));
    let mut options: Vec<(&str, &str)> = vec![];
    while let Some(name) = words.next() {
        options.push(match name {
            _ if options.iter().any(|option| option.0 == name) => {
                fail(&format!("option '{name}' cannot be specified more than once"))
            }
            "--nopreview" | "--flush" | "--list-cameras" => (name, "1"),
            _ if WITH_VALUE.split(' ').any(|known| known == name) => (name, words.next().unwrap()),
            _ => fail(&format!("unrecognised option '{name}'")),
        });
    }
    options
}

fn numbers(text: &str) -> Vec<f64> {
    text.split([':', ',', 'x']).map(|number| number.parse().unwrap()).collect()
}

fn list(sensors: &[&str]) {
    println!("Available cameras\n-----------------");
    for (number, sensor) in sensors.iter().enumerate() {
        let [columns, rows] = sensor_size(sensor);
        println!("{number} : {sensor} [{columns}x{rows} 10-bit RGGB] (/base/soc/i2c0mux/i2c@1/{sensor}@1a)");
        let mut last_depth = None;
        for &Mode(_, depth, [width, height], fps, [x, y, columns, rows]) in modes(sensor) {
            let start = match last_depth.replace(depth) {
                None => format!("    Modes: 'SRGGB{depth}_CSI2P' :"),
                Some(last) if last != depth => format!("           'SRGGB{depth}_CSI2P' :"),
                Some(_) => String::new(),
            };
            println!("{start:28} {width}x{height} [{fps:.2} fps - ({x}, {y})/{columns}x{rows} crop]");
        }
        println!();
    }
}

/// The mode nearest to the `wanted` width, height and bit depth, with the weights that rpicam-apps uses.
fn select_mode(sensor: &str, wanted: &[f64], fps: f64) -> Option<&'static Mode> {
    let distance =
        |wanted: f64, has: f64| if has > wanted { (has - wanted) / 4.0 } else { 2.0 * (wanted - has) };
    let penalty = |&Mode(_, depth, size, max_fps, _): &Mode| {
        let [width, height] = size.map(f64::from);
        distance(wanted[0], width)
            + distance(wanted[1], height)
            + 1500.0 * distance(wanted[0] / wanted[1], width / height)
            + 2000.0 * (fps - max_fps).max(0.0)
            + 500.0 * (wanted.get(2).unwrap_or(&12.0) - f64::from(depth)).abs()
    };
    modes(sensor).rev().min_by(|a, b| penalty(a).total_cmp(&penalty(b)))
}

/// The `roi` of what the mode sees. Without one, libcamera keeps the middle, in the frame's shape.
fn scaler_crop([left, top, width, height]: Rectangle, roi: &[f64], aspect: f64) -> Rectangle {
    if roi[2] > 0.0 && roi[3] > 0.0 {
        return [left + roi[0] * width, top + roi[1] * height, roi[2] * width, roi[3] * height];
    }
    let kept_width = width.min(height * aspect);
    let kept_height = kept_width / aspect;
    [left + (width - kept_width) / 2.0, top + (height - kept_height) / 2.0, kept_width, kept_height]
}

/// For each of the frame's `pixels` along one axis, the scene's pixel that it shows.
fn sample(start: f64, length: f64, scale: f64, pixels: usize) -> Vec<usize> {
    (0..pixels)
        .map(|pixel| ((start + length * (pixel as f64 + 0.5) / pixels as f64) * scale) as usize)
        .collect()
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let options = parse(&arguments);
    let option = |name: &str, default| options.iter().find(|one| one.0 == name).map_or(default, |one| one.1);
    let sensors = env::var("CAMERA_SENSORS").unwrap_or("imx219".into());
    let sensors: Vec<&str> = sensors.split(' ').collect();
    // More than a pipe holds, so that a reader that does not drain the log hangs.
    (0..2000).for_each(|_| eprintln!("[0:00:01.0] [1]  INFO Camera camera_manager.cpp:330 libcamera v0.5"));
    match (option("--list-cameras", "0"), env::var("CAMERA_ERROR")) {
        ("1", Ok(_)) => return println!("No cameras available!"),
        ("1", Err(_)) => return list(&sensors),
        (_, Ok(text)) => fail(&text),
        _ => {}
    }
    fs::write("camera.args", arguments.join(" ")).unwrap();
    fs::write("camera.pid", process::id().to_string()).unwrap();
    let sensor = sensors.get(option("--camera", "0").parse::<usize>().unwrap());
    let sensor = *sensor.unwrap_or_else(|| fail("selected camera is not available"));
    let asked = format!("{}x{}", option("--width", "640"), option("--height", "480"));
    let size = env::var("CAMERA_SIZE").unwrap_or(asked);
    eprintln!("[0:00:01.1] [1]  INFO Camera camera.cpp:1215 configuring streams: (0) {size}-YUV420/sYCC");

    let fps: f64 = option("--framerate", "30").parse().unwrap();
    let mode = select_mode(sensor, &numbers(option("--mode", &size)), fps);
    let [width, height] = numbers(&size)[..] else { fail("invalid size") };
    let seen = mode.map_or([0, 0, 640, 480], |mode| mode.4).map(f64::from);
    let crop = scaler_crop(seen, &numbers(option("--roi", "0,0,0,0")), width / height);
    let [sensor_width, sensor_height] = sensor_size(sensor).map(f64::from);
    let columns = sample(crop[0], crop[2], 640.0 / sensor_width, width as usize);
    let rows = sample(crop[1], crop[3], 480.0 / sensor_height, height as usize);

    let alignment = env::var("CAMERA_ALIGN").map_or(128, |text| text.parse().unwrap());
    let stride = columns.len().next_multiple_of(alignment);
    let period = Duration::from_secs_f64(1.0 / mode.map_or(fps, |mode| fps.min(mode.3)));
    let is_raw = option("--output", "") == "-" && option("--codec", "h264") == "yuv420";
    let start = Instant::now();
    // libcamera discards the frames that a sensor spoils, and six more while the exposure settles.
    thread::sleep(period * if sensor == "ov5647" { 10 } else { 7 });
    while option("--timeout", "5000") == "0" || start.elapsed() < Duration::from_secs(5) {
        thread::sleep(period);
        let Ok(scene) = fs::read("scene") else {
            eprintln!("ERROR: Device timeout detected, attempting a restart!!!");
            continue;
        };
        let mut frame = vec![128; stride * rows.len() * 3 / 2];
        for (line, y) in frame.chunks_mut(stride).zip(&rows) {
            line.iter_mut().zip(&columns).for_each(|(pixel, x)| *pixel = scene[y * 640 + x]);
        }
        if is_raw && io::stdout().write_all(&frame).and_then(|()| io::stdout().flush()).is_err() {
            process::abort();
        }
    }
}
