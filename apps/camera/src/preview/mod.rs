//! A web page for aiming a camera that has no screen.
//!
//! The loop only leaves its latest frame here. Pictures are encoded when a viewer asks, once for all who
//! are waiting, by threads of the lowest priority. The page asks for `/status` apart from `/frame`, so that its
//! lamps follow the pins however slowly pictures come.

mod access;
mod encoder;
mod http;
mod status;

use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use anyhow::{Context, Result};

use self::access::Access;
use self::encoder::Encoder;
use self::http::{Request, Response};
pub use self::status::Snapshot;
use self::status::Status;
use crate::console::note;
use crate::options::Options;
use crate::pins::Pins;

pub struct Preview(Arc<Status>);

impl Preview {
    pub fn open(options: &Options, pins: &Pins) -> Result<Option<Self>> {
        let Some(address) = options.preview else { return Ok(None) };
        let listener = TcpListener::bind(address).with_context(|| {
            format!("the preview cannot listen on {address} (give --preview another address or port)")
        })?;
        let access = Access::new(listener.local_addr()?)?;
        note(format_args!("preview: {}", access.link()));
        let status = Arc::new(Status::new(options, pins));
        let preview = Self(status.clone());
        let encoder = Encoder::start(status.clone(), options, pins.wiring())?;
        let serve =
            move || http::serve(&listener, move |request| answer(request, &access, &status, &encoder));
        thread::Builder::new().name("preview".into()).spawn(serve).context("cannot start a thread")?;
        Ok(Some(preview))
    }

    pub fn publish(&self, snapshot: Snapshot) {
        self.0.publish(snapshot);
    }

    /// Tells the viewers that the run is done. If there are any, this waits a moment for them to ask.
    pub fn finish(&self) {
        self.0.finish();
    }
}

fn answer(request: &Request, access: &Access, status: &Status, encoder: &Encoder) -> Response {
    if let Err(reason) = access.check(request) {
        return Response::text("403 Forbidden", reason);
    }
    match request.path {
        "/" => Response::ok("text/html; charset=utf-8", include_bytes!("page.html")[..].into()),
        "/status" => Response::ok("application/json", status.to_json().into_bytes().into()),
        "/frame" => match encoder.next_frame() {
            Some(body) => Response::ok("application/octet-stream", body),
            None => Response::text("503 Service Unavailable", "There is no frame yet."),
        },
        _ => Response::text("404 Not Found", "There is no such page."),
    }
}
