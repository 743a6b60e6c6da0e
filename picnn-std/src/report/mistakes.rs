//! The samples on which a model does worst.

use maud::{Html, html};

use super::Figure;
use super::html::figure;
use crate::{Dataset, Result};

/// How many are shown.
const SHOWN: usize = 24;

/// The worst so far, worst first.
#[derive(Default)]
pub struct Mistakes(Vec<Mistake>);

struct Mistake {
    index: usize,
    size: f64,
    outputs: Vec<f32>,
}

impl Mistakes {
    /// Keeps the sample if its `size` is among the greatest. One that is not a number is the greatest of all.
    pub fn offer(&mut self, index: usize, size: f64, outputs: &[f32]) {
        let size = if size.is_nan() { f64::INFINITY } else { size };
        let place = self.0.partition_point(|kept| kept.size >= size);
        if place < SHOWN {
            self.0.insert(place, Mistake { index, size, outputs: outputs.to_vec() });
            self.0.truncate(SHOWN);
        }
    }

    /// `ranking` says which were kept. `caption` is given a sample's index and its outputs.
    pub fn section(
        &self,
        data: &Dataset,
        ranking: &str,
        caption: impl Fn(usize, &[f32]) -> Html,
    ) -> Result<Html> {
        let indices: Vec<u32> = self.0.iter().map(|mistake| mistake.index as u32).collect();
        let figures = Figure::all(&data.select(&indices))?;
        Ok(html! {
            h2 { "Worst mistakes" }
            p { @if self.0.is_empty() { "There are none." } @else { (ranking) } }
            .mistakes.wide[!matches!(figures.first(), Some(Figure::Picture(_)))] {
                @for (mistake, drawn) in self.0.iter().zip(&figures) {
                    @let origin = data.origin(mistake.index);
                    figure {
                        (figure(drawn, &origin, data.column_names())?)
                        figcaption { (caption(mistake.index, &mistake.outputs)) small { bdi { (origin) } } }
                    }
                }
            }
        })
    }
}
