//! `picnn bench --layers`: each layer's time, algorithm and share of the core's peak.

use std::time::{Duration, Instant};

use anyhow::Result;
use picnn_std::core::multiply_adds;
use picnn_std::{Model, Profile, Sample, describe};
use serde::Serialize;

use crate::output::{Output, count, percent, table};

#[derive(Serialize)]
struct Line {
    layer: usize,
    #[serde(rename = "type")]
    kind: &'static str,
    options: String,
    output: [usize; 3],
    algorithm: Option<String>,
    /// The first and the last of the layers that it is fused with.
    chain: Option<[usize; 2]>,
    us: f64,
    share_of_peak: Option<f64>,
}

/// The multiply-adds that one core can do in a second.
fn peak(is_int8: bool) -> f64 {
    let rate = |_| {
        let start = Instant::now();
        multiply_adds(is_int8, 100_000) as f64 / start.elapsed().as_secs_f64()
    };
    (0..20).map(rate).fold(0.0, f64::max)
}

fn lines(Profile { plan, times, .. }: &Profile) -> Vec<Line> {
    let peaks = [false, true].map(peak);
    let sample = Line {
        layer: 0,
        kind: "(sample)",
        options: String::new(),
        output: plan.input().sides(),
        algorithm: None,
        chain: None,
        us: 1e6 * times[0].as_secs_f64(),
        share_of_peak: None,
    };
    let layers = plan.steps().iter().zip(1..).map(|(step, layer)| {
        let seconds = times[layer].as_secs_f64();
        let is_int8 = step.layer().int8;
        let algorithm = step.algorithm().map(|algorithm| format!("{algorithm:?}"));
        Line {
            layer,
            kind: step.layer().kind.name(),
            options: describe(step.layer()),
            output: step.output().sides(),
            algorithm: algorithm.or_else(|| (step.macs() > 0).then(|| "Direct".into())),
            chain: step.chain().map(|layers| [layers.start, layers.end - 1]),
            us: 1e6 * seconds,
            share_of_peak: (step.macs() > 0)
                .then(|| step.macs() as f64 / seconds / peaks[usize::from(is_int8)]),
        }
    });
    std::iter::once(sample).chain(layers).collect()
}

impl Line {
    fn cells(&self) -> Vec<String> {
        vec![
            count(self.layer),
            self.kind.into(),
            self.options.clone(),
            self.algorithm.clone().unwrap_or_default(),
            self.chain.map_or_default(|[first, last]| format!("{first}-{last}")),
            picnn_std::Shape::from(self.output).to_string(),
            format!("{:.1}", self.us),
            self.share_of_peak.map_or_default(percent),
        ]
    }
}

pub fn run(model: &Model, sample: Sample, budget: Duration, out: &mut Output) -> Result<()> {
    let lines = lines(&model.profile(sample, budget)?);
    out.result(serde_json::json!({ "layers": lines }), || {
        let heads = ["", "layer", "options", "algorithm", "fused", "output", "µs", "of peak"];
        let mut rows = vec![heads.map(String::from).to_vec()];
        rows.extend(lines.iter().map(Line::cells));
        let total = format!("{:.1}", lines.iter().map(|line| line.us).sum::<f64>());
        rows.push(["", "total", "", "", "", "", &total].map(String::from).to_vec());
        table(&rows, 5)
    })
}
