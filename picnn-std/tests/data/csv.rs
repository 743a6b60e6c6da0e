//! Tables as people save them.

use picnn_std::Shape;
use picnn_std::data::{DataError, Dataset, Reader};

use crate::{Scratch, assert_noted, assert_refused, gzip, labels, samples};

const CLEAN: &str = "width,height,kind\n1.5,20,oak\n-3,0.25,élm\n7,8,oak\n";

fn read(reader: Reader, contents: impl AsRef<[u8]>) -> Result<Dataset, DataError> {
    reader.open(Scratch::new().write("t.csv", contents))
}

fn open(contents: impl AsRef<[u8]>) -> Result<Dataset, DataError> {
    read(Reader::new(), contents)
}

/// Rows of 8x8 pixels, sorted by class, with `layout` placing the label and the pixels.
fn pixel_rows(rows: usize, layout: fn(usize, String) -> String) -> String {
    let pixels =
        |row: usize| (0..64).map(|i| ((row * 37 * i) % 256).to_string()).collect::<Vec<_>>().join(",");
    (0..rows).map(|row| layout(row * 3 / rows, pixels(row)) + "\n").collect()
}

#[test]
fn every_spelling_reads_the_same() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        CLEAN.into(),
        format!("\u{feff}{CLEAN}"),
        format!("Trees\nExported today,by hand\n\n{CLEAN}\n,,\n"),
        format!("sep=;\n{}", CLEAN.replace(',', ";").replace('.', ",")),
        format!("# {CLEAN}"),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r\n\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "  "),
        CLEAN.replace("1.5", "\"1,5\"").replace("0.25", "\"0,25\""),
        CLEAN.replace("20", "+2.0E1").replace('-', "\u{2212}").replace('é', "e\u{301}"),
        "1.5,20,oak\n-3,0.25,élm\n7,8,oak".into(),
        "kind,width,height\noak,1.5,20\nélm,-3,0.25\noak,7,8".into(),
        ",width,Class,height\n0,1.5,oak,20\n1,-3,élm,0.25\n2,7,oak,8".into(),
        "w,h,tree_id,label,remarks\n1.5,20,91,oak,tall\n-3,0.25,5,élm,\n7,8,33,oak,".into(),
        "x10,x9,kind\n20,1.5,oak\n0.25,-3,élm\n8,7,oak".into(),
    ];
    for contents in texts.map(String::into_bytes).into_iter().chain([utf16, gzip(CLEAN)]) {
        let text = String::from_utf8_lossy(&contents);
        let data = open(&contents).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(samples(&data), [[1.5, 20.0], [-3.0, 0.25], [7.0, 8.0]], "{text:?}");
        assert_eq!((labels(&data), data.shape()), ("oak élm oak".into(), Shape::flat(2)), "{text:?}");
    }
}

#[test]
fn what_is_left_out_is_noted() {
    let data = open("Trees\nid,a,b,label,remarks\n1,2,3,0,fine\n2,4,5,1,\n").unwrap();
    for words in ["t.csv:1: left out the title \"Trees\"", "column 1 (id)", "column 5 (remarks)"] {
        assert_noted(&data, words);
    }
    assert_eq!(data.column_names(), ["a", "b"]);
}

#[test]
fn faults_are_named_by_line_and_column() {
    for (from, to, words) in [
        ("0.25", "NaN", "t.csv:3, column 2 (height): expected a finite number, found \"NaN\""),
        ("0.25", "1e39", "t.csv:3, column 2"),
        ("0.25", "", "t.csv:3, column 2 (height): expected a finite number, found an empty cell"),
        ("1.5", "#DIV/0!", "t.csv:2, column 1"),
        ("7,8,", "\n\n7,", "t.csv:6: expected 3 cells, found 2"),
        ("élm", "élm,1", "t.csv:3: expected 3 cells, found 4"),
        ("élm", "", "t.csv:3, column 3 (kind): expected a label"),
        ("20", "\"1,200\"", "t.csv:2, column 2 (height): the comma in \"1,200\""),
    ] {
        let text = CLEAN.replace(from, to);
        assert_refused(open(&text), words);
        assert_refused(open(text.replace('\n', "\r\n")), words);
    }
    assert_refused(open(b"1,2,oak\n3,4,\xe9lm\n"), "t.csv:2, column 3: expected UTF-8");
    assert_refused(open("id,a,label\n1,2,0\n2,3,1\nTotal,5,1\n"), "t.csv:4, column 1 (id)");
    assert_refused(open(""), "no samples");
    assert_refused(open("a,b,label\n"), "no samples");
    assert_refused(open(b"PK\x03\x04"), "zip archive");
    assert_refused(open(&gzip(CLEAN)[..40]), "t.csv: ");
    assert_refused(open(vec![b'1'; 5 << 20]), "bytes in a row");
    assert_refused(open(gzip(format!("1,{:60000}oak\n", "").repeat(10)).repeat(1000)), "gunzip it first");
}

#[test]
fn origins_count_blank_lines() {
    let data = open(CLEAN.replace("élm\n", "élm\n\n")).unwrap();
    for (i, line) in [2, 3, 5].into_iter().enumerate() {
        assert!(data.origin(i).ends_with(&format!("t.csv:{line}")), "{}", data.origin(i));
    }
}

