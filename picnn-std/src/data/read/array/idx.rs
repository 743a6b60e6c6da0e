//! The header of IDX, the format of MNIST.

use std::io::Read;

use super::header::{Element, Header};
use crate::data::Problem;

/// Two zeros, the type, the number of dimensions, then each dimension; everything is big-endian.
pub fn read_header(file: &mut dyn Read) -> Result<Header, Problem> {
    let mut word = [0; 4];
    file.read_exact(&mut word)?;
    let [_, _, code, count] = word;
    let element = match code {
        0x08 => Element::Unsigned(1),
        0x09 => Element::Signed(1),
        0x0b => Element::Signed(2),
        0x0c => Element::Signed(4),
        0x0d => Element::Float(4),
        0x0e => Element::Float(8),
        _ => return Err(Problem::unexpected("one of IDX's types", format!("type {code:#04x}"))),
    };
    let mut dimensions = Vec::new();
    for _ in 0..count {
        file.read_exact(&mut word)?;
        dimensions.push(u32::from_be_bytes(word).into());
    }
    Ok(Header { element, dimensions, big_endian: true, fortran_order: false, len: 4 + 4 * u64::from(count) })
}
