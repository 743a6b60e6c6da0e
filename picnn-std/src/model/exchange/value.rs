//! What a tensor of the graph stands for: a constant, or a view of a layer's output.

use std::rc::Rc;

use picnn_core::Affine;

use super::stored::{Element, Stored};
use super::tensor::{MOST_AXES, Tensor, size};
use super::{Problem, require};
use crate::memory::zeros;

/// A scale below this takes every sum to 0, and dividing weights by it would lose their bits.
pub const LEAST_SCALE: f32 = 1e-30;

#[derive(Clone)]
pub enum Value {
    Computed(View),
    Real(Tensor<f32>),
    /// Sizes, indices and truth values.
    Whole(Tensor<i64>),
    Quantised(Rc<Quantised>),
    /// Floats, or the integers of weights. An operator is given those [decoded](Value::decoded).
    Stored(Stored),
}

/// A layer's output, in the shape that the file gives it. A transpose changes only the view, and values are
/// moved when an operator needs them in another order.
#[derive(Clone)]
pub struct View {
    /// Counted from 1, with 0 for the network's input.
    pub layer: usize,
    /// For a batch of one.
    pub dims: Vec<usize>,
    /// Its axes as they are stored, the outermost first.
    pub order: Vec<usize>,
    /// Whether the file takes its values for integers. They are held as floats.
    pub is_whole: bool,
}

impl View {
    pub fn in_order(layer: usize, dims: Vec<usize>) -> Self {
        Self { layer, order: (0..dims.len()).collect(), dims, is_whole: false }
    }

    /// The same view of another layer.
    pub fn of(&self, layer: usize) -> Self {
        Self { layer, ..self.clone() }
    }

    /// Axis n of the result is axis `order[n]` of this.
    pub fn transposed(&self, order: &[usize]) -> Self {
        let renamed = |&axis| order.iter().position(|&old| old == axis).unwrap_or(axis);
        Self {
            dims: order.iter().map(|&axis| self.dims[axis]).collect(),
            order: self.order.iter().map(renamed).collect(),
            ..*self
        }
    }
}

/// A constant whose values are `scale * (stored - zero)`. uint8 is taken as int8, and so as 128 less.
pub struct Quantised {
    pub stored: Stored,
    /// One for all values, or one for each index along the axis. So are the zeros.
    pub scales: Vec<f32>,
    pub zeros: Vec<i32>,
    pub axis: usize,
}

impl Quantised {
    pub fn checked(self) -> Result<Value, Problem> {
        let fits =
            |count: usize| count == 1 || (count > 0 && self.stored.dims.get(self.axis) == Some(&count));
        require(fits(self.scales.len()) && fits(self.zeros.len()), "scales that do not fit their tensor")?;
        require(self.scales.iter().all(|scale| scale.is_finite()), "a scale that is no number")?;
        Ok(Value::Quantised(Rc::new(self)))
    }

    /// How many neighbouring values have one scale and zero.
    fn run(&self) -> usize {
        let first = if self.scales.len().max(self.zeros.len()) > 1 { self.axis.saturating_add(1) } else { 0 };
        size(self.stored.dims.get(first..).unwrap_or_default()).max(1)
    }

    /// The scale and zero of the value at an index.
    pub fn affine_at(&self, index: usize) -> Affine {
        let channel = index / self.run();
        Affine {
            scale: self.scales[channel % self.scales.len()],
            zero: self.zeros[channel % self.zeros.len()],
        }
    }

    /// Its one scale, if int8 values of that scale can hold it.
    pub fn affine(&self) -> Option<Affine> {
        let (&[scale], &[zero]) = (&self.scales[..], &self.zeros[..]) else { return None };
        let are_bytes = i8::try_from(zero).is_ok() && self.is_within(-128);
        (are_bytes && scale.is_normal() && scale > 0.0).then_some(Affine { scale, zero })
    }

    /// Whether its numbers are what int8 kernels take: from -127 to 127, with 0 for 0.
    pub fn is_symmetric(&self) -> bool {
        self.zeros.iter().all(|&zero| zero == 0) && self.is_within(-127)
    }

    /// Whether its numbers are all from `least` to 127.
    fn is_within(&self, least: i8) -> bool {
        let bytes = self.stored.bytes();
        let least_of = |flip: u8| bytes.iter().fold(i8::MAX, |least, byte| least.min((byte ^ flip) as i8));
        match self.stored.element {
            Element::I8 => least_of(0) >= least,
            Element::U8 => least_of(128) >= least,
            _ => bytes
                .as_chunks()
                .0
                .iter()
                .all(|&word| (least.into()..=127).contains(&i32::from_le_bytes(word))),
        }
    }

