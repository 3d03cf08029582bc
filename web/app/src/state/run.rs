//! One training run of one graph, as the trainer has reported it.

use std::rc::Rc;

use super::series::Series;
use crate::model::Optimizer;
use crate::protocol::{Preview, Problem, Progress, Reply, Request, Validation};

#[derive(Default)]
pub struct Run {
    pub revision: u32,
    /// The optimiser that the trainer has. `None` until it is asked to load this run.
    pub optimizer: Option<Optimizer>,
    /// Requests that wait for the document to arrive and pass its check.
    pub waiting: Vec<Request>,
    /// Whether the visitor wants it to train, which may be before it can.
    pub training: bool,
    pub loaded: bool,
    /// Data files fetched, and their total.
    pub download: Option<(u32, u32)>,
    pub progress: Progress,
    pub validation: Option<Validation>,
    pub preview: Option<Rc<Preview>>,
    pub loss: Rc<Curves>,
    pub accuracy: Rc<Curves>,
    pub failure: Option<Problem>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Curves {
    pub training: Series,
    pub validation: Series,
}

impl Run {
    pub fn receive(&mut self, reply: Reply) {
        match reply {
            Reply::Download { done, total } => self.download = Some((done, total)),
            Reply::Loaded => {
                self.loaded = true;
                self.progress = Progress::default();
                self.validation = None;
                self.loss = Rc::default();
                self.accuracy = Rc::default();
            }
            Reply::Progress(progress) => {
                Rc::make_mut(&mut self.loss).training.push(progress.step, progress.train_loss);
                Rc::make_mut(&mut self.accuracy).training.push(progress.step, progress.train_accuracy);
                self.progress = progress;
            }
            Reply::Validation(validation) => {
                let loss = validation.val_loss.unwrap_or(f64::NAN);
                Rc::make_mut(&mut self.loss).validation.push(validation.step, loss);
                Rc::make_mut(&mut self.accuracy).validation.push(validation.step, validation.val_accuracy);
                self.progress.step = self.progress.step.max(validation.step);
                self.validation = Some(validation);
            }
            Reply::Preview { preview } => self.preview = Some(preview),
            Reply::Error(problem) => self.fail(problem),
            Reply::Checked(_) | Reply::Ready(_) => {}
        }
    }

    pub fn fail(&mut self, problem: Problem) {
        self.failure = Some(problem);
        self.stop();
    }

    pub fn stop(&mut self) {
        self.training = false;
        self.waiting.clear();
    }
}
