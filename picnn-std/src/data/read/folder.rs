//! A folder of pictures, with labels from its subfolders' names or from a table.

use std::path::{Path, PathBuf};

use super::labels::Labels;
use super::layout::{Subset, entries, name, subfolders, walk};
use super::listing::Listing;
use super::options::{LabelColumn, Reader};
use super::pictures;
use super::samples::Samples;
use crate::data::error::{At, list};
use crate::data::names::words;
use crate::data::{DataError, Problem, Result};
use crate::save::folder_of;

/// The folders that data sets of boxes and outlines keep beside their pictures.
const ANNOTATIONS: [&str; 5] = ["labels", "annotations", "masks", "segmentation", "ann"];

pub fn read_inputs(folder: &Path, options: &Reader) -> Result<Samples> {
    let (files, strays) = walk(folder)?;
    if files.is_empty() {
        return Err(Problem::unexpected("pictures, tables or IDX files", "none").at(folder.display()));
    }
    let mut samples = pictures::read(files, options)?;
    samples.data.notes.extend(left_out("files that are not pictures", &strays));
    Ok(samples)
}

/// `table` is one that was found near the pictures, and may have their labels.
pub fn read_labelled(folder: &Path, table: Option<&Path>, options: &Reader) -> Result<Samples> {
    let (files, strays) = walk(folder)?;
    let listing = match (&options.labels, table) {
        (Some(table), _) => Some(Listing::open(table, folder, &files, options)?.ok_or_else(|| {
            Problem::unexpected(
                format!("a column that names the pictures in {}, and one of labels", folder.display()),
                "none",
            )
            .at(table.display())
        })?),
        (None, Some(table)) => Listing::open(table, folder, &files, options)?,
        (None, None) => None,
    };
    match listing {
        Some(listing) => listing.read(options),
        None => read_by_class(folder, files, &strays, options),
    }
}

/// Whether the pictures in `folder` have labels like those in the `training` folder.
pub fn has_labels(folder: &Path, table: Option<&Path>, training: &Path, options: &Reader) -> Result<bool> {
    if let Some(table) = table
        && let Ok(Some(_)) = Listing::open(table, folder, &walk(folder)?.0, options)
    {
        return Ok(true);
    }
    // A lone folder such as `unknown` is how some libraries want unlabelled pictures.
    let classes = subfolders(folder)?;
    Ok(match classes.len() {
        0 => false,
        1 => folder != training && classes.is_subset(&subfolders(training)?),
        _ => true,
    })
}

/// Gives each picture the name of its subfolder as its label.
fn read_by_class(
    folder: &Path,
    mut files: Vec<PathBuf>,
    strays: &[PathBuf],
    options: &Reader,
) -> Result<Samples> {
    let mut folders = entries(folder)?;
    folders.retain(|path| path.is_dir());
    let has_sidecars = has_sidecars(&files, strays);
    let loose: Vec<PathBuf> = files.extract_if(.., |path| path.parent() == Some(folder)).collect();
    let outer = |file: &Path| file.ancestors().find(|path| path.parent() == Some(folder)).map(Path::to_owned);
    let mut used: Vec<PathBuf> = files.iter().filter_map(|file| outer(file)).collect();
    let mut labels = Labels::new(1);
    labels.file = folder.display().to_string();
    let by_inner = options.label_column == Some(LabelColumn::Last);
    for (file, outer) in files.iter().zip(&used) {
        let class = if by_inner { folder_of(file) } else { outer };
        labels.push_name(&name(class)).at(folder.display())?;
    }
    used.dedup();

    if are_annotated(&folders)
        || has_sidecars && used.len() < 2 && (used.is_empty() || options.expecting.is_none())
    {
        return Err(boxes(folder));
    }
    if used.is_empty() || used.len() == 1 && options.expecting.is_none() {
        let found = match used.first() {
            Some(class) => format!("only {:?}", name(class)),
            None if loose.is_empty() => "none of them".into(),
            None => "pictures with no labels".into(),
        };
        let expected = "a folder of pictures for each class, a table of their labels (see --labels), tables or IDX files";
        return Err(Problem::unexpected(expected, found).at(folder.display()));
    }
    if options.label_column.is_none() {
        check_one_level(&used).at(folder.display())?;
    }
    folders.retain(|path| !used.contains(path));
    let mut samples = pictures::read(files, options)?;
    samples.data.notes.extend(left_out("files that are not pictures", strays));
    samples.data.notes.extend(left_out("pictures that are in no class's folder", &loose));
    samples.data.notes.extend(left_out("folders without pictures", &folders));
    Ok(Samples { labels, ..samples })
}

/// Refuses folders that all have the same folders inside, since the classes may be at either level.
fn check_one_level(folders: &[PathBuf]) -> Result<(), Problem> {
    let inner = |folder: &PathBuf| subfolders(folder).unwrap_or_default();
    let [first, others @ ..] = folders else { return Ok(()) };
    let mut shared = inner(first);
    // `train` and `test` inside each class are no classes.
    shared.retain(|name| Subset::of_name(name).is_none());
    if others.is_empty() || shared.len() < 2 || !others.iter().all(|other| inner(other).is_superset(&shared))
    {
        return Ok(());
    }
    let outer = list(folders.iter().map(|folder| name(folder)));
    Err(Problem::ambiguous(
        format!("the classes could be the outer folders ({outer}) or the inner ones ({})", list(shared)),
        "give --label-column first for the outer ones or last for the inner ones, or give one folder as DATA and another with --test",
    ))
}

/// Whether the folders are those of pictures and of their annotations, as `JPEGImages` and `Annotations` are.
fn are_annotated(folders: &[PathBuf]) -> bool {
    let has = |test: fn(&str) -> bool| {
        folders.iter().any(|path| words(&name(path)).first().is_some_and(|word| test(word)))
    };
    has(|word| ["images", "jpegimages", "img", "imgs"].contains(&word))
        && has(|word| ANNOTATIONS.contains(&word))
}

/// Whether the first pictures have a file of the same name, or all have a file of annotations.
fn has_sidecars(pictures: &[PathBuf], strays: &[PathBuf]) -> bool {
    let is_sidecar =
        |stray: &PathBuf| pictures.iter().take(10).any(|picture| picture.file_stem() == stray.file_stem());
    strays
        .iter()
        .any(|stray| is_sidecar(stray) || words(&name(stray)).iter().any(|word| word == "annotations"))
}

fn boxes(folder: &Path) -> DataError {
    let expected =
        "a folder of pictures for each class, or a table with one label for each picture (see --labels)";
    Problem::unexpected(expected, "pictures with boxes or outlines, which picnn does not learn")
        .at(folder.display())
}

pub fn left_out(what: &str, paths: &[PathBuf]) -> Option<String> {
    (!paths.is_empty()).then(|| format!("left out {what}: {}", list(paths.iter().map(|path| path.display()))))
}
