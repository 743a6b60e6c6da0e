//! The confusion matrix.

use std::cmp::Reverse;

use maud::{Html, html};

use super::html::{percent, scrolling};
use crate::Evaluation;

/// More classes than this make a matrix too wide to read, so only the worst are shown.
const MOST_CLASSES: usize = 26;

/// The length of a list of the worst.
const LISTED: usize = 15;

/// The most letters of a name that heads a column: level, and upright. Longer ones head it by their row's number.
const LEVEL_LETTERS: usize = 3;
const UPRIGHT_LETTERS: usize = 20;

/// `names` has one for each class.
pub fn section(result: &Evaluation, names: &[String]) -> Html {
    let mut pairs: Vec<_> = result.confusion.iter().filter(|((truth, chosen), _)| truth != chosen).collect();
    pairs.sort_by_key(|&(_, &count)| Reverse(count));
    let all = 0..names.len();
    let is_whole = names.len() <= MOST_CLASSES;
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
            @if !is_whole { " These are the " (shown.len()) " most confused of " (names.len()) " classes." }
        }
        (scrolling(matrix(result, names, &shown)))
        @if !is_whole {
            .charts {
                table.list {
                    tr { th { "weakest classes" } th.number { "samples" } th.number { "accuracy" } }
                    @for &(class, share) in weakest.iter().take(LISTED) {
                        tr { td.name { (names[class]) } td.number { (result.samples_of(class)) } td.number { (percent(share)) } }
                    }
                }
                table.list {
                    tr { th { "true class" } th { "taken for" } th.number { "times" } }
                    @for &(&(truth, chosen), count) in pairs.iter().take(LISTED) {
                        tr { td.name { (names[truth]) } td.name { (names[chosen]) } td.number { (count) } }
                    }
                }
            }
        }
    }
}

fn matrix(result: &Evaluation, names: &[String], classes: &[usize]) -> Html {
    let letters = classes.iter().map(|&class| names[class].chars().count()).max().unwrap_or(0);
    let are_numbered = letters > UPRIGHT_LETTERS;
    // The root keeps rare mistakes visible.
    let strength = |truth, count| (count as f32 / result.samples_of(truth) as f32).sqrt();
    html! {
        table.matrix.upright[letters > LEVEL_LETTERS && !are_numbered].numbered[are_numbered] {
            tr {
                td {}
                @for (&class, number) in classes.iter().zip(1..) {
                    th scope="col" title=(names[class]) { span { @if are_numbered { (number) } @else { (names[class]) } } }
                }
                th.number { "accuracy" }
            }
            @for (&truth, number) in classes.iter().zip(1..) {
                tr {
                    th scope="row" { span { @if are_numbered { b { (number) } " " } bdi { (names[truth]) } } }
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
        }
    }
}
