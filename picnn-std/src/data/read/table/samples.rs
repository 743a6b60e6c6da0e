//! A table of samples.

use std::collections::BTreeMap;
use std::path::Path;

use picnn_core::Shape;

use super::cell::{self, Numbers};
use super::columns::Columns;
use super::head::Head;
use super::label_column::{OwnLabels, unclear_label};
use super::names::find;
use super::profile::{Profile, is_byte, label_end};
use super::scan::{Scan, scan};
use super::shape::{picture_in, shape_of};
use super::tally::{Contents, Tally};
use super::words::Encoding;
use crate::data::dataset::{Origins, Sink, Store};
use crate::data::error::At;
use crate::data::read::keys::Keys;
use crate::data::read::options::{Reader, upright};
use crate::data::read::samples::Samples;
use crate::data::{Dataset, Problem, Result};

/// A table of samples whose first rows have been understood.
pub struct Table {
    head: Head,
    columns: Columns,
    own: OwnLabels,
}

impl Table {
    /// `key` names a column that a file of labels has too.
    pub fn open(path: &Path, own: OwnLabels, key: Option<&str>, options: &Reader) -> Result<Self> {
        let head = Head::read(path, options.header)?;
        if head.names.is_empty()
            && head.width == 1
            && !head.mostly(0, cell::is_number)
            && options.columns.is_empty()
        {
            return Err(only_text(&head));
        }
        let columns = Columns::of_samples(&head, own, key, options).at(&head.file)?;
        Ok(Self { head, columns, own })
    }

    pub fn has_labels(&self) -> bool {
        !self.columns.labels.is_empty() || self.columns.label_at_an_end
    }

    /// Whether the table at `path` lacks this one's labels, as a competition's test data does.
    pub fn labels_are_missing_from(&self, path: &Path, options: &Reader) -> Result<bool> {
        let other = Head::read(path, options.header)?;
        let names: Vec<String> =
            self.columns.labels.iter().filter_map(|&column| self.head.names.get(column).cloned()).collect();
        Ok(other.width < self.head.width && (names.is_empty() || find(&other.names, &names, "").is_err()))
    }

    /// The column that identifies its rows, if it has one.
    pub fn keys(&self) -> Result<Option<Keys>> {
        self.columns.index.map(|column| self.head.keys(column)).transpose()
    }

    /// Finds the columns of words in tables that have the same columns in the same order, and gives them all
    /// one encoding. A table that starts with nothing but numbers is spared the pass that this takes.
    pub fn learn_words(tables: &mut [Self], options: &Reader) -> Result<()> {
        /// A tally takes kilobytes, so in a wider table only the columns that start with words get one.
        const WIDE: usize = 1000;
        let Some(first) = tables.first().filter(|table| !table.columns.are_encoded) else { return Ok(()) };
        let count = first.columns.numbers.len();
        let may_hold_words = |&place: &usize| tables.iter().any(|table| table.may_hold_words(place));
        let mut places: Vec<usize> = (0..count).filter(may_hold_words).collect();
        if places.is_empty() {
            return Ok(());
        } else if count <= WIDE {
            places = (0..count).collect();
        }
        let mut tallies: Vec<Tally> = places.iter().map(|_| Tally::default()).collect();
        for Self { head, columns, .. } in tables.iter() {
            head.for_each_row(|row| {
                // The reading names a row of another length as bad. Its cells are in the wrong columns.
                if head.fits(row) {
                    let cells = places.iter().map(|&place| row.cell(columns.numbers[place]));
                    tallies.iter_mut().zip(cells).for_each(|(tally, cell)| tally.add(cell));
                }
                Ok(())
            })?;
        }
        let contents = tallies.iter().map(|tally| tally.contents(options));
        let mut others: BTreeMap<usize, Contents> = places.into_iter().zip(contents).collect();
        others.retain(|_, contents| !matches!(contents, Contents::Numbers));
        tables.iter_mut().for_each(|table| table.encode(&others, options));
        Ok(())
    }

    /// Whether the first cells at a `place` among its numbers have text, or no number.
    fn may_hold_words(&self, place: usize) -> bool {
        let mut cells = self.head.preview.iter().map(|row| row.cell(self.columns.numbers[place]));
        cells.clone().any(cell::is_text) || !cells.any(cell::is_number)
    }

    /// Takes the `others`, by their places, out of its numbers.
    fn encode(&mut self, others: &BTreeMap<usize, Contents>, options: &Reader) {
        let Self { head, columns, .. } = self;
        // A network that was written for the numbers alone has no inputs for words.
        let numbers = columns.numbers.len() - others.len();
        let has_room = options.wanted().is_none_or(|shape| shape.size() != numbers);
        for (place, column) in std::mem::take(&mut columns.numbers).into_iter().enumerate() {
            match others.get(&place) {
                None | Some(Contents::Numbers) => columns.numbers.push(column),
                Some(Contents::Useless(why)) => columns.note_left_out(head, &[column], why),
                Some(Contents::Words(_)) if !has_room => {
                    columns.note_left_out(head, &[column], "the network has no inputs for")
                }
                Some(Contents::Words(words)) => {
                    let described = head.describe(column);
                    columns
                        .notes
                        .push(format!("{described} has an input for each of its {} words", words.len()));
                    columns.words.push((column, Encoding::new(&head.name(column), words.clone())));
                }
            }
        }
    }

