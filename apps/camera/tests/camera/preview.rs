//! The preview's server.

use std::io::{Read, Write};
use std::net::TcpStream;

use picnn_std::image::{self, GenericImageView};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::http::{address, request};
use crate::support::pictures::{page, video};
use crate::support::rig::{PATIENCE, PROGRAM, Rig, Running, succeed, wait_for};

/// Waits for a frame that is steady, and gives its metadata and its picture.
fn steady_frame(address: &str, text: &str) -> (Value, image::DynamicImage) {
    let mut found = None;
    wait_for("the preview to show it", || {
        let (_, body) = request(address, "GET /frame", address, "");
        found = body.iter().position(|&byte| byte == b'\n').map(|end| {
            (
                serde_json::from_slice::<Value>(&body[..end]).unwrap(),
                image::load_from_memory(&body[end + 1..]).unwrap(),
            )
        });
        found.as_ref().is_some_and(|(metadata, _)| metadata["steady"] == text)
    });
    found.unwrap()
}

#[test]
fn it_serves_the_whole_picture_with_what_was_made_of_it() {
    let rig = Rig::filming("37");
    let running = rig.start("--preview 0 --size 1280x960 --region 0.5,0,0.5,1 --gpio class:7=17 --dry-run");
    let address = address(&running);
    assert!(address.starts_with("127.0.0.1:"));
    let (metadata, picture) = steady_frame(&address, "7");
    assert_eq!([&metadata["size"], &metadata["region"]], [&json!([1280, 960]), &json!([640, 0, 640, 960])]);
    assert_eq!([&metadata["pins"], &metadata["inputs"][0]["shape"]], [&json!([17]), &json!([28, 28, 1])]);
    assert_eq!(picture.dimensions(), (640, 480));
    assert!(picture.get_pixel(5, 5)[0].abs_diff(215) < 5);
}

#[test]
fn the_last_frame_of_a_file_stays_on_show_with_the_pins_off() {
    let rig = Rig::new();
    page("7", 160, 120).save(rig.path("a.png")).unwrap();
    rig.write("clip.y4m", video("377777"));
    for source in ["a.png", "clip.y4m"] {
        let options = format!("--source {source} --preview 0 --gpio class:7=17 --dry-run");
        let running = rig.start(&options);
        let address = address(&running);
        running.message("until you press Ctrl-C");
        steady_frame(&address, "7");
        let status: Value =
            serde_json::from_slice(&request(&address, "GET /status", &address, "").1).unwrap();
        assert_eq!([&status["phase"], &status["pins"]], [&json!("done"), &json!([])]);
        running.signal(Signal::INT);
        running.end().succeeded();
        rig.run(&format!("{options} --frames 1")).succeeded();
    }
    rig.run("--source missing.png --preview 0").failed("missing.png");
}

#[test]
fn it_answers_only_as_itself() {
    let rig = Rig::new();
    let mut running = rig.start("--source - --preview 127.0.0.1:0");
    let address = address(&running);
    let status = |what, host| request(&address, what, host, "").0;
    assert_eq!([status("GET /", "localhost:9000"), status("GET /frame", &address)], [200, 503]);
    running.send(&video("7"));
    assert_eq!([status("GET /", "camera.example"), status("GET /frame", "camera.example")], [403, 403]);
    assert_eq!(status("GET /status", "camera.example"), 403);
    assert_eq!([status("GET /../scene", &address), status("POST /", &address)], [404, 400]);
    rig.run(&format!("--source demo --preview {address}")).failed("another address or port");
}

#[test]
fn viewers_that_hang_hold_up_nobody() {
    let rig = Rig::filming("7");
    let running = rig.start("--json --preview 0");
    let address = address(&running);
    let hang = |number: usize| {
        let mut stream = TcpStream::connect(&address).unwrap();
        stream
            .write_all([&b"GET /fr"[..], b"GET /frame HTTP/1.1\r\nHost: localhost\r\n\r\n"][number % 2])
            .unwrap();
        stream
    };
    let mut viewers: Vec<TcpStream> = (0..100).map(hang).collect();
    rig.show("3");
    running.frame("steady", "3");
    steady_frame(&address, "3");
    viewers[0].set_read_timeout(Some(PATIENCE)).unwrap();
    let closed = viewers[0].read(&mut [0]).map_err(|error| error.kind());
    assert!(matches!(closed, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "the oldest is let go");
}

#[test]
#[ignore = "needs user namespaces, nsenter, ip and curl"]
fn beyond_loopback_it_needs_the_token() {
    let (rig, network) =
        (Rig::filming("7"), "ip link set lo up && ip address add 10.1.2.3 dev lo && exec \"$0\" \"$@\"");
    let running = Running::new(
        &mut rig.launch(&["unshare", "-Urn", "sh", "-c", network, PROGRAM], "--preview 10.1.2.3"),
    );
    let (link, pid) = (running.message("preview: ").replace("preview: ", ""), running.child.id().to_string());
    let status = |link: &str| {
        let curl = ["curl", "-s", "--noproxy", "*", "-o", "body", "-w", "%{http_code}", link];
        succeed(rig.tool(&["nsenter", "-U", "-n", "--preserve-credentials", "-t", &pid]).args(curl))
    };
    assert_eq!(status(&link), b"200");
    for wrong in ["http://10.1.2.3:8080/", "http://10.1.2.3:8080/frame", &link[..link.len() - 1]] {
        assert_eq!(status(wrong), b"403", "{wrong}");
    }
}
