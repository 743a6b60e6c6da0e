//! Lists README.md and every page of docs/, so that their Rust blocks run as doctests.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

// Cargo.toml says why it is a dependency.
use syn as _;

fn main() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut pages = vec![root.join("README.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md") && page.exists());
    pages.sort();
    let module = |page: &PathBuf| {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!("#[doc = include_str!({page:?})]\nmod {name}_md {{}}\n")
    };
    println!("cargo::rerun-if-changed=../docs\ncargo::rerun-if-changed=../README.md");
    let list = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("pages.rs");
    fs::write(list, pages.iter().map(module).collect::<String>())
}
