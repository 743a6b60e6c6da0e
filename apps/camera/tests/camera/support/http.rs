//! Enough of a web client for the preview and for ChromeDriver.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use super::rig::{PATIENCE, Running};

/// The address that the preview says it has.
pub fn address(running: &Running) -> String {
    running.message("preview: ").split('/').nth(2).unwrap().into()
}

/// The status and the body. `what` is a method and a path.
pub fn request(address: &str, what: &str, host: &str, body: &str) -> (u16, Vec<u8>) {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let request = format!("{what} HTTP/1.1\r\nHost: {host}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).unwrap();
    let mut stream = BufReader::new(stream);
    let head: Vec<String> =
        (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap()];
    stream.read_exact(&mut body).unwrap();
    (head[0].split(' ').nth(1).unwrap().parse().unwrap(), body)
}
