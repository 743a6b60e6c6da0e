//! Counts the clock ticks and the stack that a piece of work takes under QEMU, and writes them to the host.

#![no_std]

use core::hint::black_box;

use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_semihosting::{debug, hio};

/// The case's one sample.
#[macro_export]
macro_rules! sample {
    () => {
        include_bytes!(concat!(env!("PICNN_CASE"), "/sample")).as_slice()
    };
}

const PAINT: u32 = 0xcafe_f00d;
const PAINTED_WORDS: usize = 4096;

/// Runs `work`, and writes its clock ticks and the bytes of stack that it touched.
#[inline(never)]
pub fn measure(work: &mut dyn FnMut()) {
    let mut clock = cortex_m::Peripherals::take().unwrap().SYST;
    clock.set_clock_source(SystClkSource::Core);
    clock.set_reload(0x00ff_ffff);
    clock.enable_counter();
    while SYST::get_current() == 0 {}
    let top = cortex_m::register::msp::read() as *mut u32;
    // SAFETY: this is the free stack below this function's frame, and there are no interrupts.
    (1..=PAINTED_WORDS).for_each(|depth| unsafe { top.sub(depth).write_volatile(PAINT) });
    let start = SYST::get_current();
    black_box(work)();
    let ticks = start - SYST::get_current();
    // SAFETY: as above.
    let deepest = (1..=PAINTED_WORDS).rfind(|&depth| unsafe { top.sub(depth).read_volatile() } != PAINT);
    write([ticks, 4 * deepest.unwrap_or(0) as u32]);
}

/// Writes the outputs' bits, and ends.
pub fn finish(outputs: &[f32]) -> ! {
    write(black_box(outputs).iter().map(|output| output.to_bits()));
    exit(debug::EXIT_SUCCESS)
}

/// In hexadecimal, by hand: formatting code here would hide any that picnn links.
pub fn write(words: impl IntoIterator<Item = u32>) {
    let mut host = hio::hstdout().unwrap_or_else(|()| exit(debug::EXIT_FAILURE));
    for word in words {
        let mut text = [b'\n'; 9];
        (0..8).for_each(|digit| text[digit] = b"0123456789abcdef"[(word >> (28 - 4 * digit) & 15) as usize]);
        host.write_all(&text).ok();
    }
}

fn exit(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(debug::EXIT_FAILURE)
}
