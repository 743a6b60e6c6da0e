//! A reading from before a stall never drives the pins after it.

use std::thread::sleep;
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::support::pictures::{HEADER, frame, video};
use crate::support::rig::{Rig, Running, state, wait_for};

/// Three times the timeout of these runs.
const STALL: Duration = Duration::from_millis(1500);

fn showing_a_seven(rig: &Rig, options: &str) -> Running {
    let mut running = rig.start(&format!("--json --source - --timeout 0.5 {options}"));
    running.send(HEADER);
    running.send_until(&frame("7"), "steady", json!("7"));
    running
}

#[test]
fn a_stalled_source_forgets_the_reading() {
    for pace in ["", "--every-frame"] {
        for (gpio, pins) in [("--gpio class:7=17 --dry-run", json!([])), ("", json!(null))] {
            let rig = Rig::new();
            let mut running = showing_a_seven(&rig, &format!("{pace} {gpio}"));
            sleep(STALL);
            running.message("waiting for a frame");
            running.send(&frame(""));
            let blank = running.next_frame();
            assert_eq!([&blank["steady"], &blank["pins"]], [&json!(null), &pins], "{pace}");
            running.send_until(&frame("7"), "steady", json!("7"));
        }
    }
}

#[test]
fn a_suspended_program_forgets_the_reading() {
    for pace in ["", "--every-frame"] {
        let rig = Rig::new();
        let mut running = showing_a_seven(&rig, &format!("{pace} --gpio class:7=17 --dry-run"));
        running.signal(Signal::TSTP);
        wait_for("it to stop", || state(running.child.id()) == Some('T'));
        running.send(&frame(""));
        sleep(STALL);
        running.signal(Signal::CONT);
        assert_eq!(running.next_frame()["pins"], json!([]), "{pace}");
    }
}

#[test]
fn a_live_frame_that_queued_up_during_ctrl_z_drives_nothing() {
    let rig = Rig::new();
    let mut running = rig.start("--json --source - --steady 1 --gpio pulse:7=17 --dry-run");
    running.send(&video("_"));
    running.frame("steady", "");
    running.signal(Signal::TSTP);
    wait_for("it to stop", || state(running.child.id()) == Some('T'));
    running.send(&frame("7"));
    running.signal(Signal::CONT);
    let queued = running.next_frame();
    assert_eq!(
        [&queued["text"], &queued["steady"], &queued["pins"]],
        [&json!("7"), &json!(null), &json!([])]
    );
    running.send_until(&frame("7"), "pins", json!([17]));
}

#[test]
fn a_live_frame_that_has_grown_old_drives_nothing() {
    let rig = Rig::new();
    let mut running = showing_a_seven(&rig, "--steady 1 --gpio class:7=17 --dry-run");
    let seven = frame("7");
    let (start, rest) = seven.split_at(1000);
    running.send(start);
    let pipe = running.child.stdin.as_ref().unwrap();
    wait_for("it to be read", || rustix::io::ioctl_fionread(pipe).unwrap() == 0);
    sleep(2 * STALL);
    running.send(rest);
    let late = running.next_frame();
    assert_eq!([&late["text"], &late["pins"]], [&json!("7"), &json!([])]);
}

#[test]
fn waiting_for_a_pulse_is_no_stall() {
    let rig = Rig::new();
    rig.write("clip.y4m", video("777"));
    let options = "--gpio pulse:7=17 --dry-run --steady 2 --timeout 3 --pulse 3.1";
    let ended = rig.run(&format!("--json --source clip.y4m {options}")).succeeded();
    assert_eq!(ended.all("steady"), [json!(null), json!("7"), json!("7")]);
}
