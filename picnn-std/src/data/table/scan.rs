//! The pass over a whole table, once its columns are understood.

use std::hash::Hasher;
use std::path::Path;

use twox_hash::XxHash64;

use super::cell::{self, Numbers};
use super::columns::Columns;
use super::head::Head;
use super::profile::Profile;
use super::rows::{Row, Rows};
use crate::data::labels::Labels;
use crate::data::origin::Lines;
use crate::data::{DataError, Problem, Result};

/// What a pass finds besides the samples.
pub struct Scan {
    pub rows: usize,
    pub labels: Labels,
    pub lines: Lines,
    /// A hash of the index column, if there is one.
    pub ids: Option<u64>,
    /// The two columns that were watched.
    pub watched: [Profile; 2],
}

/// Hands each row's values to `take`, and collects the rest.
pub fn scan(
    path: &Path,
    head: &Head,
    columns: &Columns,
    watch: [usize; 2],
    mut take: impl FnMut(&[f32]) -> Result<()>,
) -> Result<Scan> {
    let file = path.display().to_string();
    let at =
        |problem: Problem, line: u64, column| problem.at(format!("{file}:{line}, {}", head.describe(column)));
    let (mut rows, mut row) = (Rows::open(path, head.dialect)?, Row::default());
    for _ in 0..head.skipped {
        rows.read(&mut row)?;
    }
    let (labels, lines) = (Labels::new(columns.labels.len()), Lines::new(&file));
    let mut scan = Scan { rows: 0, labels, lines, ids: None, watched: Default::default() };
    let mut numbers = Numbers::default();
    let mut ids = XxHash64::with_seed(0);
    let mut values = vec![0.0; columns.values.len()];

    while rows.read(&mut row)? {
        check_width(&row, head, &file)?;
        let bad = |expected, column| {
            at(Problem::unexpected(expected, cell::quote(row.cell(column))), row.line, column)
        };
        for (value, &column) in values.iter_mut().zip(&columns.values) {
            let cell = &row.cells[column];
            *value = match cell::small_number(cell) {
                Some(number) => number.into(),
                None => match numbers.parse(cell, row.line, column).map(|number| number as f32) {
                    Some(number) if number.is_finite() => number + 0.0,
                    None if column == 0 && scan.rows == 0 => {
                        return Err(bad(
                            "a number (see --header, --index-column and --label-column)",
                            column,
                        ));
                    }
                    _ => return Err(bad("a finite number", column)),
                },
            };
        }
        take(&values)?;

        for &column in &columns.labels {
            match (numbers.parse(row.cell(column), row.line, column), str::from_utf8(row.cell(column))) {
                (Some(number), _) if (number as f32).is_finite() => scan.labels.push_number(number),
                (None, Ok(name)) if !name.trim().is_empty() && !name.trim().contains('\n') => {
                    // A quote after a space is not CSV's, so it is still there.
                    let name = name.trim();
                    let name = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name);
                    scan.labels.push_name(name).map_err(|problem| at(problem, row.line, column))?;
                }
                (_, Ok(_)) => return Err(bad("a label", column)),
                (_, Err(_)) => return Err(bad("UTF-8 text (save the file as \"CSV UTF-8\")", column)),
            }
        }
        if let Some(&column) = columns.empty.iter().find(|&&column| !cell::is_blank(row.cell(column))) {
            return Err(bad("an empty cell, as in the rows above", column));
        }
        if let Some(column) = columns.index {
            let id = row.cell(column).trim_ascii();
            if ["total", "totals", "sum", "mean", "average"]
                .iter()
                .any(|word| id.eq_ignore_ascii_case(word.as_bytes()))
            {
                return Err(bad("a sample, not a row of totals", column));
            }
            ids.write(id);
            ids.write_u8(0);
        }
        for (profile, column) in scan.watched.iter_mut().zip(watch) {
            profile.add(Numbers::default().parse(row.cell(column), 0, 0).unwrap_or(f64::NAN));
        }
        scan.lines.push(scan.rows, row.line);
        scan.rows += 1;
    }

    if let Some((line, column, text)) = numbers.doubtful() {
        let question = format!("the comma in {text:?} may mark decimals or thousands");
        return Err(at(
            Problem::ambiguous(question, "save the numbers with decimal points only"),
            *line,
            *column,
        ));
    }
    Ok(Scan { ids: columns.index.map(|_| ids.finish()), ..scan })
}

fn check_width(row: &Row, head: &Head, file: &str) -> Result<(), DataError> {
    if row.cells.len() >= head.width && row.width() <= head.width {
        return Ok(());
    }
    Err(Problem::unexpected(format!("{} cells", head.width), row.width()).at(format!("{file}:{}", row.line)))
}
