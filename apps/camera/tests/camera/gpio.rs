//! The real rppal, with files for registers, in namespaces where this machine looks like a Pi.
//!
//! A file keeps only the last word that was written to a register, so each step changes one pin.

use std::fs::{self, File, OpenOptions, Permissions};
use std::os::unix::fs::{FileExt, PermissionsExt, symlink};
use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::support::pictures::{HEADER, frame, page};
use crate::support::rig::{PROGRAM, Rig, Running, signal, state, succeed, wait_for};

#[derive(Clone, Copy)]
struct Model {
    revision: &'static str,
    device: &'static str,
    high: u64,
    low: u64,
    /// Where GPIO 17's function is, and its value for an output.
    function: (u64, u32),
}

const PI_4: Model =
    Model { revision: "c03114", device: "gpiomem", high: 0x1c, low: 0x28, function: (4, 1 << 21) };
const PI_5: Model =
    Model { revision: "d04170", device: "gpiomem0", high: 0x12000, low: 0x13000, function: (0x8c, 5) };

/// The machine's own /dev is hidden, so no real device can be reached. Root's powers are then given up.
const BECOME_A_PI: &str = "mount --bind /dev/null dev/null && mount --rbind dev /dev \
    && mount --bind cpuinfo /proc/cpuinfo && mount --bind sys /sys \
    && exec setpriv --bounding-set=-all env --default-signal LD_PRELOAD=$PWD/gpiochip.so \"$0\" \"$@\"";

struct Pi {
    rig: Rig,
    model: Model,
    registers: File,
}

impl Pi {
    fn new(model: Model) -> Self {
        let rig = Rig::filming("");
        ["dev", "sys"].into_iter().for_each(|name| fs::create_dir(rig.path(name)).unwrap());
        rig.write("cpuinfo", format!("Revision\t: {}\n", model.revision));
        ["dev/gpiochip0", "dev/null"].into_iter().for_each(|name| rig.write(name, ""));
        let device = format!("dev/{}", model.device);
        rig.write(&device, vec![0; 0x30000]);
        rig.write("gpiochip.c", include_str!("support/gpiochip.c"));
        succeed(
            Command::new("cc")
                .args(["-shared", "-fPIC", "-ogpiochip.so", "gpiochip.c"])
                .current_dir(rig.path("")),
        );
        Self {
            registers: OpenOptions::new().read(true).write(true).open(rig.path(&device)).unwrap(),
            rig,
            model,
        }
    }

    fn command(&self, arguments: &str) -> Command {
        self.rig.launch(&["unshare", "-Urmn", "sh", "-c", BECOME_A_PI, PROGRAM], arguments)
    }

    fn start(&self, arguments: &str) -> Running {
        Running::new(&mut self.command(arguments))
    }

    fn word(&self, offset: u64) -> u32 {
        let mut word = [0; 4];
        self.registers.read_exact_at(&mut word, offset).unwrap();
        u32::from_le_bytes(word)
    }

    /// Waits until the pin is written to that register, and clears the register.
    #[track_caller]
    fn expect(&self, register: u64, pin: u8) {
        wait_for(&format!("pin {pin} at {register:#x}"), || self.word(register) == 1 << pin);
        self.registers.write_all_at(&[0; 4], register).unwrap();
    }

    #[track_caller]
    fn assert_left_as_an_output(&self) {
        assert_eq!(self.word(self.model.function.0), self.model.function.1);
        assert_eq!([self.word(self.model.high), self.word(self.model.low)], [0, 0]);
    }

    /// Runs until GPIO 17 has been made low and then high.
    fn light(&self, command: &mut Command) -> Running {
        let running = Running::new(command);
        self.expect(self.model.low, 17);
        self.rig.show("7");
        self.expect(self.model.high, 17);
        running
    }
}

#[test]
#[ignore = "needs user namespaces and cc"]
fn pins_follow_the_digit_at_either_level() {
    for (model, option) in [(PI_4, ""), (PI_4, "--active-low"), (PI_5, ""), (PI_5, "--active-low")] {
        let (on, off) = if option.is_empty() { (model.high, model.low) } else { (model.low, model.high) };
        let pi = Pi::new(model);
        let running = pi.start(&format!("--json --gpio class:3=27,7=17 {option}"));
        running.frame("steady", "");
        assert_eq!(pi.word(on), 0);
        pi.expect(off, 17);
        pi.rig.show("7");
        pi.expect(on, 17);
        pi.rig.show("3");
        pi.expect(off, 17);
        pi.expect(on, 27);
        pi.rig.show("");
        pi.expect(off, 27);
        running.signal(Signal::TERM);
        running.end().succeeded();
        pi.assert_left_as_an_output();
    }
}

