//! The first few held-out images, with the model's predictions.

use super::{Sketch, finite_scores};
use crate::trainer::{
    Run,
    event::{Image, Preview},
    metrics::classify,
};
use alloc::{rc::Rc, vec::Vec};
use gradloom_data::Images;
use gradloom_graph::{Host, Result};

const COUNT: usize = 24;

pub struct Gallery {
    images: Rc<Images>,
    shown: Vec<Image>,
}

impl Gallery {
    pub fn new(images: Rc<Images>) -> Gallery {
        Gallery { images, shown: Vec::new() }
    }
}

impl Sketch for Gallery {
    fn draw(&mut self, run: &mut Run, host: &dyn Host) -> Result<Option<Preview>> {
        let (first, end) = (self.shown.len(), run.batches().held_out_rows().len().min(COUNT));
        let count = run.fill_held_out(first..end);
        let scores = finite_scores(run, &[count], host)?;
        for (index, scores) in scores.chunks_exact(scores.len() / count).enumerate() {
            let (prediction, confidence) = classify(scores);
            let pixels = self.images.pixels(run.batches().held_out_rows()[first + index]).to_vec();
            self.shown.push(Image { pixels, label: run.batch_mut().targets()[index], prediction, confidence });
        }
        let [height, width] = self.images.size();
        Ok((self.shown.len() == end).then(|| Preview::Images {
            width,
            height,
            images: core::mem::take(&mut self.shown),
        }))
    }
}
