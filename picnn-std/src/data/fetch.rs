//! Downloading well-known data sets.

use std::fmt;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use flate2::read::GzDecoder;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::dataset::{CHUNK, cache_folder};
use super::error::At;
use super::{DataError, Problem, Result};

const FILES: [&str; 4] = [
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
];

/// More bytes than any of the files has.
const MAX_FILE: u64 = 64 << 20;

/// A data set that [`fetch`] can download.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    /// 70,000 handwritten digits, by LeCun, Cortes and Burges.
    Mnist,
    /// 70,000 pictures of clothes, by Zalando Research.
    FashionMnist,
}

impl Known {
    /// Plain HTTP, since the checksums vouch for the contents and TLS would need a C compiler to build.
    fn address(self) -> &'static str {
        match self {
            Self::Mnist => "http://storage.googleapis.com/cvdf-datasets/mnist",
            Self::FashionMnist => "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
        }
    }

    /// The SHA-256 of each of [`FILES`], unpacked: some mirrors have gzipped them anew.
    fn checksums(self) -> [&'static str; 4] {
        match self {
            Self::Mnist => [
                "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
                "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
                "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
                "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
            ],
            Self::FashionMnist => [
                "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
                "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
                "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
                "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
            ],
        }
    }
}

impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mnist => "mnist",
            Self::FashionMnist => "fashion-mnist",
        })
    }
}

impl FromStr for Known {
    type Err = DataError;

    fn from_str(name: &str) -> Result<Self, DataError> {
        let known =
            [Self::Mnist, Self::FashionMnist].into_iter().find(|k| k.to_string().eq_ignore_ascii_case(name));
        Ok(known.ok_or_else(|| Problem::unexpected("mnist or fashion-mnist", format!("{name:?}")))?)
    }
}

/// Downloads a data set as unpacked IDX files, and returns their folder.
///
/// The folder is made in `cache`, by default picnn's folder in the user's cache. Files that are there
/// and intact are kept. `mirror` is the `http://` address of a folder with the four gzipped files.
pub fn fetch(name: Known, mirror: Option<&str>, cache: Option<&Path>) -> Result<PathBuf, DataError> {
    let address = mirror.unwrap_or(name.address()).trim_end_matches('/');
    if !address.starts_with("http://") {
        return Err(Problem::unexpected("an http:// address for --mirror", address).into());
    }
    let folder = cache.map_or_else(cache_folder, Path::to_owned).join(name.to_string());
    fs::create_dir_all(&folder).at(folder.display())?;
    for (file, checksum) in FILES.into_iter().zip(name.checksums()) {
        fetch_file(&format!("{address}/{file}.gz"), &folder, file, checksum)?;
    }
    Ok(folder)
}

fn fetch_file(url: &str, folder: &Path, file: &str, checksum: &str) -> Result<()> {
    let path = folder.join(file);
    if File::open(&path).is_ok_and(|kept| hash(kept, "", |_| Ok(())).is_ok_and(|found| found == checksum)) {
        return Ok(());
    }
    let minutes = |minutes| Some(Duration::from_mins(minutes));
    let request = ureq::get(url).config().timeout_connect(minutes(1)).timeout_recv_response(minutes(1));
    let response = request.timeout_recv_body(minutes(60)).build().call();
    let body = response.map_err(|error| Problem::Download(error.to_string()).at(url))?.into_body();

    // The file gets its name only once it is whole and checked.
    let mut partial = NamedTempFile::new_in(folder).at(folder.display())?;
    let found =
        hash(GzDecoder::new(body.into_reader()), url, |bytes| partial.write_all(bytes).at(path.display()))?;
    if found != checksum {
        return Err(Problem::unexpected(format!("the SHA-256 checksum {checksum}"), found).at(url));
    }
    partial.as_file().sync_all().at(path.display())?;
    partial.persist(&path).map(drop).map_err(|error| error.error).at(path.display())
}

/// The SHA-256 of what `source` gives, which is also handed to `copy`.
fn hash(source: impl Read, name: &str, mut copy: impl FnMut(&[u8]) -> Result<()>) -> Result<String> {
    let (mut source, mut hasher, mut buffer) = (source.take(MAX_FILE), Sha256::new(), vec![0; CHUNK]);
    while let len @ 1.. =
        source.read(&mut buffer).map_err(|error| Problem::Download(error.to_string()).at(name))?
    {
        hasher.update(&buffer[..len]);
        copy(&buffer[..len])?;
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;

    use flate2::read::GzEncoder;

    use super::*;

    /// The SHA-256 of "abc".
    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    /// Answers one request on loopback with "abc", gzipped, and returns the address.
    fn serve_once(status: &'static str) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            let mut body = Vec::new();
            GzEncoder::new(&b"abc"[..], Default::default()).read_to_end(&mut body).unwrap();
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
        });
        address
    }

    #[test]
    fn replaces_a_damaged_file_and_keeps_an_intact_one() {
        let cache = tempfile::tempdir().unwrap();
        fs::write(cache.path().join("file"), "ab").unwrap();
        fetch_file(&serve_once("200 OK"), cache.path(), "file", ABC).unwrap();
        assert_eq!(fs::read(cache.path().join("file")).unwrap(), b"abc");
        fetch_file(&serve_once("404 Not Found"), cache.path(), "file", ABC).unwrap();
    }

    #[test]
    fn a_failed_download_leaves_nothing() {
        for (status, cause) in [("200 OK", ABC), ("404 Not Found", "404; check")] {
            let (cache, mirror) = (tempfile::tempdir().unwrap(), serve_once(status));
            let error = fetch("MNIST".parse().unwrap(), Some(&mirror), Some(cache.path())).unwrap_err();
            assert_eq!(error.place, format!("{mirror}/train-images-idx3-ubyte.gz"));
            assert!(error.to_string().contains(cause), "{error}");
            assert_eq!(fs::read_dir(cache.path().join("mnist")).unwrap().count(), 0);
        }
    }
}
