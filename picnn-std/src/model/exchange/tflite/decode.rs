//! Decodes each operator's options.

use super::list;
use super::operator::Operator;
use super::schema::{self, BuiltinOperator, BuiltinOptionsRef, MirrorPadMode, TensorType};
use crate::model::exchange::graph::{Decoded, Graph, Id, ending_in, unknown};
use crate::model::exchange::op::{
    Binary, Blocks, Channels, Function, Kernels, Masks, NO_SIDES, Number, Op, Over, PadMode, Pads, Placing,
    Pooling, Reduction, Resampling, Sliding,
};
use crate::model::exchange::tensor::dimension;
use crate::model::exchange::value::Value;
use crate::model::exchange::{Problem, require};
use crate::{Activation, Alignment, Interpolation};

/// An operator's options, if it has them.
macro_rules! options {
    ($operator:expr, $name:ident) => {
        match $operator.table.builtin_options()? {
            Some(BuiltinOptionsRef::$name(options)) => Some(options),
            _ => None,
        }
    };
}

/// One of them. An operator that has none takes zeros.
macro_rules! option {
    ($operator:expr, $name:ident.$field:ident) => {
        options!($operator, $name).map(|options| options.$field()).transpose()?.unwrap_or_default()
    };
}

/// How an operator's window moves.
macro_rules! sliding {
    ($options:expr, $dilation:expr) => {{
        let [rows, columns] = $dilation;
        Sliding {
            channels: Channels::Last,
            stride: [dimension($options.stride_h()?)?, dimension($options.stride_w()?)?],
            dilation: [dimension(rows)?, dimension(columns)?],
            padding: if $options.padding()? == schema::Padding::SAME {
                Pads::SameUpper
            } else {
                Pads::Sides(NO_SIDES)
            },
        }
    }};
}

const NO_OPTIONS: &str = "no options";

