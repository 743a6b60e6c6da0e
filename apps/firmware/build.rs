//! Chooses the board's memory map, and unpacks the sample digits so that they can be read from flash.

use std::io::Read;
use std::path::PathBuf;
use std::{env, error, fs};

fn main() -> Result<(), Box<dyn error::Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let board = if cfg!(feature = "pico") {
        "pico"
    } else if cfg!(feature = "pico2") {
        "pico2"
    } else if env::var("TARGET")?.starts_with("thumbv6m") {
        "microbit"
    } else {
        "mps2"
    };
    fs::copy(format!("memory/{board}.x"), out.join("memory.x"))?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rerun-if-changed=digits");

    for part in ["train", "t10k"] {
        for (kind, suffix, header) in [("images", "idx3", 16), ("labels", "idx1", 8)] {
            let (packed, mut bytes) =
                (fs::File::open(format!("digits/{part}-{kind}-{suffix}-ubyte.gz"))?, vec![]);
            flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes)?;
            fs::write(out.join(format!("{part}-{kind}")), &bytes[header..])?;
        }
    }
    Ok(())
}
