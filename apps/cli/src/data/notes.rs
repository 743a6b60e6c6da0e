//! What the user is told about data that has been read.

use anyhow::Result;
use picnn_std::{Dataset, Model, Sample};

use crate::output::{count, note};

/// Passes on what the reader chose or left out.
pub fn announce(data: &Dataset) {
    data.notes().iter().for_each(|message| note(format_args!("note: {message}")));
}

/// How much data there is, and of what kind.
pub fn describe(data: &Dataset) -> String {
    let unit = if data.shape().pixels() == 1 { " values" } else { "" };
    let targets = match (data.class_names().len(), data.target_width()) {
        (0, 0) => "no labels".into(),
        (0, 1) => "a quantity as the label".into(),
        (0, width) => format!("{width} quantities as the label"),
        (classes, _) => format!("{classes} classes"),
    };
    let streamed = if data.is_streamed() { ", streamed from disk" } else { "" };
    format!("{} samples of {}{unit}, {targets}{streamed}", count(data.len()), data.shape())
}

/// Refuses or points out inputs that would give confident nonsense. Says of each whether it looks inverted.
pub fn check_inputs(model: &Model, data: &Dataset) -> Result<Vec<bool>> {
    model.check_takes(data)?;
    if !model.takes_pictures() {
        return Ok(vec![false; data.len()]);
    }
    let (mut inverted, mut within_one) = (vec![], !data.is_bytes());
    for part in data.parts(1) {
        let part = part?;
        for sample in (0..part.len()).map(|index| part.sample(index)) {
            inverted.push(model.looks_inverted(sample));
            within_one &=
                matches!(sample, Sample::Floats(values) if values.iter().all(|value| value.abs() <= 1.0));
        }
    }
    // One set of data is not mixed, as a folder of pictures may be, so a few odd samples there are chance.
    let odd = inverted.iter().filter(|&&odd| odd).count();
    if let Some(first) = inverted.iter().position(|&odd| odd)
        && (data.is_from_pictures() || 2 * odd > data.len())
    {
        note(format_args!(
            "warning: {} {} {}, and the model learned from the reverse; invert the colours, or the answer is not to be trusted",
            data.origin(first),
            if odd == 1 { "is".into() } else { format!("and {} more are", count(odd - 1)) },
            if model.learned_on_dark() { "dark on light" } else { "light on dark" }
        ));
    }
    if within_one {
        note(format_args!(
            "warning: the values of {} are all within 1, and the model learned from pixels of 0 to 255",
            data.origin(0)
        ));
    }
    Ok(inverted)
}
