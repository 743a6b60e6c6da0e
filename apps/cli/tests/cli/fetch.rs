//! `picnn fetch`, from a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::made::gzip;
use crate::scratch::Scratch;

/// Answers with what `file` gives for a name, or with 404. Returns the address.
fn serve(file: impl Fn(&str) -> Option<Vec<u8>> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let request: Vec<_> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let body = file(&request[0].split(' ').nth(1).unwrap()[1..]);
            let (status, body) = body.map_or(("404 Not Found", vec![]), |body| ("200 OK", body));
            let head =
                format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
        }
    });
    address
}

#[test]
fn what_is_missing_or_wrong_is_not_kept() {
    let (scratch, empty, wrong) = (Scratch::new(), serve(|_| None), serve(|_| Some(gzip("other digits"))));
    scratch.refused(&format!("fetch mnist --mirror {empty} --cache here"), "404");
    scratch.refused(&format!("fetch mnist --mirror {wrong} --cache here"), "checksum");
    scratch.refused(&format!("fetch cifar --mirror {empty}"), "mnist or fashion-mnist");
    assert_eq!(scratch.path("here/mnist").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs both data sets, in the folders PICNN_MNIST and PICNN_FASHION_MNIST"]
fn it_prints_a_folder_that_is_ready_to_use() {
    for (name, variable) in [("mnist", "PICNN_MNIST"), ("fashion-mnist", "PICNN_FASHION_MNIST")] {
        let (scratch, files) = (Scratch::new(), Scratch::new());
        files.copy_in(variable, ".");
        let mirror = serve(move |name| Some(files.read(name)));
        let folder = scratch.ok(&format!("fetch {name} --mirror {mirror}")).out;
        assert!(std::path::Path::new(folder.trim()).starts_with(scratch.path("home").parent().unwrap()));
        scratch.ok(&format!("show {folder}")).says("60,000 samples of 28x28x1, 10 classes");
        assert_eq!(
            scratch.result(&format!("fetch {name} --mirror {}", serve(|_| None)))["data"],
            folder.trim()
        );
    }
}