    /// Its numbers, if they are int8 with no zero, and its scales are such as a layer takes.
    pub fn plain_bytes(&self) -> Option<&[i8]> {
        let is_plain = self.stored.element == Element::I8
            && self.zeros.iter().all(|&zero| zero == 0)
            && self.scales.iter().all(|&scale| scale >= LEAST_SCALE);
        is_plain.then(|| bytemuck::cast_slice(self.stored.bytes()))
    }

    fn write_real(&self, to: &mut [f32]) {
        let run = self.run();
        let shift = if self.stored.element == Element::U8 { 128.0 } else { 0.0 };
        let affines = self.scales.iter().cycle().zip(self.zeros.iter().cycle());
        for (index, (to, (&scale, &zero))) in to.chunks_mut(run).zip(affines).enumerate() {
            let zero = f64::from(zero) + shift;
            self.stored.write_whole(index * run, to, |stored| {
                ((f64::from(stored) - zero) * f64::from(scale)) as f32
            });
        }
    }
}

impl From<f32> for Value {
    fn from(number: f32) -> Self {
        Self::Real(Tensor::scalar(number))
    }
}

impl From<&[i64]> for Value {
    fn from(list: &[i64]) -> Self {
        Self::Whole(Tensor::list(list.to_vec()))
    }
}

impl Value {
    pub fn dims(&self) -> &[usize] {
        match self {
            Self::Computed(view) => &view.dims,
            Self::Real(tensor) => &tensor.dims,
            Self::Whole(tensor) => &tensor.dims,
            Self::Quantised(quantised) => &quantised.stored.dims,
            Self::Stored(stored) => &stored.dims,
        }
    }

    pub fn is_computed(&self) -> bool {
        matches!(self, Self::Computed(_))
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Whole(_) | Self::Computed(View { is_whole: true, .. }))
    }

    pub fn view(&self) -> Result<&View, Problem> {
        match self {
            Self::Computed(view) => Ok(view),
            _ => Err("a constant where a computed input must be".into()),
        }
    }

    pub fn check_constant(&self) -> Result<(), Problem> {
        require(!self.is_computed(), "a computed input where a constant must be")
    }

    /// The same, with integers out of the file's bytes.
    pub fn decoded(&self) -> Result<Self, Problem> {
        match self {
            Self::Stored(stored) if stored.element.is_whole() => stored.whole(i64::from).map(Self::Whole),
            _ => Ok(self.clone()),
        }
    }

    /// A constant's numbers.
    pub fn real(&self) -> Result<Tensor<f32>, Problem> {
        if let Self::Real(tensor) = self {
            return Ok(tensor.clone());
        }
        self.check_constant()?;
        let mut values = zeros(size(self.dims()))?;
        self.write_real(&mut values)?;
        Tensor::new(self.dims().into(), values)
    }

    /// The same into `to`, which has room for just those.
    pub fn write_real(&self, to: &mut [f32]) -> Result<(), Problem> {
        match self {
            Self::Computed(_) => self.check_constant()?,
            Self::Real(tensor) => to.copy_from_slice(&tensor.values),
            Self::Whole(tensor) => {
                to.iter_mut().zip(&*tensor.values).for_each(|(to, &value)| *to = value as f32)
            }
            Self::Quantised(quantised) => quantised.write_real(to),
            Self::Stored(stored) if stored.element.is_whole() => {
                stored.write_whole(0, to, |value| value as f32)
            }
            Self::Stored(stored) => stored.write_floats(to),
        }
        Ok(())
    }

    pub fn number(&self) -> Result<f32, Problem> {
        match self.real()?.values[..] {
            [number] => Ok(number),
            _ => Err(format!("a tensor of shape {:?} where one number must be", self.dims()).into()),
        }
    }

    pub fn whole(&self) -> Result<&Tensor<i64>, Problem> {
        match self {
            Self::Whole(tensor) => Ok(tensor),
            Self::Computed(_) => Err("indices or sizes that depend on the input".into()),
            _ => Err("indices or sizes that are not whole numbers".into()),
        }
    }

    /// A constant that has a number or two for each axis.
    pub fn list(&self) -> Result<&[i64], Problem> {
        let list = &self.whole()?.values;
        require(list.len() <= 2 * MOST_AXES, format_args!("a list of {} sizes or axes", list.len()))?;
        Ok(list)
    }
}
