//! What the pins would do, in a dry run.

use serde_json::json;

use crate::support::pictures::{page, video};
use crate::support::rig::{PROGRAM, Rig, Running};

fn log(frames: &str, options: &str) -> Vec<String> {
    let rig = Rig::new();
    rig.write("clip.y4m", video(frames));
    rig.run(&format!("--source clip.y4m --dry-run {options}")).succeeded().output
}

#[test]
fn outputs_follow_only_steady_readings() {
    assert_eq!(
        log("377777377_____00000", "--gpio binary:5,6,13,valid=26"),
        [
            "frame 0: nothing   ○ 1=5  ○ 2=6  ○ 4=13  ○ valid=26",
            "frame 5: 7   ● 1=5  ● 2=6  ● 4=13  ● valid=26",
            "frame 13: nothing   ○ 1=5  ○ 2=6  ○ 4=13  ○ valid=26",
            "frame 18: 0   ○ 1=5  ○ 2=6  ○ 4=13  ● valid=26",
        ]
    );
}

#[test]
fn a_sorter_gives_one_pulse_an_object() {
    let lines = log("7777_7777___777333___333", "--gpio pulse:7=17,3=27 --steady 3 --pulse 0.01 --json");
    let pulses = lines.iter().enumerate().filter_map(|(frame, line)| {
        Some((frame, serde_json::from_str::<serde_json::Value>(line).unwrap()["pins"][0].as_u64()?))
    });
    assert_eq!(pulses.collect::<Vec<_>>(), [(2, 17), (14, 17), (23, 27)]);
}

#[test]
fn a_servo_turns_to_each_digits_angle_and_rests_otherwise() {
    let options = "--gpio servo:18,7=30,3=150,rest=100 --steady 1";
    assert_eq!(
        log("730", options),
        ["frame 0: 7   servo at 30°", "frame 1: 3   servo at 150°", "frame 2: 0   servo at 100°"]
    );
    assert!(log("7", &format!("{options} --json"))[0].contains(r#""pins":[18],"angle":30"#));
    Rig::new().run(&format!("{options} --dry-run --active-low")).failed("not for a servo");
}

#[test]
fn each_picture_is_an_object() {
    let rig = Rig::new();
    page("7", 160, 120).save(rig.path("a.png")).unwrap();
    let ended = rig.run("--json --source a.png a.png --gpio pulse:7=17 --pulse 0.01 --dry-run").succeeded();
    assert_eq!(ended.all("pins"), [json!([17]), json!([17])]);
}

#[test]
fn bad_pins_are_refused_before_the_camera_starts() {
    let rig = Rig::filming("7");
    rig.run("--gpio class:7=17,3=17").failed("pin 17 is named twice");
    rig.run("--gpio class:7=37").failed("not its place on the header");
    rig.run("--gpio class:nut=17 --dry-run").failed("without --model");
    assert!(!rig.path("camera.pid").exists());
}

#[test]
#[ignore = "needs util-linux's script, for a terminal"]
fn a_terminal_shows_the_reading_and_the_display() {
    let rig = Rig::filming("7");
    let line = format!("exec '{PROGRAM}' --gpio segments:2,3,4,5,6,7,8 --dry-run --timeout 3600");
    let mut running = Running::new(rig.tool(&["script", "-qfec", &line, "/dev/null"]).env("TERM", "xterm"));
    running.line("● a=2  ● b=3  ● c=4  ○ d=5");
    let status = running.line(" fps ");
    assert!(status.contains("ms   7 (") && status.contains("\x1b[A"), "{status:?}");
    assert!(running.line("━━━━").ends_with("  ━━━━ "));
    running.send(b"\x03");
    running.end().succeeded();
}
