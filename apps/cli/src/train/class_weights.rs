//! `--class-weights`.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use picnn_std::{Advice, Dataset};

#[derive(Clone)]
pub enum ClassWeights {
    None,
    Balanced,
    /// The classes that are not named have 1.
    Named(Vec<(String, f32)>),
}

impl FromStr for ClassWeights {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let pair = |pair: &str| {
            let (name, weight) = pair.rsplit_once('=')?;
            Some((name.trim().into(), weight.trim().parse().ok()?))
        };
        Ok(match text {
            "none" => Self::None,
            "balanced" => Self::Balanced,
            _ => Self::Named(
                text.split(',')
                    .map(pair)
                    .collect::<Option<_>>()
                    .context("expected balanced, none, or such as fault=5,ok=1")?,
            ),
        })
    }
}

impl ClassWeights {
    /// A weight for each of the data's classes.
    pub fn of(&self, data: &Dataset) -> Result<Option<Vec<f32>>> {
        let classes = data.class_names();
        ensure!(
            !classes.is_empty() || matches!(self, Self::None),
            "--class-weights is for classes, and the labels are quantities: leave it out"
        );
        Ok(match self {
            Self::None => None,
            Self::Balanced => Some(Advice::balanced_weights(data)),
            Self::Named(named) => {
                let mut weights = vec![1.0; classes.len()];
                for (name, weight) in named {
                    let class = classes.iter().position(|class| class == name);
                    weights[class.with_context(|| {
                        format!("--class-weights names {name:?}, which is not one of the classes")
                    })?] = *weight;
                }
                Some(weights)
            }
        })
    }
}
