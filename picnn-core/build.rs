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
        Ok("arm") if name.starts_with("thumbv8m.main") && flags_give_dsp() => {
            println!("cargo::rustc-cfg=dsp")
        }
        Ok("arm") if name.starts_with("thumbv6m") => println!("cargo::rustc-cfg=cortex_m0"),
        _ => {}
    }
}

/// Armv8-M Mainline may lack the DSP instructions, so they are used only where the compiler's flags ask for them.
fn flags_give_dsp() -> bool {
    const CPUS: [&str; 5] = ["cortex-m33", "cortex-m35p", "cortex-m52", "cortex-m55", "cortex-m85"];
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().replace('_', "-");
    // The last of each kind counts, and a feature overrules the CPU.
    let values = |option| flags.rsplit('\x1f').filter_map(move |flag| Some(flag.split_once(option)?.1));
    let mut features = values("target-feature=").flat_map(|list| list.rsplit(','));
    match features.find_map(|feature| feature.strip_suffix("dsp")) {
        Some(sign) => sign == "+",
        None => values("target-cpu=").next().is_some_and(|cpu| CPUS.contains(&cpu)),
    }
}
