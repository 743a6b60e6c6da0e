//! What a model of another framework must be told, because its file does not say it.

use crate::Shape;

/// Reads a model with options. [`Model::load`](super::Model::load) uses none.
///
/// ```no_run
/// let model = picnn_std::Import::new().shape([48, 192, 3]).bgr(true).load("text.onnx")?;
/// # Ok::<(), picnn_std::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Import {
    pub(super) shape: Option<Shape>,
    pub(super) bgr: bool,
    pub(super) int8: bool,
}

impl Import {
    /// With no options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The rows, columns and channels of a sample, for a model that leaves some of them open. Any other ignores it.
    pub fn shape(self, shape: impl Into<Shape>) -> Self {
        Self { shape: Some(shape.into()), ..self }
    }

    /// Whether the model learned from pictures with blue first, as OpenCV reads them. It is then changed to take
    /// red first, as all others do.
    pub fn bgr(self, bgr: bool) -> Self {
        Self { bgr, ..self }
    }

    /// Whether a quantised ONNX file becomes int8 layers, as firmware and further training want. Their outputs
    /// differ from ONNX Runtime's by int8's own noise. By default it becomes frozen float layers that round as
    /// ONNX Runtime does.
    pub fn int8(self, int8: bool) -> Self {
        Self { int8, ..self }
    }
}
