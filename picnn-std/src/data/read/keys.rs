//! Pairing samples with labels from another file, by the keys that identify their rows.

use std::collections::HashMap;

use super::options::MatchLabels;
use crate::data::Problem;
use crate::data::names::words;

/// A column that identifies rows.
pub struct Keys {
    /// Empty if it has none.
    pub name: String,
    pub cells: Vec<String>,
}

impl Keys {
    fn describe(&self) -> String {
        if self.name.is_empty() { "its first column".into() } else { format!("its column {:?}", self.name) }
    }

    /// For each number in turn, the row that has it, if the keys end in whole numbers with even steps between them.
    pub fn rows_by_number(&self) -> Option<Vec<usize>> {
        let number = |cell: &String| words(cell).iter().rev().find_map(|word| word.parse::<u64>().ok());
        let numbers: Vec<u64> = self.cells.iter().map(number).collect::<Option<_>>()?;
        let mut rows: Vec<usize> = (0..numbers.len()).collect();
        rows.sort_unstable_by_key(|&row| numbers[row]);
        let mut steps = rows.windows(2).map(|pair| numbers[pair[1]] - numbers[pair[0]]);
        let first = steps.next();
        // Any two numbers have an even step.
        let is_run = first.is_none_or(|step| step == 1 || step > 1 && rows.len() > 3);
        (is_run && steps.all(|step| Some(step) == first)).then_some(rows)
    }

    /// The row with each of `wanted`.
    fn find(&self, wanted: &Self) -> Result<Vec<Option<usize>>, Problem> {
        let mut rows = HashMap::new();
        for (row, cell) in self.cells.iter().enumerate() {
            if rows.insert(cell, row).is_some() {
                let question =
                    format!("{} has {cell:?} twice, and differs from that of the samples", self.describe());
                return Err(Problem::ambiguous(question, IN_ORDER));
            }
        }
        Ok(wanted.cells.iter().map(|cell| rows.get(cell).copied()).collect())
    }
}

const IN_ORDER: &str = "give --match-labels order if both files are in the same order";

/// For each sample, the row that has its label; `None` if they are simply in the same order.
pub fn pair(
    samples: Option<&Keys>,
    labels: Option<&Keys>,
    choice: Option<MatchLabels>,
) -> Result<Option<Vec<Option<usize>>>, Problem> {
    let by_key = choice == Some(MatchLabels::Key);
    let ask = |question: String| {
        Err(Problem::ambiguous(question, format!("{IN_ORDER}, or --match-labels key to go by it")))
    };
    match (samples, labels) {
        _ if choice == Some(MatchLabels::Order) => Ok(None),
        (_, None) if by_key => {
            Err(Problem::unexpected("a column of keys, such as `id`, for --match-labels key", "none"))
        }
        (_, None) => Ok(None),
        (Some(own), Some(keys)) if own.cells == keys.cells => Ok(None),
        (Some(own), Some(keys))
            if by_key || !own.name.is_empty() && words(&own.name) == words(&keys.name) =>
        {
            keys.find(own).map(Some)
        }
        (Some(_), Some(keys)) => ask(format!("{} differs from the samples' index", keys.describe())),
        (None, Some(keys)) => match keys.rows_by_number() {
            Some(rows) if rows.is_sorted() => Ok(None),
            Some(rows) if by_key => Ok(Some(rows.into_iter().map(Some).collect())),
            Some(_) => ask(format!("{} seems to number the samples, and is out of order", keys.describe())),
            None if by_key => Err(Problem::unexpected(
                "keys that number the samples, which have none of their own",
                keys.describe(),
            )),
            None => Ok(None),
        },
    }
}
