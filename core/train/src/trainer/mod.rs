//! The training loop over a [`Model`](crate::Model) and a source of batches.
//!
//! A [`Run`] is deterministic and knows no clock. A [`Session`] decides by the clock when to step and when to measure,
//! which changes what is reported when, and never the weights.

mod event;
mod example;
mod metrics;
mod preview;
mod run;
mod session;
#[cfg(test)]
mod tests;
mod validation;

pub use event::Event;
pub use example::Example;
pub use run::Run;
pub use session::Session;

use gradloom_graph::{Host, Result};

/// Something learned about one set of weights, in pieces that each cost less than a training step.
trait Measurement {
    /// Does the next piece, and gives the result after the last. The run must not step in between.
    fn advance(&mut self, run: &mut Run, host: &dyn Host) -> Result<Option<Event>>;
}
