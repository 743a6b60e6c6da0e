//! The preview's page, in headless Chromium.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::json;

use crate::record::{assert_it_has_learned, teach, train_with_the_library};
use crate::support::browser::{Browser, Device};
use crate::support::http::address;
use crate::support::pictures::{frame, page, video};
use crate::support::rig::Rig;

const REGION: &str = "$('#hint code').textContent";

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_page_follows_the_camera() {
    let rig = Rig::filming("7");
    let running = rig.start("--preview 0 --gpio segments:2,3,4,5,6,7,8 --dry-run");
    let browser = Browser::open(&rig, Device::Desktop, &address(&running));
    browser.expect(
        "$('#reading.steady')?.textContent == '7' && $$('#display .on') == 3 && $$('#pins .on') == 3",
    );
    let pixels = "$('#picture').getContext('2d').getImageData(0, 480, 1280, 1).data";
    browser.expect(&format!("Math.abs({pixels}[0] - 215) < 5 && {pixels}.join().includes('74,222,128')"));
    rig.show("307");
    browser.expect("$('#reading.steady')?.textContent == '307' && $$('#inputs canvas') == 3");

    drop(running);
    browser.expect("$('#status').textContent.includes('does not answer') && $$('.on') == 0");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_class_name_is_shown_as_text() {
    let rig = Rig::new();
    teach(&rig, train_with_the_library);
    assert_it_has_learned(&rig);
    let options = "--rotation 90 --model things.picnn --gpio class:<b>red=17 --dry-run";
    let mut running = rig.start(&format!("--source - --every-frame --preview 0 {options}"));
    running.send(&fs::read(rig.path("clip.y4m")).unwrap());
    let browser = Browser::open(&rig, Device::Desktop, &address(&running));
    browser.expect("$('#reading').textContent == '<b>red' && $('#pins').textContent.startsWith('<b>red')");
    browser.expect("$$('b') == 0 && $('#inputs canvas').width == 8");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_drag_measures_a_region_and_nothing_else_replaces_it() {
    let rig = Rig::new();
    page("7", 640, 480).save(rig.path("a.png")).unwrap();
    let running = rig.start("--source a.png --preview 0 --gpio segments:2,3,4,5,6,7,8 --dry-run");
    let address = address(&running);
    for device in [Device::Desktop, Device::Phone] {
        let browser = Browser::open(&rig, device, &address);
        browser.expect("$('#reading').textContent == '7'");
        browser.drag([0.5, 0.5], [0.5, 0.5]);
        assert_eq!(browser.value(REGION), "", "{device:?}");
        browser.drag([0.35, 0.25], [0.65, 0.75]);
        browser.expect(&format!("{REGION} == '--region 0.35,0.25,0.30,0.50'"));
        // A click, an unsteady one, and a line.
        for to in [[0.1, 0.1], [0.11, 0.11], [0.9, 0.1]] {
            browser.drag([0.1, 0.1], to);
            assert_eq!(browser.value(REGION), "--region 0.35,0.25,0.30,0.50", "{device:?} {to:?}");
        }
        browser.drag([0.9, 0.9], [0.6, 0.0]);
        browser.expect(&format!("{REGION} == '--region 0.60,0.00,0.30,0.90'"));
    }
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn on_a_phone_the_page_fits_and_a_swipe_scrolls_it() {
    let rig = Rig::filming("307");
    let running = rig.start("--preview 0 --gpio segments:2,3,4,5,6,7,8 --dry-run");
    let browser = Browser::open(&rig, Device::Phone, &address(&running));
    browser.expect("$('#reading.steady')?.textContent == '307'");
    browser.drag([0.35, 0.25], [0.65, 0.75]);
    assert_eq!(
        browser.value("[innerWidth, document.documentElement.scrollWidth, scrollY]"),
        json!([390, 390, 0])
    );
    browser.drag([0.5, 0.9], [0.55, 0.3]);
    browser.expect("scrollY > 50");
    assert_eq!(browser.value(REGION), "--region 0.35,0.25,0.30,0.50");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_recording_is_counted_until_it_is_done() {
    let rig = Rig::new();
    let mut running = rig.start("--source - --preview 0 --record saved --label x --count 2 --change 0");
    let browser = Browser::open(&rig, Device::Phone, &address(&running));
    running.send(&video("7"));
    browser.expect("$('#status').textContent.endsWith('1 of 2 saved')");
    // Live frames are saved at most five a second.
    sleep(Duration::from_millis(300));
    running.send(&frame("3"));
    running.end().succeeded();
    browser.expect("$('#status').textContent == 'Done · 2 of 2 saved'");
    // By then the page has found that the program has gone.
    sleep(Duration::from_secs(2));
    assert_eq!(browser.value("$('#status').textContent"), "Done · 2 of 2 saved");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn lamps_stay_lit_between_slow_frames_and_go_dark_with_ctrl_z() {
    let rig = Rig::new();
    let mut running = rig.start("--json --source - --preview 0 --gpio class:7=17 --dry-run --steady 1");
    let browser = Browser::open(&rig, Device::Desktop, &address(&running));
    running.send(&video("7"));
    running.frame("pins", json!([17]));
    browser.expect("$$('#pins .on') == 1");
    sleep(Duration::from_secs(3));
    browser.expect("$$('#pins .on') == 1 && document.body.className == ''");

    let start = Instant::now();
    running.signal(Signal::TSTP);
    browser.expect("$$('.on') == 0");
    assert!(start.elapsed() < Duration::from_secs(9), "it waited for its request to time out");
    running.signal(Signal::CONT);
    browser.expect("document.body.className == '' && $$('.on') == 0");
    running.send_until(&frame("7"), "pins", json!([17]));
    browser.expect("$$('#pins .on') == 1");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_stall_is_shown_and_its_lamps_are_dark() {
    let rig = Rig::new();
    let mut running = rig.start("--json --source - --preview 0 --gpio class:7=17 --dry-run --timeout 0.5");
    let browser = Browser::open(&rig, Device::Desktop, &address(&running));
    running.send(&video(""));
    running.send_until(&frame("7"), "pins", json!([17]));
    browser.expect(
        "$('#status').textContent.includes('stopped sending') && $$('#pins li') == 1 && $$('.on') == 0",
    );
}
