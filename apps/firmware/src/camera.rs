//! Handwritten digits in flash, in place of a camera. A program links only the sets that it uses.

/// A digit's 28x28 grey pixels, and which it is.
pub type Digit = (&'static [u8; 784], u8);

macro_rules! first {
    ($count:literal, $part:literal) => {{
        static IMAGES: [u8; $count * 784] =
            *include_bytes!(concat!(env!("OUT_DIR"), "/", $part, "-images")).first_chunk().unwrap();
        static LABELS: [u8; $count] =
            *include_bytes!(concat!(env!("OUT_DIR"), "/", $part, "-labels")).first_chunk().unwrap();
        IMAGES.as_chunks().0.iter().zip(LABELS.iter().copied())
    }};
}

/// 4,000 digits to learn from.
pub fn training_digits() -> impl ExactSizeIterator<Item = Digit> {
    first!(4000, "train")
}

/// 1,000 others to test on.
pub fn test_digits() -> impl ExactSizeIterator<Item = Digit> {
    first!(1000, "t10k")
}

/// As many of those as a micro:bit has room for.
pub fn a_few_digits() -> impl ExactSizeIterator<Item = Digit> {
    first!(100, "t10k")
}
