//! A table or an array for each class, as `brick.csv` and `leaf.csv` are.

use std::path::PathBuf;

use super::file::Opened;
use super::labels::Labels;
use super::layout::{Named, find_labels};
use super::options::Reader;
use super::samples::Samples;
use super::table::{OwnLabels, Table};
use super::{array, file_classes};
use crate::data::dataset::Origins;
use crate::data::error::{At, list};
use crate::data::{DataError, Problem, Result};
use crate::save::folder_of;

/// Reads the files one after another. If `labelled`, each file's name is its samples' class.
pub fn read(paths: &[PathBuf], labelled: bool, options: &Reader) -> Result<Samples> {
    if options.labels.is_some() || paths.iter().any(|path| find_labels(path).is_some()) {
        return Err(several_sets(paths));
    }
    let mut tables = Vec::new();
    let mut arrays = Vec::new();
    for path in paths {
        match Opened::new(path, OwnLabels::IfAny, None, options)? {
            Opened::Table(table) => tables.push(*table),
            Opened::Array(array) => arrays.push(array),
            Opened::Picture => {
                return Err(Problem::unexpected("a table or an array", "a picture").at(path.display()));
            }
        }
    }
    if !tables.is_empty() && !arrays.is_empty() {
        return Err(several_sets(paths));
    }
    if let Some((first, others)) = tables.split_first_mut() {
        others.iter_mut().try_for_each(|table| table.align_with(first))?;
    }
    Table::learn_words(&mut tables, options)?;

    let named: Vec<Named> = paths.iter().filter_map(|path| Named::new(path)).filter(|_| labelled).collect();
    let names: Vec<&str> = named.iter().map(Named::class).collect();
    // Files with labels of their own are refused first, for that reason.
    let classes = file_classes::classes(&names, options.numbered_files);
    let mut next_class = classes.as_deref().unwrap_or(&names).iter();

    let mut labels = Labels::new(labelled.into());
    let files = tables.into_iter().map(|table| table.read(options));
    let files = files.chain(arrays.into_iter().map(|array| array::read_samples(array, options)));
    let labelled_files = files.zip(paths).map(|(file, path)| {
        let file = file?;
        if labelled && file.labels.vary() {
            return Err(several_sets(paths));
        }
        check_rows_are_samples(&file).at(path.display())?;
        if let Some(class) = next_class.next() {
            (0..file.data.len()).try_for_each(|_| labels.push_name(class)).at(path.display())?;
        }
        Ok(file)
    });
    let mut samples = Samples::join(labelled_files, options)?;
    let note = match classes.at(folder_of(&paths[0]).display())? == names {
        true => "each file's name is the class of its samples",
        false => "each file's name, less its number, is the class of its samples (see --numbered-files)",
    };
    samples.data.notes.extend(labelled.then(|| note.into()));
    Ok(Samples { labels, ..samples })
}

/// Refuses a table in which a row is one moment of a gesture, and a blank line ends each gesture.
fn check_rows_are_samples(file: &Samples) -> Result<(), Problem> {
    let Origins::Lines(lines) = &*file.data.origins else { return Ok(()) };
    match lines.runs()[..] {
        [rows @ (8..), second, ..] if rows == second => Err(Problem::ambiguous(
            format!(
                "blank lines divide it into recordings of {rows} rows, and picnn takes each row as a sample"
            ),
            "put each recording on one row and give --shape, or remove the blank lines if each row is a sample",
        )),
        _ => Ok(()),
    }
}

fn several_sets(paths: &[PathBuf]) -> DataError {
    let question = format!("there are several sets here: {}", list(paths.iter().map(|path| path.display())));
    Problem::ambiguous(question, "give the file of one, or --label-column none if each file is a class")
        .into()
}
