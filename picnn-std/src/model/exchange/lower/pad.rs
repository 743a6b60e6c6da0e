//! Cells around a tensor.

use super::Builder;
use super::operands::Operands;
use super::slice::Run;
use super::storage::Frame;
use crate::memory::collect;
use crate::model::exchange::op::PadMode;
use crate::model::exchange::tensor::{axis, check_size, dimension};
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};
use crate::{Fill, Kind, Layer};

/// The cell of an axis of `len` that stands at a position beyond its ends.
fn source(mode: PadMode, position: i64, len: i64) -> usize {
    let folded =
        |period: i64, mirror: i64| position.rem_euclid(period).min(mirror - position.rem_euclid(period));
    (match mode {
        PadMode::Constant | PadMode::Edge => position.clamp(0, len - 1),
        PadMode::Reflect => folded((2 * len - 2).max(1), 2 * len - 2),
        PadMode::Symmetric => folded(2 * len, 2 * len - 1),
        PadMode::Wrap => position.rem_euclid(len),
    }) as usize
}

impl Builder {
    pub fn pad(&mut self, inputs: &Operands, mode: PadMode, in_pairs: bool) -> Result<Value, Problem> {
        let mut x = inputs.get(0)?.view().cloned().map(Value::Computed)?;
        let rank = x.dims().len();
        let cells = inputs.get(1)?.list()?;
        let axes = inputs.list(3)?.map_or_else(|| (0..rank as i64).collect(), Vec::from);
        require(
            cells.len() == 2 * axes.len(),
            format_args!("the padding {cells:?} for {} axes", axes.len()),
        )?;
        let mut sides = vec![[0; 2]; rank];
        for (entry, &given) in axes.iter().enumerate() {
            let pair =
                [0, 1].map(|side| cells[if in_pairs { 2 * entry + side } else { side * axes.len() + entry }]);
            let axis = if pair == [0, 0] { axis(given, rank)? } else { self.axis(&x, given)? };
            // Negative padding cuts cells off.
            let [before, after] = pair.map(|cells| dimension(cells.min(0).unsigned_abs()));
            let before = before?;
            let left = x.dims()[axis].saturating_sub(before).saturating_sub(after?);
            x = self.slice(&x, axis, Run::new(before, left))?;
            sides[axis] = [dimension(pair[0].max(0))?, dimension(pair[1].max(0))?];
        }
        // The value is rounded to the scale that it is padded in.
        if self.target != self.draft[x.view()?.layer].affine() && inputs.optional(2).is_some() {
            x = self.floats(&x)?;
        }
        self.pad_sides(&x, &sides, mode, inputs.number_or(2, 0.0)?)
    }

    /// `sides` has the cells before and after each axis.
    fn pad_sides(
        &mut self,
        x: &Value,
        sides: &[[usize; 2]],
        mode: PadMode,
        value: f32,
    ) -> Result<Value, Problem> {
        let view = x.view()?;
        let padded: Vec<usize> = (0..sides.len()).filter(|&axis| sides[axis] != [0, 0]).collect();
        let grown = |(&len, [before, after]): (&usize, &[usize; 2])| {
            len.saturating_add(*before).saturating_add(*after)
        };
        let dims: Vec<usize> = view.dims.iter().zip(sides).map(grown).collect();
        check_size(&dims)?;
        let widest = |&axis: &usize| sides[axis][0].max(sides[axis][1]);
        let fill = match mode {
            _ if padded.is_empty() => return Ok(x.clone()),
            PadMode::Constant => Fill::Constant,
            PadMode::Edge => Fill::Edge,
            PadMode::Symmetric if padded.iter().all(|axis| widest(axis) == 1) => Fill::Edge,
            PadMode::Reflect if padded.iter().all(|axis| widest(axis) < view.dims[*axis]) => Fill::Reflect,
            _ => return self.pad_by_slices(x, sides, mode),
        };
        let key =
            |axis| if padded.contains(&axis) { Some(Some(axis)) } else { (dims[axis] > 1).then_some(None) };
        let Ok(frame) = Frame::new(view, self.draft[view.layer].shape, key) else {
            // No three axes hold all that are padded, so one goes first.
            let mut first = vec![[0; 2]; sides.len()];
            let mut rest = sides.to_vec();
            std::mem::swap(&mut first[padded[0]], &mut rest[padded[0]]);
            let x = self.pad_sides(x, &first, mode, value)?;
            return self.pad_sides(&x, &rest, mode, value);
        };
        let mut before = [0; 3];
        let mut after = [0; 3];
        for &axis in &padded {
            let holder = frame.holder(axis) as usize;
            [before[holder], after[holder]] = sides[axis];
        }
        let layer = self.framed(view, &frame)?;
        let layer = self.draft.moving(Layer::new(Kind::Pad { before, after, fill, value }), &[layer])?;
        Ok(frame.value(layer, dims))
    }

    fn pad_by_slices(&mut self, x: &Value, sides: &[[usize; 2]], mode: PadMode) -> Result<Value, Problem> {
        sides.iter().enumerate().try_fold(x.clone(), |x, (axis, &[before, after])| {
            let len = x.dims()[axis];
            let positions = -(before as i64)..;
            let indices =
                collect(before + len + after, positions.map(|position| source(mode, position, len as i64)))?;
            self.take(&x, axis, &indices)
        })
    }
}
