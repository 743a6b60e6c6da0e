//! The `.picnn` model file. `docs/formats.md` has its layout.

mod appendix;
mod embed;
mod fixed_record;
mod layers;
mod read;
mod record;
mod write;

pub use appendix::Region;
pub use read::ModelFile;
pub use write::{Contents, Extras};

const MAGIC: [u8; 8] = *b"\x89PICNN\r\n";

/// The header's words after the magic number: the version, the checksum of all that follows it, the
/// file's length, the input's rows, columns and channels, the [`Pictures`], and the sections' lengths.
const HEADER_WORDS: usize = 7 + SECTIONS;
const HEADER_BYTES: usize = MAGIC.len() + 4 * HEADER_WORDS;
const CHECKED_FROM: usize = MAGIC.len() + 8;

/// The layers, the scaling, θ, the class names and the column names. Each is padded to whole words.
const SECTIONS: usize = 5;

/// A bit of the word that has the [`Pictures`]. See [`Extras::planar_rows`].
const PLANAR_ROWS: u32 = 1 << 8;

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// Whether a model learned from pictures, and what they were like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pictures {
    /// It learned from something else, so its preprocessing does not suit pictures.
    #[default]
    No,
    /// Their backgrounds varied.
    Mixed,
    /// Light on dark.
    OnDark,
    /// Dark on light, as on paper.
    OnLight,
    /// Light strokes in the middle of a dark square, as in MNIST.
    StrokesOnDark,
    /// The same, dark on light.
    StrokesOnLight,
    /// An imported file said how to scale them. picnn-std gives such a model floats as they are.
    Declared,
}

impl Pictures {
    /// Every kind. A model file stores the index, so new ones go last.
    pub const ALL: [Self; 7] = [
        Self::No,
        Self::Mixed,
        Self::OnDark,
        Self::OnLight,
        Self::StrokesOnDark,
        Self::StrokesOnLight,
        Self::Declared,
    ];

    /// Its name in an XML file.
    pub const fn name(self) -> &'static str {
        ["no", "mixed", "on_dark", "on_light", "strokes_on_dark", "strokes_on_light", "declared"]
            [self as usize]
    }
}

/// The little-endian word at `index`.
const fn word(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes([bytes[4 * index], bytes[4 * index + 1], bytes[4 * index + 2], bytes[4 * index + 3]])
}

#[cfg(target_endian = "big")]
compile_error!("picnn reads weights in place, and so needs a little-endian target");
