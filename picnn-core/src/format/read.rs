//! A model file as a checked view of bytes.

use super::appendix::{self, Appendix, Region};
use super::layers::Layers;
use super::{CHECKED_FROM, CRC, HEADER_BYTES, MAGIC, PLANAR_ROWS, Pictures, SECTIONS, word};
use crate::error::each;
use crate::runtime::RunChain;
use crate::{
    Error, Exemplars, FORMAT_VERSION, FileError, FixedPlan, Job, Layer, Plan, Runner, Scaling, Shape, Step,
};

/// A model file whose checksum and layout have been checked. Nothing is copied out of it.
#[derive(Clone, Copy, Debug)]
pub struct ModelFile<'a> {
    input: Shape,
    pictures: Pictures,
    planar_rows: bool,
    layers: Layers<'a>,
    layer_count: usize,
    scaling: &'a [u8],
    theta: &'a [u8],
    /// Each name ends with a zero byte.
    classes: &'a str,
    columns: &'a str,
    appendix: &'a [u8],
    len: usize,
}

impl<'a> ModelFile<'a> {
    /// Checks `bytes`, which may go on past the model's end, as a region of flash does.
    pub const fn parse(bytes: &'a [u8]) -> Result<Self, FileError> {
        match Self::model_in(bytes) {
            Ok(bytes) => Self::with_checksum(bytes, CRC.checksum(bytes.split_at(CHECKED_FROM).1)),
            Err(error) => Err(error),
        }
    }

    /// The same with a faster `crc32`, which must give zlib's checksum.
    pub fn parse_with(bytes: &'a [u8], crc32: impl FnOnce(&[u8]) -> u32) -> Result<Self, FileError> {
        let bytes = Self::model_in(bytes)?;
        Self::with_checksum(bytes, crc32(&bytes[CHECKED_FROM..]))
    }

    /// Those of the `bytes` that their header says the model takes.
    #[inline(always)]
    const fn model_in(bytes: &[u8]) -> Result<&[u8], FileError> {
        each!(index in 0..MAGIC.len() => {
            if index >= bytes.len() || bytes[index] != MAGIC[index] {
                return Err(FileError::NotAModel);
            }
        });
        if bytes.len() < HEADER_BYTES {
            return Err(FileError::Short { expected: HEADER_BYTES, found: bytes.len() });
        }
        let header = bytes.split_at(MAGIC.len()).1;
        let version = word(header, 0);
        let len = word(header, 2) as usize;
        if version == 0 || version > FORMAT_VERSION {
            return Err(FileError::Version(version));
        }
        if len > bytes.len() {
            return Err(FileError::Short { expected: len, found: bytes.len() });
        }
        Ok(bytes.split_at(if len > HEADER_BYTES { len } else { HEADER_BYTES }).0)
    }

    #[inline(always)]
    const fn with_checksum(bytes: &'a [u8], found: u32) -> Result<Self, FileError> {
        let header = bytes.split_at(MAGIC.len()).1;
        let expected = word(header, 1);
        if found != expected {
            return Err(FileError::Checksum { expected, found });
        }
        Self::from_checked(header, bytes.split_at(HEADER_BYTES).1)
    }

    const fn from_checked(header: &[u8], mut body: &'a [u8]) -> Result<Self, FileError> {
        let (len, mut sections) = (HEADER_BYTES + body.len(), [body; SECTIONS]);
        each!(index in 0..SECTIONS => {
            let bytes = word(header, 7 + index) as usize;
            if bytes > body.len() || bytes.next_multiple_of(4) > body.len() {
                return Err(FileError::Malformed("table of sections"));
            }
            (sections[index], body) = (body.split_at(bytes).0, body.split_at(bytes.next_multiple_of(4)).1);
        });
        let [layers, scaling, theta, classes, columns] = sections;
        let version = word(header, 0) as usize;
        let appendix = body;
        let has_excess = version < appendix::VERSION && !appendix.is_empty();
        if !scaling.len().is_multiple_of(8) || !theta.len().is_multiple_of(4) || has_excess {
            return Err(FileError::Malformed("table of sections"));
        }
        let (Ok(classes), Ok(columns), [] | [.., 0], [] | [.., 0]) =
            (str::from_utf8(classes), str::from_utf8(columns), classes, columns)
        else {
            return Err(FileError::Malformed("names"));
        };
        let kind = (word(header, 6) & !PLANAR_ROWS) as usize;
        if kind >= Pictures::ALL.len() {
            return Err(FileError::Malformed("kind of pictures"));
        }
        let pictures = Pictures::ALL[kind];
        let planar_rows = word(header, 6) & PLANAR_ROWS != 0;
        let input = Shape::new(word(header, 3) as usize, word(header, 4) as usize, word(header, 5) as usize);
        let layers = Layers { bytes: layers, version };
        let (mut rest, mut layer_count) = (layers, 0);
        while !rest.bytes.is_empty() {
            if rest.take().is_none() {
                return Err(FileError::Malformed("list of layers"));
            }
            layer_count += 1;
        }
        Ok(Self {
            input,
            pictures,
            planar_rows,
            layers,
            layer_count,
            scaling,
            theta,
            classes,
            columns,
            appendix,
            len,
        })
    }

    /// [`ModelFile::parse`] for a `const`.
    ///
    /// # Panics
    /// Where `parse` gives an error.
    pub const fn expect(bytes: &'a [u8]) -> Self {
        match Self::parse(bytes) {
            Ok(file) => file,
            Err(error) => panic!("{}", error.summary()),
        }
    }

