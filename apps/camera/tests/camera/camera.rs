//! The Pi camera, and every way for a run to end.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};

use rustix::process::Signal;

use crate::support::rig::{PROGRAM, Rig, Running, signal, state, wait_for};

#[test]
fn it_reads_what_the_camera_sees_on_either_board() {
    for (alignment, size) in [("64", ""), ("128", ""), ("128", "--size 768x432")] {
        let rig = Rig::filming("307");
        let running = Running::new(rig.command(&format!("--json {size}")).env("CAMERA_ALIGN", alignment));
        assert_eq!(running.frame("steady", "307")["source"], "pi");
        rig.show("");
        running.frame("steady", "");
    }
}

#[test]
fn settings_reach_the_camera_in_its_units() {
    let rig = Rig::filming("");
    let settings = "--camera 1 --fps 15 --focus 20 --exposure 8.5 --gain 2 --white-balance 1.8,1.5";
    let mut command = rig.command(&format!("--frames 1 {settings} --camera-arg=--flicker-period=10000us"));
    Running::new(command.env("CAMERA_SENSORS", "imx708 imx219")).end().succeeded();
    assert_eq!(
        fs::read_to_string(rig.path("camera.args")).unwrap(),
        "--timeout 0 --nopreview --codec yuv420 --flush --output - --width 640 --height 480 --framerate 15 \
         --mode 1640:1232:10 --roi 0,0,1,1 --camera 1 --lens-position 5 --shutter 8500 --gain 2 \
         --awbgains 1.8,1.5 --flicker-period=10000us"
    );
    assert_eq!(state(rig.camera_pid()), None);
}

#[test]
fn a_long_exposure_gets_frames_that_are_long_enough() {
    let rig = Rig::filming("");
    rig.run("--frames 1 --exposure 50").succeeded();
    assert!(fs::read_to_string(rig.path("camera.args")).unwrap().contains("--framerate 20 "));
    rig.run("--exposure 50 --fps 25").failed("at most 20.0 frames");
}

#[test]
fn frames_that_would_be_garbled_are_refused() {
    let rig = Rig::filming("7");
    rig.run("--size 800x600").failed("multiple of 128");
    Running::new(rig.command("").env("CAMERA_SIZE", "576x480")).end().failed("gives 576x480");
    rig.run("--source demo --focus 20").failed("need --source pi");
}

#[test]
fn the_old_name_is_tried_before_giving_up() {
    let rig = Rig::filming("7");
    let run = || Running::new(rig.command("--frames 1").env("PATH", rig.path(""))).end();
    fs::rename(rig.path("rpicam-vid"), rig.path("libcamera-vid")).unwrap();
    run().succeeded();
    fs::remove_file(rig.path("libcamera-vid")).unwrap();
    run().failed("apt install rpicam-apps");
}

#[test]
fn each_failure_has_its_remedy() {
    for (said, remedy) in [
        ("no cameras available", "check the cable"),
        ("selected camera is not available", "--list-cameras"),
        ("failed to acquire camera /base/soc/i2c0mux", "busy"),
        ("/dev/media0: Permission denied\nno cameras available", "usermod -aG video"),
        ("failed to allocate capture buffers for stream", "smaller --size"),
        ("something new", "something new"),
    ] {
        let rig = Rig::filming("");
        Running::new(rig.command("").env("CAMERA_ERROR", said)).end().failed(remedy);
    }
}

#[test]
fn a_stalled_camera_is_given_up() {
    let rig = Rig::filming("");
    rig.stall();
    rig.run("--timeout 0.1").failed("cable");
}

#[test]
fn a_slow_camera_has_time_to_start_and_its_readings_become_steady() {
    let rig = Rig::filming("7");
    let mut command = rig.tool(&[PROGRAM, "--json", "--fps", "1"]);
    Running::new(command.env("CAMERA_SENSORS", "ov5647")).frame("steady", "7");
}

#[test]
fn a_lost_camera_is_an_error() {
    let rig = Rig::filming("7");
    let running = rig.start("--json");
    running.frame("text", "7");
    signal(rig.camera_pid(), Signal::KILL);
    running.end().failed("the camera was lost");
}

#[test]
fn no_signal_leaves_the_camera_running_even_if_it_has_stalled() {
    for kind in [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL] {
        let rig = Rig::filming("7");
        let running = Running::new(&mut rig.launch(&["env", "--default-signal", PROGRAM], "--json"));
        running.frame("text", "7");
        rig.stall();
        running.signal(kind);
        assert_eq!(running.end().status.code().is_none(), kind == Signal::KILL);
        wait_for("the camera to end", || state(rig.camera_pid()).is_none());
    }
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let rig = Rig::filming("7");
    let running = Running::new(&mut rig.launch(&["nohup", PROGRAM], "--json"));
    running.frame("text", "7");
    running.signal(Signal::HUP);
    rig.show("3");
    running.frame("steady", "3");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (rig, (reader, writer)) = (Rig::filming("7"), io::pipe().unwrap());
    let running = Running::new(rig.command("--json").stdout(writer));
    BufReader::new(reader).read_line(&mut String::new()).unwrap();
    assert_eq!(running.end().succeeded().messages, "");
    assert_eq!(state(rig.camera_pid()), None);
}

#[test]
fn signals_end_it_while_its_output_is_blocked() {
    for (signals, code) in [(&[Signal::INT][..], 130), (&[Signal::INT, Signal::TERM], 143)] {
        let (rig, (_reader, mut writer)) = (Rig::filming("7"), io::pipe().unwrap());
        writer.write_all(&vec![0; rustix::pipe::fcntl_getpipe_size(&writer).unwrap()]).unwrap();
        // A picture is saved just before its line is written.
        let running = Running::new(rig.command("--json --record saved --label x").stdout(writer));
        wait_for("a frame", || rig.path("saved/x/take-001-00001.png").exists());
        signals.iter().for_each(|&kind| running.signal(kind));
        assert!([Some(130), Some(code)].contains(&running.end().status.code()));
        wait_for("the camera to end", || state(rig.camera_pid()).is_none());
    }
}
