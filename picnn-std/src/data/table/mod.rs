//! CSV files, as people and their programs save them.
//!
//! The first rows show the separator (`rows`), the header (`head`) and the use of each column
//! (`columns`). One pass then reads the whole file (`scan`).

mod cell;
mod columns;
mod head;
mod names;
mod profile;
mod rows;
mod scan;

use std::path::Path;

use picnn_core::Shape;

use self::cell::Numbers;
use self::columns::{Columns, picture_of, unclear_label};
use self::head::Head;
use self::profile::{Profile, is_byte, label_end};
use self::scan::{Scan, scan};
use super::dataset::check_shape;
use super::error::At;
use super::labels::Labels;
use super::open::OwnLabels;
use super::origin::Origins;
use super::store::{Sink, Store};
use super::{Dataset, Problem, Reader, Result};

/// Reads a table of samples. With it comes a hash of its index column, if it has one.
pub fn read_samples(path: &Path, own: OwnLabels, options: &Reader) -> Result<(Dataset, Option<u64>)> {
    let file = path.display();
    let head = Head::read(path, options.header)?;
    if !head.preview.iter().flat_map(|row| &row.cells).any(cell::is_number) {
        let found = cell::quote(head.preview[0].cell(0));
        return Err(Problem::unexpected("rows of numbers", format!("only text, such as {found}")).at(file));
    }
    let mut columns = Columns::of_samples(&head, own, options).at(&file)?;
    let (store, scan) = if columns.label_at_an_end {
        read_finding_label(path, &head, &mut columns, own, options)?
    } else {
        let first = columns.values.first().copied().unwrap_or(0);
        let (store, scan) = read_values(path, &head, &columns, [first; 2], options)?;
        let is_unexplained = options.index_column.is_none() && options.wanted().is_none() && first == 0;
        if is_unexplained && columns.values.len() > 1 && scan.watched[0].counts_rows() {
            let question = format!("{} seems to number or time the rows", head.describe(first));
            let remedy = "leave it out with --index-column yes, or keep it with --index-column no";
            return Err(Problem::ambiguous(question, remedy).at(file));
        }
        (store, scan)
    };

    let mut notes = head.notes;
    notes.extend(columns.notes.iter().map(|note| format!("{file}: {note}")));
    let shape = shape_of(columns.values.len(), store.is_bytes(), options).at(&file)?;
    if let (None, 1, Some(picture)) = (options.wanted(), shape.pixels(), picture_of(shape.size())) {
        notes.push(format!(
            "{file}: read as rows of {shape} values; if they are pictures, give --shape {picture}"
        ));
    }
    let names = columns.values.iter().filter_map(|&column| head.names.get(column).cloned()).collect();
    let data = Dataset::new(shape, store, scan.rows, Origins::Lines(scan.lines)).at(&file)?;
    let targets = scan.labels.finish(options, &data.origins)?;
    let target_names = columns.labels.iter().filter_map(|&column| head.names.get(column).cloned()).collect();
    Ok((Dataset { columns: names, target_names, notes, ..data.with_targets(targets) }, scan.ids))
}

