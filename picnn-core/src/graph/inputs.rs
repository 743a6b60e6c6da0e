//! The edges of the graph.

use core::fmt;

use crate::MAX_INPUTS;
use crate::error::each;

/// The outputs that a layer reads. Layers are numbered from 1, and 0 is the network's input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Inputs {
    numbers: [u16; MAX_INPUTS],
    /// It may be past the room that there is, which planning then refuses.
    len: u16,
}

impl Inputs {
    /// Stands for the layer before, whatever its number.
    const BEFORE: u16 = u16::MAX;

    /// No input, as a constant has.
    pub const NONE: Self = Self { numbers: [0; MAX_INPUTS], len: 0 };

    /// The layer before.
    pub const PREVIOUS: Self = Self::NONE.then(None);

    /// These outputs, in this order.
    pub const fn of(numbers: &[usize]) -> Self {
        Self::NONE.then_all(numbers)
    }

    /// With one more, where `None` is the layer before.
    pub const fn then(mut self, number: Option<usize>) -> Self {
        self.len = self.len.saturating_add(1);
        self.with(self.len as usize - 1, number)
    }

    pub(crate) const fn then_all(mut self, numbers: &[usize]) -> Self {
        each!(index in 0..numbers.len() => { self = self.then(Some(numbers[index])) });
        self
    }

    /// With another number in place of one that it has.
    pub(crate) const fn with(mut self, index: usize, number: Option<usize>) -> Self {
        if index < self.len() && index < MAX_INPUTS {
            self.numbers[index] = match number {
                Some(number) if number < Self::BEFORE as usize => number as u16,
                Some(_) => Self::BEFORE - 1,
                None => Self::BEFORE,
            };
        }
        self
    }

    /// How many there are.
    pub const fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether there are none.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// One of them as it was given, with `None` for the layer before.
    pub const fn given(&self, index: usize) -> Option<usize> {
        match self.numbers[index % MAX_INPUTS] {
            Self::BEFORE => None,
            number => Some(number as usize),
        }
    }

    /// One of them, when they are the inputs of layer `reader`.
    pub const fn source(&self, index: usize, reader: usize) -> usize {
        match self.given(index) {
            Some(number) => number,
            None => reader.saturating_sub(1),
        }
    }

    /// Each of them [as it was given](Inputs::given).
    pub fn iter(&self) -> impl Iterator<Item = Option<usize>> + use<> {
        let inputs = *self;
        (0..self.len().min(MAX_INPUTS)).map(move |index| inputs.given(index))
    }
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
