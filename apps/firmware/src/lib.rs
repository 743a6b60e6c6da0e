//! What the programs share: stand-ins for sensors, and a way to talk to the host.

#![no_std]

pub mod camera;
pub mod gesture;

use cortex_m as _;
use cortex_m_semihosting::debug;
pub use cortex_m_semihosting::{hprint, hprintln};
use panic_semihosting as _;

#[cfg(feature = "pico")]
#[expect(unsafe_code, reason = "the boot ROM looks for it at the start of flash")]
#[unsafe(link_section = ".boot2")]
#[used]
static BOOT_LOADER: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

/// Ends the emulator, with an error unless at least `share` of `total` were right.
pub fn report(right: usize, total: usize, share: usize) -> ! {
    hprintln!("{} of {} right", right, total);
    exit(100 * right >= share * total)
}

/// Ends the emulator.
pub fn exit(success: bool) -> ! {
    loop {
        debug::exit(if success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

/// Makes a file on the host, through the debugger or the emulator, of the bytes that `write` hands over.
#[expect(unsafe_code, reason = "the semihosting crate has no safe call for files")]
pub fn send(name: &core::ffi::CStr, write: impl FnOnce(&mut dyn FnMut(&[u8]))) {
    use cortex_m_semihosting::{nr, syscall};
    // SAFETY: here and below, each pointer comes with its length and outlives the call.
    let file = unsafe { syscall!(OPEN, name.as_ptr(), nr::open::W_TRUNC_BINARY, name.count_bytes()) };
    write(&mut |bytes| {
        assert!(
            unsafe { syscall!(WRITE, file, bytes.as_ptr(), bytes.len()) } == 0,
            "the host cannot write {name:?}"
        )
    });
    unsafe { syscall!(CLOSE, file) };
}