impl Operator<'_, '_> {
    pub fn decode(&self, code: BuiltinOperator, graph: &mut Graph) -> Result<Decoded, Problem> {
        use BuiltinOperator as Code;
        let x = self.input(0)?;
        let op = match code {
            Code::CONV_2D => {
                let options = options!(self, Conv2DOptions).ok_or(NO_OPTIONS)?;
                let dilation = [options.dilation_h_factor()?, options.dilation_w_factor()?];
                Op::Conv(sliding!(options, dilation), Kernels::ChannelsLast)
            }
            Code::DEPTHWISE_CONV_2D => {
                let options = options!(self, DepthwiseConv2DOptions).ok_or(NO_OPTIONS)?;
                let dilation = [options.dilation_h_factor()?, options.dilation_w_factor()?];
                Op::Conv(sliding!(options, dilation), Kernels::Depthwise)
            }
            Code::TRANSPOSE_CONV => {
                let options = options!(self, TransposeConvOptions).ok_or(NO_OPTIONS)?;
                let sliding = sliding!(options, [1, 1]);
                let op = Op::ConvTranspose {
                    sliding,
                    kernels: Kernels::ChannelsLast,
                    groups: 1,
                    output_padding: [0, 0],
                };
                return Ok(self.reading(op, &[2, 1, 3, 0]));
            }
            Code::MAX_POOL_2D | Code::AVERAGE_POOL_2D => {
                let options = options!(self, Pool2DOptions).ok_or(NO_OPTIONS)?;
                Op::Pool {
                    sliding: sliding!(options, [1, 1]),
                    size: [dimension(options.filter_height()?)?, dimension(options.filter_width()?)?],
                    pooling: if code == Code::MAX_POOL_2D { Pooling::Max } else { Pooling::Average },
                    rounds_up: false,
                }
            }
            Code::FULLY_CONNECTED => {
                require(
                    option!(self, FullyConnectedOptions.weights_format) == 0,
                    "a shuffled weights_format",
                )?;
                require(
                    option!(self, FullyConnectedOptions.quant_spec).is_none_or(<[u8]>::is_empty),
                    "a quant_spec",
                )?;
                Op::Dense { keeps_axes: option!(self, FullyConnectedOptions.keep_num_dims) }
            }
            Code::BATCH_MATMUL => Op::MatMul {
                transposed: [
                    option!(self, BatchMatMulOptions.adj_x),
                    option!(self, BatchMatMulOptions.adj_y),
                ],
            },

            Code::RELU => Op::Activate(Activation::Relu),
            Code::RELU6 => Op::Activate(Activation::Relu6),
            Code::RELU_N1_TO_1 => return Ok(clip(graph, x, [-1.0, 1.0])),
            Code::RELU_0_TO_1 => return Ok(clip(graph, x, [0.0, 1.0])),
            Code::LEAKY_RELU => Op::LeakyRelu(option!(self, LeakyReluOptions.alpha)),
            Code::PRELU => Op::PRelu,
            Code::TANH => Op::Activate(Activation::Tanh),
            Code::LOGISTIC => Op::Activate(Activation::Sigmoid),
            Code::HARD_SWISH => Op::Activate(Activation::HardSwish),
            Code::ELU => Op::Activate(Activation::Elu),
            Code::GELU if option!(self, GeluOptions.approximate) => return Ok(ending_in(graph.tanh_gelu(x))),
            Code::GELU => Op::Activate(Activation::Gelu),
            Code::EXP => Op::Activate(Activation::Exp),
            Code::LOG => Op::Activate(Activation::Log),
            Code::ABS => Op::Activate(Activation::Abs),
            Code::SQRT => Op::Activate(Activation::Sqrt),
            Code::RSQRT => return Ok(ending_in(graph.with_number(Binary::Power, x, -0.5))),
            Code::SQUARE => return Ok(ending_in(graph.binary(Binary::Multiply, x, x))),
            Code::NEG => return Ok(ending_in(graph.negate(x))),
            Code::FLOOR => Op::Function(Function::Floor),
            Code::CEIL => Op::Function(Function::Ceil),
            Code::ROUND => Op::Function(Function::Round),
            Code::SOFTMAX => {
                let beta = option!(self, SoftmaxOptions.beta);
                let x = if beta == 1.0 { x } else { graph.with_number(Binary::Multiply, x, beta) };
                return Ok((Op::Softmax { over: Over::Axis(-1), is_log: false }, vec![Some(x)]));
            }
            Code::LOG_SOFTMAX => Op::Softmax { over: Over::Axis(-1), is_log: true },
            Code::L2_NORMALIZATION => return Ok(ending_in(graph.unit_length(x, -1, 1e-6))),

            Code::ADD => Op::Binary(Binary::Add),
            Code::SUB => Op::Binary(Binary::Subtract),
            Code::MUL => Op::Binary(Binary::Multiply),
            Code::DIV => Op::Binary(Binary::Divide),
            Code::MINIMUM => Op::Binary(Binary::Minimum),
            Code::MAXIMUM => Op::Binary(Binary::Maximum),
            Code::POW => Op::Binary(Binary::Power),
            Code::FLOOR_DIV => Op::Binary(Binary::FloorDivide),
            Code::FLOOR_MOD => Op::Binary(Binary::Modulo),
            Code::EQUAL => Op::Binary(Binary::Equal),
            Code::LESS => Op::Binary(Binary::Less),
            Code::GREATER => Op::Binary(Binary::Greater),
            Code::SELECT_V2 => Op::Select,
            Code::ADD_N => return Ok(ending_in(graph.chain(Binary::Add, &self.inputs)?)),
            Code::SQUARED_DIFFERENCE => {
                let gap = graph.binary(Binary::Subtract, x, self.input(1)?);
                return Ok(ending_in(graph.binary(Binary::Multiply, gap, gap)));
            }

            Code::MEAN => self.reduce(Reduction::Mean, graph)?,
            Code::SUM => self.reduce(Reduction::Sum, graph)?,
            Code::REDUCE_MAX => self.reduce(Reduction::Max, graph)?,
            Code::REDUCE_MIN => self.reduce(Reduction::Min, graph)?,
            Code::REDUCE_PROD => self.reduce(Reduction::Product, graph)?,
            Code::ARG_MAX => Op::ArgMax { keeps_axis: false },
            Code::ARG_MIN => {
                return Ok((
                    Op::ArgMax { keeps_axis: false },
                    vec![Some(graph.negate(x)), self.input(1).ok()],
                ));
            }

            Code::RESHAPE => return self.reshape(graph),
            Code::SQUEEZE => {
                let axes = whole_list(graph, list(option!(self, SqueezeOptions.squeeze_dims))?);
                return Ok((Op::Squeeze, vec![Some(x), Some(axes)]));
            }
            Code::EXPAND_DIMS => Op::Unsqueeze,
            Code::TRANSPOSE => Op::Transpose,
            Code::CONCATENATION => Op::Concat(option!(self, ConcatenationOptions.axis).into()),
            Code::PACK => Op::Stack(option!(self, PackOptions.axis).into()),
            Code::UNPACK => Op::Unstack(option!(self, UnpackOptions.axis).into()),
            Code::SPLIT => return Ok(self.reading(Op::Split, &[1, 0])),
            Code::SPLIT_V => return Ok(self.reading(Op::Split, &[0, 2, 1])),
            Code::SLICE => Op::Crop,
            Code::STRIDED_SLICE => {
                require(!option!(self, StridedSliceOptions.offset), "ends that are offsets")?;
                Op::StridedSlice(Masks {
                    open_start: option!(self, StridedSliceOptions.begin_mask),
                    open_end: option!(self, StridedSliceOptions.end_mask),
                    ellipsis: option!(self, StridedSliceOptions.ellipsis_mask),
                    new_axis: option!(self, StridedSliceOptions.new_axis_mask),
                    single: option!(self, StridedSliceOptions.shrink_axis_mask),
                })
            }
            Code::REVERSE_V2 => Op::Reverse,
            Code::GATHER => {
                require(option!(self, GatherOptions.batch_dims) == 0, "batch_dims")?;
                Op::Gather(option!(self, GatherOptions.axis).into())
            }
            Code::GATHER_ND => Op::GatherNd,
            Code::TILE => Op::Tile,
            Code::BROADCAST_TO => Op::Expand,
            Code::FILL => return Ok(self.reading(Op::Expand, &[1, 0])),
            Code::PAD | Code::PADV2 => Op::Pad { mode: PadMode::Constant, in_pairs: true },
            Code::MIRROR_PAD => match options!(self, MirrorPadOptions).ok_or(NO_OPTIONS)?.mode()? {
                MirrorPadMode::REFLECT => Op::Pad { mode: PadMode::Reflect, in_pairs: true },
                MirrorPadMode::SYMMETRIC => Op::Pad { mode: PadMode::Symmetric, in_pairs: true },
            },
            Code::RESIZE_BILINEAR => {
                let corners = option!(self, ResizeBilinearOptions.align_corners);
                let centres = option!(self, ResizeBilinearOptions.half_pixel_centers);
                return self.resize(Interpolation::Bilinear, corners, centres, graph);
            }
            Code::RESIZE_NEAREST_NEIGHBOR => {
                let corners = option!(self, ResizeNearestNeighborOptions.align_corners);
                let centres = option!(self, ResizeNearestNeighborOptions.half_pixel_centers);
                return self.resize(Interpolation::Nearest, corners, centres, graph);
            }
            Code::DEPTH_TO_SPACE => Op::DepthToSpace(blocks(option!(self, DepthToSpaceOptions.block_size))?),
            Code::SPACE_TO_DEPTH => Op::SpaceToDepth(blocks(option!(self, SpaceToDepthOptions.block_size))?),
            Code::SPACE_TO_BATCH_ND => Op::SpaceToBatch,
            Code::BATCH_TO_SPACE_ND => Op::BatchToSpace,

            Code::QUANTIZE => Op::Identity,
            Code::DEQUANTIZE => Op::Dequantize,
            Code::CAST => self.cast()?,
            Code::SHAPE => Op::Shape,
            Code::RANGE => Op::Range,
            _ => return Err(unknown()),
        };
        Ok((op, self.inputs.clone()))
    }

