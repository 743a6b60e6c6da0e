//! Convolutions, pools and padding. A signal's window is a single row.

use super::node::Node;
use crate::memory::{copy_of, zeros};
use crate::model::exchange::flow::{Channels, Flow};
use crate::model::exchange::graph::Graph;
use crate::model::exchange::padding::{NO_SIDES, Sides, narrow};
use crate::model::exchange::tensor::{axis, dimension};
use crate::model::exchange::{Problem, require};
use crate::model::parts::Part;
use crate::{Kind, Layer, Method, Padding, Window};

/// A value for each of one or two axes, as rows and columns.
fn pair<T: Copy + std::fmt::Debug>(values: &[T], for_a_row: T) -> Result<[T; 2], Problem> {
    match *values {
        [columns] => Ok([for_a_row, columns]),
        [rows, columns] => Ok([rows, columns]),
        _ => Err(format!("a window of {} dimensions", values.len()).into()),
    }
}

fn sizes(list: &[i64]) -> Result<Vec<usize>, Problem> {
    list.iter().map(|&size| dimension(size)).collect()
}

/// The window of a kernel of these sizes, and its padding, for an input of so many `cells`.
fn window(node: &Node, kernel: &[usize], cells: [usize; 2]) -> Result<(Window, Sides), Problem> {
    let listed = |name, usual, count| {
        let list = node.ints(name).map_or(Ok(vec![usual; count]), sizes)?;
        require(
            list.len() == count && list.iter().all(|&size| (usual..=u16::MAX.into()).contains(&size)),
            format_args!("{name} = {list:?}"),
        )
        .map(|()| list)
    };
    let (stride, dilation) =
        (pair(&listed("strides", 1, kernel.len())?, 1)?, pair(&listed("dilations", 1, kernel.len())?, 1)?);
    let window = Window {
        size: pair(kernel, 1)?,
        stride,
        dilation: dilation.map(|apart| apart as u16),
        padding: Padding::Same,
    };
    let (same, pads) =
        ([0, 1].map(|axis| window.padding_along(axis, cells[axis])), listed("pads", 0, 2 * kernel.len())?);
    let (before, after) = (pair(&pads[..kernel.len()], 0)?, pair(&pads[kernel.len()..], 0)?);
    let sides = match node.proto.attribute("auto_pad").map_or(&b""[..], |attribute| &attribute.text) {
        b"" | b"NOTSET" => [[before[0], after[0]], [before[1], after[1]]],
        b"VALID" => NO_SIDES,
        b"SAME_UPPER" => same,
        b"SAME_LOWER" => same.map(|[before, after]| [after, before]),
        other => return Err(format!("auto_pad = {}", String::from_utf8_lossy(other)).into()),
    };
    Ok((window, sides))
}

/// The rows and columns that a window sees, with any zeros that were put around them.
fn cells(flow: &Flow) -> Result<[usize; 2], Problem> {
    let cells = pair(flow.places.dims.get(2..).unwrap_or_default(), 1)?;
    Ok([0, 1].map(|axis| cells[axis].saturating_add(flow.zeros[axis][0]).saturating_add(flow.zeros[axis][1])))
}

/// The window with this padding, under its plainest name.
fn padded(window: Window, sides: Sides, cells: [usize; 2]) -> Result<Window, Problem> {
    let padding = match sides {
        NO_SIDES => Padding::Valid,
        _ if sides == [0, 1].map(|axis| window.padding_along(axis, cells[axis])) => Padding::Same,
        _ => Padding::Cells(narrow(sides)?),
    };
    Ok(Window { padding, ..window })
}

pub fn conv(node: &Node, graph: &mut Graph) -> Result<Flow, Problem> {
    let (flow, weights) = (node.flow(0)?, node.real(1)?);
    let (&[maps, each, ref kernel @ ..], true) =
        (&weights.dims[..], weights.dims.len() == flow.places.dims.len() && !weights.values.is_empty())
    else {
        return Err(format!("weights of shape {:?}", weights.dims).into());
    };
    require(
        node.ints("kernel_shape").map(sizes).transpose()?.is_none_or(|shape| shape == kernel),
        "a kernel_shape unlike its weights'",
    )?;
    let ((window, sides), groups) = (window(node, kernel, cells(flow)?)?, dimension(node.int("group", 1))?);
    let window = padded(window, sides, cells(flow)?)?;
    let by_tap = weights.reshaped(vec![maps, each, kernel.iter().product()])?;
    let (kind, order) = match each == 1 && groups == maps && groups > 1 {
        true => (Kind::Depthwise(window), [2, 0, 1]),
        false => (Kind::Conv { maps, window, groups, method: Method::Auto }, [0, 2, 1]),
    };
    let biases = if node.optional(2).is_some() { copy_of(&node.real(2)?.values)? } else { zeros(maps)? };
    let layer = Layer { bias: node.optional(2).is_some(), ..Layer::new(kind) };
    graph.windowed(flow, Channels::First, Part::new(layer, by_tap.transposed(&order)?.into_values()?, biases))
}

pub fn pool(node: &Node, graph: &mut Graph) -> Result<Flow, Problem> {
    let (flow, kernel) = (node.flow(0)?, sizes(node.ints("kernel_shape").ok_or("no kernel_shape")?)?);
    let (cells, counts_padding) = (cells(flow)?, node.int("count_include_pad", 0) != 0);
    let (window, asked) = window(node, &kernel, cells)?;
    let mut sides = asked;
    // Rounding up adds a last window, unless that would start in the padding.
    for axis in (0..2).filter(|_| node.int("ceil_mode", 0) != 0) {
        let (inside, stride) = (sides[axis][0].saturating_add(cells[axis]), window.stride[axis]);
        let room = inside.saturating_add(sides[axis][1]).saturating_sub(window.size[axis]);
        if room.next_multiple_of(stride) < inside {
            sides[axis][1] += room.next_multiple_of(stride) - room;
        }
    }
    let mut window = padded(window, sides, cells)?;
    if counts_padding && asked != NO_SIDES {
        require(sides == asked, "both ceil_mode and count_include_pad")?;
        window.padding = Padding::Zeros(narrow(sides)?);
    }
    let kind = if node.proto.operator == "MaxPool" { Kind::MaxPool(window) } else { Kind::AvgPool(window) };
    graph.windowed(flow, Channels::First, Part::new(Layer::new(kind), vec![], vec![]))
}

pub fn pad(node: &Node) -> Result<Flow, Problem> {
    let (flow, pads) = (node.flow(0)?, sizes(node.list("pads", 1)?.ok_or("no pads")?)?);
    require(node.number("value", 2, 0.0)? == 0.0, "a value other than 0")?;
    let rank = flow.places.dims.len();
    let axes = match node.list("axes", 3)? {
        Some(axes) => axes.iter().map(|&one| axis(one, rank)).collect::<Result<_, _>>()?,
        None => (0..rank).collect::<Vec<_>>(),
    };
    require(pads.len() == 2 * axes.len(), format_args!("pads = {pads:?}"))?;
    flow.with_zeros(axes.iter().enumerate().map(|(at, &axis)| (axis, [pads[at], pads[axes.len() + at]])))
}
