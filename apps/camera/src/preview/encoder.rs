//! The latest snapshot as the page takes it: a line of JSON and then a JPEG, so that boxes match their picture.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use picnn_std::Shape;
use picnn_std::data::prepare_picture;
use picnn_std::image::codecs::jpeg::JpegEncoder;
use picnn_std::image::{ColorType, GenericImageView};
use picnn_std::video::View;
use serde::Serialize;

use super::status::{Snapshot, Status};
use crate::options::Options;
use crate::recognise::Input;
use crate::report::Line;
use crate::system;
use crate::wiring::Wiring;

/// At most 15 pictures a second.
const PERIOD: Duration = Duration::from_millis(66);

/// Larger frames are shrunk by a whole factor to within this.
const MAX_SIDE: u32 = 1024;

#[derive(Serialize)]
struct Metadata<'a> {
    #[serde(flatten)]
    line: Line<'a>,
    /// Of the whole turned frame.
    size: (u32, u32),
    region: [u32; 4],
    fps: Option<f32>,
    inputs: &'a [Input],
}

/// The queue of the encoding thread. Each viewer sends it a channel for the reply.
pub struct Encoder(Sender<Sender<Option<Arc<[u8]>>>>);

impl Encoder {
    pub fn start(status: Arc<Status>, options: &Options, wiring: Option<Wiring>) -> Result<Self> {
        let (encoder, viewers) = mpsc::channel::<Sender<_>>();
        let rotation_only = View { rotation: options.view().rotation, ..View::default() };
        let has_model = options.model.is_some();
        let work = move || {
            system::lower_thread_priority();
            while let Ok(first) = viewers.recv() {
                let start = Instant::now();
                let body = status
                    .snapshot()
                    .and_then(|snapshot| encode(&snapshot, rotation_only, has_model, wiring.as_ref()).ok());
                let waiting: Vec<_> = viewers.try_iter().chain([first]).collect();
                waiting.into_iter().for_each(|viewer| _ = viewer.send(body.clone()));
                thread::sleep(PERIOD.saturating_sub(start.elapsed()));
            }
        };
        thread::Builder::new().name("encoder".into()).spawn(work).context("cannot start a thread")?;
        Ok(Self(encoder))
    }

    /// Waits for the next picture. There is none before the first frame.
    pub fn next_frame(&self) -> Option<Arc<[u8]>> {
        let (viewer, answer) = mpsc::channel();
        self.0.send(viewer).ok()?;
        answer.recv().ok()?
    }
}

fn encode(
    snapshot: &Snapshot,
    rotation_only: View,
    has_model: bool,
    wiring: Option<&Wiring>,
) -> Result<Arc<[u8]>> {
    let Snapshot { frame, region, inputs, outcome, rate } = snapshot;
    let whole = frame.picture(true);
    let picture = rotation_only.of(&whole);
    let line = Line::new(&frame.source, outcome, has_model, wiring);
    let size = picture.dimensions();
    let mut body = serde_json::to_vec(&Metadata { line, size, region: *region, fps: *rate, inputs })?;
    body.push(b'\n');

    let shrink = size.0.max(size.1).div_ceil(MAX_SIDE).max(1);
    let (width, height) = (size.0.div_ceil(shrink), size.1.div_ceil(shrink));
    let mut jpeg = JpegEncoder::new_with_quality(&mut body, 70);
    if shrink == 1 && matches!(picture.color(), ColorType::L8 | ColorType::Rgb8) {
        jpeg.encode(picture.as_bytes(), width, height, picture.color().into())?;
    } else {
        let pixels = prepare_picture(&picture, Shape::new(height as usize, width as usize, 3))?;
        jpeg.encode(&pixels, width, height, ColorType::Rgb8.into())?;
    }
    Ok(body.into())
}
