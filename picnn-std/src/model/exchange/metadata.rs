//! What a file says about its samples and classes, beside its graph.

use picnn_core::Pictures;

use crate::model::class_names;
use crate::{Activation, Error, Model, Result};

/// More plain outputs than this are not taken for classes.
const MOST_CLASSES: usize = 1 << 16;

#[derive(Default)]
pub struct Metadata {
    /// The `[scale, offset]` that takes a pixel to the input: one, or one for each channel.
    pub pixel_scaling: Option<Vec<[f32; 2]>>,
    /// They are used if there is one for each class. A detector's are not.
    pub classes: Vec<String>,
    pub ours: Option<Ours>,
}

/// What picnn writes beside a graph. It holds as it is.
#[derive(Default)]
pub struct Ours {
    pub classes: Vec<String>,
    pub columns: Vec<String>,
    pub pictures: Pictures,
    pub planar_rows: bool,
}

impl Metadata {
    /// What does not suit the model is left out, and the user can then give it.
    pub fn apply(self, model: &mut Model, is_bgr: bool) -> Result<()> {
        if let Some(Ours { classes, columns, pictures, planar_rows }) = self.ours {
            model.labels.pictures = pictures;
            model.labels.planar_rows = planar_rows;
            let fits = [0, model.input().size()].contains(&columns.len());
            Error::require(fits, "the number of column names", columns.len(), "that of a sample's values")?;
            model.labels.columns = columns;
            return model.set_class_names(classes);
        }
        if let Some(mut pairs) = self.pixel_scaling {
            if is_bgr {
                pairs.reverse();
            }
            if model.set_picture_scaling(&pairs).is_ok() {
                model.labels.pictures = Pictures::Declared;
            }
        }
        let output = model.plan.output();
        if model.output_shapes().len() > 1 || output.pixels() > 1 {
            return Ok(());
        }
        let names = class_names::fit(self.classes.iter().map(String::as_str).collect(), model.class_count());
        let is_named = names.and_then(|names| model.set_class_names(names)).is_ok();
        let are_logits = model.network.last_activation() == Activation::None;
        if !is_named && are_logits && (2..=MOST_CLASSES).contains(&output.channels) {
            // Without names they would be taken for quantities.
            model.set_class_names((0..output.channels).map(|class| class.to_string()))?;
        }
        Ok(())
    }
}
