//! Tables with words, gaps and time stamps.

use picnn_std::data::{DataError, Dataset, Reader};

use crate::{Scratch, assert_noted, assert_refused, labels, samples};

const HOUSES: &str = "area,town,garden,label\n50,York,True,1\n60,Leeds,False,0\n70,york,,1\n80,York,False,0\n90,Leeds,TRUE,1\n";

fn read(reader: Reader, contents: &str) -> Result<Dataset, DataError> {
    reader.open(Scratch::new().write("t.csv", contents))
}

fn open(contents: &str) -> Result<Dataset, DataError> {
    read(Reader::new(), contents)
}

/// Reads `contents` as a model that learned from `data` would.
fn inputs_like(data: &Dataset, contents: &str) -> Result<Dataset, DataError> {
    let reader = Reader::new().expecting(data.shape()).expecting_columns(data.column_names());
    reader.open_inputs(Scratch::new().write("new.csv", contents))
}

/// 200 rows, with `cell` in the middle column.
fn with_column(cell: fn(usize) -> String) -> Result<Dataset, DataError> {
    let rows: String = (0..200).map(|row| format!("0.{},{},{}\n", row % 7, cell(row), row % 2)).collect();
    open(&format!("a,b,label\n{rows}"))
}

#[test]
fn each_word_gets_an_input() {
    let data = open(HOUSES).unwrap();
    assert_eq!(data.column_names(), ["area", "town=Leeds", "town=York", "garden=False", "garden=True"]);
    assert_eq!(samples(&data)[1..3], [[60.0, 1.0, 0.0, 1.0, 0.0], [70.0, 0.0, 1.0, 0.0, 0.0]]);
}

#[test]
fn later_tables_are_encoded_as_the_first_was() {
    let data = open(HOUSES).unwrap();
    for text in ["garden,area,town\nyes,55,LEEDS\n", "area,town,garden\n55,Leeds,1\n", "55,Leeds,true\n"] {
        assert_eq!(samples(&inputs_like(&data, text).unwrap()), [[55.0, 1.0, 0.0, 0.0, 1.0]], "{text:?}");
    }
    assert_refused(inputs_like(&data, "area,town,garden\n55,Hull,True\n"), "(Leeds, York), found \"Hull\"");
}

#[test]
fn a_table_of_words_without_a_header_is_read_again_with_or_without_its_labels() {
    let table = "e,x,p,t\np,b,p,f\ne,x,p,f\np,x,p,t\n";
    let data = read(Reader::new().label_column("first"), table).unwrap();
    assert_eq!(data.column_names(), ["column 2=b", "column 2=x", "column 4=f", "column 4=t"]);
    for text in [table, "x,p,t\nb,p,f\nx,p,f\nx,p,t\n"] {
        assert_eq!(samples(&inputs_like(&data, text).unwrap()), samples(&data), "{text:?}");
    }
}

#[test]
fn the_whole_column_shows_whether_it_holds_words() {
    let names = |cell| with_column(cell).unwrap().column_names().join(" ");
    assert_eq!(
        names(|row| if row % 12 == 5 { "3+".into() } else { (row % 2).to_string() }),
        "a b=0 b=1 b=3+"
    );
    assert_eq!(names(|row| ["", "hot"][row / 100].into()), "a b=hot");
    assert_eq!(names(|row| ["None", "Low"][row / 100].into()), "a b=Low b=None");
    assert_eq!(names(|row| format!("2024-01-{:02}", row / 10 + 1)), "a");
    assert_eq!(names(|row| format!("Mr {row}")), "a");
    assert_eq!(names(|_| "same".into()), "a");
}

#[test]
fn quantities_with_slips_are_no_words() {
    assert_refused(
        with_column(|row| if row % 4 == 0 { "unknown".into() } else { (row % 40).to_string() }),
        "\"unknown\"",
    );
    assert_refused(
        with_column(|row| if row % 50 == 9 { "ERR".into() } else { (row % 3).to_string() }),
        "\"ERR\"",
    );
    assert_refused(with_column(|row| format!("{}%", row % 50)), "--ignore-column");
}

#[test]
fn a_column_can_be_left_out_by_name_or_number() {
    for column in ["Town", "2"] {
        let data = read(Reader::new().ignore_column(column), HOUSES).unwrap();
        assert_eq!(data.column_names(), ["area", "garden=False", "garden=True"]);
    }
    assert_refused(read(Reader::new().ignore_column("city"), HOUSES), "a column called \"city\"");
}

#[test]
fn words_that_may_be_inputs_are_not_taken_for_labels() {
    for table in [
        "area,town,worth\n50,York,1.5\n60,Leeds,2.5\n",
        "town,area,price\nYork,50,1.5\nLeeds,60,2.5\n",
        "SalePrice,area,town\n1.5,50,York\n2.5,60,Leeds\n",
        "survived,class,age\n1,First,30\n0,Third,40\n",
    ] {
        assert_refused(open(table), "--label-column");
    }
    assert_eq!(labels(&open("price,area,class\n1.5,50,flat\n2.5,60,house\n").unwrap()), "flat house");
}

#[test]
fn named_columns_are_no_picture() {
    let answers = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..64).map(|_| format!("{},", random.u8(..6))).collect::<String>()
            + ["0\n", "1\n"][seed as usize % 2]
    };
    let shape = |name: fn(u8) -> String| {
        let header: String = (0..64).map(|column| name(column) + ",").collect();
        open(&format!("{header}label\n{}", (0..40).map(answers).collect::<String>())).unwrap().shape().rows
    };
    assert_eq!(
        shape(|column| format!("ask_{}{}", char::from(b'a' + column / 8), char::from(b'a' + column % 8))),
        1
    );
    assert_eq!(shape(|column| format!("Q{column}")), 1);
    assert_eq!(shape(|column| format!("pixel{column}")), 8);
}

#[test]
fn rows_with_gaps_are_all_named_and_can_be_skipped() {
    for gap in ["?", "", "NA", "nan", "#N/A"] {
        let table = format!("a,b,label\n1,2,oak\n3,{gap},elm\n5,6,elm\n{gap},8,oak\n2,2,\n");
        for words in ["t.csv:3", "t.csv:5", "t.csv:6", "--skip-bad"] {
            assert_refused(open(&table), words);
        }
        let data = read(Reader::new().skip_bad(true), &table).unwrap();
        assert_eq!((samples(&data).concat(), labels(&data)), (vec![1.0, 2.0, 5.0, 6.0], "oak elm".into()));
        assert_noted(&data, "t.csv:5");
    }
}

#[test]
fn a_time_stamp_takes_no_value_with_it() {
    for stamp in [
        "09:30:01.100 -> ",
        "[09:30:01] ",
        "9:30:01 AM -> ",
        "09:30:01,100 > ",
        "2024-01-02 09:30:01.5 ",
        "09:30:01\t",
        "09:30:01.100 | ",
        "09:30:01.100 - ",
        "09:30:01 RX ",
        "[12.500] ",
        "I (120) imu: ",
        "09:30:01.100,",
    ] {
        let table = format!("{stamp}-1.5,2,7,0\n{stamp}3,4,7,1\n");
        let reader = Reader::new().label_column("last");
        for reader in [reader.clone(), reader.index_column(true)] {
            assert_eq!(
                samples(&read(reader, &table).unwrap()),
                [[-1.5, 2.0, 7.0], [3.0, 4.0, 7.0]],
                "{stamp:?}"
            );
        }
    }
}
