//! Decodes the attributes of convolutions, pools and resizes. A signal's window is a single row.

use super::node::Node;
use crate::Interpolation;
use crate::memory::copy_of;
use crate::model::exchange::graph::{Decoded, Graph};
use crate::model::exchange::op::{
    Channels, Coordinates, Kernels, NO_SIDES, Op, Pads, Placing, Pooling, Resampling, Rounding, Sliding,
};
use crate::model::exchange::tensor::{Tensor, dimension, dimensions};
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};

impl Node<'_> {
    /// An attribute that has a value for each of one or two axes, as rows and columns.
    fn pair(&self, name: &'static str, usual: usize) -> Result<[usize; 2], Problem> {
        match dimensions(self.ints(name).unwrap_or_default())?[..] {
            [] => Ok([usual; 2]),
            [columns] => Ok([usual, columns]),
            [rows, columns] => Ok([rows, columns]),
            ref sizes => Err(format!("a window of {} dimensions", sizes.len()).into()),
        }
    }

    fn sliding(&self) -> Result<Sliding, Problem> {
        let sides = match dimensions(self.ints("pads").unwrap_or_default())?[..] {
            [] => NO_SIDES,
            [left, right] => [[0, 0], [left, right]],
            [top, left, bottom, right] => [[top, bottom], [left, right]],
            ref pads => return Err(format!("a window of {} dimensions", pads.len() / 2).into()),
        };
        let paddings = [
            ("NOTSET", Pads::Sides(sides)),
            ("VALID", Pads::Sides(NO_SIDES)),
            ("SAME_UPPER", Pads::SameUpper),
            ("SAME_LOWER", Pads::SameLower),
        ];
        Ok(Sliding {
            channels: Channels::First,
            stride: self.pair("strides", 1)?,
            dilation: self.pair("dilations", 1)?,
            padding: self.choice("auto_pad", &paddings)?,
        })
    }

    pub fn conv(&self) -> Result<Op, Problem> {
        // The shape of the weights gives both.
        self.pair("kernel_shape", 1)?;
        self.attribute("group");
        Ok(Op::Conv(self.sliding()?, Kernels::ChannelsFirst))
    }

    pub fn conv_transpose(&self, graph: &mut Graph) -> Result<Decoded, Problem> {
        self.pair("kernel_shape", 1)?;
        let op = Op::ConvTranspose {
            sliding: self.sliding()?,
            kernels: Kernels::ChannelsFirst,
            groups: dimension(self.int("group", 1))?,
            output_padding: self.pair("output_padding", 0)?,
        };
        let cells =
            self.ints("output_shape").map(|shape| graph.constant(&shape[shape.len().saturating_sub(2)..]));
        Ok((op, vec![self.optional(0), self.optional(1), self.optional(2), cells]))
    }

    pub fn pool(&self, is_max: bool) -> Result<Op, Problem> {
        // It orders only the second output.
        self.attribute("storage_order");
        let pooling = match self.int("count_include_pad", 0) {
            _ if is_max => Pooling::Max,
            0 => Pooling::Average,
            _ => Pooling::AverageWithZeros,
        };
        let rounds_up = self.int("ceil_mode", 0) != 0;
        Ok(Op::Pool { sliding: self.sliding()?, size: self.pair("kernel_shape", 1)?, pooling, rounds_up })
    }

    pub fn resize(&self, graph: &mut Graph) -> Result<Decoded, Problem> {
        let modes = [
            ("nearest", Interpolation::Nearest),
            ("linear", Interpolation::Bilinear),
            ("bilinear", Interpolation::Bilinear),
        ];
        let interpolation = self.choice("mode", &modes)?;
        if self.opset < 11 {
            let listed = self.attribute("scales").map(|scales| copy_of(&scales.floats)).transpose()?;
            let scales =
                listed.map(|scales| graph.constant(Value::Real(Tensor::list(scales)))).or(self.optional(1));
            // What it does to shrink by nearest cells is not specified.
            let grows = |scales: &Value| {
                scales.real().is_ok_and(|real| real.values.iter().all(|&scale| scale >= 1.0))
            };
            let shrinks =
                scales.and_then(|id| graph.edges[id].constant.as_ref()).is_some_and(|scales| !grows(scales));
            require(!shrinks || interpolation != Interpolation::Nearest, "a scale below 1, before opset 11")?;
            let how = Resampling {
                interpolation,
                placing: Placing::Scaled(Coordinates::Asymmetric, Rounding::Down),
            };
            return Ok((Op::Resize(how), vec![self.optional(0), None, scales]));
        }
        self.only("antialias", 0)?;
        self.choice("keep_aspect_ratio_policy", &[("stretch", ())])?;
        // Between two cells, leaving out one that is outside gives what repeating the edge does.
        self.attribute("exclude_outside");
        let coordinates = [
            ("half_pixel", Coordinates::HalfPixel),
            ("pytorch_half_pixel", Coordinates::HalfPixelUnlessOne),
            ("align_corners", Coordinates::Corners),
            ("asymmetric", Coordinates::Asymmetric),
            ("tf_half_pixel_for_nn", Coordinates::Centres),
        ];
        let roundings = [
            ("round_prefer_floor", Rounding::TiesDown),
            ("round_prefer_ceil", Rounding::TiesUp),
            ("floor", Rounding::Down),
            ("ceil", Rounding::Up),
        ];
        let coordinates = self.choice("coordinate_transformation_mode", &coordinates)?;
        let how = Resampling {
            interpolation,
            placing: Placing::Scaled(coordinates, self.choice("nearest_mode", &roundings)?),
        };
        let axes = self.ints("axes").map(|axes| graph.constant(axes));
        Ok((Op::Resize(how), vec![self.optional(0), self.optional(3), self.optional(2), axes]))
    }
}
