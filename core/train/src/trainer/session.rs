//! Shares time between training and measuring, in slices short enough that a request to pause is heard.

use super::{Event, Example, Measurement, Run, preview::View, validation::Validation};
use crate::Profile;
use alloc::{boxed::Box, vec::Vec};
use gradloom_data::Files;
use gradloom_graph::{Host, Result};

const SLICE_MS: f64 = 15.0;
const PROGRESS_GAP_MS: f64 = 100.0;
const LEAST_MEASUREMENT_GAP_MS: f64 = 200.0;
const VALIDATION_SHARE: f64 = 0.05;
const PREVIEW_SHARE: f64 = 0.02;
/// Enough to know an accuracy near 97% to about 0.4 points, and few enough to repeat often.
const LIVE_VALIDATION_ROWS: usize = 2000;
/// A model changes fastest at first, so from this step on it is also measured whenever its steps have doubled.
const FIRST_MEASURED_STEP: u64 = 16;
const FOREVER: u64 = u64::MAX;

pub struct Session {
    run: Run,
    /// Milliseconds since any fixed moment.
    clock: fn() -> f64,
    /// The session trains while the run has taken fewer steps than this.
    last_step: u64,
    watches: Vec<Watch>,
    events: Vec<Event>,
    /// Time spent in `advance`: the scale on which things fall due.
    worked_ms: f64,
    progress_step: u64,
    progress_due_ms: f64,
}

/// A measurement that recurs.
struct Watch {
    start: Box<Start>,
    /// Its share of the time, in the long run.
    share: f64,
    /// The measurement under way, and when it began.
    active: Option<(Box<dyn Measurement>, f64)>,
    measured_step: Option<u64>,
    due_ms: f64,
}

type Start = dyn Fn(&Run) -> Box<dyn Measurement>;

impl Watch {
    fn new(share: f64, start: Box<Start>) -> Watch {
        Watch { start, share, active: None, measured_step: None, due_ms: 0.0 }
    }

    fn validation() -> Watch {
        Watch::new(VALIDATION_SHARE, Box::new(|run| Box::new(Validation::new(run, LIVE_VALIDATION_ROWS))))
    }

    fn preview(view: View) -> Watch {
        Watch::new(PREVIEW_SHARE, Box::new(move |_| view.start()))
    }
}

impl Session {
    /// A paused session at step 0. `files` must hold the example's paths.
    pub fn new(example: Example, files: &Files, clock: fn() -> f64, host: &dyn Host) -> Result<Session> {
        let (run, view) = example.load(files, host)?;
        let watches = [Watch::validation()].into_iter().chain(view.map(Watch::preview)).collect();
        let events = alloc::vec![loaded(&run)];
        Ok(Session {
            run,
            clock,
            last_step: 0,
            watches,
            events,
            worked_ms: 0.0,
            progress_step: 0,
            progress_due_ms: 0.0,
        })
    }

    /// Trains until the run has seen its training rows `epochs` times, which may be infinity.
    pub fn train(&mut self, epochs: f64) {
        let batches = self.run.batches();
        let rows = libm::round(epochs * batches.training_rows().len() as f64).max(1.0);
        self.last_step = (libm::ceil(rows / batches.batch_size() as f64) as u64).max(self.run.steps());
    }

    pub fn pause(&mut self) {
        self.last_step = self.run.steps();
    }

    /// Asks for one more step, and then a pause.
    pub fn step(&mut self) {
        self.last_step = if self.last_step == FOREVER { self.run.steps() } else { self.last_step } + 1;
    }

    pub fn reset(&mut self) -> Result<()> {
        self.run.reset()?;
        for watch in &mut self.watches {
            (watch.active, watch.measured_step, watch.due_ms) = (None, None, 0.0);
        }
        (self.last_step, self.worked_ms, self.progress_step, self.progress_due_ms) = (0, 0.0, 0, 0.0);
        self.events.push(loaded(&self.run));
        Ok(())
    }

