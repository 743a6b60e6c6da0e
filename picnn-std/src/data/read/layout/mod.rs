//! Finding a data set's files in a folder, from their names alone.

mod entries;
mod files;
mod idx;
mod subsets;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use self::entries::has_pictures;
pub use self::entries::{entries, has_picture_extension, is_picture, name, subfolders, walk};
pub use self::files::Named;
pub use self::idx::find_labels as find_idx_labels;
pub use self::subsets::Subset;
use super::file_classes::unnumbered;
use crate::data::Result;

/// Where one subset's samples are.
#[derive(Clone, PartialEq)]
pub enum Source {
    /// A table, an array or a picture.
    File(PathBuf),
    /// A table or an array for each class.
    Classes(Vec<PathBuf>),
    /// A folder of pictures, and a table that may have their labels.
    Pictures { folder: PathBuf, table: Option<PathBuf> },
}

impl Source {
    fn of_files(mut files: Vec<PathBuf>) -> Option<Self> {
        if files.len() > 1 { Some(Self::Classes(files)) } else { files.pop().map(Self::File) }
    }

    /// Its file, its folder, or the first of its files.
    pub fn path(&self) -> &Path {
        match self {
            Self::File(path) | Self::Pictures { folder: path, .. } => path,
            Self::Classes(paths) => &paths[0],
        }
    }

    /// For a message.
    pub fn describe(&self) -> String {
        match self {
            Self::Pictures { table: Some(table), .. } => table.display().to_string(),
            _ => self.path().display().to_string(),
        }
    }

    /// Every file that reading it may open.
    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::File(path) => find_labels(path).into_iter().chain([path.clone()]).collect(),
            Self::Classes(paths) => paths.clone(),
            Self::Pictures { folder, table } => {
                walk(folder).unwrap_or_default().0.into_iter().chain(table.clone()).collect()
            }
        }
    }
}

/// The subsets of a data set.
pub struct Layout {
    /// Or the only subset that there is.
    pub training: Source,
    pub validation: Option<Source>,
    pub test: Option<Source>,
    /// Folders of data that are none of these.
    pub left_out: Vec<PathBuf>,
}

impl Layout {
    pub fn of(path: &Path) -> Result<Self> {
        if path.is_dir() {
            Self::of_folder(path, Vec::new())
        } else {
            Ok(Self::only(Source::File(path.into())))
        }
    }

    /// `tables` are from the folders above, and may have the labels of its pictures.
    fn of_folder(folder: &Path, mut tables: Vec<PathBuf>) -> Result<Self> {
        let images = [Some(idx::find_images(folder, false)?), None, Some(idx::find_images(folder, true)?)];
        if let Some(layout) = Self::of_subsets(images.map(|path| path.flatten().map(Source::File))) {
            return Ok(layout);
        }
        let entries = entries(folder)?;
        let (mut folders, files): (Vec<_>, Vec<_>) = entries.into_iter().partition(|path| path.is_dir());
        let own_tables: Vec<PathBuf> = files
            .iter()
            .filter_map(|path| Named::new(path))
            .filter(Named::may_list_pictures)
            .map(|file| file.path)
            .collect();
        if !own_tables.is_empty() {
            tables = own_tables;
        }
        folders.retain(|inner| !is_loop(folder, inner));
        let has_any_pictures = has_pictures(folder);
        if has_any_pictures {
            folders.retain(|path| has_pictures(path) || Subset::of_name(&name(path)).is_some());
        }
        if let Some(subsets) = subsets::find_folders(&folders)? {
            return Self::of_subset_folders(subsets, folders, &tables);
        }

        // A plot may lie beside tables, but folders of pictures are the data.
        let samples = files::by_subset(files::find_samples(&files));
        let is_paired = samples.iter().flatten().any(|path| files::find_labels(path).is_some());
        if (!has_any_pictures || is_paired && folders.is_empty())
            && let Some(layout) = Self::of_subsets(samples.map(Source::of_files))
        {
            return Ok(layout);
        }
        match &folders[..] {
            // Unpacking an archive often adds a folder.
            [only] if !files.iter().any(|path| is_picture(path)) && !holds_pictures(only)? => {
                Self::of_folder(only, tables)
            }
            [] | [_] => {
                let pictures = |table| Source::Pictures { folder: folder.into(), table };
                let listed = by_subset(&tables).map(|mut tables| tables.pop().filter(|_| tables.is_empty()));
                Ok(Self::of_subsets(listed.map(|table| table.map(Some).map(pictures)))
                    .unwrap_or_else(|| Self::only(pictures(None))))
            }
            _ => Ok(Self::only(Source::Pictures { folder: folder.into(), table: None })),
        }
    }

    fn of_subset_folders(
        subsets: [Option<PathBuf>; 3],
        mut folders: Vec<PathBuf>,
        tables: &[PathBuf],
    ) -> Result<Self> {
        folders.retain(|folder| !subsets.iter().flatten().any(|subset| subset == folder));
        let mut sources = [None, None, None];
        for ((source, folder), tables) in sources.iter_mut().zip(subsets).zip(by_subset(tables)) {
            *source = folder
                .map(|folder| Self::of_folder(&folder, tables))
                .transpose()?
                .map(|layout| layout.training);
        }
        let layout = Self::of_subsets(sources).expect("there is a training folder");
        Ok(Self { left_out: folders, ..layout })
    }

    /// Without training data, the next subset stands in for it.
    fn of_subsets([mut training, mut validation, mut test]: [Option<Source>; 3]) -> Option<Self> {
        let training = training.take().or_else(|| validation.take()).or_else(|| test.take())?;
        Some(Self { training, validation, test, left_out: Vec::new() })
    }

    fn only(training: Source) -> Self {
        Self { training, validation: None, test: None, left_out: Vec::new() }
    }
}

/// The labels that lie beside a file of samples.
pub fn find_labels(samples: &Path) -> Option<PathBuf> {
    find_idx_labels(samples).or_else(|| files::find_labels(samples))
}

/// `file` as the only class of a subset, if it is named like one of the training data's `classes`.
pub fn one_class(file: &Path, classes: &[PathBuf]) -> Option<Source> {
    let class = |path: &Path| Named::new(path).map(|named| unnumbered(named.class()).to_lowercase());
    classes.iter().any(|other| class(other) == class(file)).then(|| Source::Classes(vec![file.into()]))
}

/// Whether no picture in one folder is named like one in the other, so that one table can name them all.
pub fn have_own_names(one: &Path, other: &Path) -> bool {
    let stems = |folder| {
        walk(folder).unwrap_or_default().0.into_iter().filter_map(|path| path.file_stem().map(OsString::from))
    };
    let taken: HashSet<OsString> = stems(one).collect();
    stems(other).all(|stem| !taken.contains(&stem))
}

fn by_subset(tables: &[PathBuf]) -> [Vec<PathBuf>; 3] {
    files::by_subset(tables.iter().filter_map(|path| Named::new(path)).collect())
}

/// Whether there are pictures at the top of a folder.
fn holds_pictures(folder: &Path) -> Result<bool> {
    Ok(entries(folder)?.iter().any(|path| path.is_file() && is_picture(path)))
}

/// Whether `inner` is a link back to `folder`, or to one above it.
fn is_loop(folder: &Path, inner: &Path) -> bool {
    folder
        .canonicalize()
        .ok()
        .zip(inner.canonicalize().ok())
        .is_none_or(|(folder, inner)| folder.starts_with(inner))
}
