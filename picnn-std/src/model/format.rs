//! The kinds of model file, which are told by their names.

use std::path::Path;

use crate::Error;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Picnn,
    Xml,
    Onnx,
    Tflite,
}

const FROM_KERAS: &str = r#"picnn reads Keras models as TensorFlow Lite. Convert it in Python:
    import keras, tensorflow as tf
    model = keras.models.load_model("model.keras")
    open("model.tflite", "wb").write(tf.lite.TFLiteConverter.from_keras_model(model).convert())"#;

const FROM_PYTORCH: &str = r#"picnn reads PyTorch models as ONNX. Convert it in Python, with your model's class and input size:
    import torch
    model = MyModel()
    model.load_state_dict(torch.load("model.pt"))
    torch.onnx.export(model.eval(), (torch.zeros(1, 3, 32, 32),), "model.onnx")"#;

impl Format {
    pub fn of(path: &Path) -> Result<Self, Error> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("xml") => Ok(Self::Xml),
            Some("onnx") => Ok(Self::Onnx),
            Some("tflite" | "lite") => Ok(Self::Tflite),
            Some("keras" | "h5" | "hdf5") => Err(Error::Text(FROM_KERAS.into())),
            Some("pt" | "pth") => Err(Error::Text(FROM_PYTORCH.into())),
            _ => Ok(Self::Picnn),
        }
    }

    /// The format that a model is saved in under this name.
    pub fn to_write(path: &Path) -> Self {
        Self::of(path).unwrap_or(Self::Picnn)
    }

    /// For a format that this build cannot read, or write.
    pub fn unavailable(self) -> Error {
        Error::Text(match self {
            Self::Tflite if cfg!(feature = "tflite") => {
                "picnn reads TensorFlow Lite but does not write it; save a .onnx or .picnn file".into()
            }
            _ => format!(
                "this format needs picnn-std's `{}` feature; turn it on, or use a .picnn file",
                ["", "xml", "onnx", "tflite"][self as usize]
            ),
        })
    }
}
