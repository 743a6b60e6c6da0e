//! From a layer's kind to its operator's module.

use super::{Context, KernelPlan, int8};
use crate::error::{Misfit, tri};
use crate::{Kind, MAX_LANES, MAX_VALUES, Shape};

/// Writes every `match` on a layer's kind from one table. None has a wildcard, so a kind that the table lacks
/// fails to compile. A `const fn` cannot call a trait's methods, or this would be a trait.
macro_rules! operators {
    ($(
        $variant:ident $({ $($field:ident: $default:expr),* })? $(($only:ident: $only_default:expr))?
            => $name:literal, $module:ident;
    )*) => {
        impl Kind {
            /// Every kind, with its options' defaults.
            pub const ALL: &[Self] = &[$(Self::$variant $({ $($field: $default),* })? $(($only_default))?),*];

            /// Its `type` in a network file.
            pub const fn name(&self) -> &'static str {
                match self { $(Self::$variant { .. } => $name,)* }
            }

            /// Its place in [`Kind::ALL`].
            pub const fn index(&self) -> usize {
                enum Index { $($variant),* }
                match self { $(Self::$variant { .. } => Index::$variant as usize,)* }
            }

            pub(crate) const fn signature(&self) -> Signature {
                match self { $(Self::$variant { .. } => $module::SIGNATURE,)* }
            }

            const fn visit(&mut self, list: &mut Attributes) {
                match self {$(
                    Self::$variant $({ $($field),* })? $(($only))? => {
                        $($module::attributes($($field,)* list);)?
                        $($module::attributes($only, list);)?
                    }
                )*}
            }
        }

        const fn plan_float(context: Context) -> Result<KernelPlan, Misfit> {
            match context.layer.kind {
                $(Kind::$variant $({ $($field),* })? $(($only))? => $module::plan($($($field,)*)? $($only,)? context),)*
            }
        }

        const fn plan_int8(shapes: KernelPlan, context: Context) -> Result<KernelPlan, Misfit> {
            match context.layer.kind { $(Kind::$variant { .. } => $module::plan_int8(shapes, context),)* }
        }

        fn write_int8(node: &Node, floats: &[f32], scales: &Scales, body: &mut [i32]) {
            match node.layer.kind { $(Kind::$variant { .. } => $module::write_int8(node, floats, scales, body),)* }
        }
    };
}
pub(super) use operators;

/// The plan of the layer in `context`.
pub(crate) const fn plan(context: Context) -> Result<KernelPlan, Misfit> {
    if MAX_LANES > 1 && context.bundled && !matches!(context.layer.kind, Kind::Conv { .. }) {
        return widened(context);
    }
    let float = tri!(super::plan_float(context));
    if float.output.size() > MAX_VALUES || float.weights > MAX_VALUES {
        Err(Misfit::TooLarge)
    } else if context.layer.int8 {
        int8::plan(float, context)
    } else {
        Ok(float)
    }
}

/// The plan for bundles of a layer that keeps its channels apart: that for samples with more channels.
const fn widened(mut context: Context) -> Result<KernelPlan, Misfit> {
    let lanes = context.job.lanes;
    if let Kind::Input { maps } = &mut context.layer.kind {
        *maps = maps.saturating_mul(lanes);
    }
    let job = context.job.samples(context.job.samples.div_ceil(lanes));
    let input = context.input.widened(lanes);
    // Only layers whose inputs are all of one shape work on bundles.
    let inputs = [input; crate::MAX_INPUTS];
    let inputs = inputs.split_at(context.inputs.len()).0;
    let wide = tri!(plan(Context { input, inputs, job, bundled: false, ..context }));
    Ok(KernelPlan {
        output: Shape { channels: wide.output.channels / lanes, ..wide.output },
        macs: wide.macs / lanes as u64,
        weights: wide.weights / lanes,
        biases: wide.biases / lanes,
        statistics: wide.statistics / lanes,
        bundle: lanes as u8,
        ..wide
    })
}
