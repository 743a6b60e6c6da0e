//! The files that a run writes, settled before it starts so that nothing is lost at its end.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use picnn_std::cluster::launched_rank;
use picnn_std::{Error, Model};

use super::Train;
use crate::guard::check_output;
use crate::output::note;

pub struct Files {
    model: PathBuf,
    pub checkpoint: PathBuf,
    pub report: Option<PathBuf>,
    /// Whether the user named the model's file.
    named: bool,
}

fn checkpoint_of(model: &Path) -> PathBuf {
    model.with_added_extension("checkpoint")
}

/// Ranks that train apart, without `--cluster`, must not write one another's files.
fn of_this_rank(path: &Path) -> PathBuf {
    match launched_rank() {
        Some(rank @ 1..) => path
            .with_extension(format!("rank-{rank}"))
            .with_added_extension(path.extension().unwrap_or_default()),
        _ => path.into(),
    }
}

fn default_names() -> impl Iterator<Item = PathBuf> {
    let name = |number| if number == 1 { "model.picnn".into() } else { format!("model-{number}.picnn") };
    (1..).map(move |number| of_this_rank(name(number).as_ref()))
}

/// Even a broken link takes a name.
fn is_taken(model: &Path) -> bool {
    model.symlink_metadata().is_ok() || checkpoint_of(model).symlink_metadata().is_ok()
}

/// The default name whose run was stopped last.
fn last_stopped() -> Option<PathBuf> {
    let stopped = default_names()
        .take(1000)
        .filter_map(|name| Some((checkpoint_of(&name).metadata().ok()?.modified().ok()?, name)));
    stopped.max().map(|(_, name)| name)
}

impl Files {
    pub fn choose(train: &Train) -> Result<Self> {
        let resumable = || train.resume.then(last_stopped).flatten();
        let model = train
            .out
            .as_deref()
            .map(of_this_rank)
            .or_else(resumable)
            .or_else(|| default_names().find(|name| !is_taken(name)))
            .unwrap_or_default();
        let (checkpoint, report) = (checkpoint_of(&model), train.report.as_deref().map(of_this_rank));
        if let Some(rank @ 1..) = launched_rank() {
            note(format_args!(
                "note: without --cluster, rank {rank} trains a model of its own, {}",
                model.display()
            ));
        }
        let data = [&train.data, &train.test].into_iter().flatten();
        let inputs = || {
            let others = [&train.options.labels, &train.test_labels, &train.origin.net];
            data.clone()
                .flat_map(|path| train.options.files(path))
                .chain(others.into_iter().flatten().cloned())
        };
        // The model that the run starts from may be replaced by the new one, but by nothing else.
        check_output(&model, inputs())?;
        check_output(&checkpoint, inputs())?;
        if let Some(report) = &report {
            check_output(report, inputs().chain(train.origin.from.clone()))?;
        }
        if train.resume && !checkpoint.exists() {
            note(format_args!(
                "note: there is no {}, so training starts from the beginning",
                checkpoint.display()
            ));
        }
        if !train.resume && checkpoint.exists() {
            // A forgotten --resume must not cost the hours that are in it.
            let copy = checkpoint.with_added_extension("old");
            check_output(&copy, inputs())?;
            fs::copy(&checkpoint, &copy).with_context(|| format!("cannot write {}", copy.display()))?;
            note(format_args!(
                "note: starting afresh, without --resume; the earlier run's checkpoint is kept as {}, \
                 and can be resumed under the name {}",
                copy.display(),
                checkpoint.display()
            ));
        }
        Ok(Self { model, checkpoint, report, named: train.out.is_some() })
    }

    /// Saves the model, and returns where it is. The checkpoint of a finished run is then removed.
    pub fn save(&self, model: &Model, interrupted: bool) -> Result<PathBuf> {
        // A half-trained model replaces nothing: its checkpoint opens as a model too.
        if interrupted && (self.model.exists() || !self.named) {
            return Ok(self.checkpoint.clone());
        }
        let saved = if self.named {
            model.save(&self.model).map(|()| self.model.clone())?
        } else {
            self.save_under_free_name(model)?
        };
        if !interrupted {
            fs::remove_file(&self.checkpoint).ok();
        }
        Ok(saved)
    }

    /// Another run may have taken the name since it was chosen.
    fn save_under_free_name(&self, model: &Model) -> Result<PathBuf> {
        let (mut name, mut others) = (self.model.clone(), default_names().filter(|name| !is_taken(name)));
        loop {
            match model.save_new(&name) {
                Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::AlreadyExists => {
                    name = others.next().unwrap_or_default()
                }
                saved => return Ok(saved.map(|()| name)?),
            }
        }
    }
}
