//! A model as XML. Each number is written with the fewest digits that give its bits back.

use std::collections::BTreeMap;
use std::io::{self, Write};

use picnn_core::{Job, Pictures};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesStart, BytesText, Event};

use super::unknown::Known;
use super::{Labels, Model};
use crate::memory::{check_room, collect, with_capacity, written};
use crate::network::options::{self, Reader};
use crate::network::text;
use crate::{Error, Network, Region, Result, Shape};

/// A file has the second only if it has a region or exemplars.
const VERSIONS: [&str; 2] = ["1", "2"];

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "@version")]
    version: String,
    input: Input,
    #[serde(default)]
    column: Vec<Name>,
    #[serde(default)]
    class: Vec<Name>,
    /// Attributes, each with an `@` before its name, and the lists of numbers.
    #[serde(default)]
    layer: Vec<BTreeMap<String, String>>,
    #[serde(default)]
    exemplar: Vec<Exemplar>,
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Exemplar {
    #[serde(rename = "@least_cosine")]
    least_cosine: f32,
    features: String,
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    #[serde(rename = "@rows")]
    rows: usize,
    #[serde(rename = "@columns")]
    columns: usize,
    #[serde(rename = "@channels")]
    channels: usize,
    #[serde(rename = "@pictures")]
    pictures: String,
    #[serde(rename = "@planar_rows", default)]
    planar_rows: bool,
    #[serde(default)]
    scaling: String,
    #[serde(default)]
    region: String,
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Name {
    #[serde(rename = "@name")]
    name: String,
}

#[derive(serde::Deserialize)]
struct Versioned {
    #[serde(rename = "@version")]
    version: String,
}

/// Whether the first element of some XML is a model's.
pub(super) fn starts_model(start: &[u8]) -> bool {
    let decoded = encoding_rs_io::DecodeReaderBytes::new(start);
    let mut reader = quick_xml::Reader::from_reader(io::BufReader::new(decoded));
    loop {
        match reader.read_event_into(&mut vec![]) {
            Ok(Event::Start(root)) => return root.name() == BytesStart::new("picnn").name(),
            Ok(Event::Decl(_) | Event::Comment(_)) => {}
            Ok(Event::Text(text)) if text.trim_ascii().is_empty() => {}
            _ => return false,
        }
    }
}

fn parse<T: serde::de::DeserializeOwned>(xml: &str) -> Result<T> {
    let mut reader = quick_xml::de::Deserializer::from_str(xml);
    T::deserialize(&mut reader).map_err(|error| {
        let inner = reader.get_ref().get_ref();
        let place = if inner.error_position() > 0 { inner.error_position() } else { inner.buffer_position() };
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let (line, cause) = (text::line_at(xml, place as usize), causes.last().unwrap_or(&error));
        Error::Text(format!("line {line}: not a picnn model in XML: {cause}"))
    })
}

fn parse_numbers(text: &str, place: &str) -> Result<Vec<f32>> {
    let number = |word: &str| {
        let finite = word.parse().ok().filter(|number: &f32| number.is_finite());
        finite.ok_or_else(|| Error::Text(format!("{place} has {word:.40} where a finite number should be")))
    };
    let mut numbers = with_capacity(text.split_ascii_whitespace().count())?;
    for word in text.split_ascii_whitespace() {
        numbers.push(number(word)?);
    }
    Ok(numbers)
}

impl Model {
    /// Reads what [`Model::to_xml`] wrote.
    pub fn from_xml(text: &str) -> Result<Self> {
        // The parser copies each list, and once more to change its line ends.
        check_room(text.len().saturating_mul(2))?;
        let document = parse::<Document>(text);
        // A newer version's file may not parse as a whole.
        let version = match &document {
            Ok(document) => document.version.clone(),
            Err(_) => parse(text).map_or(VERSIONS[0].into(), |Versioned { version }| version),
        };
        if !VERSIONS.contains(&&*version) {
            return Err(Error::Text(format!(
                "it has version {version}, and this picnn reads up to {}: update picnn",
                VERSIONS[1]
            )));
        }
        let Document { input, column, class, layer, exemplar, .. } = document?;
        let (network, theta) = read_layers(Shape::new(input.rows, input.columns, input.channels), layer)?;
        let scaling = parse_numbers(&input.scaling, "<scaling>")?;
        let (scaling, []) = scaling.as_chunks() else {
            return Err(Error::Text("<scaling> must have an offset after each scale".into()));
        };
        let Some(pictures) = Pictures::ALL.into_iter().find(|kind| kind.name() == input.pictures) else {
            let names = Pictures::ALL.map(Pictures::name).join(", ");
            return Err(Error::Text(format!(
                "`pictures` is {:?}, and must be one of {names}",
                input.pictures
            )));
        };
        let [classes, columns] =
            [class, column].map(|list| list.into_iter().map(|entry| entry.name).collect());
        let labels = Labels {
            scaling: scaling.to_vec(),
            pictures,
            classes,
            columns,
            planar_rows: input.planar_rows,
            region: read_region(&input.region)?,
            known: read_exemplars(&exemplar)?,
        };
        Self::assemble(network, theta, labels)
    }

    /// The whole model as XML, exact to the bit.
    pub fn to_xml(&self) -> Result<String> {
        self.check_has_xml()?;
        String::from_utf8(written(|file| self.write_xml(file))?)
            .map_err(|error| Error::Text(error.to_string()))
    }

    pub(super) fn check_has_xml(&self) -> Result<()> {
        if self.is_quantized() {
            return Err(Error::mismatch("an int8 model has no XML form", "save it as a .picnn file"));
        }
        let forbidden = |c: char| (c < ' ' && !"\t\n\r".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
        if let Some(name) =
            self.labels.classes.iter().chain(&self.labels.columns).find(|name| name.contains(forbidden))
        {
            return Err(Error::mismatch(
                format!("XML cannot hold the name {name:?}"),
                "rename it, or save a .picnn file",
            ));
        }
        Ok(())
    }

    pub(super) fn write_xml(&self, file: &mut dyn Write) -> io::Result<()> {
        let mut writer = Writer::new_with_indent(file, ' ', 2);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        let version = VERSIONS[usize::from(self.region().is_some() || self.knows_unknown())];
        let root = writer.create_element("picnn").with_attribute(("version", version));
        root.write_inner_content(|writer| self.write_contents(writer))?;
        writeln!(writer.get_mut())
    }

    fn write_contents(&self, writer: &mut Writer<&mut dyn Write>) -> io::Result<()> {
        let Shape { rows, columns, channels } = self.input();
        let sizes = [("rows", rows), ("columns", columns), ("channels", channels)]
            .map(|(key, size)| (key, size.to_string()));
        let mut input = [&sizes[..], &[("pictures", self.labels.pictures.name().into())]].concat();
        input.extend(self.labels.planar_rows.then(|| ("planar_rows", "true".into())));
        let region = self.region().map(<[f32; 4]>::from);
        let lists =
            [("scaling", self.labels.scaling.as_flattened()), ("region", region.as_slice().as_flattened())];
        write_element(writer, "input", &input, &lists)?;
        for (tag, names) in [("column", &self.labels.columns), ("class", &self.labels.classes)] {
            names.iter().try_for_each(|name| write_element(writer, tag, &[("name", name.clone())], &[]))?;
        }
        let names = options::names_of(&self.network);
        self.plan.steps().iter().zip(1..).try_for_each(|(step, number)| {
            let mut options = options::of(step.layer());
            options.extend(names.get(&number).map(|&name| ("name", name.into())));
            write_element(
                writer,
                "layer",
                &options,
                &parts(step).map(|(tag, range)| (tag, &self.theta[range])),
            )
        })?;
        let Known { least_cosines, features } = &self.labels.known;
        let mut exemplars = least_cosines.iter().zip(features.chunks(self.plan.feature_count().max(1)));
        exemplars.try_for_each(|(least, features)| {
            let features: Vec<f32> = features.iter().map(|&feature| feature.into()).collect();
            write_element(
                writer,
                "exemplar",
                &[("least_cosine", least.to_string())],
                &[("features", &features)],
            )
        })
    }
}

/// A layer's lists of numbers, and where each is in θ.
fn parts(step: &picnn_core::Step) -> [(&'static str, std::ops::Range<usize>); 3] {
    [("weights", step.weights()), ("biases", step.biases()), ("statistics", step.statistics())]
}

fn write_element(
    writer: &mut Writer<&mut dyn Write>,
    tag: &str,
    attributes: &[(&str, String)],
    lists: &[(&str, &[f32])],
) -> io::Result<()> {
    let element = writer
        .create_element(tag)
        .with_attributes(attributes.iter().map(|(key, value)| (*key, value.as_str())));
    if lists.iter().all(|(_, numbers)| numbers.is_empty()) {
        return element.write_empty().map(drop);
    }
    let write_lists = |writer: &mut Writer<&mut dyn Write>| {
        lists
            .iter()
            .filter(|(_, numbers)| !numbers.is_empty())
            .try_for_each(|(tag, numbers)| write_list(writer, tag, numbers))
    };
    element.write_inner_content(write_lists).map(drop)
}

/// Writes a number at a time, since the text is several times the size of the model.
fn write_list(writer: &mut Writer<&mut dyn Write>, tag: &str, numbers: &[f32]) -> io::Result<()> {
    let start = BytesStart::new(tag);
    writer.write_event(Event::Start(start.borrow()))?;
    // After text, the writer puts the end tag on the same line.
    writer.write_event(Event::Text(BytesText::new("")))?;
    for (index, number) in numbers.iter().enumerate() {
        let gap = match index {
            0 => "",
            _ if index % 8 == 0 => "\n      ",
            _ => " ",
        };
        write!(writer.get_mut(), "{gap}{number:?}")?;
    }
    writer.write_event(Event::End(start.to_end()))
}

fn read_region(text: &str) -> Result<Option<Region>> {
    match parse_numbers(text, "<region>")?[..] {
        [] => Ok(None),
        [left, top, width, height] => Ok(Some(Region { left, top, width, height })),
        _ => Err(Error::Text("<region> must have a left, a top, a width and a height".into())),
    }
}

fn read_exemplars(exemplars: &[Exemplar]) -> Result<Known> {
    let mut known = Known::default();
    for (exemplar, number) in exemplars.iter().zip(1..) {
        let place = format!("exemplar {number}'s <features>");
        let features = parse_numbers(&exemplar.features, &place)?;
        if let Some(other) = features.iter().find(|&&feature| f32::from(feature as i8) != feature) {
            return Err(Error::Text(format!(
                "{place} has {other} where a whole number from -128 to 127 should be"
            )));
        }
        known.least_cosines.push(exemplar.least_cosine);
        known.features.extend(features.iter().map(|&feature| feature as i8));
    }
    Ok(known)
}

fn read_layers(input: Shape, entries: Vec<BTreeMap<String, String>>) -> Result<(Network, Vec<f32>)> {
    let (mut reader, mut lists) = (Reader::new(Network::new(input)), vec![]);
    for (entry, number) in entries.into_iter().zip(1..) {
        let (attributes, numbers): (BTreeMap<_, _>, BTreeMap<_, _>) =
            entry.into_iter().partition(|(key, _)| key.starts_with('@'));
        let given = attributes.into_iter().map(|(key, value)| (key[1..].to_owned(), value)).collect();
        reader.push(given).map_err(|problem| Error::Text(format!("layer {number}: {problem}")))?;
        lists.resize_with(reader.network.layers.len() - 1, BTreeMap::new);
        lists.push(numbers);
    }
    let network = reader.network;
    // θ grows with what the file really has, whatever sizes it claims.
    let plan = network.plan(Job::infer())?;
    let mut learned = vec![];
    let mut statistics = vec![];
    for ((step, mut lists), number) in plan.steps().iter().zip(lists).zip(1..) {
        for (tag, range) in parts(step) {
            let place = format!("layer {number}'s <{tag}>");
            let numbers = parse_numbers(&lists.remove(tag).unwrap_or_default(), &place)?;
            if numbers.len() != range.len() {
                return Err(Error::Text(format!(
                    "{place} has {} numbers, and should have {}",
                    numbers.len(),
                    range.len()
                )));
            }
            if tag == "statistics" { &mut statistics } else { &mut learned }.push(numbers);
        }
        if let Some(tag) = lists.keys().next() {
            return Err(Error::Text(format!(
                "layer {number} has <{tag}>, and may have only <weights>, <biases> and <statistics>"
            )));
        }
    }
    let theta = collect(plan.parameters(), learned.into_iter().chain(statistics).flatten())?;
    Ok((network, theta))
}
