//! The `.picnn` model file. `docs/formats.md` has its layout.

mod embed;
mod read;
mod record;
mod write;

pub use read::ModelFile;
pub use write::Contents;

const MAGIC: [u8; 8] = *b"\x89PICNN\r\n";

/// The newest version of the format.
pub const FORMAT_VERSION: u32 = 2;

/// The header's words after the magic number: the version, the checksum of all that follows it, the
/// file's length, the input's rows, columns and channels, the [`Pictures`], and the sections' lengths.
const HEADER_WORDS: usize = 7 + SECTIONS;
const HEADER_BYTES: usize = MAGIC.len() + 4 * HEADER_WORDS;
const CHECKED_FROM: usize = MAGIC.len() + 8;

/// The layers, the scaling, θ, the class names and the column names. Each is padded to whole words.
const SECTIONS: usize = 5;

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
}

impl Pictures {
    /// Every kind. A model file stores the index, so new ones go last.
    pub const ALL: [Self; 6] =
        [Self::No, Self::Mixed, Self::OnDark, Self::OnLight, Self::StrokesOnDark, Self::StrokesOnLight];

    /// Its name in an XML file.
    pub const fn name(self) -> &'static str {
        ["no", "mixed", "on_dark", "on_light", "strokes_on_dark", "strokes_on_light"][self as usize]
    }
}

/// Why some bytes are not a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages explain the variants")]
pub enum FileError {
    #[error("it does not start as a .picnn model does: give a file that `picnn train` saved")]
    NotAModel,
    #[error("it has format version {0}, and this picnn reads up to {FORMAT_VERSION}: update picnn")]
    Version(u32),
    #[error("it has {found} bytes, and should have {expected}: it was cut short, so copy it again")]
    Short { expected: usize, found: usize },
    #[error("its checksum is {found:08x}, and should be {expected:08x}: it is damaged, so copy it again")]
    Checksum { expected: u32, found: u32 },
    #[error("its {0} cannot be understood: it was written by a newer picnn or by another program")]
    Malformed(&'static str),
    #[error(
        "its bytes do not start at a multiple of 4 in memory: use `include_model!`, or an aligned buffer"
    )]
    Misaligned,
}

impl FileError {
    /// The message without its numbers, which a compile-time panic cannot print.
    const fn summary(self) -> &'static str {
        match self {
            Self::NotAModel => "the file is not a .picnn model",
            Self::Version(_) | Self::Malformed(_) => "the model was written by a newer picnn",
            _ => "the model file is damaged",
        }
    }
}

/// The little-endian word at `index`.
const fn word(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes([bytes[4 * index], bytes[4 * index + 1], bytes[4 * index + 2], bytes[4 * index + 3]])
}

#[cfg(target_endian = "big")]
compile_error!("picnn reads weights in place, and so needs a little-endian target");
