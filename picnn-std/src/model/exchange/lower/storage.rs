//! Brings a view's values into the order and the three axes that a layer needs.

use super::Builder;
use crate::model::exchange::Problem;
use crate::model::exchange::tensor::{size, with_rank};
use crate::model::exchange::value::{Value, View};
use crate::{Axes, Axis, Layer, Shape};

/// The axes of a view that make a layer's rows, its columns and its channels.
pub struct Frame([Vec<usize>; 3]);

impl Frame {
    /// Cuts the view's axes into three runs, in each of which they have the same `key`. Axes of size 1 have `None`,
    /// unless they matter. Where it can, it keeps their order, and the shape that they are `stored` in.
    pub fn new<K: Ord>(
        view: &View,
        stored: Shape,
        key: impl Fn(usize) -> Option<K>,
    ) -> Result<Self, Problem> {
        let mut sorted = view.order.clone();
        sorted.sort_by_key(|&axis| key(axis));
        let is_uniform = |run: &Vec<usize>| {
            let keys: Vec<K> = run.iter().filter_map(|&axis| key(axis)).collect();
            keys.windows(2).all(|pair| pair[0] == pair[1])
        };
        for order in [&view.order, &sorted] {
            let mut fitting = cuts(order).filter(|frame| frame.0.iter().all(is_uniform)).peekable();
            let first = fitting.peek().map(|frame| Self(frame.0.clone()));
            if let Some(frame) = fitting.find(|frame| frame.shape(&view.dims) == stored).or(first) {
                return Ok(frame);
            }
        }
        Err(format!("a tensor of shape {:?}, which has too many axes for it", view.dims).into())
    }

    /// The frame whose channels are the view's innermost axis. It has the `stored` shape if it can.
    pub fn with_channels(view: &View, stored: Shape) -> Self {
        let (cells, channels) = view.order.split_at(view.order.len() - 1);
        let cut = |columns: usize| Self([&cells[..columns], &cells[columns..], channels].map(Vec::from));
        let same = (0..=cells.len()).map(cut).find(|frame| frame.shape(&view.dims) == stored);
        same.unwrap_or_else(|| cut(cells.len().saturating_sub(1)))
    }

    pub fn order(&self) -> Vec<usize> {
        self.0.concat()
    }

    /// The shape that holds a tensor of these `dims`.
    pub fn shape(&self, dims: &[usize]) -> Shape {
        self.0.each_ref().map(|run| run.iter().map(|&axis| dims[axis]).product()).into()
    }

    /// The layer's axis that holds one of the view's.
    pub fn holder(&self, axis: usize) -> Axis {
        Axis::ALL[self.0.iter().position(|run| run.contains(&axis)).unwrap_or(0)]
    }

    /// Those that hold some of the view's axes, leaving out any whose size in `dims` is 1.
    pub fn holders(&self, axes: &[usize], dims: &[usize]) -> Axes {
        let axes = axes.iter().filter(|&&axis| dims[axis] > 1);
        Axes::of(&axes.map(|&axis| self.holder(axis)).collect::<Vec<_>>())
    }

    /// The output of a layer that keeps the frame.
    pub fn value(&self, layer: usize, dims: Vec<usize>) -> Value {
        Value::Computed(View { order: self.order(), ..View::in_order(layer, dims) })
    }
}

/// Every way to cut `order` in three. The first gives the channels one axis, and the columns one.
fn cuts(order: &[usize]) -> impl Iterator<Item = Frame> {
    let from_short = |len: usize| (0..len).rev().chain([len]);
    from_short(order.len()).flat_map(move |channels| {
        from_short(channels).map(move |columns| {
            Frame([&order[..columns], &order[columns..channels], &order[channels..]].map(Vec::from))
        })
    })
}

/// The runs of `from` that are also runs of `to`, in the order of `from`.
fn blocks<'a>(from: &'a [usize], to: &[usize]) -> Vec<&'a [usize]> {
    from.chunk_by(|&axis, &next| to.windows(2).any(|pair| pair == [axis, next])).collect()
}

impl Builder {
    /// A frame in which `axes` are together, and apart from the others.
    pub fn frame_for(&self, view: &View, axes: &[usize]) -> Result<Frame, Problem> {
        let key = |axis| (view.dims[axis] > 1).then(|| axes.contains(&axis));
        Frame::new(view, self.draft[view.layer].shape, key)
    }

