//! What the header of an IDX or `.npy` file says of its values.

/// A type of value, with its size in bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Unsigned(usize),
    Signed(usize),
    Float(usize),
    /// UTF-32, padded with zeros.
    Text(usize),
}

pub struct Header {
    pub element: Element,
    pub dimensions: Vec<u64>,
    pub big_endian: bool,
    /// Whether the first index varies fastest, rather than the last.
    pub fortran_order: bool,
    /// Its own length in bytes.
    pub len: u64,
}

impl Header {
    pub fn element_size(&self) -> usize {
        let (Element::Unsigned(size) | Element::Signed(size) | Element::Float(size) | Element::Text(size)) =
            self.element;
        size
    }

    pub fn bits(&self, bytes: &[u8]) -> u64 {
        let append = |bits, &byte| bits << 8 | u64::from(byte);
        if self.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
    }

    pub fn number(&self, bytes: &[u8]) -> f64 {
        let bits = self.bits(bytes);
        match self.element {
            Element::Signed(size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Element::Float(4) => f32::from_bits(bits as u32).into(),
            Element::Float(_) => f64::from_bits(bits),
            _ => bits as f64,
        }
    }
}
