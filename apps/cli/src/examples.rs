//! What `--help` ends with.

pub const GENERAL: &str = "Examples:
  picnn train                          learn the built-in sample of digits
  picnn show photos                    see what is read from a folder or a file
  picnn train photos --out pets.picnn  learn from a folder with a folder for each class
  picnn predict pets.picnn new.jpg     name what is in a picture
  picnn info lenet                     show a network's layers and memory";

pub const TRAIN: &str = "Examples:
  picnn train photos --out pets.picnn --report pets.html
  picnn train houses.csv --label-column price --regression
  picnn train mnist --net lenet --epochs 5 --out lenet.picnn --resume
  picnn train birds --from pets.picnn --freeze body";

pub const EVAL: &str = "Examples:
  picnn eval pets.picnn more-photos --report pets.html
  picnn eval model.picnn samples.csv --labels labels.csv --json";

pub const PREDICT: &str = "Examples:
  picnn predict pets.picnn one.jpg two.png
  picnn predict houses.picnn new.csv --csv";

pub const SHOW: &str = "Examples:
  picnn show photos --count 4
  picnn show digits.csv --shape 28x28 --png digits.png";

pub const FETCH: &str = "Examples:
  picnn fetch mnist
  picnn fetch fashion-mnist --cache data";

pub const INFO: &str = "Examples:
  picnn info pets.picnn
  picnn info lenet --toml";

pub const BENCH: &str = "Examples:
  picnn bench lenet --threads 1
  picnn bench pets.picnn --batch 16";

pub const QUANTIZE: &str = "Examples:
  picnn quantize pets.picnn photos --out small.picnn";

pub const CONVERT: &str = "Examples:
  picnn convert keras.tflite pets.picnn --pixels 0,1 --classes cat,dog
  picnn convert teachable.tflite waste.picnn --pixels -1,1 --classes labels.txt
  picnn convert pets.picnn pets.onnx";

pub const COMPLETIONS: &str = "Examples:
  picnn completions bash > ~/.local/share/bash-completion/completions/picnn
  picnn completions fish > ~/.config/fish/completions/picnn.fish";

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use crate::Arguments;

    #[test]
    fn every_command_has_examples_that_parse() {
        let picnn = Arguments::command();
        for command in picnn.get_subcommands().chain([&picnn]) {
            for line in command.get_after_help().unwrap().to_string().lines().skip(1) {
                let words = line.trim().split(' ').take_while(|word| !["", ">"].contains(word));
                assert!(Arguments::try_parse_from(words).is_ok(), "{line}");
            }
        }
    }
}
