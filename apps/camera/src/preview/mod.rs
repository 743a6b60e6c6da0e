//! A web page for aiming a camera that has no screen.
//!
//! The loop only leaves its latest frame here. Pictures are encoded when a viewer asks, once for all who
//! are waiting, by threads of the lowest priority.

mod gate;
mod http;
mod painter;

use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::{Context, Result};

use self::gate::Gate;
use self::http::{Request, Response};
use self::painter::Painter;
use crate::options::Options;
use crate::pins::Wiring;
use crate::recognise::Input;
use crate::report::{Outcome, note};
use crate::source::Frame;

/// A frame, and what was made of it.
pub struct Scene {
    pub frame: Frame,
    pub region: [u32; 4],
    pub inputs: Vec<Input>,
    pub outcome: Outcome,
    pub rate: Option<f32>,
}

type Latest = Arc<Mutex<Option<Arc<Scene>>>>;

pub struct Preview(Latest);

pub fn parse_address(text: &str) -> Result<SocketAddr> {
    let port_alone = text.parse().ok().map(|port| SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port));
    let host_alone = || text.parse().ok().map(|host| SocketAddr::new(host, 8080));
    let address = port_alone.or_else(host_alone).or_else(|| text.to_socket_addrs().ok()?.next());
    address.context("expected a port such as 8080, or an address such as 0.0.0.0:8080")
}

impl Preview {
    pub fn open(options: &Options, wiring: Option<Wiring>) -> Result<Option<Self>> {
        let Some(address) = options.preview else { return Ok(None) };
        let listener = TcpListener::bind(address).with_context(|| {
            format!("the preview cannot listen on {address} (give --preview another address or port)")
        })?;
        let (gate, latest) = (Gate::new(listener.local_addr()?)?, Latest::default());
        note(format_args!("preview: {}", gate.link()));
        let painter = Painter::start(latest.clone(), options, wiring)?;
        let serve = move || http::serve(&listener, move |request| answer(request, &gate, &painter));
        thread::Builder::new().name("preview".into()).spawn(serve).context("cannot start a thread")?;
        Ok(Some(Self(latest)))
    }

    /// Never waits: if the painter has the lock, it does without this scene.
    pub fn publish(&self, scene: Scene) {
        if let Ok(mut latest) = self.0.try_lock() {
            *latest = Some(Arc::new(scene));
        }
    }
}

fn answer(request: &Request, gate: &Gate, painter: &Painter) -> Response {
    if let Err(reason) = gate.admit(request) {
        return Response::text("403 Forbidden", reason);
    }
    match request.path {
        "/" => Response::ok("text/html; charset=utf-8", include_bytes!("page.html")[..].into()),
        "/frame" => match painter.paint() {
            Some(body) => Response::ok("application/octet-stream", body),
            None => Response::text("503 Service Unavailable", "There is no frame yet."),
        },
        _ => Response::text("404 Not Found", "There is no such page."),
    }
}
