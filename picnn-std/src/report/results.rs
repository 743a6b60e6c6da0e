//! The answers against the truth: a confusion matrix for classes, and a scatter plot for quantities.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::chart::{Series, chart};
use super::figure::Range;
use super::html::percent;
use super::mistakes::Answers;

/// More classes than this make a matrix too wide to read, so only the worst are shown.
const MOST_CLASSES: usize = 26;

/// The length of a list of the worst.
const LISTED: usize = 15;

/// The outputs that get a plot.
const MOST_PLOTS: usize = 6;

pub fn section(answers: &Answers) -> Markup {
    if answers.evaluation.correct.is_some() { confusion(answers) } else { scatter(answers) }
}

fn confusion(answers: &Answers) -> Markup {
    let result = &answers.evaluation;
    let mut pairs: Vec<_> = result.confusion.iter().filter(|((truth, chosen), _)| truth != chosen).collect();
    pairs.sort_by_key(|&(_, &count)| Reverse(count));
    let (all, is_whole) = (0..answers.model.class_count(), answers.model.class_count() <= MOST_CLASSES);
    let mut weakest: Vec<_> =
        all.clone().filter_map(|class| Some((class, result.accuracy_of(class)?))).collect();
    weakest.sort_by(|a, b| a.1.total_cmp(&b.1));
    weakest.retain(|&(_, share)| share < 1.0);
    let mut shown: Vec<usize> = if is_whole { all.collect() } else { vec![] };
    for class in pairs.iter().flat_map(|&(&(truth, chosen), _)| [truth, chosen]) {
        if shown.len() < MOST_CLASSES && !shown.contains(&class) {
            shown.push(class);
        }
    }
    if shown.is_empty() {
        return html! {};
    }
    shown.sort_unstable();
    html! {
        h2 { "Confusion matrix" }
        p {
            "A row for each true class, and a column for each answer."
            @if !is_whole { " These are the " (shown.len()) " most confused of " (answers.model.class_count()) " classes." }
        }
        (matrix(answers, &shown))
        @if !is_whole {
            .charts {
                table.list {
                    tr { th { "weakest classes" } th.number { "samples" } th.number { "accuracy" } }
                    @for &(class, share) in weakest.iter().take(LISTED) {
                        tr { td { (answers.name(class)) } td.number { (result.samples_of(class)) } td.number { (percent(share)) } }
                    }
                }
                table.list {
                    tr { th { "true class" } th { "taken for" } th.number { "times" } }
                    @for &(&(truth, chosen), count) in pairs.iter().take(LISTED) {
                        tr { td { (answers.name(truth)) } td { (answers.name(chosen)) } td.number { (count) } }
                    }
                }
            }
        }
    }
}

fn matrix(answers: &Answers, classes: &[usize]) -> Markup {
    let result = &answers.evaluation;
    let are_long = classes.iter().any(|&class| answers.name(class).chars().count() > 3);
    // The root keeps rare mistakes visible.
    let strength = |truth, count| (count as f32 / result.samples_of(truth) as f32).sqrt();
    html! {
        .scroll { table.matrix.upright[are_long] {
            tr {
                td {}
                @for &class in classes { th scope="col" title=(answers.name(class)) { span { (answers.name(class)) } } }
                th.number { "accuracy" }
            }
            @for &truth in classes {
                tr {
                    th scope="row" title=(answers.name(truth)) { span { (answers.name(truth)) } }
                    @for &chosen in classes {
                        @match result.count(truth, chosen) {
                            0 => td.none {},
                            count => td.(if truth == chosen { "first" } else { "second" })
                                style=(format!("--strength:{:.0}%", 10.0 + 50.0 * strength(truth, count))) { (count) },
                        }
                    }
                    td.number { (result.accuracy_of(truth).map_or("–".into(), percent)) }
                }
            }
        } }
    }
}

fn scatter(answers: &Answers) -> Markup {
    let outputs = answers.model.outputs();
    let plot = |output: usize| {
        let points: Vec<_> = answers.spread.iter().skip(output).step_by(outputs).copied().collect();
        let Range { least, most } = Range::of(points.as_flattened().iter().copied());
        let perfect =
            Series { name: "perfect", style: "second", points: vec![[least; 2], [most; 2]], joined: true };
        let title = if outputs == 1 { "Answer".into() } else { format!("Output {}", output + 1) };
        chart(&title, ("truth", 0.0), &[Series { name: "", style: "first", points, joined: false }, perfect])
    };
    html! {
        h2 { "Answers against the truth" }
        .charts { @for output in 0..outputs.min(MOST_PLOTS) { (plot(output)) } }
    }
}
