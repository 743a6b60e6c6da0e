//! Which of an input's axes are its rows, columns and channels. A file does not say, so each way is tried until
//! one reaches the first window with no values moved. Dense layers suit any, and then the first way stands.

use super::graph::{Convention, Graph};
use super::op::{Channels, Op, Over};
use super::tensor::{check_size, size};
use super::value::View;
use super::{Problem, lower, refusal, require};
use crate::model::Import;
use crate::{Error, Result, Shape};

/// More channels than this are more than a board's sensors have.
const SENSOR_CHANNELS: usize = 16;

/// How a sample becomes the graph's input.
pub struct Entry {
    pub shape: Shape,
    pub view: View,
    /// The batch size that the graph was exported with.
    pub batch: usize,
    pub reverses_channels: bool,
    pub has_planar_rows: bool,
    layout: Layout,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// A picture or a signal, with an axis for its channels.
    Channels(Channels),
    /// A grey picture that has no such axis.
    Grey,
}

const FIRST: Layout = Layout::Channels(Channels::First);
const LAST: Layout = Layout::Channels(Channels::Last);

pub fn choose(graph: &Graph, import: &Import) -> Result<Entry> {
    let mut entries = vec![];
    let mut failure = None;
    for layout in candidates(graph) {
        match entry(graph, layout, import) {
            Ok(entry) if suits(graph, &entry) => return Ok(entry),
            Ok(entry) => entries.push(entry),
            Err(problem) => failure = failure.or(Some(problem)),
        }
    }
    let Some(first) = entries.into_iter().next() else {
        return Err(match failure.map_or(Ok("no input".into()), Problem::into_words) {
            Ok(what) => refusal(lower::undecoded(graph).chain([(what, "")])),
            Err(error) => error,
        });
    };
    Ok(first)
}

fn suits(graph: &Graph, entry: &Entry) -> bool {
    // A reshape may show what a flat input holds, but is no reason to put its values in another order.
    let keeps_order = entry.layout != FIRST || entry.shape.channels == 1;
    lower::up_to_first_window(graph, entry).is_some_and(|draft| draft.reads_input_as_stored(keeps_order))
}

/// The likeliest comes first.
fn candidates(graph: &Graph) -> Vec<Layout> {
    let dims = &graph.input.dims[..];
    let mut layouts = match *dims {
        [_, steps, channels] if channels <= SENSOR_CHANNELS && steps > 2 * channels => {
            vec![LAST, Layout::Grey]
        }
        [_, rows, columns] if rows != 1 && columns != 1 => vec![Layout::Grey, LAST],
        _ => vec![LAST],
    };
    let has_windows = graph.nodes.iter().any(|node| is_window(&node.op));
    match (graph.convention, dims) {
        (Convention::Ours, _) => layouts = vec![FIRST],
        (Convention::ChannelsLast, [_, _, _, 1 | 3]) => {}
        (Convention::ChannelsLast, [_, 1 | 3, _, _]) => layouts.push(FIRST),
        (Convention::ChannelsLast, _) => {}
        (Convention::ChannelsFirst, [_, _, _, 1 | 3]) => layouts.push(FIRST),
        (Convention::ChannelsFirst, [_, 1 | 3, _, _]) => layouts.insert(0, FIRST),
        (Convention::ChannelsFirst, _) if has_windows => layouts.insert(0, FIRST),
        (Convention::ChannelsFirst, _) => layouts.push(FIRST),
    }
    layouts
}

/// Whether it shows where the channels are. A global pool is a reduction from axis 2 on.
pub fn is_window(op: &Op) -> bool {
    matches!(
        op,
        Op::Conv(..) | Op::ConvTranspose { .. } | Op::Pool { .. } | Op::Reduce { usual: Over::From(2), .. }
    )
}

fn entry(graph: &Graph, layout: Layout, import: &Import) -> Result<Entry, Problem> {
    let mut dims = graph.input.dims.clone();
    require(dims.len() >= 2, format_args!("an input of shape {dims:?}, which has no axis for the batch"))?;
    let batch = std::mem::replace(&mut dims[0], 1).max(1);
    let order = if layout == FIRST { Channels::First } else { Channels::Last }.to_last(dims.len());
    let open: Vec<usize> = graph.input.open.iter().copied().filter(|&axis| axis > 0).collect();
    if let Some(shape) = import.shape.filter(|_| !open.is_empty()) {
        let sides = order[1..].iter().zip(layout.sides(shape, dims.len() - 1));
        sides.filter(|(axis, _)| open.contains(axis)).for_each(|(&axis, side)| dims[axis] = side);
    }
    if let Some(axis) = dims.iter().position(|&side| side == 0) {
        return Err(format!(
            "an input whose axis {axis} has no fixed size: give a sample's rows, columns and channels with --shape"
        )
        .into());
    }
    check_size(&dims)?;
    let shape = layout.shape(&order[1..].iter().map(|&axis| dims[axis]).collect::<Vec<_>>());
    if let Some(given) = import.shape.filter(|&given| !open.is_empty() && given != shape) {
        let problem = format!("the model can take samples of {shape}, and not of {given}");
        return Err(Error::mismatch(problem, "change only the sides that it leaves open").into());
    }
    if import.bgr && (shape.channels != 3 || dims.len() != 4) {
        let problem = format!("the model takes samples of {shape}, which are not colour pictures");
        return Err(Error::mismatch(problem, "leave out --bgr").into());
    }
    Ok(Entry {
        shape,
        view: View { layer: 0, dims, order, is_whole: graph.input.is_whole },
        batch,
        reverses_channels: import.bgr,
        has_planar_rows: layout == FIRST && graph.convention == Convention::ChannelsLast,
        layout,
    })
}

impl Layout {
    /// The shape of a sample that has these `sides`, once its channels are last.
    fn shape(self, sides: &[usize]) -> Shape {
        match (self, sides) {
            (Self::Grey, &[rows, columns]) => Shape::new(rows, columns, 1),
            (_, &[steps, channels]) => Shape::new(1, steps, channels),
            (_, &[ref rows @ .., columns, channels]) => Shape::new(size(rows), columns, channels),
            _ => Shape::flat(size(sides)),
        }
    }

    /// The reverse, for a sample of so many axes.
    fn sides(self, Shape { rows, columns, channels }: Shape, count: usize) -> Vec<usize> {
        match self {
            Self::Grey => vec![rows, columns],
            Self::Channels(_) => [rows, columns, channels][3_usize.saturating_sub(count)..].to_vec(),
        }
    }
}
