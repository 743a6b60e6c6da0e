//! Films, streams and webcams, through ffmpeg.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::mpsc::{self, Sender};
use std::thread;

use picnn_std::data::open_picture;
use picnn_std::image::codecs::jpeg::JpegEncoder;
use picnn_std::image::{GenericImageView, RgbImage};
use rustix::process::Signal;
use serde_json::Value;

use crate::support::pictures::{page, video};
use crate::support::rig::{PROGRAM, Rig, Running, state, succeed, wait_for};

fn ffmpeg(rig: &Rig, arguments: &str) {
    succeed(Command::new("ffmpeg").arg("-y").args(arguments.split(' ')).current_dir(rig.path("")));
}

/// A network camera's Motion JPEG on loopback. Each text that is sent to it becomes ten frames.
fn network_camera() -> (String, Sender<&'static str>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (sender, texts) = mpsc::channel();
    thread::spawn(move || {
        let mut stream = listener.accept()?.0;
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).count();
        stream.write_all(
            b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=FRAME\r\n\r\n",
        )?;
        for text in texts {
            let mut jpeg = vec![];
            page(text, 320, 240).write_with_encoder(JpegEncoder::new(&mut jpeg)).unwrap();
            let head =
                format!("--FRAME\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", jpeg.len());
            stream.write_all(&[head.as_bytes(), &jpeg, b"\r\n"].concat().repeat(10))?;
        }
        std::io::Result::Ok(())
    });
    (address, sender)
}

