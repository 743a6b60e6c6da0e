//! The pass over a whole table, once its columns are understood.

use super::cell::{self, Numbers};
use super::columns::Columns;
use super::head::Head;
use super::profile::Profile;
use super::rows::Row;
use crate::data::dataset::Lines;
use crate::data::read::faults::Faults;
use crate::data::read::labels::Labels;
use crate::data::{DataError, Problem, Result};

/// What a pass finds besides the samples.
pub struct Scan {
    pub rows: usize,
    pub labels: Labels,
    pub lines: Lines,
    /// The rows that cannot be read, and why.
    pub bad: Vec<usize>,
    pub faults: Faults,
    /// The two columns that were watched.
    pub watched: [Profile; 2],
}

/// Hands each row's values to `take`, or zeros if the row is bad, and collects the rest.
pub fn scan(
    head: &Head,
    columns: &Columns,
    watch: [usize; 2],
    mut take: impl FnMut(&[f32]) -> Result<()>,
) -> Result<Scan> {
    let mut scan = Scan {
        rows: 0,
        labels: Labels::new(columns.labels.len()),
        lines: Lines::new(&head.file),
        bad: Vec::new(),
        faults: Faults::default(),
        watched: Default::default(),
    };
    scan.labels.file.clone_from(&head.file);
    scan.labels.columns =
        columns.labels.iter().filter_map(|&column| head.names.get(column).cloned()).collect();
    let mut parser = Parser { head, columns, numbers: Numbers::default() };
    let mut values = vec![0.0; columns.size()];

    head.for_each_row(|row| {
        let read = parser
            .check(row)
            .and_then(|()| parser.values(row, &mut values))
            .and_then(|()| parser.labels(row, &mut scan.labels));
        match read {
            Ok(()) => {
                for (profile, column) in scan.watched.iter_mut().zip(watch) {
                    profile.add(Numbers::default().parse(row.cell(column), 0, 0).unwrap_or(f64::NAN));
                }
            }
            Err(error @ DataError { problem: Problem::TooLarge { .. } | Problem::Format(_), .. }) => {
                return Err(error);
            }
            Err(error) => {
                values.fill(0.0);
                scan.labels.end_with_gap(scan.rows);
                scan.bad.push(scan.rows);
                scan.faults.add_row(error);
            }
        }
        scan.lines.push(scan.rows, row.line);
        scan.rows += 1;
        take(&values)
    })?;

    if let Some((line, column, text)) = parser.numbers.doubtful() {
        let question = format!("the comma in {text:?} may mark decimals or thousands");
        return Err(Problem::ambiguous(question, "save the numbers with decimal points only")
            .at(head.place(*line, *column)));
    }
    Ok(scan)
}

struct Parser<'a> {
    head: &'a Head,
    columns: &'a Columns,
    numbers: Numbers,
}

impl Parser<'_> {
    /// Refuses a row that is no sample, whatever its values.
    fn check(&self, row: &Row) -> Result<()> {
        if !self.head.fits(row) {
            let width = self.head.width;
            let place = format!("{}:{}", self.head.file, row.line);
            return Err(Problem::unexpected(format!("{width} cells"), row.width()).at(place));
        }
        if let Some(&column) = self.columns.empty.iter().find(|&&column| !cell::is_blank(row.cell(column))) {
            return Err(self.unexpected("an empty cell, as in the rows above", row, column));
        }
        let is_total = |column: &usize| {
            let id = row.cell(*column).trim_ascii();
            ["total", "totals", "sum", "mean", "average"]
                .iter()
                .any(|word| id.eq_ignore_ascii_case(word.as_bytes()))
        };
        match self.columns.index.filter(is_total) {
            Some(column) => Err(self.unexpected("a sample, not a row of totals", row, column)),
            None => Ok(()),
        }
    }

    fn values(&mut self, row: &Row, values: &mut [f32]) -> Result<()> {
        let (numbers, mut rest) = values.split_at_mut(self.columns.numbers.len());
        for (value, &column) in numbers.iter_mut().zip(&self.columns.numbers) {
            let cell = &row.cells[column];
            *value = match cell::small_number(cell) {
                Some(number) => number.into(),
                None => match self.numbers.parse(cell, row.line, column).map(|number| number as f32) {
                    // Adding zero turns -0 into 0.
                    Some(number) if number.is_finite() => number + 0.0,
                    None if column == 0 && row.line == self.head.preview[0].line => {
                        return Err(self.unexpected(
                            "a number (see --header, --index-column and --label-column)",
                            row,
                            column,
                        ));
                    }
                    _ => return Err(self.unexpected("a finite number", row, column)),
                },
            };
        }
        for (column, encoding) in &self.columns.words {
            let own;
            (own, rest) = rest.split_at_mut(encoding.words.len());
            encoding
                .encode(row.cell(*column), own)
                .map_err(|problem| problem.at(self.head.place(row.line, *column)))?;
        }
        Ok(())
    }

    fn labels(&mut self, row: &Row, labels: &mut Labels) -> Result<()> {
        for &column in &self.columns.labels {
            let cell = row.cell(column);
            match (self.numbers.parse(cell, row.line, column), str::from_utf8(cell).map(str::trim)) {
                (Some(number), _) if (number as f32).is_finite() => labels.push_number(number),
                (None, Ok(name)) if !name.is_empty() && !name.contains('\n') => {
                    // A quote after a space is not CSV's, so it is still there.
                    let name = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name);
                    labels
                        .push_name(name)
                        .map_err(|problem| problem.at(self.head.place(row.line, column)))?;
                }
                (_, Ok(_)) => return Err(self.unexpected("a label", row, column)),
                (_, Err(_)) => {
                    // Leaving such rows out would lose a whole class.
                    let problem = Problem::format("expected UTF-8 text; save the file as \"CSV UTF-8\"");
                    return Err(problem.at(self.head.place(row.line, column)));
                }
            }
        }
        Ok(())
    }

    fn unexpected(&self, expected: &str, row: &Row, column: usize) -> DataError {
        Problem::unexpected(expected, cell::quote(row.cell(column))).at(self.head.place(row.line, column))
    }
}
