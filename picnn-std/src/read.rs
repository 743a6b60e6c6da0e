//! Reading a whole file, up to a limit.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::buffer::Buffer;
use crate::{Error, Result};

/// A file of at most `limit` bytes.
pub(crate) fn bytes(path: &Path, limit: u64) -> Result<Buffer<u8>> {
    let failed = Error::io("read", path);
    let mut file = File::open(path).map_err(&failed)?;
    let too_long = || {
        Error::Text(format!("it has more than {limit} bytes, the limit for its kind of file")).in_file(path)
    };
    // A pipe has no length to go by.
    let len = file.metadata().map_or(0, |file| file.len());
    if len > limit {
        return Err(too_long());
    }
    if len > 0 {
        let mut bytes = Buffer::zeros(len as usize).map_err(|error| error.in_file(path))?;
        return file.read_exact(&mut bytes).map(|()| bytes).map_err(failed);
    }
    let mut bytes = vec![];
    file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > limit { Err(too_long()) } else { Ok(bytes.into()) }
}

/// The same as text, in UTF-8 or in the encoding that its byte-order mark names.
pub(crate) fn text(path: &Path, limit: u64) -> Result<String> {
    let bytes = bytes(path, limit)?;
    let mut text = String::new();
    text.try_reserve_exact(bytes.len()).map_err(|_| Error::Memory(bytes.len()).in_file(path))?;
    let mut decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(&bytes[..]);
    decoded.read_to_string(&mut text).map_err(Error::io("read", path))?;
    Ok(text)
}