/// Without any proxy that this machine has.
fn start(rig: &Rig, arguments: &str) -> Running {
    Running::new(rig.command(arguments).env_remove("http_proxy"))
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_film_gives_each_of_its_frames_once() {
    let rig = Rig::new();
    let shown = "730".repeat(4);
    let expected: Vec<String> = shown.chars().map(String::from).collect();
    rig.write("clip.y4m", video(&shown));
    ffmpeg(&rig, "-i clip.y4m -f lavfi -i sine -shortest -pix_fmt yuv420p file:take:1.MP4");
    // A phone's film has an uneven rate.
    ffmpeg(
        &rig,
        "-i clip.y4m -vf settb=1/1000,setpts=N*N*5 -fps_mode passthrough -enc_time_base 1:1000 uneven.mkv",
    );
    ffmpeg(&rig, "-i clip.y4m -pix_fmt yuv422p10le -c:v ffv1 -s 161x121 deep.avi");
    for film in ["take:1.MP4", "uneven.mkv", "deep.avi"] {
        let ended = rig.run(&format!("--json --source {film}")).succeeded();
        assert_eq!(ended.all("text"), expected, "{film}");
        assert_eq!(ended.all("source")[0], film);
        assert_eq!(ended.messages, "", "{film}");
    }
    rig.run("--source take:1.MP4 --fps 10 --size 80x60 --record saved --label x --change 0").succeeded();
    assert_eq!(fs::read_dir(rig.path("saved/x")).unwrap().count(), 4);
    assert_eq!(open_picture(rig.path("saved/x/take-001-00001.png")).unwrap().dimensions(), (80, 60));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_films_colours_are_right_whatever_its_matrix_and_range() {
    let rig = Rig::new();
    let colour = [30, 200, 60];
    RgbImage::from_pixel(64, 48, colour.into()).save(rig.path("green.png")).unwrap();
    for (label, encoding) in [
        ("hd", "-vf scale=out_color_matrix=bt709 -pix_fmt yuv420p -colorspace bt709 -crf 0"),
        ("jpeg", "-c:v mjpeg -pix_fmt yuvj422p -q:v 1"),
    ] {
        ffmpeg(&rig, &format!("-i green.png {encoding} film.mkv"));
        rig.run(&format!("--source film.mkv --record saved --label {label}")).succeeded();
        let saved = open_picture(rig.path(&format!("saved/{label}/take-001-00001.png"))).unwrap().to_rgb8();
        let found = saved[(32, 24)].0;
        assert!(found.iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= 6), "{label}: {found:?}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_film_that_cannot_be_read_is_explained() {
    let rig = Rig::new();
    rig.write("text.mp4", "no film");
    ffmpeg(&rig, "-f lavfi -i sine=duration=0.1 sound.mkv");
    rig.run("--source text.mp4").failed("text.mp4 gave no frame").failed("ffmpeg said");
    rig.run("--source sound.mkv").failed("It has no video");
    rig.run("--source missing.mp4").failed("cannot read missing.mp4");
    rig.run("--source text.mp4 sound.mkv").failed("the only --source");
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_stream_is_followed_and_its_password_is_never_shown() {
    let rig = Rig::new();
    let (address, camera) = network_camera();
    let running = start(&rig, &format!("--json --steady 1 --source http://me:hunter2@{address}/stream.mjpg"));
    (0..3).for_each(|_| camera.send("7").unwrap());
    assert_eq!(running.frame("steady", "7")["source"], format!("http://{address}/stream.mjpg"));
    camera.send("3").unwrap();
    running.frame("steady", "3");
    drop(camera);
    assert!(!running.end().succeeded().messages.contains("hunter2"));

    // Its server has gone by now.
    let refused = start(&rig, &format!("--source http://me:hunter2@{address}/")).end().failed("is running");
    assert!(!refused.messages.contains("hunter2"), "{}", refused.messages);
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_stream_that_stalls_is_given_up() {
    let rig = Rig::new();
    let (address, camera) = network_camera();
    let running = start(&rig, &format!("--json --timeout 0.3 --source http://{address}/"));
    (0..3).for_each(|_| camera.send("7").unwrap());
    running.end().failed("any pins are off").failed("sent no frame for 3.0s");
}

#[test]
#[ignore = "needs user namespaces"]
fn a_webcam_is_asked_for_a_size_and_its_loss_is_an_error() {
    const PLUG_IN: &str = "mount --bind /dev/null dev/null && mount --rbind dev /dev && exec \"$0\" \"$@\"";
    let rig = Rig::new();
    fs::create_dir(rig.path("dev")).unwrap();
    ["dev/null", "dev/video0"].into_iter().for_each(|name| rig.write(name, ""));
    rig.write("clip.y4m", video("7"));
    let stand_in = |ending: &str| {
        rig.write(
            "ffmpeg",
            format!("#!/bin/sh\nprintf $$ >camera.pid\necho \"$@\" >camera.args\n{ending}\n"),
        );
        fs::set_permissions(rig.path("ffmpeg"), Permissions::from_mode(0o755)).unwrap();
    };
    let start = |options: &str| {
        let program = ["unshare", "-Urmn", "sh", "-c", PLUG_IN, PROGRAM];
        Running::new(&mut rig.launch(&program, &format!("--json --source {options}")))
    };
    let arguments = || fs::read_to_string(rig.path("camera.args")).unwrap();

    stand_in("cat clip.y4m; exec sleep 600");
    let running = start("/dev/video0 --fps 15 --camera-arg=-input_format --camera-arg=mjpeg");
    running.frame("text", "7");
    assert!(
        arguments().contains("-f v4l2 -video_size 640x480 -framerate 15 -input_format mjpeg -i /dev/video0")
    );
    running.signal(Signal::KILL);
    wait_for("ffmpeg to end too", || state(rig.camera_pid()).is_none());

    stand_in("cat clip.y4m");
    assert_eq!(start("/dev/video0 --size 800x600").end().failed("was lost").all("steady"), [Value::Null]);
    assert!(arguments().contains("-video_size 800x600"));
    stand_in("echo '/dev/video0: Device or resource busy' >&2; exit 1");
    start("/dev/video0").end().failed("fuser");
    start("/dev/video1").end().failed("v4l2-ctl --list-devices");
    start("/dev/video0 --focus 20").end().failed("need --source pi");
    start("/dev/video0 --every-frame").end().failed("cannot wait");
}

#[test]
fn without_ffmpeg_it_says_how_to_get_it() {
    let rig = Rig::new();
    rig.write("film.mp4", "");
    Running::new(rig.command("--source film.mp4").env("PATH", rig.path("")))
        .end()
        .failed("apt install ffmpeg");
}
