//! CSV files, as people and their programs save them.
//!
//! The first rows show the separator (`rows`), the header (`head`) and the use of each column (`columns`). A
//! pass over the whole file finds any `words` (`tally`), and another reads it (`scan`).

mod cell;
mod columns;
mod expected;
mod head;
mod label_column;
mod labels;
mod names;
mod profile;
mod rows;
mod samples;
mod scan;
mod shape;
mod stamps;
mod tally;
mod words;

pub use self::head::Head;
pub use self::label_column::OwnLabels;
pub use self::labels::LabelTable;
pub use self::samples::Table;
