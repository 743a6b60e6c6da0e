//! The metadata that some files have: a buffer that describes their ends, and a zip of label files after the model.

use std::io::Read;

use flate2::bufread::DeflateDecoder;
use planus::ReadAsRoot;
use rawzip::{CompressionMethod, ZipArchive};

use super::schema::{
    AssociatedFileType, ContentKind, ModelMetadataRef, ModelRef, ProcessUnitOptionsRef, TensorMetadataRef,
    TensorType,
};
use super::tensors::Tensors;
use super::{entry, list};
use crate::model::class_names::names_in;
use crate::model::exchange::Problem;
use crate::model::exchange::metadata::Metadata;

/// The most bytes of a label file that are unpacked.
const LONGEST_LIST: u64 = 1 << 20;

pub fn read(file: &[u8], model: ModelRef, tensors: &Tensors, input: i32) -> Result<Metadata, Problem> {
    let entries = list(model.metadata()?)?.into_iter().flatten();
    let own =
        entries.into_iter().find(|entry| entry.name().is_ok_and(|name| name == Some("TFLITE_METADATA")));
    let root = ModelMetadataRef::read_as_root(tensors.buffer(own.ok_or("no metadata")?.buffer()?)?)?;
    let ends = entry(root.subgraph_metadata()?, 0, "graph")?;
    let first = entry(ends.input_tensor_metadata()?, 0, "input");
    let last = entry(ends.output_tensor_metadata()?, 0, "output");
    Ok(Metadata {
        pixel_scaling: first.and_then(|first| pixel_scaling(first, tensors, input)).ok(),
        classes: last.and_then(|last| labels(last, file)).unwrap_or_default(),
        ours: None,
    })
}

fn pixel_scaling(about: TensorMetadataRef, tensors: &Tensors, input: i32) -> Result<Vec<[f32; 2]>, Problem> {
    if about.content()?.ok_or("no content")?.content_properties_type()? != ContentKind::IMAGE {
        return Err("no picture".into());
    }
    // A uint8 input is given the pixels themselves.
    if tensors.table(input)?.type_()? == TensorType::UINT8 {
        let pair = |affine: picnn_core::Affine| [affine.scale, -affine.scale * (affine.zero + 128) as f32];
        return Ok(vec![tensors.affine(input)?.map_or([1.0, 0.0], pair)]);
    }
    let mut units = list(about.process_units()?)?.into_iter().flatten();
    let options = units.find_map(|unit| unit.options().ok()?).ok_or("no normalisation")?;
    let ProcessUnitOptionsRef::NormalizationOptions(options) = options;
    let means = list(options.mean()?)?;
    let deviations = list(options.std()?)?;
    let pairs = means.iter().cycle().zip(deviations.iter().cycle()).take(means.len().max(deviations.len()));
    Ok(pairs.map(|(mean, deviation)| [1.0 / deviation, -mean / deviation]).collect())
}

/// Those of the first label file, which is in the model's own language.
fn labels(about: TensorMetadataRef, file: &[u8]) -> Result<Vec<String>, Problem> {
    let mut files = list(about.associated_files()?)?.into_iter().flatten();
    let labels =
        files.find(|file| file.type_().is_ok_and(|kind| kind == AssociatedFileType::TENSOR_AXIS_LABELS));
    let name = labels.ok_or("no labels")?.name()?.unwrap_or("");
    let text = unzip(file, name).ok_or("no label file")?;
    Ok(names_in(&text).into_iter().map(Into::into).collect())
}

fn unzip(file: &[u8], name: &str) -> Option<String> {
    let archive = ZipArchive::from_slice(file).ok()?;
    let mut headers = archive.entries();
    let mut headers = std::iter::from_fn(|| headers.next_entry().ok()?);
    let header = headers.find(|header| header.file_path().as_ref() == name.as_bytes())?;
    let entry = archive.get_entry(header.wayfinder()).ok()?;
    let unpacked: Box<dyn Read> = match header.compression_method() {
        CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
        _ => Box::new(entry.data()),
    };
    let mut text = String::new();
    entry.verifying_reader(unpacked).take(LONGEST_LIST).read_to_string(&mut text).ok()?;
    Some(text)
}
