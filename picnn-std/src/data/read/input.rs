//! Opening a file, gzipped or not, and telling its format from its first bytes.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::data::dataset::CHUNK;
use crate::data::error::At;
use crate::data::{Problem, Result};

/// A gzipped file may unpack to this many times its size, or to [`ALWAYS_UNPACKED`] if that is more.
const MAX_RATIO: u64 = 200;
const ALWAYS_UNPACKED: u64 = 32 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Idx,
    Npy,
    Picture,
    /// Such as `.npz` and `.xlsx`.
    Zip,
    Text,
}

/// A file's contents, unpacked.
pub struct Input<'a> {
    pub name: String,
    pub format: Format,
    /// Its length or, if it is gzipped, the most that it may unpack to.
    pub most: u64,
    pub is_gzipped: bool,
    /// The file, if the contents can be read from it directly.
    pub file: Option<File>,
    pub contents: Box<dyn Read + 'a>,
}

impl Input<'static> {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let metadata = fs::metadata(path).at(&name)?;
        if !metadata.is_file() {
            return Err(Problem::unexpected("a file", "a folder, pipe or device").at(name));
        }
        let file = File::open(path).at(&name)?;
        let reader = BufReader::with_capacity(CHUNK, file.try_clone().at(&name)?);
        let input = Self::new(&name, reader, metadata.len()).at(&name)?;
        Ok(Self { file: (!input.is_gzipped).then_some(file), ..input })
    }
}

impl<'a> Input<'a> {
    pub fn from_bytes(name: &str, bytes: &'a [u8]) -> Result<Self> {
        Self::new(name, bytes, bytes.len() as u64).at(name)
    }

    fn new(name: &str, mut reader: impl BufRead + 'a, len: u64) -> io::Result<Self> {
        let is_gzipped = reader.fill_buf()?.starts_with(&[0x1f, 0x8b]);
        let most = if is_gzipped { most_unpacked(len) } else { len };
        let mut rest: Box<dyn Read> = match is_gzipped {
            true => Box::new(Unpacker { decoder: MultiGzDecoder::new(reader.take(u64::MAX)), unpacked: 0 }),
            false => Box::new(reader),
        };
        let mut start = Vec::new();
        rest.by_ref().take(32).read_to_end(&mut start)?;
        let format = match start[..] {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Format::Npy,
            [0, 0, 0x08..=0x0e, ..] => Format::Idx,
            [b'P', b'K', 3, 4, ..] => Format::Zip,
            // Some formats start with letters that a header row could, such as "BM" and "P1".
            _ if image::guess_format(&start).is_ok() && (!start.is_ascii() || start.contains(&0)) => {
                Format::Picture
            }
            _ => Format::Text,
        };
        let contents = Box::new(io::Cursor::new(start).chain(rest));
        Ok(Self { name: name.into(), format, most, is_gzipped, file: None, contents })
    }
}

/// Unpacks gzip, and fails as soon as it has given more than [`most_unpacked`] of what it has read.
struct Unpacker<R> {
    decoder: MultiGzDecoder<io::Take<R>>,
    unpacked: u64,
}

impl<R: BufRead> Read for Unpacker<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.decoder.read(buffer)?;
        self.unpacked += len as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.unpacked > most_unpacked(packed) { Err(too_packed()) } else { Ok(len) }
    }
}

fn most_unpacked(packed: u64) -> u64 {
    packed.saturating_mul(MAX_RATIO).max(ALWAYS_UNPACKED)
}

pub fn too_packed() -> io::Error {
    io::Error::other(format!(
        "it unpacks to over {MAX_RATIO} times its size; if that is right, gunzip it first"
    ))
}