#[test]
#[ignore = "needs user namespaces and cc"]
fn pins_go_off_however_it_ends() {
    for model in [PI_4, PI_5] {
        for kind in [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT, Signal::KILL] {
            let pi = Pi::new(model);
            let running = pi.light(&mut pi.command("--gpio class:7=17"));
            running.signal(kind);
            running.end();
            if kind == Signal::KILL {
                pi.start("--gpio class:7=17 --off").end().succeeded();
            }
            pi.expect(model.low, 17);
            pi.assert_left_as_an_output();
        }

        let pi = Pi::new(model);
        let running = pi.light(&mut pi.command("--gpio class:7=17"));
        signal(pi.rig.camera_pid(), Signal::KILL);
        running.end().failed("lost");
        pi.expect(model.low, 17);

        let (pi, (reader, writer)) = (Pi::new(model), std::io::pipe().unwrap());
        let running = pi.light(pi.command("--json --gpio class:7=17").stdout(writer));
        drop(reader);
        running.end().succeeded();
        pi.expect(model.low, 17);
    }
}

#[test]
#[ignore = "needs user namespaces and cc"]
fn pins_are_off_while_it_is_suspended() {
    let pi = Pi::new(PI_4);
    let running = pi.light(&mut pi.command("--gpio class:7=17"));
    running.signal(Signal::TSTP);
    wait_for("it to stop", || state(running.child.id()) == Some('T'));
    pi.expect(PI_4.low, 17);
    running.signal(Signal::CONT);
    pi.expect(PI_4.high, 17);
}

#[test]
#[ignore = "needs user namespaces and cc"]
fn a_stall_switches_them_off_until_frames_come_again() {
    for model in [PI_4, PI_5] {
        let pi = Pi::new(model);
        let mut running = pi.start("--json --source - --gpio class:7=17 --steady 1 --timeout 0.1");
        pi.expect(model.low, 17);
        running.send(HEADER);
        for _ in 0..2 {
            running.send_until(&frame("7"), "pins", json!([17]));
            running.message("waiting for a frame");
            pi.expect(model.high, 17);
            pi.expect(model.low, 17);
        }
    }
}

#[test]
#[ignore = "needs user namespaces and cc"]
fn an_unreadable_picture_switches_them_off() {
    let pi = Pi::new(PI_4);
    page("7", 160, 120).save(pi.rig.path("seven.png")).unwrap();
    pi.rig.write("cut.png", "");
    // Opening a pipe blocks, so the pins are not switched off by the program's end.
    succeed(Command::new("mkfifo").arg(pi.rig.path("pipe.png")));
    // Pin 27 is the last to be made low at the start.
    let running = pi.start("--json --gpio class:7=17,3=27 --source seven.png cut.png pipe.png");
    running.frame("pins", json!([17]));
    running.message("cut.png");
    assert_eq!([pi.word(PI_4.high), pi.word(PI_4.low)], [1 << 17; 2]);
}

#[test]
#[ignore = "needs user namespaces and cc"]
fn a_pulse_ends_while_the_object_stays() {
    let pi = Pi::new(PI_5);
    let running = pi.light(&mut pi.command("--json --gpio pulse:7=17"));
    pi.expect(PI_5.low, 17);
    running.frame("pins", json!([17]));
    let ended = running.frame("pins", json!([]))["frame"].as_u64().unwrap();
    running.frame("frame", ended + 10);
    pi.assert_left_as_an_output();
}

