//! The builds for 64-bit and 32-bit Pi OS, under QEMU.

use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::record::{assert_it_has_learned, teach, train_with_the_library};
use crate::support::http::{address, request};
use crate::support::pictures::page;
use crate::support::rig::{PROGRAM, Rig, Running, build, state, wait_for};

fn behaves_as_on_this_machine(target: &str, qemu: &[&str]) {
    let cross = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/targets/cross");
    // Only the core is optimised, since building takes far longer than running.
    let quick = ["--config=profile.dev.opt-level=0", "--config=profile.dev.debug=false"];
    let program =
        build(Command::new(cross).args([target, "build", "-p", "picnn-camera"]).args(quick), "picnn-camera");
    let (rig, emulated) = (Rig::filming("307"), [qemu, &[&program]].concat());

    page("37", 320, 240).save(rig.path("a.jpg")).unwrap();
    teach(&rig, train_with_the_library);
    assert_it_has_learned(&rig);
    for (arguments, key) in [
        ("--source demo --every-frame --frames 2", "text"),
        ("--source a.jpg", "text"),
        ("--source clip.y4m --rotation 90 --model things.picnn", "label"),
    ] {
        let read = |program| {
            Running::new(&mut rig.launch(program, &format!("--json {arguments}"))).end().succeeded()
        };
        assert_eq!(read(&emulated).all(key), read(&[PROGRAM]).all(key), "{arguments}");
    }

    let arguments = "--json --fps 5 --steady 2 --preview 0 --gpio class:307=17 --dry-run";
    let running = Running::new(&mut rig.launch(&emulated, arguments));
    assert_eq!(request(&address(&running), "GET /", "localhost", "").0, 200);
    running.frame("pins", json!([17]));
    running.signal(Signal::TERM);
    running.end();
    wait_for("the camera to end", || state(rig.camera_pid()).is_none());
}

#[test]
#[ignore = "needs QEMU and a cross linker"]
fn the_64_bit_build_runs_on_a_zero_2() {
    behaves_as_on_this_machine(
        "aarch64",
        &["qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"],
    );
}

#[test]
#[ignore = "needs QEMU and a cross linker"]
fn the_32_bit_build_runs_on_a_pi_2() {
    behaves_as_on_this_machine("armv7", &["qemu-arm", "-cpu", "cortex-a7", "-L", "/usr/arm-linux-gnueabihf"]);
}
