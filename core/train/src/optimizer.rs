//! An optimiser's state, and its update of all the weights.

use crate::weights::floats_mut;
use alloc::vec::Vec;
use gradloom_graph::ops::optimizers::{Piece, Update};
use gradloom_graph::{Host, Serial, Tensor, run_jobs};

/// How many weights a thread updates at a time.
const PIECE: usize = 1 << 14;
/// Fewer weights than this are updated sooner than other threads wake.
const PARALLEL: usize = 80_000;

#[derive(Clone)]
pub struct Optimizer {
    /// It may be replaced between steps by one of the same kind.
    pub update: Update,
    /// For each weight, made when that first has a gradient.
    state: Vec<[Vec<f32>; 3]>,
    steps: u64,
}

impl Optimizer {
    pub fn new(update: Update) -> Optimizer {
        Optimizer { update, state: Vec::new(), steps: 0 }
    }

    /// As in PyTorch, a weight without a gradient is left alone, and does not decay either.
    pub fn step<'a>(
        &mut self,
        weights: &mut [Tensor],
        gradient: impl Fn(usize) -> Option<&'a [f32]>,
        gradient_scale: f32,
        host: &dyn Host,
    ) {
        self.steps += 1;
        self.state.resize_with(weights.len(), Default::default);
        let (update, step) = (self.update, self.steps);
        let count: usize = (0..weights.len()).filter_map(&gradient).map(<[f32]>::len).sum();
        let trained = weights.iter_mut().zip(&mut self.state).enumerate();
        let pieces = trained.filter_map(|(index, pair)| Some((pair, gradient(index)?))).flat_map(
            |((weight, state), gradients)| {
                for (numbers, start) in state.iter_mut().zip(update.state()) {
                    numbers.resize(start.map_or(0, |_| gradients.len()), start.unwrap_or_default());
                }
                let mut state = state.each_mut().map(|numbers| numbers.chunks_mut(PIECE));
                floats_mut(weight).chunks_mut(PIECE).zip(gradients.chunks(PIECE)).map(move |(weights, gradients)| {
                    (
                        Piece { weights, gradients, gradient_scale, step },
                        state.each_mut().map(|pieces| pieces.next().unwrap_or_default()),
                    )
                })
            },
        );
        run_jobs(if count < PARALLEL { &Serial } else { host }, pieces, |(piece, state)| update.apply(piece, state));
    }
}
