//! Folders as data sets are published in them.

use std::path::PathBuf;

use picnn_std::data::NumberedFiles;
use picnn_std::data::image::GrayImage;
use picnn_std::data::{DataError, Dataset, Reader};

use crate::{Scratch, assert_noted, assert_refused, labels, samples};

/// A folder of pictures of one pixel, whose level is the picture's place in `paths`.
fn pictures(paths: &[impl AsRef<str>]) -> Scratch {
    let scratch = Scratch::new();
    for (path, level) in paths.iter().zip(0..) {
        GrayImage::from_pixel(1, 1, [level].into()).save(scratch.write(path.as_ref(), "")).unwrap();
    }
    scratch
}

/// An ant and a bee in each of `folders`.
fn with_classes(folders: &[&str]) -> Scratch {
    let both = |folder| [format!("{folder}/ant/a.png"), format!("{folder}/bee/b.png")];
    pictures(&folders.iter().flat_map(both).collect::<Vec<_>>())
}

fn root(scratch: &Scratch) -> PathBuf {
    scratch.path("")
}

/// The samples' first values, then their labels.
#[track_caller]
fn contents(data: Result<Dataset, DataError>) -> String {
    let data = data.unwrap();
    let firsts: Vec<String> = samples(&data).iter().map(|sample| sample[0].to_string()).collect();
    format!("{}: {}", firsts.join(" "), labels(&data))
}

#[track_caller]
fn test_part(scratch: &Scratch) -> Option<String> {
    Reader::new().companion_test(root(scratch)).transpose().map(contents)
}

#[test]
fn training_and_test_folders_are_no_classes() {
    for folders in [
        ["training_set", "test_set"],
        ["Training", "Testing"],
        ["seg_train/seg_train", "seg_test/seg_test"],
        ["archive/TrainData", "archive/ValData"],
        ["trn", "tst"],
        ["learn", "test"],
    ] {
        let scratch = with_classes(&folders);
        assert_eq!(contents(Dataset::open(root(&scratch))), "0 1: ant bee", "{folders:?}");
        assert_eq!(test_part(&scratch).unwrap(), "2 3: ant bee", "{folders:?}");
    }
}

#[test]
fn a_class_may_be_called_train() {
    let scratch = pictures(&["bus/a.png", "car/a.png", "train/a.png"]);
    assert_eq!(contents(Dataset::open(root(&scratch))), "0 1 2: bus car train");
}

#[test]
fn two_levels_of_folders_need_the_option() {
    let scratch = with_classes(&["day", "night"]);
    assert_refused(Dataset::open(root(&scratch)), "--label-column first");
    let open = |level| contents(Reader::new().label_column(level).open(root(&scratch)));
    assert_eq!(open("first"), "0 1 2 3: day day night night");
    assert_eq!(open("last"), "0 1 2 3: ant bee ant bee");
}

#[test]
fn a_validation_folder_is_found_and_stands_in_for_an_unlabelled_test_folder() {
    for name in ["val", "valid", "Validation", "dev_set"] {
        let scratch = with_classes(&["train", name]);
        GrayImage::new(1, 1).save(scratch.write("test/0.png", "")).unwrap();
        assert_noted(&Dataset::open(root(&scratch)).unwrap(), "test, which has no labels");
        let validation = Reader::new().companion_validation(root(&scratch)).transpose().unwrap();
        assert_eq!(contents(validation), "2 3: ant bee");
        assert_eq!(test_part(&scratch).unwrap(), "2 3: ant bee");
    }
}

#[test]
fn pictures_with_boxes_are_refused() {
    for (paths, annotation) in [
        (["train/a.png", "test/b.png"], "train/a.xml"),
        (["train/images/a.png", "valid/images/b.png"], "train/labels/a.txt"),
        (["JPEGImages/a.png", "SegmentationClass/a.png"], "Annotations/a.xml"),
    ] {
        let scratch = pictures(&paths);
        scratch.write(annotation, "");
        assert_refused(Dataset::open(root(&scratch)), "boxes or outlines");
    }
    let unlabelled = pictures(&["train/a.png", "test/a.png", "extra/a.png", "spare/a.png"]);
    assert_refused(Dataset::open(root(&unlabelled)), "pictures with no labels");
}

