//! Another framework's padding, as that of a picnn window.

use super::{Problem, require};
use crate::{Kind, Layer, Padding, Shape, Window};

/// Rows above and below, then columns left and right.
pub type Sides = [[usize; 2]; 2];

pub const NO_SIDES: Sides = [[0; 2]; 2];

/// Exchanges a window's rows and columns.
pub fn turn(window: &mut Window) {
    window.size.reverse();
    window.stride.reverse();
    window.dilation.reverse();
    if let Padding::Cells(sides) | Padding::Zeros(sides) = &mut window.padding {
        sides.reverse();
    }
}

pub fn narrow(sides: Sides) -> Result<[[u16; 2]; 2], Problem> {
    require(
        sides.as_flattened().iter().all(|&cells| cells <= u16::MAX.into()),
        format_args!("a padding of {sides:?}"),
    )?;
    Ok(sides.map(|pair| pair.map(|cells| cells as u16)))
}

/// The layer with zeros that were put around its input as padding of its own. A max pool can leave them
/// out only if no value is below zero anyway.
pub fn with_zeros(layer: Layer, zeros: Sides, input: Shape, rectified: bool) -> Result<Layer, Problem> {
    let (Some(window), cells) = (layer.kind.window(), [input.rows, input.columns]) else { return Ok(layer) };
    let own = [0, 1].map(|axis| {
        window.padding_along(axis, cells[axis].saturating_add(zeros[axis][0]).saturating_add(zeros[axis][1]))
    });
    let sides =
        narrow([0, 1].map(|axis| [0, 1].map(|side| own[axis][side].saturating_add(zeros[axis][side]))))?;
    match layer.kind {
        Kind::MaxPool(_) if !rectified => Err("zeros around a max pool's input, which no ReLU made".into()),
        Kind::AvgPool(_) if own != NO_SIDES && !matches!(window.padding, Padding::Zeros(_)) => {
            Err("two kinds of padding around an average".into())
        }
        Kind::AvgPool(_) => Ok(layer.padding(Padding::Zeros(sides))),
        _ => Ok(layer.padding(Padding::Cells(sides))),
    }
}
