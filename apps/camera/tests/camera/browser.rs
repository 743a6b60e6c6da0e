//! The preview's page, in headless Chromium.

use std::fs;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};

use crate::record::{assert_it_has_learned, teach, train_with_the_library};
use crate::support::http::{address, request};
use crate::support::rig::{Rig, Running, wait_for};

struct Browser {
    driver: Running,
    address: String,
    session: String,
}

impl Browser {
    fn open(rig: &Rig, page: &str) -> Self {
        let driver = Running::new(rig.tool(&["chromedriver", "--port=0"]).env("TMPDIR", rig.path("")));
        let line = driver.line("started successfully");
        let address = format!("127.0.0.1:{}", line.trim_end_matches('.').rsplit(' ').next().unwrap());
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --no-proxy-server --window-size=1000,800";
        let flags: Vec<&str> =
            flags.split(' ').chain(geteuid().is_root().then_some("--no-sandbox")).collect();
        let mut browser = Self { driver, address, session: String::new() };
        let answer = browser
            .post("", json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}}));
        browser.session = format!("/{}", answer["sessionId"].as_str().unwrap());
        browser.post("/url", json!({"url": format!("http://{page}/")}));
        browser
    }

    fn post(&self, command: &str, body: Value) -> Value {
        let what = format!("POST /session{}{command}", self.session);
        let (status, answer) = request(&self.address, &what, &self.address, &body.to_string());
        assert_eq!(status, 200, "{}", String::from_utf8_lossy(&answer));
        serde_json::from_slice::<Value>(&answer).unwrap()["value"].take()
    }

    /// Waits until a JavaScript expression is true. In it, `$` finds an element and `$$` counts them.
    #[track_caller]
    fn expect(&self, expression: &str) {
        let script = format!(
            "const $ = (s) => document.querySelector(s), $$ = (s) => document.querySelectorAll(s).length; \
             return {expression}"
        );
        wait_for(expression, || self.post("/execute/sync", json!({"script": script, "args": []})) == true);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.driver.child), Signal::KILL).ok();
    }
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_page_follows_the_camera() {
    let rig = Rig::filming("7");
    let running = rig.start("--preview 0 --gpio segments:2,3,4,5,6,7,8 --dry-run");
    let browser = Browser::open(&rig, &address(&running));
    browser.expect(
        "$('#reading.steady')?.textContent == '7' && $$('#display .on') == 3 && $$('#pins .on') == 3",
    );
    let pixels = "$('#picture').getContext('2d').getImageData(0, 480, 1280, 1).data";
    browser.expect(&format!("Math.abs({pixels}[0] - 215) < 5 && {pixels}.join().includes('74,222,128')"));
    rig.show("307");
    browser.expect("$('#reading.steady')?.textContent == '307' && $$('#inputs canvas') == 3");

    let canvas = browser.post("/element", json!({"using": "css selector", "value": "#picture"}));
    let to = |x, y| json!({"type": "pointerMove", "origin": canvas, "x": x, "y": y});
    let drag = json!([to(0, 0), {"type": "pointerDown", "button": 0}, to(90, 90), {"type": "pointerUp", "button": 0}]);
    browser.post("/actions", json!({"actions": [{"type": "pointer", "id": "mouse", "actions": drag}]}));
    browser.expect("$('#hint code').textContent.startsWith('--region 0.50,0.50,0.1')");

    rig.stall();
    browser.expect("$('#status').textContent.includes('stopped sending') && $$('.on') == 0");
    drop(running);
    browser.expect("$('#status').textContent.includes('does not answer')");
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
    let browser = Browser::open(&rig, &address(&running));
    browser.expect("$('#reading').textContent == '<b>red' && $('#pins').textContent.startsWith('<b>red')");
    browser.expect("$$('b') == 0 && $('#inputs canvas').width == 8");
}
