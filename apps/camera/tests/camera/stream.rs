//! Y4M video, and the demo.

use std::fs::{self, File};
use std::process::Command;

use picnn_std::data::open_picture;
use picnn_std::image::RgbImage;
use rustix::process::Signal;

use crate::support::pictures::{HEADER, frame, page, video};
use crate::support::rig::{Rig, Running, succeed};

#[test]
fn a_file_loses_no_frame() {
    let (rig, shown) = (Rig::new(), "730".repeat(30));
    let expected: Vec<String> = shown.chars().map(String::from).collect();
    rig.write("clip.y4m", video(&shown));
    let redirected =
        Running::new(rig.command("--json --source -").stdin(File::open(rig.path("clip.y4m")).unwrap()));
    let mut piped = rig.start("--json --source - --every-frame");
    piped.send(&video(&shown));
    for running in [redirected, piped, rig.start("--json --source clip.y4m")] {
        assert_eq!(running.end().succeeded().all("text"), expected);
    }
}

#[test]
fn a_live_pipe_skips_to_the_newest_frame() {
    let (rig, (reader, writer)) = (Rig::new(), std::io::pipe().unwrap());
    // Nothing reads the results yet, so the loop soon stands still. The frames must still be taken.
    let sent = rustix::pipe::fcntl_setpipe_size(&writer, 4096).unwrap() / 8;
    let mut running = Running::new(rig.command("--json --source -").stdout(writer));
    running.send(&[HEADER, &frame("7").repeat(sent), &frame("3")].concat());
    drop(running.child.stdin.take());
    let output = std::io::read_to_string(reader).unwrap();
    running.end().succeeded();
    assert!(output.lines().count() < sent / 2);
    assert!(output.lines().last().unwrap().contains(r#""text":"3""#));
}

#[test]
fn odd_sizes_every_layout_and_frame_parameters_are_read() {
    let (rig, luma) = (Rig::new(), page("7", 161, 121).into_raw());
    for (tag, plane) in
        [("", 81 * 61), ("C420mpeg2", 81 * 61), ("C411", 41 * 121), ("C422", 81 * 121), ("C444", 161 * 121)]
    {
        let frame = [b"FRAME Ip Xnote\n", &luma[..], &vec![128; 2 * plane]].concat();
        rig.write(
            "clip.y4m",
            [format!("YUV4MPEG2 W161 H121 F25:1 {tag}\n").as_bytes(), &frame, &frame].concat(),
        );
        assert_eq!(rig.run("--json --source clip.y4m").succeeded().all("text"), ["7", "7"], "{tag}");
    }
}

#[test]
fn bad_video_is_explained() {
    let (rig, one) = (Rig::new(), video("7"));
    for (bytes, frames, words) in [
        (&b""[..], 0, "it is empty"),
        (b"\0\0\0 ftypisom", 0, "-f yuv4mpegpipe"),
        (b"YUV4MPEG2 W99999999999999999999 H1\n", 0, "from 1 to 8192"),
        (b"YUV4MPEG2 W64 H0\n", 0, "from 1 to 8192"),
        (b"YUV4MPEG2 W64 H48 C420p10\n", 0, "-pix_fmt yuv420p"),
        (&[&one[..], b"FRAME\nshort"].concat(), 1, "the middle of frame 2"),
        (&[&one[..], &one].concat(), 1, "frame 2 does not start with FRAME"),
    ] {
        rig.write("clip.y4m", bytes);
        assert_eq!(rig.run("--json --source clip.y4m").failed(words).failed("clip.y4m").output.len(), frames);
    }
}

#[test]
fn a_signal_ends_live_video_well_and_cuts_a_recording_short() {
    for (option, code) in [("", 0), ("--every-frame", 130)] {
        let rig = Rig::new();
        let mut running = rig.start(&format!("--json --source - {option}"));
        running.send(&video("7"));
        running.frame("text", "7");
        let _still_open = running.child.stdin.take();
        running.signal(Signal::INT);
        assert_eq!(running.end().status.code(), Some(code));
    }
}

#[test]
fn the_demo_runs_anywhere() {
    let ended = Rig::new().run("--json --source demo --every-frame --frames 10").succeeded();
    assert_eq!(ended.all("source"), ["demo"; 10]);
    assert_eq!(ended.all("steady")[9].as_str().map(str::len), Some(1));
}

#[test]
#[ignore = "needs ffmpeg"]
fn colours_survive_every_format_that_ffmpeg_writes() {
    let (rig, colours) = (Rig::new(), [[0, 0, 0], [255, 255, 255], [200, 40, 30], [30, 90, 220]]);
    RgbImage::from_fn(161, 121, |x, _| colours[x as usize / 41].into()).save(rig.path("bars.png")).unwrap();
    for format in ["yuv420p", "yuvj420p", "yuv411p", "yuv422p", "yuvj422p", "yuv444p", "gray"] {
        let arguments = format!("-y -loop 1 -i bars.png -frames:v 2 -pix_fmt {format} clip.y4m");
        succeed(Command::new("ffmpeg").args(arguments.split(' ')).current_dir(rig.path("")));
        rig.run(&format!("--source clip.y4m --record saved --label {format} --change 0")).succeeded();
        assert_eq!(fs::read_dir(rig.path("saved").join(format)).unwrap().count(), 2);
        let saved = open_picture(rig.path(&format!("saved/{format}/take-001-00002.png"))).unwrap().to_rgb8();
        for (bar, colour) in (0..).zip(colours).take(if format == "gray" { 2 } else { 4 }) {
            let found = saved[(20 + 41 * bar, 120)].0;
            assert!(found.iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= 3), "{format}: {found:?}");
        }
    }
}
