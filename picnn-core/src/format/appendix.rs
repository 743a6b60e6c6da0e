//! What follows the five sections from version 4 on: the region, and the exemplars.
//!
//! It is read only when it is asked for, so firmware that has no use for it has no code for it.

use bytemuck::{cast_slice, try_cast_slice};

use super::layers::{Layers, write_counted};
use crate::{Exemplars, FileError};

pub(super) const VERSION: usize = 4;

/// The part of a camera's frame that a model looks at, in fractions of the frame's width and height.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Region {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

impl Region {
    /// All of the frame.
    pub const WHOLE: Self = Self { left: 0.0, top: 0.0, width: 1.0, height: 1.0 };

    /// Whether it has an area, and lies within the frame but for rounding.
    pub fn is_within_frame(self) -> bool {
        let fits = |start: f32, len: f32| start >= 0.0 && len > 0.0 && start + len <= 1.0 + 1e-5;
        fits(self.left, self.width) && fits(self.top, self.height)
    }
}

impl From<[f32; 4]> for Region {
    fn from([left, top, width, height]: [f32; 4]) -> Self {
        Self { left, top, width, height }
    }
}

impl From<Region> for [f32; 4] {
    fn from(Region { left, top, width, height }: Region) -> Self {
        [left, top, width, height]
    }
}

#[derive(Default)]
pub(super) struct Appendix<'a> {
    pub region: Option<Region>,
    pub exemplars: Exemplars<'a>,
}

impl<'a> Appendix<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, FileError> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let malformed = FileError::Malformed("region or list of exemplars");
        let mut rest = Layers { bytes, version: VERSION };
        let lists = [rest.take_counted(), rest.take_counted(), rest.take_counted()];
        let ([Some(region), Some(cosines), Some(features)], []) = (lists, rest.bytes) else {
            return Err(malformed);
        };
        let floats = |bytes: &'a [u8]| match bytes.len() % 4 {
            0 => try_cast_slice::<u8, f32>(bytes).map_err(|_| FileError::Misaligned),
            _ => Err(malformed),
        };
        let region = match *floats(region)? {
            [] => None,
            [left, top, width, height] => Some(Region { left, top, width, height }),
            _ => return Err(malformed),
        };
        let exemplars = Exemplars { least_cosines: floats(cosines)?, features: cast_slice(features) };
        Ok(Self { region, exemplars })
    }

    pub fn is_empty(&self) -> bool {
        self.region.is_none() && self.exemplars.least_cosines.is_empty()
    }

    pub fn write(&self, sink: &mut dyn FnMut(&[u8])) {
        if self.is_empty() {
            return;
        }
        write_counted(cast_slice(self.region.map(<[f32; 4]>::from).as_slice()), sink);
        write_counted(cast_slice(self.exemplars.least_cosines), sink);
        write_counted(cast_slice(self.exemplars.features), sink);
    }
}