    /// Puts its columns in the order of another table's, which must have the same.
    pub fn align_with(&mut self, first: &Self) -> Result<()> {
        let names = |table: &Self| {
            table.columns.numbers.iter().map(|&column| table.head.name(column)).collect::<Vec<_>>()
        };
        let (own, wanted) = (names(self), names(first));
        if own.len() != wanted.len() {
            let expected = format!("{} columns of values, as {} has", wanted.len(), first.head.file);
            return Err(Problem::unexpected(expected, own.len()).at(&self.head.file));
        }
        if !self.head.names.is_empty() && !first.head.names.is_empty() {
            let places = find(&own, &wanted, &format!("{} has", first.head.file)).at(&self.head.file)?;
            self.columns.numbers = places.into_iter().map(|place| self.columns.numbers[place]).collect();
        }
        Ok(())
    }

    pub fn read(mut self, options: &Reader) -> Result<Samples> {
        if self.columns.size() == 0
            && !self.head.preview.iter().flat_map(|row| &row.cells).any(cell::is_number)
        {
            return Err(only_text(&self.head));
        }
        let (store, mut scan) = match self.columns.label_at_an_end {
            true => self.read_finding_label(options)?,
            false => self.read_checking_index(options)?,
        };
        let Self { head, columns, .. } = self;
        let file = &head.file;
        let count = columns.size();
        let picture =
            picture_in(&head, &columns.numbers, columns.numbers.len()).filter(|_| columns.words.is_empty());
        let shape = shape_of(count, picture.filter(|_| store.is_bytes()), options).at(file)?;

        let mut notes = head.notes.clone();
        notes.extend(columns.notes.iter().map(|note| format!("{file}: {note}")));
        if let (None, 1, Some(picture)) = (options.wanted(), shape.pixels(), crate::data::picture_of(count)) {
            notes.push(format!(
                "{file}: read as rows of {shape} values; if they are pictures, give --shape {picture}"
            ));
        }
        let mut data =
            Dataset::new(shape, store, scan.rows, Origins::Lines(scan.lines)).at(file)?.noting(notes);
        data.columns = match options.columns.len() == count {
            true => options.columns.clone().into(),
            false => columns.names(&head).into(),
        };
        scan.labels.find_slips(&data.origins, options, &mut scan.faults);
        Ok(Samples { data, labels: scan.labels, bad: scan.bad, faults: scan.faults })
    }

    fn read_values(&self, watch: [usize; 2], options: &Reader) -> Result<(Store, Scan)> {
        let count = self.columns.size();
        // A size that cannot fit is refused before the file is read.
        if options.wanted().is_some() || count == 0 {
            shape_of(count, None, options).at(&self.head.file)?;
        }
        let transposed = options.transposed(Shape::flat(count)).at(&self.head.file)?;
        let mut sink = Sink::new(options.budget());
        let scan = scan(&self.head, &self.columns, watch, |values| {
            sink.push_narrowed(&upright(values, transposed))
        })?;
        Ok((sink.finish()?, scan))
    }

    /// Reads the table, and refuses a first column that seems to be an index.
    fn read_checking_index(&self, options: &Reader) -> Result<(Store, Scan)> {
        let first = self.columns.numbers.first().copied();
        let (store, scan) = self.read_values([first.unwrap_or(0); 2], options)?;
        let is_unexplained = options.index_column.is_none() && options.wanted().is_none() && first == Some(0);
        if is_unexplained && self.columns.size() > 1 && scan.watched[0].counts_rows() {
            let question = format!("{} seems to number or time the rows", self.head.describe(0));
            let remedy = match self.head.dialect.is_stamped {
                true => "leave it out with --ignore-column 1, or keep it with --index-column no",
                false => "leave it out with --index-column yes, or keep it with --index-column no",
            };
            return Err(Problem::ambiguous(question, remedy).at(&self.head.file));
        }
        Ok((store, scan))
    }

    /// Reads pictures whose label is the first or the last cell of their row.
    ///
    /// The first rows suggest which. They may all be of one class, so the whole file decides, and is read
    /// again if they misled.
    fn read_finding_label(&mut self, options: &Reader) -> Result<(Store, Scan)> {
        let all = std::mem::take(&mut self.columns.numbers);
        let ends = [all[0], all[all.len() - 1]];
        let preview = &self.head.preview;
        let numbers =
            |column| preview.iter().filter_map(move |row| Numbers::default().parse(row.cell(column), 0, 0));
        let of_bytes = all[1..all.len() - 1].iter().copied().flat_map(numbers).all(is_byte);
        let mut early: [Profile; 2] = Default::default();
        early
            .iter_mut()
            .zip(ends)
            .for_each(|(profile, end)| numbers(end).for_each(|number| profile.add(number)));

        let file = self.head.file.clone();
        let mut read = |end: usize| {
            self.columns.numbers = all.iter().copied().filter(|&column| column != ends[end]).collect();
            self.columns.labels = if self.own == OwnLabels::Ignored { Vec::new() } else { vec![ends[end]] };
            self.read_values(ends, options)
        };
        let guess = label_end(&early, of_bytes).unwrap_or(0);
        let mut found = read(guess)?;
        let unclear = || unclear_label("the labels could be the first column or the last".into()).at(&file);
        let end = label_end(&found.1.watched, of_bytes).ok_or_else(unclear)?;
        if end != guess {
            drop(found);
            found = read(end)?;
        }
        self.columns.notes.push(format!("the labels are the {} column", ["first", "last"][end]));
        Ok(found)
    }
}

fn only_text(head: &Head) -> crate::data::DataError {
    let found = format!("only text, such as {}", cell::quote(head.preview[0].cell(0)));
    Problem::unexpected(
        "rows of numbers or of repeated words (a table of pictures' labels goes with --labels)",
        found,
    )
    .at(&head.file)
}