#[test]
#[ignore = "needs user namespaces and cc"]
fn a_servo_on_any_pin_gets_pulses_until_it_is_at_rest() {
    let pi = Pi::new(PI_4);
    pi.rig.show("7");
    let running = pi.start("--json --gpio servo:17,7=30");
    running.message("timed in software");
    running.frame("angle", 30);
    // For longer than it takes to come to rest.
    for _ in 0..60 {
        pi.expect(PI_4.high, 17);
        pi.expect(PI_4.low, 17);
    }
    running.signal(Signal::TSTP);
    wait_for("it to stop", || state(running.child.id()) == Some('T'));
    let threads = fs::read_dir(format!("/proc/{}/task", running.child.id())).unwrap();
    let names = threads.map(|thread| fs::read_to_string(thread.unwrap().path().join("comm")).unwrap());
    // rppal's thread has no name of its own, so it takes that of the main thread, which starts it.
    assert_eq!(names.filter(|name| name == "picnn-camera\n").count(), 1, "it was stopped within a pulse");
}

#[test]
#[ignore = "needs user namespaces and cc"]
fn a_servo_uses_the_pwm_hardware_that_its_pin_is_connected_to() {
    // GPIO 18 as `dtoverlay=pwm` leaves it, and each chip's device. The last reaches the header.
    let pi_4 = (PI_4, (4, 2 << 24), &["fe20c800", "fe20c000"][..], "pwmchip1/pwm0");
    let pi_5 = (PI_5, (8 * 18 + 4, 3_u32), &["1f0009c000", "1f00098000"][..], "pwmchip1/pwm2");
    for (model, (register, function), devices, channel) in [pi_4, pi_5] {
        let pi = Pi::new(model);
        pi.registers.write_all_at(&function.to_le_bytes(), register).unwrap();
        let class = pi.rig.path("sys/class/pwm");
        for (chip, device) in devices.iter().enumerate() {
            fs::create_dir_all(class.join(format!("pwmchip{chip}"))).unwrap();
            symlink(format!("../../../{device}.pwm"), class.join(format!("pwmchip{chip}/device"))).unwrap();
        }
        fs::create_dir(class.join(channel)).unwrap();
        let read = |name: &str| fs::read_to_string(class.join(channel).join(name)).unwrap_or_default();
        let expect_width = |nanoseconds: &str| wait_for(nanoseconds, || read("duty_cycle") == nanoseconds);

        let running = pi.start("--json --gpio servo:18,7=0,3=180");
        pi.rig.show("7");
        expect_width("544000");
        assert_eq!(["period", "polarity", "enable"].map(read), ["20000000", "normal", "1"]);
        pi.rig.show("3");
        expect_width("2400000");
        running.signal(Signal::TERM);
        expect_width("1472000");
        assert!(!running.end().succeeded().messages.contains("software"));
        assert_eq!(read("duty_cycle"), "0");
        assert_eq!(pi.word(register), function);
    }
}

#[test]
#[ignore = "needs user namespaces and cc"]
fn no_register_is_touched_without_gpio_or_in_a_dry_run() {
    let pi = Pi::new(PI_4);
    pi.rig.show("7");
    for options in ["", "--gpio class:7=17 --dry-run"] {
        pi.start(&format!("--frames 6 {options}")).end().succeeded();
    }
    assert!(fs::read(pi.rig.path("dev/gpiomem")).unwrap().iter().all(|&byte| byte == 0));
}

#[test]
#[ignore = "needs user namespaces, nsenter and cc"]
fn a_second_copy_leaves_the_pins_alone() {
    let pi = Pi::new(PI_4);
    let first = pi.light(&mut pi.command("--gpio class:7=17"));
    let (pid, preload) =
        (first.child.id().to_string(), format!("LD_PRELOAD={}", pi.rig.path("gpiochip.so").display()));
    let beside =
        ["nsenter", "-U", "-m", "-n", "--preserve-credentials", "-t", &pid, "env", &preload, PROGRAM];
    Running::new(&mut pi.rig.launch(&beside, "--gpio class:7=17")).end().failed("another picnn-camera");
    pi.assert_left_as_an_output();
}

#[test]
#[ignore = "needs user namespaces and cc"]
fn each_refusal_has_its_remedy() {
    for model in [PI_4, PI_5] {
        let pi = Pi::new(model);
        let (device, run) = (pi.rig.path("dev").join(model.device), || pi.start("--gpio class:7=17").end());
        fs::set_permissions(&device, Permissions::from_mode(0o000)).unwrap();
        run().failed("usermod -aG gpio");
        fs::remove_file(device).unwrap();
        run().failed("is missing");
        pi.rig.write("cpuinfo", "model name\t: a PC\n");
        run().failed("needs a Raspberry Pi").failed("--dry-run");
    }
}
