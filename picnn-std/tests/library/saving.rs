//! A file is replaced whole or not at all.

use std::fs;

use picnn_std::{Trainer, check_writable, write_atomically};

use crate::support::*;

#[test]
fn a_reader_never_sees_a_part_of_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let write = |byte| write_atomically(&path, &[byte; 200_000]).unwrap();
    write(0);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (1..20).for_each(write));
        while !writer.is_finished() {
            let bytes = fs::read(&path).unwrap();
            assert!(bytes == [bytes[0]; 200_000]);
        }
    });
    assert_eq!((fs::read(&path).unwrap()[0], fs::read_dir(&folder).unwrap().count()), (19, 1));
}

#[test]
fn what_must_not_be_replaced_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept.picnn");
    plain().save_new(&path).unwrap();
    assert_refused(elaborate().save_new(&path), &["cannot write", "kept.picnn"]);
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert_refused(elaborate().save(&path), &["read-only"]);
    assert!(fs::read(&path).unwrap() == plain().to_bytes());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_bad_place_is_found_before_training() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["", "missing/model", "new/"] {
        let trainer = Trainer::new().checkpoint(folder.path().join(name)).on_step(|_, _| panic!("it began"));
        assert_refused(trainer.fit(&mut plain(), &bars(9)), &["cannot write"]);
    }
    check_writable(folder.path().join("model")).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_permissions_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    symlink("file", &link).unwrap();
    write_atomically(&link, b"first").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    write_atomically(&link, b"second").unwrap();
    assert!(link.is_symlink() && fs::read(&file).unwrap() == b"second");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}
