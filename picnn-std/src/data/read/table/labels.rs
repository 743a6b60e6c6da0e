//! A table of labels.

use std::path::Path;

use super::cell;
use super::columns::Columns;
use super::head::Head;
use super::scan::scan;
use crate::data::dataset::Origins;
use crate::data::error::{At, list};
use crate::data::read::faults::Faults;
use crate::data::read::keys::Keys;
use crate::data::read::labels::Labels;
use crate::data::read::options::Reader;
use crate::data::{Dataset, Problem, Result};

/// A table of labels whose first rows have been understood.
pub struct LabelTable {
    head: Head,
    columns: Columns,
}

/// All that a table of labels holds.
pub struct Listed {
    pub labels: Labels,
    pub keys: Option<Keys>,
    pub origins: Origins,
    pub faults: Faults,
    pub notes: Vec<String>,
}

impl LabelTable {
    pub fn open(path: &Path, options: &Reader) -> Result<Self> {
        Self::new(Head::read(path, None)?, None, options)
    }

    /// `key` is a column that is known to identify the rows.
    pub fn new(head: Head, key: Option<usize>, options: &Reader) -> Result<Self> {
        let mut columns = Columns::of_labels(&head, key, options).at(&head.file)?;
        if columns.index.is_none() {
            let is_free = |column: &usize| {
                !columns.labels.contains(column) || columns.labels.len() > 1 && options.label_column.is_none()
            };
            let ends: Vec<usize> = [0, head.width - 1].into_iter().filter(is_free).collect();
            if let Some(key) = numbering(&head, &ends)? {
                columns = Columns::of_labels(&head, Some(key), options).at(&head.file)?;
            }
        }
        Ok(Self { head, columns })
    }

    pub fn has_labels(&self) -> bool {
        !self.columns.labels.is_empty()
    }

    /// The name of the column that identifies its rows.
    pub fn key_name(&self) -> Option<&str> {
        self.head.names.get(self.columns.index?).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub fn read(&self, options: &Reader) -> Result<Listed> {
        let mut listed = self.scan()?;
        self.check(&mut listed, options).map(|()| listed)
    }

    /// Reads the labels of `data`, whose length may show a header that the first rows did not.
    pub fn read_for(self, data: &Dataset, options: &Reader) -> Result<Listed> {
        let mut listed = self.scan()?;
        let first = cell::text(self.head.preview[0].cell(0));
        let is_lone = listed.labels.first_stands_alone();
        let is_numbered = first == "0" && data.column_names().first().is_some_and(|name| name == "0");
        match listed.labels.rows().checked_sub(data.len()) {
            _ if !self.head.names.is_empty() => {}
            Some(1) if options.header.unwrap_or(is_numbered || is_lone) => {
                let table = Self::new(Head::read(&self.head.path, Some(true))?, None, options)?;
                let mut listed = table.read(options)?;
                listed.notes.push(format!(
                    "{}: took {:?} as a header",
                    table.head.file,
                    table.head.names.join(",")
                ));
                return Ok(listed);
            }
            Some(1) if first == "0" && options.header.is_none() => {
                let question = "there is a label too many, so the first may be a header";
                return Err(Problem::ambiguous(question, "remove the row, or change it to `label`")
                    .at(listed.origins.of(0)));
            }
            Some(0) if options.header != Some(false) && is_lone && listed.labels.names_repeat() => {
                let question = format!(
                    "{first:?} is on no other row, so it may be a header, and then a label is missing"
                );
                let remedy = "if it is a label, give --header no, or put a row that says `label` above it";
                return Err(Problem::ambiguous(question, remedy).at(listed.origins.of(0)));
            }
            _ => {}
        }
        self.check(&mut listed, options).map(|()| listed)
    }

    fn scan(&self) -> Result<Listed> {
        let scan = scan(&self.head, &self.columns, [0; 2], |_| Ok(()))?;
        let keys = self.columns.index.map(|column| self.head.keys(column)).transpose()?;
        let origins = Origins::Lines(scan.lines);
        Ok(Listed { labels: scan.labels, keys, origins, faults: scan.faults, notes: self.head.notes.clone() })
    }

    fn check(&self, listed: &mut Listed, options: &Reader) -> Result<()> {
        let count = self.columns.labels.len();
        if count > 1 && options.label_column.is_none() && !options.regression && !listed.labels.are_clear() {
            let columns = list(self.columns.labels.iter().map(|&column| self.head.describe(column)));
            let question = format!("there are {count} columns of labels: {columns}");
            let remedy = "choose one with --label-column, or give --regression to learn them all";
            return Err(Problem::ambiguous(question, remedy).at(&self.head.file));
        }
        listed.labels.find_slips(&listed.origins, options, &mut listed.faults);
        Ok(())
    }
}

/// The first of `columns` that numbers the rows, whatever it is called and in any order.
fn numbering(head: &Head, columns: &[usize]) -> Result<Option<usize>> {
    /// In fewer rows, that may be chance.
    const FEWEST: usize = 12;
    for &column in columns {
        if head.preview.len() >= FEWEST
            && head.identifies_rows(column)
            && head.keys(column)?.rows_by_number().is_some()
        {
            return Ok(Some(column));
        }
    }
    Ok(None)
}
