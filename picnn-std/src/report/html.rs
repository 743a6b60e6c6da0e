//! Numbers and figures as the page shows them.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::DynamicImage;
use maud::{Html, html};

use super::Figure;
use super::sheet::png;
use crate::Result;

/// Larger pictures are shrunk to this many pixels, to keep the page light.
const LONGEST_SIDE: u32 = 400;

/// The cells of a row that are shown.
const MOST_CELLS: usize = 8;

pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// Four figures, or all those before the point.
pub fn number(value: f32) -> String {
    match value.abs() {
        0.0 | 1e3..1e9 => format!("{value:.0}"),
        1e-4..1e3 => format!("{value:.3e}").parse().unwrap_or(value).to_string(),
        _ => format!("{value:.2e}"),
    }
}

/// As many figures as tell it from every other value. Data can differ in its last figure alone.
pub fn exact(value: f32) -> String {
    match value.abs() {
        0.0 | 1e-4..1e12 => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// A table that may be wider than the page. The style sheet shows the hint only if it is.
pub fn scrolling(table: Html) -> Html {
    html! { .scroll { div { .hint { "Scroll sideways for the rest →" } (table) } } }
}

pub fn picture(picture: &DynamicImage, description: &str) -> Result<Html> {
    let is_large = picture.width().max(picture.height()) > LONGEST_SIDE;
    let bytes = if is_large { png(&picture.thumbnail(LONGEST_SIDE, LONGEST_SIDE))? } else { png(picture)? };
    Ok(html! { img src={ "data:image/png;base64," (BASE64_STANDARD.encode(bytes)) } alt=(description); })
}

/// The name of a table's column, or its number from 1.
pub fn column(names: &[String], index: usize) -> String {
    names.get(index).cloned().unwrap_or_else(|| format!("column {}", index + 1))
}

/// `columns` names a row's cells.
pub fn figure(figure: &Figure, description: &str, columns: &[String]) -> Result<Html> {
    let points = |steps: &[f32], band: usize| {
        let trace = Figure::trace(steps, 200);
        let point = |(column, &[low, high]): (usize, &[f32; 2])| {
            let x = 100.0 * column as f32 / (trace.len() - 1) as f32;
            let [low, high] = [low, high].map(|height| band as f32 + 0.9 - 0.8 * height);
            format!("{x:.1},{low:.2} {x:.1},{high:.2} ")
        };
        trace.iter().enumerate().map(point).collect::<String>()
    };
    Ok(match figure {
        Figure::Picture(pixels) => picture(pixels, description)?,
        Figure::Signal(channels) => html! {
            svg.signal viewBox={ "0 0 100 " (channels.len()) } preserveAspectRatio="none" role="img" aria-label=(description) {
                @for (band, steps) in channels.iter().enumerate() { polyline points=(points(steps, band)) {} }
            }
        },
        Figure::Row(cells) => html! {
            table.cells {
                @for (index, &cell) in cells.iter().enumerate().take(MOST_CELLS) {
                    tr { td.name { (column(columns, index)) } td.number { (exact(cell)) } }
                }
                @if cells.len() > MOST_CELLS { tr { td colspan="2" { "and " (cells.len() - MOST_CELLS) " more" } } }
            }
        },
    })
}
