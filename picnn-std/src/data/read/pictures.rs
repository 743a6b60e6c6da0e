//! Picture files as samples.

use std::path::{Path, PathBuf};

use image::ImageDecoder;
use picnn_core::{Sample, Shape};
use rayon::prelude::*;

use super::faults::Faults;
use super::options::Reader;
use super::samples::Samples;
use crate::data::dataset::{Origins, Sink};
use crate::data::error::At;
use crate::data::picture::{check_picture_shape, decoder};
use crate::data::{Dataset, Problem, Result, open_picture, prepare_picture, prepare_pixels, unflattened};

/// Pictures that are all of one size keep it, up to this many pixels on a side.
const KEPT_SIDE: u32 = 64;

/// Others are shrunk to this many on their longer side.
const SHRUNK_SIDE: f64 = 48.0;

/// The most bytes of pictures that are decoded at once: two photographs of 12 megapixels.
const DECODING: u64 = 80 << 20;

/// What a picture's header says.
struct Facts {
    width: u32,
    height: u32,
    has_colour: bool,
    bytes: u64,
}

impl Facts {
    fn of(path: &Path) -> Result<Self> {
        use image::metadata::Orientation::*;
        let mut decoder = decoder(path)?;
        let (width, height) = match (decoder.orientation().at(path.display())?, decoder.dimensions()) {
            (Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH, (width, height)) => (height, width),
            (_, upright) => upright,
        };
        Ok(Self { width, height, has_colour: decoder.color_type().has_color(), bytes: decoder.total_bytes() })
    }
}

/// Reads pictures as unlabelled samples, shrinking each as soon as it is decoded.
pub fn read(files: Vec<PathBuf>, options: &Reader) -> Result<Samples> {
    let first = files.first().ok_or(Problem::Empty)?.display().to_string();
    // A picture that cannot be read is reported when its turn comes.
    let (readable, facts): (Vec<&PathBuf>, Vec<Facts>) =
        files.par_iter().filter_map(|path| Some((path, Facts::of(path).ok()?))).unzip();
    let budget = options.budget();
    let largest = facts.iter().map(|facts| facts.bytes).max().unwrap_or(0);
    let at_once = |sample: usize| {
        (DECODING.min(budget.bytes as u64 / 2) / (largest + sample as u64)).clamp(1, 256) as usize
    };

    let shape = match options.wanted() {
        Some(shape) => unflattened(shape),
        None => {
            let maybe: Vec<&PathBuf> = readable
                .into_iter()
                .zip(&facts)
                .filter(|(_, f)| f.has_colour)
                .map(|(path, _)| path)
                .collect();
            let colour = maybe.chunks(at_once(1)).any(|some| some.par_iter().any(|path| shows_colour(path)));
            let [rows, columns] = choose_size(&facts);
            Shape::new(rows, columns, if colour { 3 } else { 1 })
        }
    };
    options.settle(shape).and(check_picture_shape(shape)).at(&first)?;

    let mut sink = Sink::new(budget);
    let mut bad = Vec::new();
    let mut faults = Faults::default();
    let decoded = files.chunks(at_once(shape.size())).flat_map(|some| {
        some.par_iter()
            .map(|path| {
                prepare_pixels(&open_picture(path)?, shape).map_err(|error| error.problem.at(path.display()))
            })
            .collect::<Vec<_>>()
    });
    for (index, pixels) in decoded.enumerate() {
        match pixels {
            Ok(pixels) => sink.push(pixels.sample())?,
            Err(error) => {
                sink.push(Sample::Bytes(&vec![0; shape.size()]))?;
                bad.push(index);
                faults.add_file(error);
            }
        }
    }
    let data = Dataset::new(shape, sink.finish()?, files.len(), Origins::Pictures(files))?;
    let note = options
        .transpose
        .then(|| "--transpose is for arrays and tables, so the pictures are as they were".into());
    Ok(Samples { bad, faults, ..Samples::new(data.noting(note)) })
}

/// Grey pictures are often saved in a colour format, so the pixels decide.
fn shows_colour(path: &Path) -> bool {
    let small = open_picture(path).and_then(|image| prepare_picture(&image, Shape::new(32, 32, 3)));
    small.is_ok_and(|small| small.chunks(3).any(|pixel| pixel[0] != pixel[1] || pixel[1] != pixel[2]))
}

/// Rows and columns in the pictures' typical proportions.
fn choose_size(facts: &[Facts]) -> [usize; 2] {
    let Some(&Facts { width, height, .. }) = facts.first() else { return [1, 1] };
    if width.max(height) <= KEPT_SIDE
        && facts.iter().all(|other| (other.width, other.height) == (width, height))
    {
        return [height as usize, width as usize];
    }
    let typical = |side: fn(&Facts) -> u32| {
        (facts.iter().map(|facts| f64::from(side(facts)).ln()).sum::<f64>() / facts.len() as f64).exp()
    };
    let sides = [typical(|facts| facts.height), typical(|facts| facts.width)];
    let scale = (SHRUNK_SIDE / sides[0].max(sides[1])).min(1.0);
    // A multiple of 8 can be pooled three times with nothing left over.
    sides.map(|side| (side * scale / 8.0).round().max(1.0) as usize * 8)
}
