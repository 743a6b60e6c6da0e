//! The Cortex-M4 and M7, and a Pi with a 32-bit system, multiply two pairs in one instruction.

#![expect(unsafe_code, reason = "stable Rust reaches these instructions only through `asm!`")]

use core::arch::asm;

pub use inputs as weights;

#[inline(always)]
pub fn inputs(bytes: i32) -> [i32; 2] {
    let (even, odd);
    // SAFETY: the target has the DSP instructions, and these touch only their registers.
    unsafe {
        asm!("sxtb16 {}, {}", lateout(reg) even, in(reg) bytes, options(pure, nomem, nostack, preserves_flags));
        asm!("sxtb16 {}, {}, ror #8", lateout(reg) odd, in(reg) bytes, options(pure, nomem, nostack, preserves_flags));
    }
    [even, odd]
}

#[inline(always)]
pub fn add(mut sum: i32, a: i32, b: i32) -> i32 {
    // SAFETY: as above.
    unsafe {
        asm!("smlad {0}, {1}, {2}, {0}", inout(reg) sum, in(reg) a, in(reg) b, options(pure, nomem, nostack))
    };
    sum
}

/// The whole inner loop, since the compiler spills registers in it and takes half as long again.
#[inline(always)]
pub fn four_patches(bias: i32, kernel: &[i32], patches: &[[[i32; 2]; 4]]) -> [i32; 4] {
    let [mut a, mut b, mut c, mut d] = [bias; 4];
    let count = kernel.len().min(patches.len());
    if count > 0 {
        // SAFETY: it reads `count` elements of each slice, and writes only the registers that it names.
        unsafe {
            asm!(
                "2:",
                "ldr {odd}, [{kernel}], #4",
                "sxtb16 {even}, {odd}",
                "sxtb16 {odd}, {odd}, ror #8",
                ".irp sum, {a}, {b}, {c}, {d}",
                "ldm {patches}!, {{r0, r1}}",
                r"smlad \sum, {even}, r0, \sum",
                r"smlad \sum, {odd}, r1, \sum",
                ".endr",
                "subs {count}, #1",
                "bne 2b",
                kernel = inout(reg) kernel.as_ptr() => _,
                patches = inout(reg) patches.as_ptr() => _,
                count = inout(reg) count => _,
                a = inout(reg) a,
                b = inout(reg) b,
                c = inout(reg) c,
                d = inout(reg) d,
                even = out(reg) _,
                odd = out(reg) _,
                out("r0") _,
                out("r1") _,
                options(pure, readonly, nostack),
            );
        }
    }
    [a, b, c, d]
}

/// Adds each byte of `a` times the same byte of `b` to a sum of its own.
#[inline(always)]
pub fn add_each([first, second, third, fourth]: &mut [i32; 4], a: i32, b: i32) {
    // SAFETY: it touches only the registers that it names.
    unsafe {
        asm!(
            "sxtb16 {x}, {a}",
            "sxtb16 {y}, {b}",
            "smlabb {0}, {x}, {y}, {0}",
            "smlatt {2}, {x}, {y}, {2}",
            "sxtb16 {a}, {a}, ror #8",
            "sxtb16 {b}, {b}, ror #8",
            "smlabb {1}, {a}, {b}, {1}",
            "smlatt {3}, {a}, {b}, {3}",
            inout(reg) *first,
            inout(reg) *second,
            inout(reg) *third,
            inout(reg) *fourth,
            a = inout(reg) a => _,
            b = inout(reg) b => _,
            x = out(reg) _,
            y = out(reg) _,
            options(pure, nomem, nostack),
        );
    }
}
