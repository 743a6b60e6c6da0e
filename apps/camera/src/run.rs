//! The loop that takes each frame from the source to the pins.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::console::note;
use crate::debounce::Debouncer;
use crate::options::Options;
use crate::outcome::Outcome;
use crate::pins::Pins;
use crate::preview::{Preview, Snapshot};
use crate::recognise::Recogniser;
use crate::record::Recorder;
use crate::report::Report;
use crate::source::{Event, Pace, Source};
use crate::system;
use crate::wiring::Kind;

pub fn run(options: &Options) -> Result<ExitCode> {
    if options.outputs.off {
        return Pins::open(options).map(|_| ExitCode::SUCCESS);
    }
    let view = options.view();
    let mut recogniser = Recogniser::open(options.model.as_deref(), options.as_is, options.half)?;
    let mut pins = Pins::open(options)?.for_classes(recogniser.classes())?;
    let preview = Preview::open(options, &pins)?;
    let mut source = Source::open(options)?;
    let mut recorder = Recorder::open(&options.recording, source.pace)?;
    let mut report = Report::new(options, source.pace, pins.wiring());
    let needed = if source.pace == Pace::Stills { 1 } else { options.outputs.steady };
    let mut debouncer = Debouncer::new(needed, max_gap(options, source.pace));
    system::on_signals(pins.lock_off_handle(), source.suspend_handle(), source.interrupter())?;

    // Recordings are in colour, and a model must get its frames converted in the same way.
    let colour = options.model.is_some() || recorder.is_some();
    let mut status = ExitCode::SUCCESS;
    let mut frames = 0;
    while options.frames != Some(frames) && !recorder.as_ref().is_some_and(Recorder::is_done) {
        let frame = match source.next()? {
            Event::Frame(frame) => frame,
            Event::Unreadable(error) => {
                pins.clear();
                note(format_args!("error: {error:#}"));
                status = ExitCode::FAILURE;
                continue;
            }
            Event::Late if source.pace == Pace::Stills => continue,
            Event::Late => {
                debouncer.reset();
                pins.clear();
                report.waiting()?;
                continue;
            }
            Event::End => break,
            // A signal is the normal end of a live source, but leaves any other unfinished.
            Event::Signal(_) if source.pace == Pace::Live => return Ok(status),
            Event::Signal(signal) => return Ok(ExitCode::from(128 + signal)),
        };

        let start = Instant::now();
        let whole = frame.picture(colour);
        let picture = view.of(&whole);
        let region = view.bounds(&whole);
        let reading = recogniser.read(&picture, region)?;
        // Checked after recognition, since the program may have been held up there too.
        let is_stale = source.is_stale(&frame);
        if is_stale {
            debouncer.reset();
        }
        let label = reading.label_if_confident(options.outputs.confidence).filter(|_| !is_stale);
        let steady = debouncer.update(label, Instant::now());
        let on = pins.show(steady);
        let time = start.elapsed();

        let saved = recorder.as_mut().map(|recorder| recorder.save_if_new(&picture)).transpose()?;
        let outcome = Outcome { number: frames, reading, steady: steady.map(String::from), on, time, saved };
        report.frame(&frame.source, &outcome)?;
        if let Some(preview) = &preview {
            let inputs = recogniser.inputs(&outcome.reading);
            preview.publish(Snapshot { frame, region, inputs, outcome, rate: report.rate() });
        }
        // Files are read faster than real time, so their pulses would merge without this wait.
        if source.pace != Pace::Live {
            pins.finish_pulses();
        }
        if source.pace == Pace::Stills {
            pins.rearm();
        }
        frames += 1;
    }
    pins.finish_pulses();
    drop((pins, recorder));
    if let Some(preview) = preview {
        preview.finish();
        // Files are read before anyone can open the link.
        if source.pace != Pace::Live && frames > 0 && options.frames != Some(frames) {
            note("done; the preview shows the last frame until you press Ctrl-C");
            source.wait_for_signal();
        }
    }
    Ok(status)
}

/// The time between two readings after which the first no longer counts, whatever held the second up.
fn max_gap(options: &Options, pace: Pace) -> Option<Duration> {
    let timeout = options.timeout();
    match options.outputs.gpio.as_ref().map(|wiring| wiring.kind) {
        _ if pace == Pace::Live => Some(timeout),
        // With no pins to protect, a film's results do not depend on the machine's speed.
        None => None,
        // The loop itself waits for each pulse to end.
        Some(Kind::Pulse) => Some(timeout + options.outputs.pulse),
        Some(_) => Some(timeout),
    }
}
