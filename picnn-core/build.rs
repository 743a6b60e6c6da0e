//! Names the targets that have vector kernels, so that the condition is written once.

use std::env;

fn main() {
    let target = |key: &str| env::var(format!("CARGO_CFG_{key}"));
    let hosted = target("UNIX").is_ok() || target("WINDOWS").is_ok();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(simd, values(none(), \"x86\", \"neon\"))");
    match target("TARGET_ARCH").as_deref() {
        Ok("x86_64") if hosted => println!("cargo::rustc-cfg=simd\ncargo::rustc-cfg=simd=\"x86\""),
        Ok("aarch64") if hosted => println!("cargo::rustc-cfg=simd\ncargo::rustc-cfg=simd=\"neon\""),
        _ => {}
    }
}
