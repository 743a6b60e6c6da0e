//! One GET request a connection, with limits on connections and on a request's size.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use crate::system;

/// At this limit a new connection closes the oldest, so idle viewers cannot keep others out.
const MAX_CONNECTIONS: usize = 32;

/// Generous, since browsers send every cookie that another program on localhost has set.
const MAX_REQUEST_BYTES: usize = 16 << 10;

const HEADERS: &str = "Connection: close\r\n\
    Cache-Control: no-store\r\n\
    Referrer-Policy: no-referrer\r\n\
    X-Content-Type-Options: nosniff\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Content-Security-Policy: default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
    img-src data:; connect-src 'self'; frame-ancestors 'none'\r\n";

pub struct Request<'a> {
    pub path: &'a str,
    pub query: &'a str,
    pub host: &'a str,
}

pub struct Response {
    status: &'static str,
    content_type: &'static str,
    body: Arc<[u8]>,
}

impl Response {
    pub fn ok(content_type: &'static str, body: Arc<[u8]>) -> Self {
        Self { status: "200 OK", content_type, body }
    }

    pub fn text(status: &'static str, text: &str) -> Self {
        Self { status, content_type: "text/plain; charset=utf-8", body: text.as_bytes().into() }
    }
}

pub fn serve(listener: &TcpListener, answer: impl Fn(&Request) -> Response + Sync) {
    system::lower_thread_priority();
    let answer = &answer;
    let mut open = VecDeque::<Weak<TcpStream>>::new();
    thread::scope(|scope| {
        for stream in listener.incoming() {
            let Ok(stream) = stream.map(Arc::new) else {
                // Out of file descriptors, most likely.
                thread::sleep(Duration::from_millis(100));
                continue;
            };
            open.retain(|stream| stream.strong_count() > 0);
            if open.len() == MAX_CONNECTIONS
                && let Some(oldest) = open.pop_front().and_then(|oldest| oldest.upgrade())
            {
                oldest.shutdown(Shutdown::Both).ok();
            }
            open.push_back(Arc::downgrade(&stream));
            thread::Builder::new()
                .stack_size(128 << 10)
                .spawn_scoped(scope, move || handle(&stream, answer))
                .ok();
        }
    });
}

fn handle(mut stream: &TcpStream, answer: impl Fn(&Request) -> Response) -> io::Result<()> {
    let mut buffer = [0; MAX_REQUEST_BYTES];
    let mut filled = 0;
    let Response { status, content_type, body } = loop {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        match head.parse(&buffer[..filled]) {
            Ok(httparse::Status::Complete(_)) if head.method == Some("GET") => {
                let target = head.path.unwrap_or_default();
                let (path, query) = target.split_once('?').unwrap_or((target, ""));
                let host = head.headers.iter().find(|header| header.name.eq_ignore_ascii_case("host"));
                let host = host.and_then(|header| str::from_utf8(header.value).ok()).unwrap_or_default();
                break answer(&Request { path, query, host });
            }
            Ok(httparse::Status::Partial) if filled < MAX_REQUEST_BYTES => {}
            _ => break Response::text("400 Bad Request", "Only GET requests of up to 16 KB are answered."),
        }
        match stream.read(&mut buffer[filled..])? {
            0 => return Ok(()),
            more => filled += more,
        }
    };
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nContent-Length: {length}\r\n{HEADERS}\r\n"
    );
    stream.set_nodelay(true)?;
    stream.write_all(head.as_bytes())?;
    stream.write_all(&body)
}
