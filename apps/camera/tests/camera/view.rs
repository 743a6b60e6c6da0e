//! How much of the scene the Pi camera sees.

use std::fs;

use picnn_std::data::open_picture;
use picnn_std::image::GrayImage;

use crate::support::rig::{Rig, Running};

/// Camera Modules 1, 2 and 3, the HQ and GS cameras, and one from another maker.
const SENSORS: [&str; 6] = ["ov5647", "imx219", "imx708", "imx477", "imx296", "imx519"];

struct View {
    size: (u32, u32),
    /// Of the sensor's width and height.
    percent: [u8; 2],
    arguments: String,
    messages: String,
}

/// Films a scene whose left half counts the rows, and whose right half the columns, in 200 steps each.
fn view(sensors: &str, options: &str) -> View {
    let rig = Rig::filming("");
    let shade = |x, y| [if x < 320 { y * 201 / 480 } else { x * 201 / 640 } as u8].into();
    rig.write("scene", GrayImage::from_fn(640, 480, shade).as_raw());
    let mut command = rig.command(&format!("--record saved --label x --count 1 {options}"));
    let ended = Running::new(command.env("CAMERA_SENSORS", sensors)).end().succeeded();
    let picture = open_picture(rig.path("saved/x/take-001-00001.png")).unwrap().to_luma8();
    let (width, height) = picture.dimensions();
    // Every crop is about the middle, which is step 100.
    let percent = [picture[(width - 1, 0)][0] - 100, picture[(0, height - 1)][0] - 100];
    let arguments = fs::read_to_string(rig.path("camera.args")).unwrap();
    View { size: (width, height), percent, arguments, messages: ended.messages }
}

#[test]
fn every_sensor_gives_its_whole_view_at_any_size() {
    for sensor in SENSORS {
        for size in ["", "--size 640x480", "--size 512x512", "--size 1920x1080"] {
            let View { percent, messages, .. } = view(sensor, size);
            assert_eq!(percent, [100, 100], "{sensor} {size}");
            assert!(!messages.contains("warning"), "{messages}");
        }
    }
}

#[test]
fn the_default_frame_has_the_sensors_shape() {
    for sensor in SENSORS {
        assert_eq!(view(sensor, "").size, if sensor == "imx708" { (640, 360) } else { (640, 480) });
    }
    assert_eq!(view("imx219 imx708", "--camera 1").size, (640, 360));
}

#[test]
fn the_mode_is_the_smallest_that_is_large_and_fast_enough() {
    for (sensor, options, mode) in [
        ("imx219", "--fps 15", "1640:1232:10"),
        ("imx219", "--size 2048x1536", "1640:1232:10"),
        ("imx219", "--size 2048x1536 --fps 15", "3280:2464:10"),
        ("ov5647", "", "1296:972:10"),
        ("ov5647", "--fps 55", "640:480:10"),
        ("imx477", "--fps 40", "2028:1520:12"),
    ] {
        let arguments = view(sensor, options).arguments;
        assert!(arguments.contains(&format!("--mode {mode} ")), "{sensor} {options}: {arguments}");
    }
}

#[test]
fn a_rate_that_needs_a_crop_is_refused_until_the_crop_is_chosen() {
    Rig::filming("").run("--fps 90").failed("up to 41.85 frames").failed("--camera-arg=--mode=");
    assert_eq!(view("imx219", "--fps 90 --camera-arg=--mode=640:480").percent, [39, 39]);
}

#[test]
fn rpicam_vids_own_view_can_be_had() {
    for (sensor, percent) in [("imx219", [39, 39]), ("imx708", [50, 67])] {
        let view = view(sensor, "--camera-arg=--roi=0,0,0,0");
        assert_eq!((view.size, view.percent), ((640, 480), percent));
    }
}

#[test]
fn a_camera_that_lists_no_modes_runs_with_a_warning() {
    assert!(view("unlisted", "").messages.contains("the view may be cropped"));
}