    /// Plans its network at compile time. `N` is [`ModelFile::layer_count`].
    ///
    /// # Panics
    /// If `N` is not, or where [`FixedPlan::new`] does.
    pub const fn plan<const N: usize>(&self, job: Job) -> FixedPlan<N> {
        let plan = FixedPlan::new(self.input, &self.layer_array(), job);
        let (parameters, pairs) = (self.theta.len() / 4, self.scaling.len() / 8);
        assert!(
            plan.parameters() == parameters && (pairs <= 1 || pairs == self.input.channels),
            "the model's weights do not fit its layers"
        );
        plan
    }

    /// Its layers with `head` in place of the last: a network to train on its body, with
    /// [`Runner::with_head`].
    ///
    /// # Panics
    /// If `N` is not [`ModelFile::layer_count`].
    pub const fn with_head<const N: usize>(&self, head: Layer) -> [Layer; N] {
        let mut layers = self.layer_array();
        layers[N - 1] = head;
        layers
    }

    const fn layer_array<const N: usize>(&self) -> [Layer; N] {
        assert!(N == self.layer_count(), "the length must be the model's `layer_count()`");
        let mut layers = [Layer::flatten(); N];
        let mut rest = self.layers;
        each!(index in 0..N => { layers[index] = rest.take().expect("`parse` checked the layers").0 });
        layers
    }

    /// Plans its network at run time, in `steps`. That links every kernel.
    pub fn plan_within<'s>(&self, steps: &'s mut [Step], job: Job) -> Result<Plan<&'s mut [Step]>, Error> {
        let too_few =
            Error::Length { buffer: "the list of steps", expected: self.layer_count(), found: steps.len() };
        let steps = steps.get_mut(..self.layer_count()).ok_or(too_few)?;
        steps.iter_mut().zip(self.layers()).for_each(|(step, layer)| *step = Step::new(layer));
        Plan::within(self.input, steps, job)
    }

    /// A runner of its own plan, with its weights where they are and its own preprocessing.
    #[inline(always)] // see `Plan::run_chain`
    pub fn runner<'r>(
        &self,
        plan: &'r Plan<impl AsRef<[Step]>>,
        arena: &'r mut [f32],
    ) -> Result<Runner<'r>, Error>
    where
        'a: 'r,
    {
        self.runner_with(plan, arena, plan.run_chain())
    }

    #[inline(never)] // so that its temporaries are off the stack by the time the runner runs
    fn runner_with<'r>(
        &self,
        plan: &'r Plan<impl AsRef<[Step]>>,
        arena: &'r mut [f32],
        run_chain: Option<RunChain>,
    ) -> Result<Runner<'r>, Error>
    where
        'a: 'r,
    {
        Ok(Runner::within(plan, [&[], self.theta()?], arena, run_chain)?.scaling(self.scaling()?))
    }

    /// How many bytes the model takes.
    pub const fn byte_len(&self) -> usize {
        self.len
    }

    /// The shape of a sample.
    pub const fn input(&self) -> Shape {
        self.input
    }

    /// Whether it learned from pictures.
    pub const fn pictures(&self) -> Pictures {
        self.pictures
    }

    /// See [`Extras::planar_rows`](super::Extras::planar_rows).
    pub const fn has_planar_rows(&self) -> bool {
        self.planar_rows
    }

    /// How many layers it has.
    pub const fn layer_count(&self) -> usize {
        self.layer_count
    }

    /// Its layers.
    pub fn layers(&self) -> impl Iterator<Item = Layer> {
        let mut rest = self.layers;
        core::iter::from_fn(move || rest.take()).map(|(layer, _)| layer)
    }

    /// A name for each layer, which is empty where it has none.
    pub fn layer_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut rest = self.layers;
        core::iter::from_fn(move || rest.take()).map(|(_, name)| name)
    }

    /// The layer at `index`, from 0.
    pub const fn layer(&self, index: usize) -> Option<Layer> {
        let (mut rest, mut passed) = (self.layers, 0);
        while let Some((layer, _)) = rest.take() {
            if passed == index {
                return Some(layer);
            }
            passed += 1;
        }
        None
    }

    /// Its weights, in place.
    pub fn theta(&self) -> Result<&'a [f32], FileError> {
        bytemuck::try_cast_slice(self.theta).map_err(|_| FileError::Misaligned)
    }

    /// Its preprocessing, in place.
    pub fn scaling(&self) -> Result<Scaling<'a>, FileError> {
        bytemuck::try_cast_slice(self.scaling).map(Scaling).map_err(|_| FileError::Misaligned)
    }

    /// What [`Runner::is_unknown`] compares a sample with, in place. A model may have none.
    pub fn exemplars(&self) -> Result<Exemplars<'a>, FileError> {
        Appendix::read(self.appendix).map(|appendix| appendix.exemplars)
    }

    /// The part of a camera's frame that it was taught on, if it has been told.
    pub fn region(&self) -> Result<Option<Region>, FileError> {
        Appendix::read(self.appendix).map(|appendix| appendix.region)
    }

    /// Its classes, in the order of its outputs. A regression model has none.
    pub fn class_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.classes.split_terminator('\0')
    }

    /// The names of a sample's values, if it was trained on a table with a header.
    pub fn column_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.columns.split_terminator('\0')
    }
}
