//! Headless Chromium, through ChromeDriver.

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};

use super::http::request;
use super::rig::{Rig, Running, wait_for};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Device {
    /// A wide window and a mouse.
    Desktop,
    /// A touch screen that is 390 pixels wide.
    Phone,
}

pub struct Browser {
    device: Device,
    driver: Running,
    address: String,
    session: String,
}

impl Browser {
    pub fn open(rig: &Rig, device: Device, page: &str) -> Self {
        let driver = Running::new(rig.tool(&["chromedriver", "--port=0"]).env("TMPDIR", rig.path("")));
        let line = driver.line("started successfully");
        let address = format!("127.0.0.1:{}", line.trim_end_matches('.').rsplit(' ').next().unwrap());
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --no-proxy-server --window-size=1000,800";
        let flags: Vec<&str> =
            flags.split(' ').chain(geteuid().is_root().then_some("--no-sandbox")).collect();
        let mut options = json!({"args": flags});
        if device == Device::Phone {
            options["mobileEmulation"] =
                json!({"deviceMetrics": {"width": 390, "height": 600, "touch": true}});
        }
        let mut browser = Self { device, driver, address, session: String::new() };
        let answer =
            browser.post("", json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": options}}}));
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

    /// A JavaScript expression's value. In it, `$` finds an element and `$$` counts them.
    pub fn value(&self, expression: &str) -> Value {
        let script = format!(
            "const $ = (s) => document.querySelector(s), $$ = (s) => document.querySelectorAll(s).length; \
             return {expression}"
        );
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    /// Waits until an expression is true.
    #[track_caller]
    pub fn expect(&self, expression: &str) {
        wait_for(expression, || self.value(expression) == true);
    }

    /// Moves the mouse or a finger in ten steps between two points, in fractions of the picture.
    pub fn drag(&self, from: [f64; 2], to: [f64; 2]) {
        let picture = self.value("$('#picture').getBoundingClientRect()");
        let side = |name: &str| picture[name].as_f64().unwrap();
        let step = |step: u8| {
            let [x, y] = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * f64::from(step) / 10.0);
            let x = (side("left") + x * side("width")).round() as i64;
            let y = (side("top") + y * side("height")).round() as i64;
            json!({"type": "pointerMove", "x": x, "y": y, "duration": 20})
        };
        let mut actions = vec![step(0), json!({"type": "pointerDown", "button": 0})];
        actions.extend((1..=10).map(step));
        actions.push(json!({"type": "pointerUp", "button": 0}));
        let kind = if self.device == Device::Phone { "touch" } else { "mouse" };
        let pointer =
            json!({"type": "pointer", "id": kind, "parameters": {"pointerType": kind}, "actions": actions});
        self.post("/actions", json!({"actions": [pointer]}));
        // Events reach the page with its next frame.
        self.value("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        kill_process_group(Pid::from_child(&self.driver.child), Signal::KILL).ok();
    }
}
