//! Every write to a pin, in order.

use std::sync::mpsc::{self, Receiver};
use std::time::Instant;

use clap::Parser;

use super::*;
use crate::options::Options;

fn pins(arguments: &str) -> (Pins, Receiver<String>) {
    let (sender, writes) = mpsc::channel();
    let driver = move |pin, on| _ = sender.send(format!("{}{pin}", if on { '+' } else { '-' }));
    let options = Options::parse_from(["picnn-camera"].into_iter().chain(arguments.split(' ')));
    (Pins::with_driver(&options, Box::new(driver), None).unwrap(), writes)
}

fn so_far(writes: &Receiver<String>) -> String {
    writes.try_iter().collect()
}

#[test]
fn valid_is_on_only_while_the_bits_are_right() {
    let (mut pins, writes) = pins("--gpio binary:2,3,valid=4 --timeout 3600");
    for label in [Some("1"), Some("1"), Some("2"), None] {
        pins.show(label);
    }
    assert_eq!(so_far(&writes), "+0+2-2-0+1+2-2-1");
}

#[test]
fn an_object_gets_one_pulse_however_it_tumbles() {
    let (mut pins, writes) = pins("--gpio pulse:1=2,7=3 --pulse 0.001");
    for label in [Some("7"), Some("7"), None, Some("7"), Some("1"), Some(""), Some("7"), Some("3"), Some("1")]
    {
        pins.show(label);
        pins.finish_pulses();
    }
    assert_eq!(so_far(&writes), "+1-1+1-1+0-0");
}

#[test]
fn pins_go_off_when_their_time_is_up_and_no_sooner() {
    for arguments in ["--gpio class:7=2 --timeout 0.05", "--gpio pulse:7=2 --pulse 0.05 --timeout 3600"] {
        let (mut pins, writes) = pins(arguments);
        let start = Instant::now();
        assert_eq!(pins.show(Some("7")), 1);
        let next = || writes.recv_timeout(Duration::from_secs(600)).unwrap();
        assert_eq!([next(), next()], ["+0", "-0"]);
        assert!(start.elapsed() >= Duration::from_millis(50));
    }
}

#[test]
fn pins_that_are_locked_off_stay_off() {
    let (mut pins, writes) = pins("--gpio class:7=2 --timeout 3600");
    pins.show(Some("7"));
    pins.lock_off_handle()(true);
    assert_eq!(pins.show(Some("7")), 0);
    assert_eq!(so_far(&writes), "+0-0");
}

#[test]
fn a_servo_is_held_at_each_angle_and_let_go_at_rest() {
    let arguments = "picnn-camera --gpio servo:18,3=0,7=180,rest=45 --servo-range 1000,2000 --timeout 3600";
    let options = Options::parse_from(arguments.split(' '));
    let (sender, widths) = mpsc::channel();
    let pulses =
        Box::new(move |width: Option<Duration>| _ = sender.send(width.map(|width| width.as_micros())));
    let wiring = options.outputs.gpio.as_ref().unwrap();
    let (servo, driver) = Servo::start(wiring, options.outputs.servo_range, pulses).unwrap();
    servo.wait_until_at_rest();
    let mut pins = Pins::with_driver(&options, driver, Some(servo)).unwrap();
    let so_far = || widths.try_iter().collect::<Vec<_>>();
    assert_eq!(so_far(), [Some(1250), None]);
    for label in ["3", "3", "7"] {
        pins.show(Some(label));
    }
    assert_eq!(so_far(), [Some(1000), Some(1250), Some(2000)]);
    let start = Instant::now();
    drop(pins);
    assert_eq!(so_far(), [Some(1250), None]);
    assert!(start.elapsed() >= Duration::from_millis(500), "it had no time to get there");
}

#[test]
fn a_panic_switches_the_pins_off() {
    let (mut pins, writes) = pins("--gpio class:7=2 --timeout 3600");
    let thread = std::thread::spawn(move || panic!("with pins {} on", pins.show(Some("7"))));
    assert!(thread.join().is_err());
    assert_eq!(so_far(&writes), "+0-0");
}