/// Reads a table of labels for `data`, whose own index column hashed to `ids`.
pub fn read_labels(
    path: &Path,
    data: &mut Dataset,
    ids: Option<u64>,
    options: &Reader,
) -> Result<(Labels, Origins)> {
    let file = path.display();
    let read = |header| -> Result<_> {
        let head = Head::read(path, header)?;
        let columns = Columns::of_labels(&head, options).at(&file)?;
        let first = columns.labels.first().copied().unwrap_or(0);
        let scan = scan(path, &head, &columns, [first; 2], |_| Ok(()))?;
        Ok((head, columns, scan))
    };
    let (mut head, mut columns, mut scan) = read(None)?;
    // The count of samples shows a header that the first rows did not.
    if scan.rows == data.len() + 1 && head.names.is_empty() {
        let is_numbered = data.column_names().first().is_some_and(|name| name == "0")
            && cell::text(head.preview[0].cell(0)) == "0";
        if options.header.unwrap_or(is_numbered || scan.labels.first_is_lone_name()) {
            (head, columns, scan) = read(Some(true))?;
            head.notes.push(format!("{file}: took {:?} as a header", head.names.join(",")));
        }
    }
    if ids.zip(scan.ids).is_some_and(|(theirs, own)| theirs != own) && scan.rows == data.len() {
        let question = "its index column differs from that of the samples";
        return Err(Problem::ambiguous(question, "put the rows of both files in the same order").at(file));
    }
    if columns.labels.len() > 1
        && options.label_column.is_none()
        && !options.regression
        && !scan.labels.are_clear()
    {
        let question = format!("there are {} columns of labels", columns.labels.len());
        let remedy = "choose one with --label-column, or give --regression to learn them all";
        return Err(Problem::ambiguous(question, remedy).at(file));
    }
    data.notes.extend(head.notes);
    Ok((scan.labels, Origins::Lines(scan.lines)))
}

fn read_values(
    path: &Path,
    head: &Head,
    columns: &Columns,
    watch: [usize; 2],
    options: &Reader,
) -> Result<(Store, Scan)> {
    // A size that cannot fit is refused before the file is read, and transposing needs the shape.
    let count = columns.values.len();
    let shape = match options.wanted().is_some() || options.transpose || count == 0 {
        true => shape_of(count, true, options).at(path.display())?,
        false => Shape::flat(count),
    };
    let mut sink = Sink::new(options.budget());
    let scan =
        scan(path, head, columns, watch, |values| sink.push_narrowed(&options.upright(values, shape)))?;
    Ok((sink.finish()?, scan))
}

/// Reads pictures whose label is the first or the last cell of their row.
///
/// The first rows suggest which. They may all be of one class, so the whole file decides, and is read
/// again if they misled.
fn read_finding_label(
    path: &Path,
    head: &Head,
    columns: &mut Columns,
    own: OwnLabels,
    options: &Reader,
) -> Result<(Store, Scan)> {
    let all = std::mem::take(&mut columns.values);
    let ends = [all[0], all[all.len() - 1]];
    let numbers =
        |column| head.preview.iter().filter_map(move |row| Numbers::default().parse(row.cell(column), 0, 0));
    let of_bytes = all[1..all.len() - 1].iter().copied().flat_map(numbers).all(is_byte);
    let mut early: [Profile; 2] = Default::default();
    early.iter_mut().zip(ends).for_each(|(profile, end)| numbers(end).for_each(|number| profile.add(number)));

    let mut read = |end: usize| {
        columns.values = all.iter().copied().filter(|&column| column != ends[end]).collect();
        columns.labels = if own == OwnLabels::Needed { vec![ends[end]] } else { Vec::new() };
        read_values(path, head, columns, ends, options)
    };
    let guess = label_end(&early, of_bytes).unwrap_or(0);
    let mut found = read(guess)?;
    let unclear =
        || unclear_label("the labels could be the first column or the last".into()).at(path.display());
    let end = label_end(&found.1.watched, of_bytes).ok_or_else(unclear)?;
    if end != guess {
        drop(found);
        found = read(end)?;
    }
    columns.notes.push(format!("the labels are the {} column", ["first", "last"][end]));
    Ok(found)
}

/// The shape of a row of `count` values.
fn shape_of(count: usize, is_bytes: bool, options: &Reader) -> Result<Shape, Problem> {
    check_shape(Shape::flat(count))?;
    match picture_of(count).filter(|_| is_bytes && options.wanted().is_none()) {
        Some(shape) if shape.channels == 1 => Ok(shape),
        Some(shape) => Err(Problem::ambiguous(
            format!("rows of {count} values may be colour pictures"),
            format!("give --shape {shape} if a pixel's colours are neighbours, or else --shape {count}"),
        )),
        None => options.settle(Shape::flat(count)),
    }
}
