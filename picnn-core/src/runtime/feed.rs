//! Taking in a sample a row at a time.

use super::{Batch, Runner};
use crate::{Axis, Error, Sample};

/// A sample that is being loaded. See [`Runner::feed`].
pub struct Feed<'r, 'a> {
    runner: &'r mut Runner<'a>,
    rows: usize,
}

impl<'a> Runner<'a> {
    /// Takes in one sample a row at a time, as a camera gives it, so that the caller needs no room for a frame.
    ///
    /// ```
    /// use picnn_core::{FixedPlan, Job, Layer, Runner, Shape};
    ///
    /// const PLAN: FixedPlan<1> = FixedPlan::new(Shape::new(2, 2, 1), &[Layer::global_avg_pool()], Job::infer());
    /// let mut arena = [0.0; PLAN.arena_len()];
    /// let mut runner = Runner::new(&PLAN, &[], &mut arena)?;
    ///
    /// let mut feed = runner.feed();
    /// for row in [[1_u8, 2], [3, 4]] {
    ///     feed.row(&row[..])?;
    /// }
    /// assert_eq!(feed.finish()?.predict(), [2.5]);
    /// # Ok::<(), picnn_core::Error>(())
    /// ```
    pub fn feed(&mut self) -> Feed<'_, 'a> {
        Feed { runner: self, rows: 0 }
    }
}

impl<'r, 'a> Feed<'r, 'a> {
    /// Takes the next row, from the top.
    pub fn row<'s>(&mut self, row: impl Into<Sample<'s>>) -> Result<(), Error> {
        let row = row.into();
        let input = self.runner.totals.input;
        Error::check_length("a row of the sample", input.stride(Axis::Rows), row.size())?;
        if self.rows == input.rows {
            return Err(Error::Length {
                buffer: "the sample's list of rows",
                expected: input.rows,
                found: self.rows + 1,
            });
        }
        self.runner.write_input(row, 0, self.rows)?;
        self.rows += 1;
        Ok(())
    }

    /// The sample, once it has all its rows.
    pub fn finish(self) -> Result<Batch<'r, 'a>, Error> {
        Error::check_length("the sample's list of rows", self.runner.totals.input.rows, self.rows)?;
        Ok(self.runner.loaded(1))
    }
}
