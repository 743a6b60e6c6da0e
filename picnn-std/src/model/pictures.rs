//! What a model knows of the pictures that it learned from, and checks of new ones against that.

use picnn_core::Pictures;

use super::Model;
use super::style::{Ground, are_pictures, usual_style};
use crate::{Dataset, Error, Result, Sample};

impl Model {
    /// Whether it learned from pictures, so that its preprocessing suits them.
    pub fn takes_pictures(&self) -> bool {
        self.labels.pictures != Pictures::No
    }

    /// Whether it learned from pictures that are light on dark.
    pub fn learned_on_dark(&self) -> bool {
        self.ground() == Some(Ground::Dark)
    }

    /// Refuses pictures, with the reason, unless it [takes them](Model::takes_pictures).
    pub fn check_takes_pictures(&self) -> Result<()> {
        let problem =
            "the model was imported or did not learn from pictures, so how to scale one for it is unknown";
        let remedy = "say how with `picnn convert IN OUT.picnn --pixels 0,1` (or 0,255 or -1,1), or with `Model::set_picture_scaling`";
        self.takes_pictures().then_some(()).ok_or_else(|| Error::mismatch(problem, remedy))
    }

    /// Refuses data of pictures, unless its preprocessing suits them.
    pub fn check_takes(&self, data: &Dataset) -> Result<()> {
        // A flat network may have learned from the same bytes as rows of a table.
        let learned_rows = self.input().pixels() == 1 && !self.labels.scaling.is_empty();
        match !self.is_new() && (data.is_from_pictures() || (are_pictures(data) && !learned_rows)) {
            true => self.check_takes_pictures(),
            false => Ok(()),
        }
    }

    /// Whether a picture is dark on light and it learned from light on dark, or the reverse.
    pub fn looks_inverted(&self, sample: Sample) -> bool {
        match (self.ground(), sample) {
            (Some(own), Sample::Bytes(pixels)) if pixels.len() == self.input().size() => {
                Ground::of(self.input(), pixels) == Some(own.opposite())
            }
            _ => false,
        }
    }

    /// What its pictures had behind their subjects, if they agreed.
    pub(super) fn ground(&self) -> Option<Ground> {
        match self.labels.pictures {
            Pictures::No | Pictures::Mixed | Pictures::Declared => None,
            Pictures::OnDark | Pictures::StrokesOnDark => Some(Ground::Dark),
            Pictures::OnLight | Pictures::StrokesOnLight => Some(Ground::Light),
        }
    }

    /// Notes what the pictures that it is about to learn from are like.
    pub(crate) fn learn_style(&mut self, data: &Dataset) -> Result<()> {
        if self.takes_pictures() && are_pictures(data) {
            self.labels.pictures = usual_style(data)?;
        }
        Ok(())
    }

    pub(crate) fn set_style(&mut self, pictures: Pictures) {
        self.labels.pictures = pictures;
    }
}
