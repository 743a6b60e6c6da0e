//! Names the targets that have vector or DSP kernels, so that the condition is written once.

use std::env;

fn main() {
    let target = |key: &str| env::var(format!("CARGO_CFG_{key}"));
    let name = env::var("TARGET").unwrap_or_default();
    let hosted = target("UNIX").is_ok() || target("WINDOWS").is_ok();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(simd, values(none(), \"x86\", \"neon\"))");
    println!("cargo::rustc-check-cfg=cfg(dsp, cortex_m0)");
    match target("TARGET_ARCH").as_deref() {
        Ok("x86_64") if hosted => println!("cargo::rustc-cfg=simd\ncargo::rustc-cfg=simd=\"x86\""),
        Ok("aarch64") if hosted => println!("cargo::rustc-cfg=simd\ncargo::rustc-cfg=simd=\"neon\""),
        // Stable Rust hides 32-bit ARM's features, so the DSP instructions are told by the target's name.
        Ok("arm") if ["thumbv7em", "armv7", "arm-"].iter().any(|family| name.starts_with(family)) => {
            println!("cargo::rustc-cfg=dsp")
        }
        Ok("arm") if name.starts_with("thumbv6m") => println!("cargo::rustc-cfg=cortex_m0"),
        _ => {}
    }
}
