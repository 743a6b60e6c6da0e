//! Arrays of numbers behind a header, which is what IDX and `.npy` files both are.

mod header;
mod idx;
mod npy;

use std::io::Read;
use std::sync::{Arc, Mutex};

use picnn_core::{Sample, Shape};

use self::header::{Element, Header};
use super::faults::Faults;
use super::input::{Format, Input, too_packed};
use super::labels::Labels;
use super::options::{Reader, upright};
use super::samples::Samples;
use crate::data::dataset::{Disk, MAX_CLASSES, Origins, Sink, Store, check_shape};
use crate::data::error::{At, list};
use crate::data::{Dataset, Problem, Result};

/// The most channels that the last dimension of (samples, steps, channels) is taken to have.
const SENSOR_CHANNELS: usize = 16;

/// A file whose header has been read and agrees with its length.
pub struct Array<'a> {
    input: Input<'a>,
    header: Header,
    dimensions: Vec<usize>,
    /// The length of the values.
    bytes: u64,
}

impl<'a> Array<'a> {
    pub fn open(mut input: Input<'a>) -> Result<Self> {
        let header = match input.format {
            Format::Idx => idx::read_header(&mut input.contents),
            Format::Npy => npy::read_header(&mut input.contents),
            _ => Err(Problem::unexpected("an IDX or .npy file", "something else")),
        };
        let header = header.at(&input.name)?;
        let bytes = header.dimensions.iter().fold(header.element_size() as u64, |n, &d| n.saturating_mul(d));
        let (expected, found) = (bytes.saturating_add(header.len), input.most);
        if bytes == 0 || header.dimensions.is_empty() {
            return Err(Problem::Empty.at(input.name));
        } else if input.is_gzipped && expected > found {
            return Err(too_packed()).at(input.name);
        } else if !input.is_gzipped && expected != found {
            let expected = format!("{expected} bytes for an array of ({})", list(&header.dimensions));
            return Err(Problem::unexpected(expected, format!("{found}; the file is damaged")).at(input.name));
        }
        let dimensions = header.dimensions.iter().map(|&d| d.try_into().unwrap_or(usize::MAX)).collect();
        Ok(Self { input, header, dimensions, bytes })
    }

    /// Hands over the values of `rows` equal rows in turn, with the last index varying fastest.
    fn for_each_row(
        &mut self,
        rows: usize,
        budget: usize,
        mut take: impl FnMut(&Header, &[u8], usize) -> Result<()>,
    ) -> Result<()> {
        let (name, size) = (&self.input.name, self.header.element_size());
        let mut row = vec![0; (self.bytes / rows as u64) as usize];
        let mut whole = Vec::new();
        if self.header.fortran_order {
            if self.bytes > budget as u64 {
                let remedy = "raise --memory, or save it with `numpy.ascontiguousarray`";
                return Err(
                    Problem::ambiguous("an array in Fortran order cannot be streamed", remedy).at(name)
                );
            }
            whole.resize(self.bytes as usize, 0);
            self.input.contents.read_exact(&mut whole).at(name)?;
        }
        for index in 0..rows {
            if self.header.fortran_order {
                for (i, value) in (index * row.len() / size..).zip(row.chunks_mut(size)) {
                    let reverse = |(rest, place), &d| (rest / d, place * d + rest % d);
                    let (_, place): (usize, usize) = self.dimensions.iter().rfold((i, 0), reverse);
                    value.copy_from_slice(&whole[place * size..][..size]);
                }
            } else {
                self.input.contents.read_exact(&mut row).at(name)?;
            }
            take(&self.header, &row, index)?;
        }
        // Reaching the end is also what checks a gzipped file's checksum.
        match self.input.contents.read(&mut [0]).at(name)? {
            0 => Ok(()),
            _ => Err(Problem::format("the file is longer than its header says").at(name)),
        }
    }
}

