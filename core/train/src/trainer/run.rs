//! One model learning from one stream of batches.

use super::metrics::Tally;
use crate::{Model, Profile};
use alloc::{string::String, vec::Vec};
use core::ops::Range;
use gradloom_data::{Batch, Batches};
use gradloom_graph::{Data, Dim, Document, Error, Host, Result, Tensor, error};

/// The training figures cover this many steps: a count rather than a time, so that they repeat exactly.
const RECENT_STEPS: usize = 32;

pub struct Run {
    model: Model,
    seed: u64,
    batches: Batches,
    batch: Batch,
    recent: [Tally; RECENT_STEPS],
}

impl Run {
    /// The document's first input takes the features and its second the targets; its first output scores the classes.
    pub fn new(document: Document, mut batches: Batches, seed: u64, host: &dyn Host) -> Result<Run> {
        let [features, targets] = &document.inputs[..] else {
            let count = document.inputs.len();
            return Err(error!("training needs two, the features and the targets, not {count}").at_field("inputs"));
        };
        if let Some(input) = document.inputs.iter().find(|input| matches!(input.shape.first(), Some(Dim::Known(_)))) {
            let cause = error!("its first dimension must be a name such as \"batch\": the number of rows varies");
            return Err(cause.at("input", &input.name));
        }
        if document.outputs.is_empty() {
            return Err(error!("training needs an output that scores the classes").at_field("outputs"));
        }
        let mut batch = Batch::new(&features.name, &targets.name);
        batches.fill(0, &mut batch);
        let mut run = Run { model: untrained(document, seed)?, seed, batches, batch, recent: Default::default() };
        // Finds a model that does not fit the data now, and blames its output rather than the loss.
        run.predict(&run.batch.feeds()[1].1.shape.clone(), host)?;
        Ok(run)
    }

    pub fn steps(&self) -> u64 {
        self.model.steps()
    }

    pub fn batches(&self) -> &Batches {
        &self.batches
    }

    pub fn steps_per_epoch(&self) -> f64 {
        self.batches.training_rows().len() as f64 / self.batches.batch_size() as f64
    }

    pub fn step(&mut self, host: &dyn Host) -> Result<()> {
        let step = self.steps();
        self.batches.fill(step, &mut self.batch);
        let loss = self.model.step(self.batch.feeds(), host)?;
        let (_, scores) = self.model.step_outputs().next().expect("`new` saw that the first output is f32");
        self.recent[(step % RECENT_STEPS as u64) as usize] = Tally::of_batch(loss, scores, self.batch.targets());
        Ok(())
    }

    /// Returns to the first weights and batch.
    pub fn reset(&mut self) -> Result<()> {
        self.model = untrained(self.model.document().clone(), self.seed)?;
        self.recent = Default::default();
        Ok(())
    }

    pub fn set_optimizer(&mut self, json: &str) -> Result<()> {
        self.model.set_optimizer(json)
    }

    /// Times the next step, without taking it.
    pub fn profile(&mut self, clock: &dyn Fn() -> f64) -> Result<Profile> {
        self.batches.fill(self.steps(), &mut self.batch);
        self.model.profile(self.batch.feeds(), clock)
    }

    pub(super) fn recent(&self) -> Tally {
        self.recent.into_iter().sum()
    }

    /// Scratch space for `predict` and `evaluate`: each step fills it anew.
    pub(super) fn batch_mut(&mut self) -> &mut Batch {
        &mut self.batch
    }

    /// Fills the batch with as many of the held-out rows in `range` as a training batch has, and says how many.
    pub(super) fn fill_held_out(&mut self, range: Range<usize>) -> usize {
        let count = range.len().min(self.batches.batch_size());
        self.batches.dataset().fill(&self.batches.held_out_rows()[range][..count], &mut self.batch);
        count
    }

    /// The class scores for the batch's features, which would have targets of the shape `positions`.
    pub(super) fn predict(&mut self, positions: &[usize], host: &dyn Host) -> Result<Vec<f32>> {
        let outputs = self.model.predict(&self.batch.feeds()[..1], host)?;
        self.scores(outputs, positions)
    }

    pub(super) fn evaluate(&mut self, host: &dyn Host) -> Result<Tally> {
        let (loss, outputs) = self.model.evaluate(self.batch.feeds(), host)?;
        let scores = self.scores(outputs, &self.batch.feeds()[1].1.shape)?;
        Ok(Tally::of_batch(loss, &scores, self.batch.targets()))
    }

    fn scores(&self, mut outputs: Vec<(String, Tensor)>, positions: &[usize]) -> Result<Vec<f32>> {
        let (name, output) = outputs.swap_remove(0);
        let (classes, dtype) = (self.batches.dataset().classes(), output.dtype());
        let cause = match (output.shape.split_last(), output.data) {
            (Some((&width, leading)), Data::F32(scores)) if leading == positions => {
                if width >= classes {
                    return Ok(scores);
                }
                error!("the data has {classes} classes, but this output scores only {width}")
            }
            (_, Data::F32(_)) => {
                let (found, needed) = (&output.shape, [positions, &[classes]].concat());
                error!("this output has the shape {found:?}, but the data needs {needed:?}: a score for each class")
            }
            _ => error!("this output is {dtype}, but class scores must be f32"),
        };
        Err(self.blame(cause, &name))
    }

    /// Blames the node that gives the output `name`, which is `NODE` or `NODE:N`.
    fn blame(&self, cause: Error, name: &str) -> Error {
        let find = |name: &str| self.model.document().nodes.iter().find(|node| node.name == name);
        match find(name).or_else(|| find(name.rsplit_once(':')?.0)) {
            Some(node) => cause.at_node(&node.name, &node.op),
            None => cause.at("output", name),
        }
    }
}

fn untrained(document: Document, seed: u64) -> Result<Model> {
    let mut model = Model::new(document, seed)?;
    model.keep_outputs(true);
    Ok(model)
}
