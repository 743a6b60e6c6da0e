//! A table that names pictures and gives their labels.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::input::{Format, Input};
use super::layout::{Subset, has_picture_extension, name, walk};
use super::options::Reader;
use super::pictures;
use super::samples::Samples;
use super::table::{Head, LabelTable};
use crate::data::error::list;
use crate::data::names::canonical;
use crate::data::{Problem, Result};

/// Finds pictures by the ways in which a table may name them.
struct Index {
    /// By the end of a path, with or without its extension. `None` is for several pictures.
    pictures: HashMap<String, Option<usize>>,
}

impl Index {
    fn new(files: &[PathBuf]) -> Self {
        let mut pictures = HashMap::new();
        for (index, file) in files.iter().enumerate() {
            for path in [file.clone(), file.with_extension("")] {
                for key in endings(&path.to_string_lossy()) {
                    pictures
                        .entry(key)
                        .and_modify(|found: &mut Option<usize>| {
                            *found = found.filter(|&earlier| earlier == index)
                        })
                        .or_insert(Some(index));
                }
            }
        }
        Self { pictures }
    }

    /// The picture whose path ends most like `cell`. `Some(None)` is for several that do equally.
    fn find(&self, cell: &str) -> Option<Option<usize>> {
        endings(cell).into_iter().find_map(|key| self.pictures.get(&key)).copied()
    }
}

/// The last three parts of a path, the last two and the last, as any system or spreadsheet would spell them.
fn endings(path: &str) -> Vec<String> {
    let path = canonical(path).to_lowercase();
    // A spreadsheet turns 007 into 7.
    let part = |part: &str| part.parse::<u64>().map_or(part.into(), |number| number.to_string());
    let parts: Vec<String> = path.split(['/', '\\']).map(part).collect();
    (parts.len().saturating_sub(3)..parts.len()).map(|start| parts[start..].join("/")).collect()
}

pub struct Listing<'a> {
    table: LabelTable,
    folder: &'a Path,
    files: &'a [PathBuf],
    index: Index,
}

impl<'a> Listing<'a> {
    /// `None` unless one of the table's columns names some of `files`, and another has labels.
    pub fn open(
        path: &Path,
        folder: &'a Path,
        files: &'a [PathBuf],
        options: &Reader,
    ) -> Result<Option<Self>> {
        if Input::open(path)?.format != Format::Text {
            return Ok(None);
        }
        let index = Index::new(files);
        let mut head = Head::read_listing(path, options.header)?;
        let Some((column, cells)) = names_column(&head, &index)? else { return Ok(None) };
        let first = cells.first().map_or("", String::as_str);
        let may_be_number = first.chars().any(|letter| letter.is_ascii_digit());
        if options.header.is_none()
            && head.names.is_empty()
            && index.find(first).is_none()
            && !may_be_number
            && !has_picture_extension(first.as_ref())
        {
            head = Head::read_listing(path, Some(true))?;
        }
        let table = LabelTable::new(head, Some(column), options)?;
        Ok(table.has_labels().then_some(Self { table, folder, files, index }))
    }

    pub fn read(self, options: &Reader) -> Result<Samples> {
        let mut listed = self.table.read(options)?;
        let cells = listed.keys.map(|keys| keys.cells).unwrap_or_default();
        let mut rows = vec![None; self.files.len()];
        let mut elsewhere = None;
        for (row, cell) in cells.iter().enumerate() {
            let place = || listed.origins.of(row);
            match self.index.find(cell) {
                _ if self.is_elsewhere(cell, &mut elsewhere) => {}
                Some(Some(picture)) if rows[picture].replace(row).is_none() => {}
                Some(Some(_)) => {
                    let found = format!(
                        "{cell:?} again; picnn learns neither boxes nor several classes of a picture"
                    );
                    return Err(Problem::unexpected("one row for each picture", found).at(place()));
                }
                Some(None) => {
                    let question = format!("several pictures are called {cell:?}");
                    return Err(
                        Problem::ambiguous(question, "give each one's folder and extension").at(place())
                    );
                }
                None => {
                    let expected = format!("a picture in {}", self.folder.display());
                    listed.faults.add_file(
                        Problem::unexpected(expected, format!("{cell:?}, which is not there")).at(place()),
                    );
                }
            }
        }

        let with_row = |has: bool| {
            self.files.iter().zip(&rows).filter(move |(_, row)| row.is_some() == has).map(|(file, _)| file)
        };
        let mut samples = pictures::read(with_row(true).cloned().collect(), options)?;
        let table = &listed.labels.file;
        samples.data.notes.push(format!("{}: the labels are from {table}", self.folder.display()));
        if rows.contains(&None) {
            let unlisted = list(with_row(false).map(|file| file.display()));
            samples.data.notes.push(format!("left out pictures that {table} does not name: {unlisted}"));
        }
        samples.data.notes.extend(listed.notes);
        samples.faults.append(listed.faults);
        samples.labels = listed.labels.select(rows.into_iter().filter(Option::is_some));
        samples.labels.columns_name_classes = true;
        Ok(samples)
    }

    /// Whether `cell` names a picture of another subset, since one table may serve them all. `around` keeps the
    /// index of those.
    fn is_elsewhere(&self, cell: &str, around: &mut Option<Index>) -> bool {
        let subset = |name: &str| Subset::of_name(name).map(|(subset, _)| subset);
        let Some(own) = subset(&name(self.folder)) else { return false };
        let mut folders = cell.rsplit(['/', '\\']).skip(1).take(2);
        if let Some(named) = folders
            .find_map(subset)
            .filter(|_| endings(cell).iter().rev().skip(1).all(|key| !self.index.pictures.contains_key(key)))
        {
            return named != own;
        }
        let all = || Index::new(&walk(crate::save::folder_of(self.folder)).unwrap_or_default().0);
        self.index.find(cell).is_none() && around.get_or_insert_with(all).find(cell).is_some()
    }
}

/// The column that names the most pictures, with its cells. Of two that name as many, the one that is not a
/// mere count of the rows wins.
fn names_column(head: &Head, index: &Index) -> Result<Option<(usize, Vec<String>)>> {
    /// The names are near one end of even a wide table.
    const TRIED: usize = 8;
    let mut best = None;
    let mut best_score = (0, false);
    for column in (0..head.width).filter(|&column| column < TRIED || column + TRIED >= head.width) {
        let cells = head.keys(column)?.cells;
        let mut named: Vec<Option<usize>> = cells.iter().filter_map(|cell| index.find(cell)).collect();
        named.sort_unstable();
        named.dedup();
        let score = (named.len(), cells.iter().any(|cell| cell.parse::<u64>().is_err()));
        if !named.is_empty() && score > best_score {
            (best, best_score) = (Some((column, cells)), score);
        }
    }
    Ok(best)
}
