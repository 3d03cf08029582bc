//! Loss and accuracy on held-out rows.

use super::{Event, Measurement, Run, metrics::Tally};
use gradloom_graph::{Host, Result, error};

pub struct Validation {
    rows: usize,
    done: usize,
    tally: Tally,
}

impl Validation {
    /// Over the first `most_rows` held-out rows, or all if there are fewer.
    pub fn new(run: &Run, most_rows: usize) -> Validation {
        Validation { rows: run.batches().held_out_rows().len().min(most_rows), done: 0, tally: Tally::default() }
    }
}

impl Measurement for Validation {
    fn advance(&mut self, run: &mut Run, host: &dyn Host) -> Result<Option<Event>> {
        self.done += run.fill_held_out(self.done..self.rows);
        self.tally = self.tally + run.evaluate(host)?;
        let (step, val_loss, val_accuracy) = (run.steps(), self.tally.loss(), self.tally.accuracy());
        if !val_loss.is_finite() {
            let advice = if step == 0 { "before any training" } else { "so training has diverged: lower lr and reset" };
            return Err(error!("it is {val_loss} on held-out rows, {advice}").at_field("loss"));
        }
        Ok((self.done == self.rows).then_some(Event::Validation { step, rows: self.rows, val_loss, val_accuracy }))
    }
}
