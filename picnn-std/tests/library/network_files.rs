//! Networks as TOML.

use std::fs;

use picnn_std::{Layer, Network, describe};

use crate::support::*;

#[test]
fn a_file_gives_the_layers_that_code_does() {
    let text = "input = [8, 6, 1]\n\
        [[layers]]\ntype = 'conv'\nmaps = 2\nkernel = [3, 1]\nstride = 2\npadding = 'same'\nname = 'stem'\n\
        [[layers]]\ntype = 'max_pool'\nsize = 2\nstride = 1\npadding = 'same'\nfrom = 'stem'\n\
        [[layers]]\ntype = 'add'\nwith = 'stem'\nactivation = 'relu'\n";
    let expected = Network::new([8, 6, 1])
        .then(Layer::conv_rect(2, [3, 1]).stride(2).same())
        .called("stem")
        .then(Layer::max_pool(2).stride(1).same().from(1))
        .then(Layer::add(1).relu());
    assert_eq!(text.parse::<Network>().unwrap(), expected);
    assert_eq!(describe(&expected.layers[0]), "maps=2 kernel=3x1 stride=2 padding=same");
    assert_eq!(describe(&Layer::concat(&[2, 3])), "with=2,3");
}

#[test]
fn what_is_written_reads_back() {
    let built_in = Network::names().map(|name| Network::named(name).unwrap());
    for network in built_in.chain([Network { frozen: 3, ..everything() }]) {
        assert_eq!(network.to_string().parse::<Network>().unwrap(), network);
    }
}

#[test]
fn a_file_may_be_saved_as_windows_does() {
    let (folder, text) = (tempfile::tempdir().unwrap(), everything().to_string().replace('\n', "\r\n"));
    let (path, marked) = (folder.path().join("net.toml"), format!("\u{feff}{text}"));
    for bytes in
        [text.into(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()]
    {
        fs::write(&path, bytes).unwrap();
        assert_eq!(Network::load(&path).unwrap(), everything());
    }
    fs::write(&path, "input = [1]\nlayers = [{ type = 'cone' }]").unwrap();
    assert_refused(Network::load(&path), &["net.toml: line 2", "cone"]);
}

#[test]
fn a_fault_in_a_layer_names_the_line_the_layer_and_the_key() {
    let faults: [(_, &[&str]); _] = [
        ("units = 3", &["`type`"]),
        ("type = 'lstm'", &["lstm", "radial_basis"]),
        ("type = 'dense'", &["needs `units`"]),
        ("type = 'dense', unit = 3", &["`unit`", "units"]),
        ("type = 'dense', units = 0", &["`units` is 0"]),
        ("type = 'dense', units = -1", &["`units`", "-1"]),
        ("type = 'dense', units = 2.5", &["`units`", "2.5"]),
        ("type = 'dense', units = true", &["`units`"]),
        ("type = 'dense', units = 9223372036854775807", &["`units`"]),
        ("type = 'dense', units = 3, stride = 2", &["`stride`"]),
        ("type = 'dense', units = 3, activation = 'ReLU'", &["`activation`", "ReLU", "relu"]),
        ("type = 'conv', maps = 2", &["needs `kernel`"]),
        ("type = 'conv', maps = 2, kernel = [1, 2, 3]", &["`kernel`"]),
        ("type = 'conv', maps = 2, kernel = 0", &["`kernel` is 0"]),
        ("type = 'conv', maps = 2, kernel = 9", &["9x9", "8x8"]),
        ("type = 'conv', maps = 2, kernel = 3, stride = 0", &["`stride` is 0"]),
        ("type = 'conv', maps = 2, kernel = 3, padding = 'full'", &["`padding`", "same"]),
        ("type = 'conv', maps = 2, kernel = 3, method = 'fast'", &["`method`", "fft"]),
        ("type = 'max_pool', size = 0", &["`size` is 0"]),
        ("type = 'input', maps = 3", &["3 maps"]),
        ("type = 'dropout', rate = 1", &["`rate` is 1"]),
        ("type = 'dropout', rate = nan", &["`rate` is NaN"]),
        ("type = 'batch_norm', epsilon = 0", &["`epsilon` is 0"]),
        ("type = 'add', with = 'later'", &["`with`", "later"]),
        ("type = 'add', with = 2", &["`with`", "earlier"]),
        ("type = 'concat', axis = 'rows', with = 'input'", &["8x8x1", "8x8x2"]),
        ("type = 'flatten', from = 7", &["`from`", "earlier"]),
        ("type = 'flatten', name = 'first'", &["`name`", "first"]),
        ("type = 'softmax', activation = 'relu'", &["`activation`"]),
    ];
    for (layer, words) in faults {
        let text = format!(
            "input = [8, 8, 1]\nlayers = [\n{{ type = 'input', maps = 2, name = 'first' }},\n{{ {layer} }},\n]"
        );
        assert_refused(text.parse::<Network>(), &[&["line 4: layer 2"], words].concat());
    }
}

#[test]
fn a_fault_elsewhere_names_the_line_and_the_key() {
    let faults: [(_, &[&str]); _] = [
        ("input = [8, 8]", &["line 2", "`input`"]),
        ("input = '8x8x1'", &["line 2", "`input`"]),
        ("input = [8, -8, 1]", &["line 2", "`input`"]),
        ("input = [8, 0, 1]", &["line 2", "input is 8x0x1"]),
        ("input = [99999999999, 99999999999, 9]", &["line 2", "input is"]),
        ("inputs = [8]", &["line 2", "`inputs`"]),
        ("input = [8]\nfrozen = 'all'", &["line 3", "`frozen`"]),
        ("input = [8]\nfrozen = 2", &["line 3", "`frozen`"]),
        ("input = [8", &["line 2"]),
        ("", &["`input`"]),
    ];
    for (rest, words) in faults {
        assert_refused(format!("layers = [{{ type = 'flatten' }}]\n{rest}").parse::<Network>(), words);
    }
    assert_refused("input = [8]\nlayers = []".parse::<Network>(), &["line 2", "has 0"]);
    assert_refused(Network::named("alexnet"), &["alexnet", "lenet"]);
}

#[test]
fn padding_may_be_given_as_rows_and_columns() {
    let text = "input = [4, 4, 1]\nlayers = [{ type = 'conv', maps = 1, kernel = 3, padding = [0, 2] }]";
    let model = text.parse::<picnn_std::Network>().unwrap().build(0).unwrap();
    assert_eq!(model.plan().output(), [2, 6, 1].into());
}
