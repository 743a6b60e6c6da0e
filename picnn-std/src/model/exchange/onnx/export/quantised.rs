//! int8 layers, in the QDQ form: float operators, with their inputs and outputs rounded to bytes and back.

use picnn_core::Affine;

use super::proto::{self, INT8};
use super::twin::{Rounding, Twin};
use super::writer::{Value, Writer, int};
use crate::Result;
use crate::memory::collect;

impl Writer {
    /// `x` rounded to a scale, if there is one.
    pub fn round(&mut self, x: Value, scale: Option<Affine>) -> Value {
        let Some(Affine { scale, zero }) = scale else { return x };
        let rule = [self.number(scale), self.constant(INT8, &[], vec![zero as u8])];
        let bytes = self.node("QuantizeLinear", &x, &rule, vec![]);
        self.node("DequantizeLinear", &bytes, &rule, vec![])
    }

    /// A layer's weights, whose `axis` is that of its maps.
    pub fn weights(&mut self, twin: &Twin, dims: &[usize], axis: usize, values: &[f32]) -> Result<String> {
        let Some(Rounding { weights: scales, .. }) = &twin.int8 else { return self.floats(dims, values) };
        let runs = values.chunks(dims[axis + 1..].iter().product()).zip(scales.iter().cycle());
        let bytes =
            runs.flat_map(|(run, scale)| run.iter().map(move |weight| (weight / scale).round() as i8 as u8));
        let bytes = self.constant(INT8, dims, collect(values.len(), bytes)?);
        let zeros = self.constant(INT8, &[scales.len()], collect(scales.len(), std::iter::repeat(0))?);
        let scales = self.floats(&[scales.len()], scales)?;
        Ok(self.push("DequantizeLinear", vec![bytes, scales, zeros], vec![int("axis", axis)]))
    }

    /// An int8 layer's are whole numbers, in the unit of its sums.
    pub fn biases(&mut self, twin: &Twin) -> Result<String> {
        let biases = &twin.part.biases;
        let dims = [biases.len()];
        let Some(Rounding { input, weights, .. }) = &twin.int8 else { return self.floats(&dims, biases) };
        let units = collect(weights.len(), weights.iter().map(|scale| scale * input.scale))?;
        let whole = biases.iter().zip(&units).map(|(bias, unit)| (bias / unit).round() as i32);
        let whole =
            self.constant(proto::INT32, &dims, collect(4 * biases.len(), whole.flat_map(i32::to_le_bytes))?);
        let units = self.floats(&dims, &units)?;
        Ok(self.push("DequantizeLinear", vec![whole, units], vec![int("axis", 0)]))
    }
}