    /// A bad optimiser pauses the session, as every error does.
    pub fn set_optimizer(&mut self, json: &str) -> Result<()> {
        self.run.set_optimizer(json).inspect_err(|_| self.pause())
    }

    /// Whether `advance` has anything to do.
    pub fn is_busy(&self) -> bool {
        let step = self.run.steps();
        step < self.last_step
            || step != self.progress_step
            || self.watches.iter().any(|watch| watch.measured_step != Some(step))
    }

    /// Works for one slice of time, or one step if that is longer. After an error the session is idle.
    pub fn advance(&mut self, host: &dyn Host) -> Result<()> {
        let (origin, end) = ((self.clock)() - self.worked_ms, self.worked_ms + SLICE_MS);
        while self.is_busy() && self.worked_ms < end {
            self.work(origin, host).inspect_err(|_| self.halt())?;
            if self.run.steps() == self.last_step || self.worked_ms >= self.progress_due_ms {
                self.report_progress();
            }
        }
        Ok(())
    }

    /// Reports a validation on every held-out row, however long that takes.
    pub fn validate_all(&mut self, host: &dyn Host) -> Result<()> {
        let mut validation = Validation::new(&self.run, usize::MAX);
        loop {
            if let Some(event) = validation.advance(&mut self.run, host)? {
                self.events.push(event);
                return Ok(());
            }
        }
    }

    pub fn profile(&mut self) -> Result<Profile> {
        self.run.profile(&self.clock)
    }

    /// What has happened since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        core::mem::take(&mut self.events)
    }

    /// Takes a step, or does a piece of a measurement. One that has begun is finished before the weights change.
    fn work(&mut self, origin: f64, host: &dyn Host) -> Result<()> {
        let (step, now) = (self.run.steps(), self.worked_ms);
        let paused = step == self.last_step;
        let doubled = step >= FIRST_MEASURED_STEP && step.is_power_of_two();
        let is_due = |watch: &Watch| watch.measured_step != Some(step) && (paused || doubled || now >= watch.due_ms);
        let active = self.watches.iter().position(|watch| watch.active.is_some());
        let Some(index) = active.or_else(|| self.watches.iter().position(is_due)) else {
            if !paused {
                self.run.step(host)?;
            }
            self.worked_ms = (self.clock)() - origin;
            return Ok(());
        };
        let watch = &mut self.watches[index];
        let (measurement, began) = watch.active.get_or_insert_with(|| ((watch.start)(&self.run), now));
        let result = measurement.advance(&mut self.run, host)?;
        self.worked_ms = (self.clock)() - origin;
        if let Some(event) = result {
            watch.due_ms = *began + ((self.worked_ms - *began) / watch.share).max(LEAST_MEASUREMENT_GAP_MS);
            (watch.active, watch.measured_step) = (None, Some(step));
            self.events.push(event);
        }
        Ok(())
    }

    /// Stops without measuring: whatever broke would most likely break that too.
    fn halt(&mut self) {
        self.pause();
        self.report_progress();
        for watch in &mut self.watches {
            (watch.active, watch.measured_step) = (None, Some(self.run.steps()));
        }
    }

    fn report_progress(&mut self) {
        let (step, recent) = (self.run.steps(), self.run.recent());
        if step != self.progress_step {
            (self.progress_step, self.progress_due_ms) = (step, self.worked_ms + PROGRESS_GAP_MS);
            self.events.push(Event::Progress {
                step,
                epoch: step as f64 / self.run.steps_per_epoch(),
                seconds: self.worked_ms / 1000.0,
                train_loss: recent.loss(),
                train_accuracy: recent.accuracy(),
            });
        }
    }
}

fn loaded(run: &Run) -> Event {
    Event::Loaded {
        train_rows: run.batches().training_rows().len(),
        held_out_rows: run.batches().held_out_rows().len(),
        steps_per_epoch: libm::ceil(run.steps_per_epoch()) as usize,
    }
}