#[test]
fn a_table_gives_pictures_their_labels() {
    let scratch = pictures(&["flat/007.png", "flat/8.png", "flat/9.png"]);
    let open = |table: &str| Reader::new().labels(scratch.write("t.csv", table)).open(scratch.path("flat"));
    for table in [
        "filename,label\n9.png,bee\n007.png,ant\n8.png,bee\n",
        "id,breed\n9,bee\n7,ant\n8,bee\n",
        "bee;C:\\flat\\9.PNG\nant;C:\\flat\\007.PNG\nbee;C:\\flat\\8.PNG\n",
        "9.png bee\n007.png ant\n8.png bee\n",
        "filename, ant, bee\n9.png, 0, 1\n007.png, 1, 0\n8.png, 0, 1\n",
    ] {
        assert_eq!(contents(open(table)), "0 1 2: ant bee bee", "{table:?}");
    }
    assert_eq!(contents(open("image,angle\n9.png,0.5\n8.png,-1\n")), "1 2: [-1.0] [0.5]");
    assert_refused(open("file,label\n8.png,ant\n8.png,bee\n"), "one row for each picture");
    assert_refused(open("file,label\n8.png,ant\n5.png,bee\n"), "\"5.png\", which is not there");
}

#[test]
fn a_competitions_tables_are_found_beside_its_pictures() {
    let scratch = pictures(&["train_images/a.png", "train_images/b.png", "test_images/c.png"]);
    scratch.write("train.csv", "id_code,diagnosis\nb,4\na,2\n");
    scratch.write("test.csv", "id_code\nc\n");
    scratch.write("sample_submission.csv", "id_code,diagnosis\nc,0\n");
    assert_eq!(contents(Dataset::open(root(&scratch))), "0 1: 2 4");
    assert_eq!(test_part(&scratch), None);
}

#[test]
fn text_files_of_samples_and_labels_are_paired_in_their_folders() {
    let scratch = Scratch::new();
    scratch.write("features.txt", "1 mean\n2 spread\n");
    for (part, first) in [("train", 1), ("test", 5)] {
        scratch.write(
            &format!("{part}/X_{part}.txt"),
            format!("  {first}.5e+000 -2.0e-001\n -3.0e+000  4.0e+000\n"),
        );
        scratch.write(&format!("{part}/y_{part}.txt"), "6\n1\n");
        scratch.write(&format!("{part}/subject_{part}.txt"), "9\n9\n");
    }
    assert_eq!(contents(Dataset::open(root(&scratch))), "1.5 -3: 6 1");
    assert_eq!(test_part(&scratch).unwrap(), "5.5 -3: 6 1");
}

#[test]
fn each_table_may_be_a_class() {
    let scratch = Scratch::new();
    scratch.write("brick.csv", "red,lit,green\n9,yes,1\n8,yes,2\n");
    scratch.write("leaf.csv", "green;lit;red\n7;no;3\n6;no;4\n");
    let data = Dataset::open(root(&scratch)).unwrap();
    assert_eq!(labels(&data), "brick brick leaf leaf");
    assert_eq!(samples(&data.select(&[0, 2])), [[9.0, 1.0, 0.0, 1.0], [3.0, 7.0, 1.0, 0.0]]);

    scratch.write("leaf.csv", "red,lit,green,label\n3,no,7,oak\n4,no,6,elm\n");
    assert_refused(Dataset::open(root(&scratch)), "several sets");
}

#[test]
fn numbered_files_are_of_one_class_unless_that_is_in_doubt() {
    let read = |reader: Reader, names: &str| {
        let scratch = Scratch::new();
        for name in names.split(',') {
            scratch.write(&format!("{name}.csv"), "a,b\n1.5,2.5\n");
        }
        reader.open(root(&scratch)).map(|data| data.class_names().join(" "))
    };
    for (names, classes) in [
        ("wave_1,wave_2,punch_1", "punch wave"),
        ("wave1,wave2,punch (1)", "punch wave"),
        ("01-wave,02-wave,03-punch", "punch wave"),
        ("wave_2024-01-05_1200,punch_2024-01-06_0900", "punch wave"),
        ("class_1,class_2", "class_1 class_2"),
        ("1,2", "1 2"),
        ("co2,no2", "co2 no2"),
    ] {
        assert_eq!(read(Reader::new(), names).unwrap(), classes);
    }
    for names in ["wave_1,wave_2", "idle,speed_1,speed_2", "wave,wave (1),punch_1", "A1,A2,B1"] {
        assert_refused(read(Reader::new(), names), "--numbered-files");
    }
    let told = |are| read(Reader::new().numbered_files(are), "idle,speed_1,speed_2").unwrap();
    assert_eq!([NumberedFiles::Join, NumberedFiles::Apart].map(told), ["idle speed", "idle speed_1 speed_2"]);
}

#[test]
fn every_bad_picture_is_named_and_can_be_skipped() {
    let scratch = with_classes(&["."]);
    scratch.write("ant/empty.png", "");
    scratch.write("bee/a-page.jpg", "<html>");
    for words in ["empty.png", "a-page.jpg", "--skip-bad"] {
        assert_refused(Dataset::open(root(&scratch)), words);
    }
    let data = Reader::new().skip_bad(true).open(root(&scratch)).unwrap();
    assert_noted(&data, "a-page.jpg");
    assert_eq!(contents(Ok(data)), "0 1: ant bee");
}
