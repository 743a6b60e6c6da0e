//! What a column's numbers say about it, where no name does.

/// A summary of one column. It is the same in any order of the rows, but for `rising`.
#[derive(Clone)]
pub struct Profile {
    count: u64,
    /// How often each 8-bit value came.
    bytes: [u64; 256],
    all_whole: bool,
    rising: bool,
    least: f64,
    most: f64,
    sum: f64,
}

impl Default for Profile {
    fn default() -> Self {
        let (least, most) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { count: 0, bytes: [0; 256], all_whole: true, rising: true, least, most, sum: 0.0 }
    }
}

impl Profile {
    pub fn add(&mut self, number: f64) {
        self.count += 1;
        self.bytes[number as u8 as usize] += u64::from(is_byte(number));
        self.all_whole &= number.fract() == 0.0;
        self.rising &= number > self.most;
        (self.least, self.most, self.sum) =
            (self.least.min(number), self.most.max(number), self.sum + number);
    }

    /// Whether it numbers or times the rows: it only rises, or has each of a run of whole numbers once.
    pub fn counts_rows(&self) -> bool {
        let count = self.count as f64;
        let is_run =
            self.most - self.least + 1.0 == count && 2.0 * self.sum == (self.least + self.most) * count;
        // In a few rows, either can be chance.
        let signs = u64::from(self.rising) + u64::from(self.all_whole && is_run);
        signs * self.count >= 12
    }

    /// How unlike a picture's corner it is, from 0 to 3. `of_bytes` says whether the pixels are 8-bit.
    fn strangeness(&self, of_bytes: bool) -> u8 {
        let commonest = self.bytes.iter().max().unwrap_or(&0);
        if self.bytes.iter().sum::<u64>() < self.count {
            if of_bytes { 3 } else { 1 }
        } else if self.least == self.most || 10 * commonest >= 9 * self.count {
            0
        } else if self.most - self.least > 128.0 {
            1
        } else {
            2
        }
    }
}

pub fn is_byte(number: f64) -> bool {
    f64::from(number as u8) == number
}

/// Which end of a row of pixels is its label: 0 for the first, 1 for the last, `None` if it is unclear.
///
/// A corner pixel is background, or ranges widely. A label takes a few small values.
pub fn label_end(ends: &[Profile; 2], of_bytes: bool) -> Option<usize> {
    let [first, last] = ends.each_ref().map(|end| end.strangeness(of_bytes));
    (first != last && first.max(last) >= 2).then_some(usize::from(last > first))
}
