//! An operator's options as a list of named values.
//!
//! Each operator lists its options once. Network files, XML and model files all read and write that list, and so
//! need no code for any one operator.

use crate::error::each;
use crate::{Axes, Axis, Kind, Shape, Window};

/// The value of an option.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the types explain the variants")]
pub enum Value {
    Count(usize),
    Real(f32),
    Flag(bool),
    /// An index into these names.
    Choice(usize, &'static [&'static str]),
    /// For the rows and the columns.
    Pair([usize; 2]),
    /// For the rows, the columns and the channels.
    Triple([usize; 3]),
    Axes(Axes),
    Order([Axis; 3]),
    Window(Window),
}

/// One option of a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attribute {
    /// Its name in a network file.
    pub key: &'static str,
    /// Its value, whose variant is the same for every layer of a kind.
    pub value: Value,
    /// Whether a network file must give it.
    pub required: bool,
}

/// A layer's options. See [`Kind::attributes`].
#[derive(Clone, Copy, Debug)]
pub struct Attributes {
    list: [Attribute; Self::MOST],
    len: usize,
    /// Whether the list's values are being put into a layer, and not taken from one.
    storing: bool,
}

/// Methods that exchange a field of some type with the next value of the list.
macro_rules! fields {
    ($($method:ident($type:ty) => $variant:ident),*) => {$(
        pub(super) const fn $method(&mut self, key: &'static str, field: &mut $type) -> &mut Self {
            if let Value::$variant(value) = self.exchange(key, Value::$variant(*field)) {
                *field = value;
            }
            self
        }
    )*};
}

/// Exchanges a field whose type has `ALL` its values and their `NAMES`.
macro_rules! choice {
    ($list:expr, $key:literal, $field:expr, $type:ty) => {
        *$field = <$type>::ALL[$list.choice($key, *$field as usize, <$type>::NAMES)]
    };
}
pub(super) use choice;

impl Attributes {
    const MOST: usize = 5;

    /// The options.
    pub const fn as_slice(&self) -> &[Attribute] {
        self.list.split_at(self.len).0
    }

    /// The same, to change their values.
    pub const fn as_mut_slice(&mut self) -> &mut [Attribute] {
        self.list.split_at_mut(self.len).0
    }

    fields!(
        count(usize) => Count, real(f32) => Real, flag(bool) => Flag, pair([usize; 2]) => Pair,
        triple([usize; 3]) => Triple, axes(Axes) => Axes, order([Axis; 3]) => Order, window(Window) => Window
    );

    pub(super) const fn shape(&mut self, key: &'static str, shape: &mut Shape) -> &mut Self {
        let mut sides = shape.sides();
        self.triple(key, &mut sides);
        *shape = Shape::new(sides[0], sides[1], sides[2]);
        self
    }

    pub(super) const fn choice(
        &mut self,
        key: &'static str,
        index: usize,
        names: &'static [&'static str],
    ) -> usize {
        match self.exchange(key, Value::Choice(index, names)) {
            Value::Choice(chosen, _) if chosen < names.len() => chosen,
            _ => index,
        }
    }

    /// Says that the option before has no default.
    pub(super) const fn required(&mut self) {
        self.list[self.len - 1].required = true;
    }

    const fn exchange(&mut self, key: &'static str, value: Value) -> Value {
        if !self.storing {
            self.list[self.len] = Attribute { key, value, required: false };
        }
        self.len += 1;
        self.list[self.len - 1].value
    }
}

impl Kind {
    /// Its options, by name.
    pub const fn attributes(mut self) -> Attributes {
        let blank = Attribute { key: "", value: Value::Flag(false), required: false };
        let mut attributes = Attributes { list: [blank; _], len: 0, storing: false };
        self.visit(&mut attributes);
        attributes
    }

    /// The same kind with the values of these options, which are in the order that it gives its own.
    pub const fn with_attributes(mut self, given: &Attributes) -> Self {
        let mut attributes = self.attributes();
        each!(index in 0..given.len => { attributes.list[index].value = given.list[index].value });
        self.visit(&mut Attributes { len: 0, storing: true, ..attributes });
        self
    }
}
