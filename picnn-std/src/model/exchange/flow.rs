//! A tensor of another framework's graph.
//!
//! picnn stores everything channels last, and has no layers that only reorder values. So such a tensor is a
//! [`Flow`]: a layer's output, with the place that each of its values has there. Reshapes and transposes only
//! move those places about, and a dense layer takes them into its weights.

use super::padding::{NO_SIDES, Sides};
use super::tensor::{Tensor, size};
use super::{Problem, require};
use crate::Shape;
use crate::memory::collect;

#[derive(Clone)]
pub struct Flow {
    /// Counted from 1, with 0 for the network's input.
    pub layer: usize,
    /// In the other graph's own shape, whose first axis is a batch of one.
    pub places: Tensor<u32>,
    /// Whether nothing else reads the layer's output, so that the layer may be changed.
    pub alone: bool,
    /// Zeros around its stored maps, which the next window is to take as its padding.
    pub zeros: Sides,
    pub stored: Shape,
}

impl Flow {
    /// All of a layer's output, which has the shape `stored`.
    pub fn new(layer: usize, stored: Shape, places: Tensor<u32>) -> Self {
        Self { layer, places, alone: true, zeros: NO_SIDES, stored }
    }

    pub fn is_padded(&self) -> bool {
        self.zeros != NO_SIDES
    }

    /// The same values in other places. They must remain one sample's.
    pub fn rearranged(&self, places: Tensor<u32>) -> Result<Self, Problem> {
        require(
            places.dims.first() == Some(&1),
            format_args!("the shape {:?}, whose first axis is not the batch", places.dims),
        )?;
        Ok(Self { layer: self.layer, places, alone: self.alone, zeros: self.zeros, stored: self.stored })
    }

    /// With so many zeros before and after each of these axes, which must be the maps' rows or columns.
    pub fn with_zeros(&self, axes: impl Iterator<Item = (usize, [usize; 2])>) -> Result<Self, Problem> {
        let (mut flow, Shape { rows, columns, channels }) = (self.clone(), self.stored);
        for (axis, sides) in axes.filter(|(_, sides)| *sides != [0, 0]) {
            let (len, step) = (
                self.places.dims.get(axis),
                self.places.values.get(size(self.places.dims.get(axis + 1..).unwrap_or_default())),
            );
            let along = [(rows, columns * channels), (columns, channels)]
                .iter()
                .position(|&(cells, apart)| (len, step) == (Some(&cells), Some(&(apart as u32))));
            let along = along.ok_or("zeros along an axis that is not the rows or the columns")?;
            flow.zeros[along] = [0, 1].map(|side| flow.zeros[along][side].saturating_add(sides[side]));
        }
        Ok(flow)
    }
}

/// Where an operator has its channels.
#[derive(Clone, Copy, PartialEq)]
pub enum Channels {
    First,
    Last,
}

/// Places that follow one another.
pub fn in_order(dims: Vec<usize>) -> Result<Tensor<u32>, Problem> {
    let places = collect(size(&dims), 0..)?;
    Tensor::new(dims, places)
}

impl Channels {
    /// The order of axes that takes a tensor of this rank to channels last, or back.
    pub fn order(self, rank: usize, back: bool) -> Vec<usize> {
        let mut order: Vec<usize> = (0..rank).collect();
        match (self, order.get_mut(1..)) {
            (Self::First, Some(rest @ [_, ..])) if back => rest.rotate_right(1),
            (Self::First, Some(rest @ [_, ..])) => rest.rotate_left(1),
            _ => {}
        }
        order
    }
}
