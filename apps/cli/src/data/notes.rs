//! What the user is told about data that has been read.

use anyhow::Result;
use picnn_std::data::Adaptation;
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

/// The classes' names, each with its number of samples.
pub fn list_classes(data: &Dataset) -> Option<String> {
    const SHOWN: usize = 100;
    let classes = data.class_names().iter().zip(data.class_counts());
    let mut listed: Vec<String> =
        classes.take(SHOWN).map(|(name, samples)| format!("{name} ({})", count(samples))).collect();
    if data.class_names().len() > SHOWN {
        listed.push(format!("and {} more", count(data.class_names().len() - SHOWN)));
    }
    (!listed.is_empty()).then(|| listed.join(", "))
}

/// Makes pictures like those that `model` learned from, and says so. Refuses or points out inputs that would
/// give confident nonsense.
pub fn prepare_inputs(model: &Model, data: &Dataset) -> Result<Dataset> {
    model.check_takes(data)?;
    let data = model.adapt(data)?;
    let ground = if model.learned_on_dark() { "light on dark" } else { "dark on light" };
    note_adapted(&data, |done| done.centred, "found and centred the ink of", "centred strokes");
    note_adapted(&data, |done| done.inverted && !done.centred, "inverted", ground);
    if model.takes_pictures()
        && !model.scales_only_pixels()
        && !data.is_bytes()
        && !data.is_from_pictures()
        && is_within_one(&data)?
    {
        note(format_args!(
            "warning: the values of {} are all within 1, and the model learned from pixels of 0 to 255",
            data.origin(0)
        ));
    }
    if let [first, others @ ..] = &model.beyond_limits(&data)?[..] {
        note(format_args!(
            "note: the model clips a far value, as it did in training, in {}{}",
            data.origin(*first),
            and_more(others.len())
        ));
    }
    if let [first, others @ ..] = &model.out_of_range(&data)?[..] {
        note(format_args!(
            "warning: a value is far outside what the model learned from, so its answer means little, in {}{}",
            data.origin(*first),
            and_more(others.len())
        ));
    }
    Ok(data)
}

fn and_more(others: usize) -> String {
    if others == 0 { String::new() } else { format!(" and {} more", count(others)) }
}

fn note_adapted(data: &Dataset, was_done: fn(Adaptation) -> bool, did: &str, learned: &str) {
    let mut adapted = (0..data.len()).filter(|&index| was_done(data.adaptation(index)));
    let Some(first) = adapted.next() else { return };
    let others = and_more(adapted.count());
    note(format_args!(
        "note: {did} {}{others}, since the model learned from pictures that are {learned} (--as-is turns this off)",
        data.origin(first)
    ));
}

fn is_within_one(data: &Dataset) -> Result<bool> {
    let is_small = |sample: Sample| matches!(sample, Sample::Floats(values) if values.iter().all(|value| value.abs() <= 1.0));
    for part in data.parts(1) {
        let part = part?;
        if !(0..part.len()).all(|index| is_small(part.sample(index))) {
            return Ok(false);
        }
    }
    Ok(true)
}
