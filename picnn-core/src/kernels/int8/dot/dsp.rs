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

/// Adds the upper 32 bits of a product, rounded.
#[inline(always)]
pub fn add_upper_half(sum: i32, a: i32, b: i32) -> i32 {
    let result;
    // SAFETY: as above.
    unsafe {
        asm!("smmlar {}, {}, {}, {}", lateout(reg) result, in(reg) a, in(reg) b, in(reg) sum, options(pure, nomem, nostack, preserves_flags))
    };
    result
}

/// One word of the kernel, times the first `N` patches.
macro_rules! word {
    () => {
        "ldr lr, [r4], #4
        sxtb16 r12, lr
        sxtb16 lr, lr, ror #8
        .if {N} == 1
            ldrd r0, r1, [r5], #32
        .elseif {N} == 2
            ldm r5, {{r0-r3}}
            add r5, #32
        .else
            ldm r5!, {{r0-r3}}
        .endif
        smlad r8, r12, r0, r8
        smlad r8, lr, r1, r8
        .if {N} > 1
            smlad r9, r12, r2, r9
            smlad r9, lr, r3, r9
        .endif
        .if {N} > 2
            .if {N} == 3
                ldrd r0, r1, [r5], #16
            .else
                ldm r5!, {{r0-r3}}
                smlad r11, r12, r2, r11
                smlad r11, lr, r3, r11
            .endif
            smlad r10, r12, r0, r10
            smlad r10, lr, r1, r10
        .endif"
    };
}

/// The sums of the first `N` patches with one kernel. The compiler would spill registers in this loop.
#[inline(always)]
pub fn patches<const N: usize>(bias: i32, kernel: &[i32], patches: &[[[i32; 2]; 4]]) -> [i32; N] {
    let mut sums = [bias; 4];
    let count = kernel.len().min(patches.len());
    if count > 0 {
        // SAFETY: it reads `count` elements of each slice, and restores the registers that it does not name.
        unsafe {
            asm!(
                "push {{r6, r11}}",
                "mov r9, r8",
                "mov r10, r8",
                "mov r11, r8",
                // Two words a turn. An odd count starts in the middle.
                "lsrs r6, r0, #1",
                "bcs 3f",
                "sub r6, #1",
                "2:",
                word!(),
                "3:",
                word!(),
                "subs r6, #1",
                "bcs 2b",
                "mov r0, r11",
                "pop {{r6, r11}}",
                N = const N,
                inout("r0") count => sums[3],
                out("r1") _,
                out("r2") _,
                out("r3") _,
                inout("r4") kernel.as_ptr() => _,
                inout("r5") patches.as_ptr() => _,
                inout("r8") sums[0],
                out("r9") sums[1],
                out("r10") sums[2],
                out("r12") _,
                out("lr") _,
                options(pure, readonly),
            );
        }
    }
    core::array::from_fn(|patch| sums[patch])
}