    fn reduce(&self, reduction: Reduction, graph: &Graph) -> Result<Op, Problem> {
        let axes = graph.edges[self.input(1)?].constant.as_ref();
        require(axes.is_none_or(|axes| !axes.dims().contains(&0)), "no axes")?;
        Ok(Op::Reduce {
            reduction,
            usual: Over::From(0),
            keeps_axes: option!(self, ReducerOptions.keep_dims),
        })
    }

    /// The shape is the second input if that is a list, and else is among the options.
    fn reshape(&self, graph: &mut Graph) -> Result<Decoded, Problem> {
        let is_list =
            |&id: &Id| graph.edges[id].constant.as_ref().is_none_or(|shape| shape.dims().len() == 1);
        let shape = match self.input(1).ok().filter(is_list) {
            Some(shape) => shape,
            None => whole_list(graph, list(option!(self, ReshapeOptions.new_shape))?),
        };
        Ok((Op::Reshape { zero_copies: false }, vec![Some(self.input(0)?), Some(shape)]))
    }

    fn resize(
        &self,
        how: Interpolation,
        corners: bool,
        centres: bool,
        graph: &mut Graph,
    ) -> Result<Decoded, Problem> {
        let alignment = match (corners, centres) {
            (true, true) => return Err("both align_corners and half_pixel_centers".into()),
            (true, false) => Alignment::Corners,
            (false, true) => Alignment::HalfPixel,
            (false, false) => Alignment::Asymmetric,
        };
        let inputs =
            vec![Some(self.input(0)?), Some(self.input(1)?), None, Some(whole_list(graph, vec![1, 2]))];
        Ok((Op::Resize(Resampling { interpolation: how, placing: Placing::Aligned(alignment) }), inputs))
    }

    /// A cast works on what is stored, so picnn has none of quantised values.
    fn cast(&self) -> Result<Op, Problem> {
        let input = self.table.inputs()?.and_then(|inputs| inputs.first()).unwrap_or(-1);
        let is_quantised = |index| matches!(self.tensors.affine(index), Ok(Some(_)));
        require(!is_quantised(input) && !is_quantised(self.output), "quantised values")?;
        match self.tensors.table(self.output)?.type_()? {
            TensorType::FLOAT32 => Ok(Op::Cast(Number::Real)),
            TensorType::INT32 | TensorType::INT64 => Ok(Op::Cast(Number::Whole)),
            TensorType::BOOL => Ok(Op::Cast(Number::Truth)),
            other => Err(format!("an output of type {other:?}").into()),
        }
    }
}

pub fn clip(graph: &mut Graph, x: Id, [low, high]: [f32; 2]) -> Decoded {
    (Op::Clip, vec![Some(x), Some(graph.constant(low)), Some(graph.constant(high))])
}

fn whole_list(graph: &mut Graph, list: Vec<i32>) -> Id {
    let list: Vec<i64> = list.into_iter().map(i64::from).collect();
    graph.constant(Value::from(&list[..]))
}

fn blocks(side: i32) -> Result<Blocks, Problem> {
    Ok(Blocks { channels: Channels::Last, side: dimension(side)?, by_map: false })
}
