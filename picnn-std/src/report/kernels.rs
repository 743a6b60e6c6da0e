//! What the first layer with weights has learned.

use maud::{Html, html};

use super::Figure;
use super::html::{column, figure, number};
use crate::{Kind, Model, Result, Sample, Shape, Window};
use picnn_core::Weights;

/// How many kernels, or columns of a table, are shown.
const MOST_KERNELS: usize = 64;
const MOST_COLUMNS: usize = 20;

pub fn section(model: &Model) -> Result<Html> {
    // An int8 layer's part of θ is not a list of weights.
    if model.is_quantized() {
        return Ok(html! {});
    }
    let has_kernels =
        |kind: Kind| matches!(kind.weights(), Weights::ByMap | Weights::ByTap | Weights::Centres);
    let Some(step) = model.plan().steps().iter().find(|step| has_kernels(step.layer().kind)) else {
        return Ok(html! {});
    };
    let (weights, input) = (&model.theta()[step.weights()], step.input());
    let (shape, kernels): (Shape, Vec<Vec<f32>>) = match step.layer().kind {
        Kind::Depthwise(window) => {
            let kernel = |map| weights[map..].iter().step_by(input.channels).copied().collect();
            (Shape::new(window.size[0], window.size[1], 1), (0..input.channels).map(kernel).collect())
        }
        kind => {
            let each = weights.len() / step.output().channels;
            let shape = match kind.window() {
                Some(Window { size: [rows, columns], .. }) => {
                    Shape::new(rows, columns, each / (rows * columns))
                }
                None if each < input.size() => Shape::flat(each),
                None if input.size() == model.input().size() => model.input(),
                None => input,
            };
            (shape, weights.chunks_exact(shape.size()).map(<[f32]>::to_vec).collect())
        }
    };
    if shape.pixels() == 1 {
        return Ok(by_input(&kernels, if shape == model.input() { model.column_names() } else { &[] }));
    }
    Ok(html! {
        h2 { "First layer's kernels" }
        p {
            (kernels.len()) " of " (shape) ", each drawn from its least weight to its greatest."
            @if kernels.len() > MOST_KERNELS { " These are the first " (MOST_KERNELS) "." }
        }
        .kernels {
            @for (kernel, index) in kernels.iter().take(MOST_KERNELS).zip(1..) {
                (figure(&Figure::of(shape, Sample::Floats(kernel)), &format!("kernel {index}"), &[])?)
            }
        }
    })
}

/// Weights on a table's columns have no shape to draw, but their sizes can be compared.
fn by_input(kernels: &[Vec<f32>], names: &[String]) -> Html {
    let size = |input: usize| {
        (kernels.iter().map(|kernel| kernel[input].powi(2)).sum::<f32>() / kernels.len() as f32).sqrt()
    };
    let mut sizes: Vec<f32> = (0..kernels[0].len()).map(size).collect();
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    sizes.sort_by(|a, b| b.total_cmp(a));
    html! {
        h2 { "First layer's weights" }
        p { "The inputs with the largest weights, by their root mean square." }
        table.list.bars {
            @for (&input, &size) in order.iter().zip(&sizes).take(MOST_COLUMNS) {
                tr {
                    td.name { (column(names, input)) }
                    td { .bar style=(format!("width:{:.0}%", 100.0 * size / sizes[0].max(f32::MIN_POSITIVE))) {} }
                    td.number { (number(size)) }
                }
            }
        }
    }
}
