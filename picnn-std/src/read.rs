//! Reading a whole file, up to a limit.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

/// A file of at most `limit` bytes.
pub(crate) fn bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path).map_err(Error::io("read", path))?, vec![]);
    // A pipe has no length to go by.
    let is_too_long = file.metadata().is_ok_and(|file| file.len() > limit)
        || file.take(limit + 1).read_to_end(&mut bytes).map_err(Error::io("read", path))? as u64 > limit;
    if is_too_long {
        let problem = format!("it has more than {limit} bytes, the limit for its kind of file");
        return Err(Error::Text(problem).in_file(path));
    }
    Ok(bytes)
}

/// The same as text, in UTF-8 or in the encoding that its byte-order mark names.
pub(crate) fn text(path: &Path, limit: u64) -> Result<String> {
    let bytes = bytes(path, limit)?;
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(&bytes[..]);
    std::io::read_to_string(decoded).map_err(Error::io("read", path))
}
