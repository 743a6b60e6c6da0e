//! The inner loop for a Cortex-M0, whose eight usable registers the compiler cannot fit it in.

#![expect(unsafe_code, reason = "only `asm!` can keep the sums in the high registers")]

/// The sums of the first `N` patches with one kernel.
#[inline(always)]
pub fn patches<const N: usize>(bias: i32, kernel: &[i32], patches: &[[[i32; 2]; 4]]) -> [i32; N] {
    let mut sums = [bias; 4];
    let kernel = kernel[..patches.len()].as_ptr_range();
    if !kernel.is_empty() {
        // SAFETY: it reads as many elements of each slice as both have, and writes only the registers that it names.
        unsafe {
            core::arch::asm!(
                "mov r12, r1",
                "mov lr, r2",
                ".irp sum, r8, r9, r10, r11",
                r"mov \sum, r0",
                ".endr",
                "2:",
                "mov r1, r12",
                "ldm r1!, {{r0}}",
                "mov r12, r1",
                // The weights in pairs, in the opposite order: bytes 2 and 0 in r2, 3 and 1 in r3.
                "lsls r2, r0, #24",
                "asrs r2, r2, #8",
                "lsls r1, r0, #8",
                "asrs r1, r1, #24",
                "adds r2, r2, r1",
                "asrs r3, r0, #24",
                "lsls r0, r0, #16",
                "asrs r0, r0, #24",
                "lsls r0, r0, #16",
                "adds r3, r3, r0",
                ".irp sum, 8, 9, 10, 11",
                r".if \sum - 8 < {N}",
                "ldm r4!, {{r0, r1}}",
                "muls r0, r2, r0",
                "muls r1, r3, r1",
                // Each lower half gives back what it borrowed: one by adding, the other through the carry.
                "adds r0, r0, r5",
                "asrs r0, r0, #16",
                "asrs r1, r1, #16",
                "adcs r0, r1",
                r"add r\sum, r0",
                ".endif",
                ".endr",
                ".if {N} < 4",
                "adds r4, #32 - 8 * {N}",
                ".endif",
                "cmp r12, lr",
                "bne 2b",
                "mov r0, r8",
                "mov r1, r9",
                "mov r2, r10",
                "mov r3, r11",
                N = const N,
                inout("r0") sums[0],
                inout("r1") kernel.start => sums[1],
                inout("r2") kernel.end => sums[2],
                out("r3") sums[3],
                inout("r4") patches.as_ptr() => _,
                in("r5") 0x8000,
                out("r8") _,
                out("r9") _,
                out("r10") _,
                out("r11") _,
                out("r12") _,
                out("lr") _,
                options(pure, readonly, nostack),
            );
        }
    }
    core::array::from_fn(|patch| sums[patch])
}
