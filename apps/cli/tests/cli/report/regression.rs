//! Reports on quantities, in which no bad answer may be hidden.

use picnn_std::report::Report;
use picnn_std::{Dataset, Layer, Model, Network};

use super::assert_has;
use crate::made::houses;
use crate::scratch::Scratch;

/// A model that gives each input back, times `gain`.
fn echo(outputs: usize, gain: f32) -> Model {
    let mut model = Network::new([1, 1, outputs]).then(Layer::dense(outputs)).build(0).unwrap();
    let weights = model.plan().steps()[0].weights();
    model.theta_mut().fill(0.0);
    model.theta_mut()[weights].iter_mut().step_by(outputs + 1).for_each(|weight| *weight = gain);
    model
}

fn page_on(model: &Model, inputs: Vec<f32>, truths: Vec<f32>) -> String {
    let data = Dataset::from_floats(model.input(), inputs).unwrap().with_values(truths).unwrap();
    Report::new("echo", model).tested_on("made-up data", &data).to_html().unwrap()
}

/// The page on a model that gives these answers.
fn page(outputs: usize, answers: Vec<f32>, truths: Vec<f32>) -> String {
    page_on(&echo(outputs, 1.0), answers, truths)
}

fn between<'a>(text: &'a str, start: &str, end: char) -> Vec<&'a str> {
    text.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

/// How many dots of the plot with this title lie far from the line of right answers.
fn strays(page: &str, title: &str) -> usize {
    let plot = page.split_once(&format!("aria-label=\"{title}\"")).unwrap().1.split("</svg>").next().unwrap();
    let numbers = |text: &str| Vec::from_iter(text.split([',', ' ', 'M', 'h']).flat_map(str::parse::<f32>));
    let [x0, y0, x1, y1] = numbers(between(plot, "points=\"", '"')[0])[..] else { panic!("{plot}") };
    let dots = numbers(&between(plot, " d=\"", '"').concat());
    dots.chunks(3).filter(|dot| (y0 + (y1 - y0) * (dot[0] - x0) / (x1 - x0) - dot[1]).abs() > 10.0).count()
}

#[test]
fn targets_are_named() {
    let scratch = Scratch::new();
    scratch.write("houses.csv", houses(60, 1).replace("target", "<i>price"));
    scratch
        .ok("train houses.csv --label-column age,<i>price --test houses.csv --epochs 3 --report page.html");
    let page = scratch.text("page.html");
    assert_has(
        &page,
        &["the test data", "Validation RMSE", "<figcaption>age ", "<figcaption>&lt;i&gt;price "],
    );
    assert_eq!(page.matches("<bdi>&lt;i&gt;price</bdi> is ").count(), 24);
}

#[test]
fn three_bad_samples_in_a_million_are_drawn_on_a_small_page() {
    let truths: Vec<f32> = (0..1_000_000).map(|index| index as f32).collect();
    let mut answers = truths.clone();
    for index in [1, 300_007, 999_999] {
        answers[index] = 600_000.0;
    }
    let page = page(1, answers, truths);
    assert_eq!(strays(&page, "output"), 3);
    assert_eq!(page.matches("taken for").count(), 3);
    assert!(page.len() < 20_000, "{} bytes", page.len());
}

#[test]
fn noise_in_every_plot_still_makes_a_small_page() {
    let mut random = fastrand::Rng::with_seed(1);
    let [answers, truths] = [(); 2].map(|()| (0..20 * 20_000).map(|_| random.f32()).collect());
    let page = page(20, answers, truths);
    assert!(page.len() < 500_000, "{} bytes", page.len());
}

#[test]
fn no_output_is_hidden_by_its_place_or_its_unit() {
    const OUTPUTS: usize = 40;
    let unit = |output| if output == 37 { 1e-3 } else { 1e3 };
    let truths: Vec<f32> = (0..1000 * OUTPUTS).map(|at| (at / OUTPUTS) as f32 * unit(at % OUTPUTS)).collect();
    let mut answers = truths.clone();
    for sample in answers.chunks_mut(OUTPUTS) {
        // A little off, though by far more than all of output 38.
        sample[..20].iter_mut().for_each(|answer| *answer += 30_000.0);
        sample[37] = 0.0;
    }
    // Right but for one sample, so it fits well enough to share a plot.
    answers[100 * OUTPUTS + 30] = 600_000.0;
    let page = page(OUTPUTS, answers, truths);
    assert!(strays(&page, "output 38") > 30);
    assert_eq!(strays(&page, "the other 29 of 40 outputs"), 1);
    assert_eq!(page.matches("<bdi>output 38</bdi> is ").count(), 24);
}

#[test]
fn close_values_are_told_apart() {
    let page = page(1, vec![51.5072, 51.5074], vec![51.5071, 51.5074]);
    assert_has(&page, &[">51.5071</b>, taken for <b class=\"second\">51.5072<", ">51.5073</text>"]);
}

#[test]
fn an_answer_that_overflows_is_counted_and_is_the_worst() {
    let page = page_on(&echo(1, 10.0), vec![1.0, 3e38, 3.0], vec![1.0, 2.0, 3.0]);
    assert_has(&page, &["being infinite or not a number: 1<"]);
    assert_eq!(between(&page, "taken for <b class=\"second\">", '<'), ["inf", "30", "10"]);
}
