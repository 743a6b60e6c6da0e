//! `--changes`, and the manual's recipe for MQTT.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::symlink;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use crate::support::pictures::{HEADER, frame, video};
use crate::support::rig::{PROGRAM, Rig, Running, signal, wait_for};

#[test]
fn only_a_new_steady_answer_gets_a_line() {
    let rig = Rig::new();
    rig.write("clip.y4m", video("7777377733333___"));
    let ended = rig.run("--changes --steady 3 --source clip.y4m").succeeded();
    assert_eq!(json!(ended.all("steady")), json!([null, "7", "3", ""]));
    assert_eq!(ended.all("frame"), [0, 2, 10, 15]);
}

#[test]
fn the_answer_is_withdrawn_when_live_frames_stall_or_end() {
    let rig = Rig::new();
    let mut running = rig.start("--changes --steady 1 --source - --gpio class:7=17 --dry-run --timeout 2");
    running.send(&[HEADER, &frame("7")].concat());
    assert_eq!(running.next_frame()["pins"], json!([17]));
    let stalled = running.next_frame();
    assert_eq!(json!([stalled["steady"], stalled["pins"], stalled["frame"]]), json!([null, [], 1]));
    running.send(&frame("7"));
    assert_eq!(json!(running.end().succeeded().all("steady")), json!(["7", null]));
}

#[test]
#[ignore = "needs mosquitto and its clients"]
fn the_manuals_recipe_keeps_the_answer_on_a_broker() {
    let rig = Rig::filming("7");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    rig.write("broker.conf", format!("listener {port} 127.0.0.1\nallow_anonymous true\n"));
    let _broker = Running::new(&mut rig.tool(&["/usr/sbin/mosquitto", "-c", "broker.conf"]));
    wait_for("the broker", || TcpStream::connect(("127.0.0.1", port)).is_ok());

    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/camera.md")).unwrap();
    let manual = manual.replace("\\\n", "");
    let shell = |program: &str| {
        let line = manual.lines().find(|line| line.contains(&format!("{program} -h localhost"))).unwrap();
        let line = line.replace("-h localhost", &format!("-h 127.0.0.1 -p {port}"));
        Group(Running::new(&mut rig.tool(&["sh", "-c", &line])))
    };
    symlink(PROGRAM, rig.path("picnn-camera")).unwrap();
    let listener = shell("mosquitto_sub");
    let recipe = shell("mosquitto_pub");
    listener.0.frame("steady", "7");
    rig.show("3");
    listener.0.frame("steady", "3");
    // One who comes later is told at once.
    shell("mosquitto_sub").0.frame("steady", "3");
    signal(rig.camera_pid(), Signal::KILL);
    listener.0.frame("steady", Value::Null);
    drop(recipe);
}

/// A shell's pipeline, all of which is killed when this is dropped.
struct Group(Running);

impl Drop for Group {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.0.child), Signal::KILL).ok();
    }
}
