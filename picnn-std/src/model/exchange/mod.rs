//! Other frameworks' model files.
//!
//! A reader decodes its format into a [`graph::Graph`] of framework-neutral operators. The [`passes`] tidy that
//! graph, [`lower`] turns it into a [`draft`] of picnn's layers, and the draft merges those that can be one.

// Each format has a few operators that the other lacks.
#![cfg_attr(not(all(feature = "onnx", feature = "tflite")), allow(dead_code))]

mod arranged;
mod draft;
mod graph;
mod layout;
mod lower;
mod metadata;
#[cfg(feature = "onnx")]
mod onnx;
mod op;
mod passes;
mod problem;
mod stored;
mod tensor;
#[cfg(feature = "tflite")]
mod tflite;
mod value;

use self::graph::Graph;
use self::metadata::Metadata;
#[cfg(feature = "onnx")]
pub(super) use self::onnx::is_onnx;
use self::problem::{Problem, refusal, require, unsupported};
use super::Import;
use crate::{Model, Result};

impl Import {
    fn convert(&self, mut graph: Graph, metadata: Metadata) -> Result<Model> {
        passes::run(&mut graph);
        let input = layout::choose(&graph, self)?;
        let draft = lower::lower(&graph, &input)?;
        let is_simulated = graph.is_simulated;
        // The constants make room for θ.
        drop(graph);
        let mut model = draft.into_model(metadata.pixel_scaling.is_none()).map_err(unsupported)?;
        if is_simulated {
            // Learning would change the constants that it rounds with.
            model.freeze(model.network.layers.len());
        }
        model.labels.planar_rows = input.has_planar_rows;
        metadata.apply(&mut model, self.bgr)?;
        Ok(model)
    }
}
