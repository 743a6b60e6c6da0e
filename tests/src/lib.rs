//! Runs the Rust blocks of README.md and docs/*.md. Any other block there needs a language, such as `text`.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
