//! Finds the handwritten digits in a camera frame, with no heap.
//!
//! [`find`] looks at the frame at full size, then at half, a quarter and so on, so that every pen is thin
//! at some size. At each it:
//!
//! 1. wipes out the lines of ruled and squared paper (`ruling`);
//! 2. works out how bright the paper is at each place, and what counts as ink there (`paper`);
//! 3. joins the ink into blobs (`blobs`), and drops those that are the rim of something (`flanks`);
//! 4. gathers broken digits and cuts touching ones apart (`mark`), and draws each as MNIST would (`glyph`);
//! 5. weighs a classifier's verdict against what lies around the mark (`surround`, `evidence`).
//!
//! Last, it drops the strays (`page`) and puts the digits in reading order (`rows`). The classifier is the
//! caller's: picnn-std's `DigitReader` brings the shipped model.
//!
//! ```
//! use picnn_core::digits::{Found, Frame, Verdict, find, scratch_len};
//!
//! let mut pixels = [200; 64 * 48];
//! (10..40).for_each(|y| pixels[y * 64 + 30..][..3].fill(20));
//!
//! let mut scratch = [0; scratch_len(64, 48)];
//! let mut found = [Found::EMPTY; 4];
//! let always_one = |_: &_, _| Ok(Verdict { digit: 1, confidence: 1.0, none: 0.0 });
//! let found = find(Frame::new(&pixels, 64, 48, 64)?, &mut scratch, &mut found, always_one)?;
//! assert_eq!((found.len(), found[0].digit.bounds.height), (1, 30));
//! # Ok::<(), picnn_core::Error>(())
//! ```

mod bits;
mod blobs;
mod evidence;
mod flanks;
mod frame;
mod glyph;
mod look;
mod mark;
mod page;
mod paper;
mod picture;
mod rows;
mod ruling;
mod scratch;
mod search;
mod sighting;
mod surround;

pub use evidence::Verdict;
pub use frame::{Bounds, Frame};
pub use glyph::{GLYPH_SIDE, Glyph};
pub use page::{Digit, Found};
pub use scratch::scratch_len;
pub use search::find;
