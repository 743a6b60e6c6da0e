//! Folders of pictures.

use std::fs;
use std::path::{Path, PathBuf};

use image::ImageDecoder;
use picnn_core::{Sample, Shape};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::error::{At, list};
use super::input::{Format, Input};
use super::labels::{Labels, canonical};
use super::origin::Origins;
use super::picture::{check_picture_shape, decoder};
use super::store::Sink;
use super::{Dataset, Problem, Reader, Result, open_picture, prepare_picture};

/// Pictures that are all of one size keep it, up to this many pixels on a side.
const KEPT_SIDE: u32 = 64;

/// Others are shrunk to this many on their longer side.
const SHRUNK_SIDE: f64 = 48.0;

/// The most bytes of pictures that are decoded at once: two photographs of 12 megapixels.
const DECODING: u64 = 80 << 20;

/// Whether a system or an archiver made this for its own use.
fn is_hidden(path: &Path) -> bool {
    let name = name(path).to_lowercase();
    name.starts_with('.') || ["__macosx", "@eadir", "thumbs.db", "desktop.ini"].contains(&name.as_str())
}

fn name(path: &Path) -> String {
    canonical(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// What is in a folder and not hidden, by name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.at(folder.display())?;
    paths.retain(|path| !is_hidden(path));
    paths.sort();
    Ok(paths)
}

/// The training or test half of a folder that is divided into `train` and `test`.
pub fn find_half(folder: &Path, test: bool) -> Result<Option<PathBuf>> {
    let entries = entries(folder)?;
    let find = |names: &[&str]| {
        let named =
            |wanted| entries.iter().find(|path| name(path).eq_ignore_ascii_case(wanted) && path.is_dir());
        names.iter().copied().find_map(named)
    };
    // A class may be called "train" too, but it holds no folders.
    let training = match find(&["train", "training"]) {
        Some(path) if self::entries(path)?.iter().any(|inner| inner.is_dir()) => path,
        _ => return Ok(None),
    };
    Ok(if test { find(&["test", "testing", "val", "valid", "validation"]) } else { Some(training) }.cloned())
}

/// Whether a file is meant as a picture, so that failing to read it is an error.
pub fn is_picture(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    image::ImageFormat::from_extension(&extension).is_some()
        || ["heic", "heif", "jxl", "dng"].iter().any(|known| extension == *known)
        || Input::open(path).is_ok_and(|input| input.format == Format::Picture)
}

/// The pictures at any depth in a folder, and the other files, each in an order that every system shares.
pub fn walk(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let mut files = Vec::new();
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        let entry = entry.map_err(Problem::format).at(folder.display())?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    files.sort_by_cached_key(|path| {
        path.iter().map(|part| canonical(&part.to_string_lossy())).collect::<Vec<_>>()
    });
    Ok(files.into_iter().partition(|path| is_picture(path)))
}

/// Reads a folder's pictures. If `by_class`, each has the name of its subfolder as its label.
pub fn read(folder: &Path, by_class: bool, options: &Reader) -> Result<Dataset> {
    let (mut files, strays) = walk(folder)?;
    let mut notes = Vec::new();
    let mut note = |what: &str, paths: &[PathBuf]| {
        if !paths.is_empty() {
            notes.push(format!("left out {what}: {}", list(paths.iter().map(|path| path.display()))));
        }
    };
    note("files that are not pictures", &strays);
    let mut labels = Labels::new(by_class.into());
    if by_class {
        let loose: Vec<PathBuf> = files.extract_if(.., |path| path.parent() == Some(folder)).collect();
        note("pictures that are in no class's folder", &loose);
        let mut folders = entries(folder)?;
        folders.retain(|path| path.is_dir());
        let class_of =
            |file: &Path| file.ancestors().find(|path| path.parent() == Some(folder)).map(Path::to_owned);
        let mut used: Vec<PathBuf> = files.iter().filter_map(|file| class_of(file)).collect();
        used.iter().try_for_each(|class| labels.push_name(&name(class))).at(folder.display())?;
        used.dedup();
        folders.retain(|path| !used.contains(path));
        note("folders without pictures", &folders);
        if used.is_empty() || used.len() == 1 && options.expecting.is_none() {
            let found = used.first().map_or("neither".into(), |class| format!("only {:?}", name(class)));
            return Err(Problem::unexpected("IDX files, or a folder of pictures for each class", found)
                .at(folder.display()));
        }
    } else if files.is_empty() {
        return Err(Problem::unexpected("pictures or IDX files", "neither").at(folder.display()));
    }
    let data = read_pictures(files, options)?;
    let targets = labels.finish(options, &data.origins)?;
    Ok(Dataset { notes, ..data.with_targets(targets) })
}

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
pub fn read_pictures(files: Vec<PathBuf>, options: &Reader) -> Result<Dataset> {
    let facts: Vec<Result<Facts>> = files.par_iter().map(|path| Facts::of(path)).collect();
    let facts = facts.into_iter().collect::<Result<Vec<_>>>()?;
    let budget = options.budget();
    let largest = facts.iter().map(|facts| facts.bytes).max().unwrap_or(0);
    let at_once = |sample: usize| {
        (DECODING.min(budget.bytes as u64 / 2) / (largest + sample as u64)).clamp(1, 256) as usize
    };

    let shape = match options.wanted() {
        Some(shape) => options.settle(shape).at(files[0].display())?,
        None => {
            let maybe: Vec<&PathBuf> =
                files.iter().zip(&facts).filter(|(_, f)| f.has_colour).map(|(path, _)| path).collect();
            let colour = maybe.chunks(at_once(1)).any(|some| some.par_iter().any(|path| shows_colour(path)));
            let [rows, columns] = choose_size(&facts);
            Shape::new(rows, columns, if colour { 3 } else { 1 })
        }
    };
    check_picture_shape(shape).at(files[0].display())?;

    let mut sink = Sink::new(budget);
    for some in files.chunks(at_once(shape.size())) {
        let samples: Vec<_> =
            some.par_iter().map(|path| prepare_picture(&open_picture(path)?, shape)).collect();
        samples.into_iter().try_for_each(|sample| sink.push(Sample::Bytes(&sample?)))?;
    }
    Ok(Dataset::new(shape, sink.finish()?, files.len(), Origins::Files(files))?)
}

/// Grey pictures are often saved in a colour format, so the pixels decide.
fn shows_colour(path: &Path) -> bool {
    // A picture that cannot be read is reported when its turn comes.
    let small = open_picture(path).and_then(|image| prepare_picture(&image, Shape::new(32, 32, 3)));
    small.is_ok_and(|small| small.chunks(3).any(|pixel| pixel[0] != pixel[1] || pixel[1] != pixel[2]))
}

/// Rows and columns in the pictures' typical proportions.
fn choose_size(facts: &[Facts]) -> [usize; 2] {
    let Facts { width, height, .. } = facts[0];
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
