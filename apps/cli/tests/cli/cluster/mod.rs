//! `train --cluster`. The tests that need MPI are run by `.ci/checks/cluster`.

use crate::made::with_flowers;
use crate::scratch::Run;

#[cfg(feature = "mpi")]
mod mpi;

#[cfg(not(feature = "mpi"))]
#[test]
fn without_the_feature_it_says_how_to_get_it() {
    with_flowers().refused("train flowers.csv --cluster", "--features mpi");
}

#[test]
fn the_clusters_options_need_it() {
    let scratch = with_flowers();
    scratch.refused("train flowers.csv --sync", "--cluster");
    scratch.refused("train flowers.csv --cluster --sync --local-steps 2", "cannot be used with");
    scratch.refused("train flowers.csv --cluster --local-steps 0", "--local-steps");
}

#[test]
fn ranks_that_train_apart_have_files_of_their_own() {
    let scratch = with_flowers();
    for (variable, rank) in [("OMPI_COMM_WORLD_RANK", "0"), ("PMIX_RANK", "1"), ("PMI_RANK", "2")] {
        for options in ["", "--out m.xml --report r.html"] {
            let mut command = scratch.command(&format!("train flowers.csv --epochs 1 {options}"));
            let run = Run::from(command.env(variable, rank).spawn().unwrap()).succeeded();
            assert_eq!(run.messages.contains("without --cluster"), rank != "0");
        }
    }
    let expected = "m.rank-1.xml m.rank-2.xml m.xml model.picnn model.rank-1.picnn model.rank-2.picnn more.csv \
                    r.html r.rank-1.html r.rank-2.html";
    assert!(scratch.listing().ends_with(expected), "{}", scratch.listing());
}
