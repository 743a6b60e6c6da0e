//! The layers that join, cut and move tensors.

use super::layout::{CHANNELS_FIRST, axis_number};
use super::writer::{Value, Writer, int, text};
use crate::{Axis, Fill, Shape};

impl Writer {
    pub fn concat(&mut self, inputs: &[Value], axis: Axis, output: Shape) -> Value {
        let are_flat = axis == Axis::Channels && inputs.iter().all(|input| input.dims.len() == 1);
        let are_constant = inputs.iter().all(|input| input.is_constant);
        let prepare = |input: &Value| {
            let input = if are_flat { input.clone() } else { self.maps(input) };
            if are_constant { input } else { self.for_each_sample(input) }
        };
        let inputs: Vec<Value> = inputs.iter().map(prepare).collect();
        let others: Vec<String> = inputs[1..].iter().map(|input| input.name.clone()).collect();
        let y = self.node("Concat", &inputs[0], &others, vec![int("axis", axis_number(axis))]);
        if are_flat { y.as_flat(output.channels) } else { y.as_maps(output) }
    }

    /// So many cells along `axis`, from the `first` on. A `step` below 0 goes backwards.
    pub fn slice(&mut self, x: &Value, axis: Axis, first: usize, step: i64, count: usize) -> Value {
        let x = if axis == Axis::Channels { x.clone() } else { self.maps(x) };
        let last = first as i64 + (count as i64 - 1) * step;
        let end = match last + step.signum() {
            // It would count from the other end.
            -1 => i64::MIN,
            end => end,
        };
        let lists =
            [first as i64, end, axis_number(axis) as i64, step].map(|value| self.signed_list(&[value]));
        let mut y = self.node("Slice", &x, &lists, vec![]);
        y.dims[axis_number(axis) - 1] = count;
        y.shape = x.shape.with_side(axis, count);
        y
    }

    pub fn shuffle(&mut self, x: &Value, groups: usize) -> Value {
        let Shape { rows, columns, channels } = x.shape;
        let grouped = self.reshape(x, vec![groups, channels / groups, rows, columns]);
        let shuffled = self.transpose(&grouped, &[2, 1, 3, 4]);
        self.maps(&shuffled)
    }

    /// `sides` are the rows, columns and channels that come before, then those that come after.
    pub fn pad(&mut self, x: &Value, sides: [[usize; 3]; 2], fill: Fill, value: f32) -> Value {
        let x = self.maps(x);
        let pads = sides.map(|[rows, columns, channels]| [0, channels, rows, columns]);
        let mut others = vec![self.list(pads.as_flattened())];
        others.extend((fill == Fill::Constant).then(|| self.number(value)));
        let grow = |shape: Shape, axis: Axis| {
            shape.with_side(axis, sides[0][axis as usize] + shape.side(axis) + sides[1][axis as usize])
        };
        let output = CHANNELS_FIRST.into_iter().fold(x.shape, grow);
        // The fills have ONNX's names.
        self.node("Pad", &x, &others, vec![text("mode", fill.name())]).as_maps(output)
    }
}
