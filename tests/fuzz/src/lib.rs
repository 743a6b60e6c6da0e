//! What the targets share: whatever a reader accepts is then used, in every way that it allows.

use std::path::PathBuf;
use std::{env, fs, process};

use picnn_std::core::{Job, Runner};
use picnn_std::{Dataset, Model, Network, Reader, Trainer};

/// Larger networks are planned but not run, since the fuzzer would spend all its time on them.
const MOST_VALUES: usize = 1 << 16;
const MOST_MACS: u64 = 1 << 18;

/// Writes a file into a folder of this process's own.
pub fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let folder = env::temp_dir().join(process::id().to_string());
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(name), bytes).unwrap();
    folder.join(name)
}

fn is_small(network: &Network) -> bool {
    drop(network.plan(Job::train().samples(2)));
    network.plan(Job::infer()).is_ok_and(|plan| {
        let sizes = [plan.parameters(), plan.arena_len(), plan.input().size()];
        plan.macs() <= MOST_MACS && sizes.iter().all(|&size| size <= MOST_VALUES)
    })
}

/// Gives the network weights, and uses that model. Folded, or back from ONNX, it must give the same outputs.
pub fn use_network(network: Network) {
    if !is_small(&network) {
        return;
    }
    let Ok(model) = network.build(0) else { return };
    if !model.is_quantized() {
        let sample: Vec<f32> =
            (0..model.input().size()).map(|cell| (cell * 37 % 101) as f32 / 50.0 - 1.0).collect();
        let mut arena = vec![0.0; model.plan().arena_len()];
        let mut runner = Runner::new(model.plan(), model.theta(), &mut arena).unwrap();
        let expected = runner.predict(&sample[..]).unwrap();
        let room = 1e-3 * expected.iter().fold(1.0, |most, value| value.abs().max(most));
        for copy in Model::from_onnx(&model.to_onnx().unwrap()).iter().chain([&model]) {
            let found = copy.predict(&sample[..]).unwrap();
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= room), "{}", model.network());
        }
    }
    use_model(model);
}

/// Predicts, and saves in each format what must then open. A quarter of models are also quantised and trained.
pub fn use_model(mut model: Model) {
    if !is_small(model.network()) {
        return;
    }
    let (size, bytes) = (model.input().size(), model.to_bytes());
    let pixels: Vec<u8> = (0..2 * size).map(|cell| (cell * 37) as u8).collect();
    let outputs = model.predict(&pixels[..size]).unwrap();
    assert_eq!(outputs.len(), model.outputs());
    model.guess(&outputs);
    assert!(Model::from_bytes(&bytes).unwrap().to_bytes() == bytes);
    if !twox_hash::XxHash64::oneshot(0, &bytes).is_multiple_of(4) {
        return;
    }
    if model.theta().len() < 1000 {
        if let Ok(xml) = model.to_xml() {
            let again = Model::from_xml(&xml).unwrap();
            assert!(again.theta() == model.theta() && again.to_xml().unwrap() == xml);
        }
        drop(model.to_onnx());
    }
    let data = Dataset::from_bytes(model.input(), pixels).unwrap();
    let data = match model.class_names() {
        [] => data.with_values(vec![0.5; 2 * model.outputs()]),
        names => data.with_classes(vec![0, 1]).unwrap().with_class_names(names),
    };
    let Ok(data) = data else { return };
    if let Ok(quantised) = model.quantize(&data) {
        drop(quantised.evaluate(&data));
    }
    drop(Trainer::new().epochs(1).validation(0.0).fit(&mut model, &data));
}

/// Opens a file of samples with the options that `choice`'s bits pick, reads them all, and learns from a few.
pub fn use_data(samples: PathBuf, labels: Option<PathBuf>, choice: [u8; 2]) {
    let chosen = |bit: u8| u16::from_le_bytes(choice) >> bit & 1 == 1;
    let options: [fn(Reader) -> Reader; _] = [
        |reader| reader.memory(64),
        |reader| reader.regression(true),
        |reader| reader.transpose(true),
        |reader| reader.header(true),
        |reader| reader.header(false),
        |reader| reader.index_column(true),
        |reader| reader.index_column(false),
        |reader| reader.label_column("first"),
        |reader| reader.label_column("a,b"),
        |reader| reader.shape([2, 2, 1]),
        |reader| reader.expecting([1, 1, 4]),
        |reader| reader.expecting_columns(&["a".into(), "b".into()]),
    ];
    let reader = labels.iter().fold(Reader::new().memory(1 << 26), Reader::labels);
    let reader = options.iter().zip(0..).filter(|&(_, bit)| chosen(bit)).fold(reader, |r, (set, _)| set(r));
    let opened = if chosen(15) { reader.open_inputs(samples) } else { reader.open(samples) };
    let Ok(data) = opened.inspect_err(|error| drop(error.to_string())) else { return };
    let read: usize = data.shuffled(1).parts(7).map(|part| part.unwrap().len()).sum();
    assert_eq!(read, data.len());
    data.origin(read - 1);
    if chosen(14)
        && data.len() < 20
        && let Ok(network) = Network::for_data(&data)
        && is_small(&network)
    {
        drop(Trainer::new().epochs(1).fit(&mut network.build(0).unwrap(), &data));
    }
}