pub fn read_samples(mut array: Array, options: &Reader) -> Result<Samples> {
    let name = array.input.name.clone();
    if let Element::Text(_) = array.header.element {
        return Err(Problem::unexpected("numbers", "text").at(name));
    }
    let mut notes = Vec::new();
    let (rows, stored) = count_and_shape(&array.dimensions, options, &mut notes).at(&name)?;
    let transposed = options.transposed(stored).at(&name)?;
    let shape = options.settle(transposed.unwrap_or(stored)).at(&name)?;
    if name.to_lowercase().contains("emnist") && !options.transpose {
        notes.push("EMNIST stores its pictures on their side; --transpose turns them upright".into());
    }

    let budget = options.budget();
    let Header { element, big_endian, fortran_order, len: start, .. } = array.header;
    let is_bytes = element == Element::Unsigned(1);
    let is_native = is_bytes || element == Element::Float(4) && big_endian == cfg!(target_endian = "big");
    let in_place =
        is_native && !fortran_order && !options.transpose && array.bytes > budget.resident() as u64;
    let file = array.input.file.take().filter(|_| in_place);

    let mut sink = Sink::new(budget);
    let mut floats = Vec::new();
    let mut bad = Vec::new();
    let mut faults = Faults::default();
    if !(is_bytes && file.is_some()) {
        array.for_each_row(rows, budget.bytes, |header, row, index| {
            if is_bytes {
                return sink.push(Sample::Bytes(&upright(row, transposed)));
            }
            floats.clear();
            floats.extend(row.chunks(header.element_size()).map(|value| header.number(value) as f32));
            if let Some(i) = floats.iter().position(|value| !value.is_finite()) {
                faults.add_row(
                    Problem::unexpected("a finite number", floats[i])
                        .at(format!("{name}#{index}, value {i}")),
                );
                bad.push(index);
                floats.fill(0.0);
            }
            match element {
                _ if file.is_some() => Ok(()),
                Element::Float(_) => sink.push(Sample::Floats(&upright(&floats, transposed))),
                _ => sink.push_narrowed(&upright(&floats, transposed)),
            }
        })?;
    }
    let store = match file.map(Mutex::new) {
        Some(file) => Store::Disk(Arc::new(Disk { file, name: name.clone(), start, is_bytes, budget })),
        None => sink.finish()?,
    };
    let data = Dataset::new(shape, store, rows, Origins::Array(name.clone())).at(name)?;
    Ok(Samples { bad, faults, ..Samples::new(data.noting(notes)) })
}

/// How many samples an array of these dimensions holds, and their shape as stored.
fn count_and_shape(
    dimensions: &[usize],
    options: &Reader,
    notes: &mut Vec<String>,
) -> Result<(usize, Shape), Problem> {
    let size = |dimensions: &[usize]| dimensions.iter().fold(1_usize, |n, &d| n.saturating_mul(d));
    let wanted = options.wanted();
    let (rows, sample) = match wanted {
        // A lone sample, saved without a dimension for the count.
        Some(shape) if shape.size() == size(dimensions) && dimensions[0] > 1 => (1, dimensions),
        _ => (dimensions[0], &dimensions[1..]),
    };
    let shape = match *sample {
        [] => Shape::flat(1),
        [values] => Shape::flat(values),
        [steps, channels] if channels <= SENSOR_CHANNELS && channels < steps => {
            if wanted.is_none() {
                notes.push(format!(
                    "read as signals of {steps} steps and {channels} channels; \
                     for grey pictures give --shape {steps}x{channels}x1"
                ));
            }
            Shape::new(1, steps, channels)
        }
        [rows, columns] => Shape::new(rows, columns, 1),
        [channels @ (1 | 3), rows, columns] if rows == columns && rows > 4 && wanted.is_none() => {
            return Err(Problem::ambiguous(
                format!("samples of ({channels}, {rows}, {columns}) seem to have their channels first"),
                "save `array.transpose(0, 2, 3, 1)`, or give --shape to take the values as they lie",
            ));
        }
        [rows, columns, channels] => Shape::new(rows, columns, channels),
        _ => {
            return Err(Problem::unexpected(
                "(samples, rows, columns, channels)",
                format!("({})", list(dimensions)),
            ));
        }
    };
    check_shape(shape).map(|()| (rows, shape))
}

/// Reads an array of (samples) or of (samples, values).
pub fn read_labels(mut array: Array, options: &Reader, faults: &mut Faults) -> Result<Labels> {
    let name = array.input.name.clone();
    let (rows, width) = match array.dimensions[..] {
        [rows] => (rows, 1),
        [rows, width @ ..=MAX_CLASSES] => (rows, width),
        _ => {
            let found = format!("an array of ({})", list(&array.dimensions));
            return Err(Problem::unexpected("labels, as (samples) or (samples, values)", found).at(name));
        }
    };
    let mut labels = Labels::new(width);
    array.for_each_row(rows, isize::MAX as usize, |header, row, index| {
        let push = |value: &[u8]| {
            if let Element::Text(_) = header.element {
                let letters = value.chunks(4).filter_map(|letter| char::from_u32(header.bits(letter) as u32));
                return labels.push_name(letters.collect::<String>().trim_end_matches('\0'));
            }
            match header.number(value) {
                number if (number as f32).is_finite() => labels.push_number(number),
                number => return Err(Problem::unexpected("a finite number as the label", number)),
            }
            Ok(())
        };
        match row.chunks(header.element_size()).try_for_each(push).at(format_args!("{name}#{index}")) {
            Err(error) if matches!(error.problem, Problem::Unexpected { .. }) => {
                faults.add_row(error);
                labels.end_with_gap(index);
                Ok(())
            }
            other => other,
        }
    })?;
    labels.find_slips(&Origins::Array(name.clone()), options, faults);
    labels.file = name;
    Ok(labels)
}
