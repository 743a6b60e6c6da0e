//! Links with cortex-m-rt's script and the memory map that `PICNN_MEMORY` names.

use std::{env, error, fs};

fn main() -> Result<(), Box<dyn error::Error>> {
    let out = env::var("OUT_DIR")?;
    let map = env::var("PICNN_MEMORY").unwrap_or("mps2".into());
    fs::copy(format!("memory/{map}.x"), format!("{out}/memory.x"))?;
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rerun-if-env-changed=PICNN_MEMORY");
    Ok(())
}
