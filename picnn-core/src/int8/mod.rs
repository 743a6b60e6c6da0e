//! int8 inference, by TensorFlow Lite's scheme: a value is `scale * (byte - zero)`, weights have a scale
//! for each channel, and sums are 32-bit. It takes integers alone, so every CPU gives the same bytes.
//!
//! An int8 layer's part of θ is not floats but a [`record`] of words. A network's int8 layers come first,
//! and the last of them turns its output back into floats, for the caller or for a head that still learns.

mod conv;
mod depthwise;
mod dot;
mod encode;
mod gather;
mod input;
mod pool;
mod record;
mod rescale;
mod simple;
mod table;
#[cfg(simd)]
mod vector;

pub use encode::{Affine, Scales};
pub(crate) use input::load;
pub(crate) use table::{dequantise, to_logits};

use crate::error::{Misfit, tri};
use crate::layers::{self, Forward, Recipe, Setting};
use crate::plan::MAX_VALUES;
use crate::{Activation, Kind, Layer, Method, Padding, Window};

/// The layer's shapes are those of its float twin. The `first` layer also quantises the samples.
pub(crate) const fn recipe(layer: Layer, first: bool, setting: Setting) -> Result<Recipe, Misfit> {
    let float = tri!(layers::recipe(layer.method(Method::Direct).kind, setting));
    let Recipe { output, geometry, macs, weights, biases, .. } = float;
    let counts_padding = matches!(layer.kind, Kind::AvgPool(Window { padding: Padding::Zeros(_), .. }));
    if !geometry.is_plain() || counts_padding || matches!(layer.activation, Activation::LogSoftmax) {
        return Err(Misfit::NoInt8);
    }
    let bare = Recipe {
        geometry,
        macs,
        copies: float.copies && !first,
        quantised: weights + biases,
        ..Recipe::new(geometry.input, output)
    };
    let body = match layer.kind {
        Kind::Conv { .. } | Kind::Dense { .. } => conv::body_len(&geometry),
        Kind::Depthwise(_) => depthwise::body_len(&geometry),
        Kind::GlobalAvgPool => rescale::WORDS,
        Kind::Add { .. } => simple::ADD_WORDS,
        Kind::RadialBasis { units } => simple::radial_unit_len(geometry.input.size()).saturating_mul(units),
        Kind::BatchNorm { .. } => return Err(Misfit::NoInt8),
        _ => 0,
    };
    let words =
        record::Layout::new(layer, if first { setting.input.channels } else { 0 }).body.saturating_add(body);
    if words > MAX_VALUES {
        return Err(Misfit::TooLarge);
    }
    let activate = match layer.activation {
        Activation::Softmax if matches!(layer.kind, Kind::RadialBasis { .. }) => return Err(Misfit::NoInt8),
        Activation::Softmax => Some(table::softmax as _),
        _ if record::has_table(layer) => Some(table::look_up as _),
        _ => None,
    };
    let recipe = Recipe { weights: words, forward: Some(kernel(layer.kind)), activate, ..bare };
    let recipe = match layer.kind {
        Kind::Conv { .. } | Kind::Dense { .. } => {
            conv::with_memory(recipe, setting, matches!(layer.kind, Kind::Dense { .. }))
        }
        _ => recipe,
    };
    #[cfg(simd)]
    let recipe = vector::recipe(layer, recipe, setting.job);
    Ok(recipe)
}

/// The kernel that needs no vectors.
const fn kernel(kind: Kind) -> fn(Forward) {
    match kind {
        Kind::Conv { .. } => conv::forward,
        Kind::Dense { .. } => conv::dense,
        Kind::Depthwise(_) => depthwise::forward,
        Kind::MaxPool(_) => pool::max,
        Kind::AvgPool(_) => pool::average,
        Kind::GlobalAvgPool => pool::global_average,
        Kind::Add { .. } => simple::add,
        Kind::RadialBasis { .. } => simple::radial,
        _ => simple::spread,
    }
}