    /// A frame in which `axis` is by itself, even if its size is 1.
    pub fn frame_along(&self, view: &View, axis: usize) -> Result<Frame, Problem> {
        let key = |other| (view.dims[other] > 1 || other == axis).then_some(other == axis);
        Frame::new(view, self.draft[view.layer].shape, key)
    }

    /// The layer that has the view's values as the frame says.
    pub fn framed(&mut self, view: &View, frame: &Frame) -> Result<usize, Problem> {
        let layer = self.reordered(view, &frame.order())?;
        self.draft.reshape(layer, frame.shape(&view.dims))
    }

    /// The same for any value, which first gets the frame's rank. A constant becomes a layer, in `affine`.
    pub fn framed_value(
        &mut self,
        value: &Value,
        frame: &Frame,
        affine: Option<picnn_core::Affine>,
    ) -> Result<usize, Problem> {
        let order = frame.order();
        let dims = with_rank(value.dims(), order.len());
        let shape = frame.shape(&dims);
        match self.reshape(value, dims)? {
            Value::Computed(view) => self.framed(&view, frame),
            constant => {
                self.draft.constant(shape, constant.real()?.transposed(&order)?.into_values()?, affine)
            }
        }
    }

    /// The layer that has the view's values in the order of its own axes.
    pub fn in_order(&mut self, view: &View) -> Result<usize, Problem> {
        self.reordered(view, &(0..view.dims.len()).collect::<Vec<_>>())
    }

    /// The layer that gives an output of the graph, shaped as its last axes are.
    pub fn output(&mut self, view: &View, is_alone: bool) -> Result<usize, Problem> {
        let layer = self.in_order(view)?;
        let dims = with_rank(&view.dims, 2);
        let (rows, cell) = dims.split_at(dims.len() - 2);
        // A classifier's scores need no further layer, whatever axes of size 1 they have.
        let is_vector = dims.contains(&size(&dims));
        if is_alone && is_vector && (self.draft[layer].shape.pixels() == 1 || dims.len() == 2) {
            return Ok(layer);
        }
        self.draft.reshape(layer, Shape::new(size(rows), cell[0], cell[1]))
    }

    /// The layer that has the view's values with its axes in this order, in whatever shape.
    pub fn reordered(&mut self, view: &View, order: &[usize]) -> Result<usize, Problem> {
        let without_ones =
            |order: &[usize]| order.iter().copied().filter(|&axis| view.dims[axis] > 1).collect();
        let len = |axes: &[usize]| axes.iter().map(|&axis| view.dims[axis]).product::<usize>();
        let mut stored: Vec<usize> = without_ones(&view.order);
        let wanted: Vec<usize> = without_ones(order);
        let mut layer = view.layer;
        while stored != wanted {
            let blocks = blocks(&stored, &wanted);
            let place = |block: &[usize]| wanted.iter().position(|&axis| axis == block[0]);
            if let [first, second, third] = blocks[..] {
                let mut order = Axis::ALL;
                order.sort_by_key(|&axis| place(blocks[axis as usize]));
                return self.transpose_layer(layer, Shape::new(len(first), len(second), len(third)), order);
            }
            // The first block that is stored before one which it should follow goes to the end.
            let mut sorted: Vec<usize> = (0..blocks.len()).collect();
            sorted.sort_by_key(|&index| place(blocks[index]));
            let moved = sorted.windows(2).find(|pair| pair[1] < pair[0]).map_or(0, |pair| pair[1]);
            let [before, after] = [&blocks[..moved], &blocks[moved + 1..]].map(<[_]>::concat);
            let shape = Shape::new(len(&before), len(blocks[moved]), len(&after));
            layer = self.transpose_layer(layer, shape, [Axis::Rows, Axis::Channels, Axis::Columns])?;
            stored = [&before, &after, blocks[moved]].concat();
        }
        Ok(layer)
    }

    /// Transposes a layer's output, taken as of this `shape`.
    fn transpose_layer(&mut self, layer: usize, shape: Shape, order: [Axis; 3]) -> Result<usize, Problem> {
        let stored = self.draft[layer].shape;
        let is_within_cells = order[0] == Axis::Rows && stored.pixels() == shape.rows;
        if is_within_cells {
            return self.draft.moving(Layer::shuffle(shape.columns), &[layer]);
        }
        let layer = self.draft.reshape(layer, shape)?;
        self.draft.moving(Layer::transpose(order), &[layer])
    }
}