#[test]
fn an_unclear_label_column_needs_the_option() {
    let table = "a,b,c\n1,5,0\n2,6,1\n";
    assert_refused(open(table), "--label-column");
    assert_refused(open("label,x,class\n1,2,3\n"), "column 1 (label), column 3 (class)");
    for (choice, expected) in
        [("first", "1 2"), ("last", "0 1"), ("B", "5 6"), ("c,a", "[0.0, 1.0] [1.0, 2.0]"), ("none", "- -")]
    {
        assert_eq!(labels(&read(Reader::new().label_column(choice), table).unwrap()), expected);
    }
    assert_refused(read(Reader::new().label_column("d"), table), "found a, b, c");
    assert_eq!(labels(&open("x1,x2,y\n1,5,0\n2,6,1\n").unwrap()), "0 1");
}

#[test]
fn a_column_that_counts_rows_needs_the_option() {
    let table: String =
        (0..20).map(|i| format!("{},{},{}\n", i * 7 % 20, i % 5, ["a", "b"][i % 2])).collect();
    assert_refused(open(&table), "--index-column");
    let timed: String = (0..20).map(|i| format!("{i}.5,3,{}\n", ["a", "b"][i % 2])).collect();
    assert_refused(open(timed), "--index-column");
    assert_eq!(samples(&read(Reader::new().index_column(true), &table).unwrap())[1], [1.0]);
    assert_eq!(samples(&read(Reader::new().index_column(false), &table).unwrap())[1], [7.0, 1.0]);
}

#[test]
fn a_short_header_of_numbers_needs_the_option() {
    let (table, reader) = ("0,1,2\n5,6,1\n7,8,0\n", || Reader::new().label_column("last"));
    assert_refused(read(reader(), table), "--header");
    assert_eq!(labels(&read(reader().header(true), table).unwrap()), "1 0");
    assert_eq!(labels(&read(reader().header(false), table).unwrap()), "2 1 0");
    assert_eq!(open(",0,1,label\n0,5,6,1\n1,7,8,0\n").unwrap().column_names(), ["0", "1"]);
}

#[test]
fn square_rows_of_bytes_are_pictures_with_the_label_at_either_end() {
    let first = pixel_rows(300, |label, pixels| format!("{label},{pixels}"));
    let data = open(&first).unwrap();
    assert_eq!((data.shape(), data.is_bytes(), data.len()), (Shape::new(8, 8, 1), true, 300));
    assert_eq!(
        (&samples(&data)[1][..3], labels(&data.select(&[0, 100, 200]))),
        (&[0.0, 37.0, 74.0][..], "0 1 2".into())
    );

    let counting = (0..65).map(|i| i.to_string()).collect::<Vec<_>>().join(",");
    let last = pixel_rows(300, |label, pixels| format!("{pixels},{label}"));
    for same in [last, first.replace(',', ".0,"), first.replace(',', "e0,"), format!("{counting}\n{first}")] {
        assert_eq!(open(same).unwrap().fingerprint().unwrap(), data.fingerprint().unwrap());
    }
    assert_refused(
        open(pixel_rows(9, |label, pixels| format!("{label},{},{label}", &pixels[2..]))),
        "first column or the last",
    );
    assert_refused(open(pixel_rows(9, |_, pixels| pixels)), "--labels");
}

#[test]
fn other_shapes_need_the_option() {
    let colour = pixel_rows(9, |label, pixels| format!("{label},{pixels},{pixels},{pixels}"));
    assert_refused(open(&colour), "--shape 8x8x3");
    assert_eq!(read(Reader::new().shape([8, 8, 3]), &colour).unwrap().shape(), Shape::new(8, 8, 3));
    assert_refused(read(Reader::new().shape([2, 2, 1]), CLEAN), "samples of 4 values for --shape 2x2x1");

    let floats =
        open(pixel_rows(9, |label, pixels| format!("{label},{}", pixels.replace(',', ".5,")))).unwrap();
    assert_eq!(floats.shape(), Shape::flat(64));
    assert_noted(&floats, "--shape 8x8x1");
}

#[test]
fn a_models_columns_are_found_by_name() {
    let reader =
        Reader::new().expecting(Shape::flat(2)).expecting_columns(open(CLEAN).unwrap().column_names());
    let data = read(reader.clone(), "Height,kind,width\n20,3,1.5\n").unwrap();
    assert_eq!((samples(&data).concat(), labels(&data)), (vec![1.5, 20.0], "3".into()));
    assert_eq!(read(reader.clone(), "age,height,label,width\n9,20,oak,1.5\n").unwrap().shape().size(), 2);
    assert_refused(read(reader, "width,depth,kind\n1,2,oak\n"), "a column called \"height\"");
}

#[test]
fn inputs_need_no_labels() {
    let scratch = Scratch::new();
    let inputs = |text| Reader::new().expecting([1, 2, 1]).open_inputs(scratch.write("t.csv", text));
    for text in ["3,4", "a,b\n3,4", "3,4,oak", "id,a,b,label\n1,3,4,\n"] {
        let data = inputs(text).unwrap();
        assert_eq!((samples(&data).concat(), labels(&data)), (vec![3.0, 4.0], "-".into()), "{text:?}");
        assert_eq!(data.shape(), Shape::new(1, 2, 1));
    }
    assert_refused(inputs("3,4,5"), "--label-column");
    assert_refused(inputs("3,4,5,6"), "expected samples of 1x2x1 for the model");
}
