//! The files that a run writes, settled before it starts so that nothing is lost at its end.

use std::fs::{self, File};
use std::io::{BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use picnn_std::cluster::launched_rank;
use picnn_std::{Error, Model, Saved};

use super::Train;
use crate::claim::Claim;
use crate::guard::{check_model_output, check_output};
use crate::output::note;

pub struct Files {
    model: PathBuf,
    pub checkpoint: PathBuf,
    pub report: Option<PathBuf>,
    /// Whether the user named the model's file.
    named: bool,
    /// On the model's name, and so on the checkpoint's.
    _claim: Claim,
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

/// The model's name, which no other run can have from now on.
fn claim_name(train: &Train) -> Result<(PathBuf, Claim)> {
    let resumable = || train.resume.then(last_stopped).flatten();
    if let Some(name) = train.out.as_deref().map(of_this_rank).or_else(resumable) {
        picnn_std::check_writable(&name)?;
        return Claim::on(&name).map(|claim| (name, claim));
    }
    let claim_free = |name: PathBuf| {
        // The run that had the name may have saved under it just before it let go.
        let claim = Claim::try_on(&name).map(|claim| claim.filter(|_| !is_taken(&name))).transpose()?;
        Some(claim.map(|claim| (name, claim)))
    };
    default_names().filter(|name| !is_taken(name)).find_map(claim_free).context("no name is free")?
}

fn have_same_bytes(one: &Path, other: &Path) -> bool {
    let bytes = |path| File::open(path).map(|file| BufReader::new(file).bytes().map_while(Result::ok));
    other.is_file() && bytes(one).is_ok_and(|one| bytes(other).is_ok_and(|other| one.eq(other)))
}

/// Copies a checkpoint to a name that nothing will replace, and returns that.
fn keep(checkpoint: &Path) -> Result<PathBuf> {
    let extension = |number| if number == 1 { "old".into() } else { format!("old-{number}") };
    let mut names = (1..).map(|number| checkpoint.with_added_extension(extension(number)));
    // A start that failed has made the same copy already.
    let will_do = |name: &PathBuf| name.symlink_metadata().is_err() || have_same_bytes(checkpoint, name);
    let name = names.find(will_do).unwrap_or_default();
    if !name.exists() {
        picnn_std::copy_new(checkpoint, &name)?;
    }
    Ok(name)
}

impl Files {
    pub fn choose(train: &Train) -> Result<Self> {
        let (model, claim) = claim_name(train)?;
        let checkpoint = checkpoint_of(&model);
        let report = train.report.as_deref().map(of_this_rank);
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
        check_model_output(&model, inputs())?;
        check_output(&checkpoint, inputs())?;
        let earlier = Saved::at(&checkpoint)?;
        // Resuming says itself what is wrong with a checkpoint that was cut short.
        ensure!(
            matches!(earlier, Saved::Nothing | Saved::Checkpoint)
                || (train.resume && earlier == Saved::Model),
            "{} exists, and is not a checkpoint: give another name with --out, or remove it",
            checkpoint.display()
        );
        if let Some(report) = &report {
            check_output(report, inputs().chain(train.origin.from.clone()))?;
        }
        if train.resume && !checkpoint.exists() {
            note(format_args!(
                "note: there is no {}, so training starts from the beginning",
                checkpoint.display()
            ));
        }
        if !train.resume && earlier == Saved::Checkpoint {
            // A forgotten --resume must not cost the hours that are in it.
            let copy = keep(&checkpoint)?;
            note(format_args!(
                "note: starting afresh, without --resume; the earlier run's checkpoint is kept as {}, \
                 and can be resumed under the name {}",
                copy.display(),
                checkpoint.display()
            ));
        }
        Ok(Self { model, checkpoint, report, named: train.out.is_some(), _claim: claim })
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

    /// Another program may have taken the name since it was chosen.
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
