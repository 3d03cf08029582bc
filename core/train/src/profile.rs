//! Where a training step's time goes, node by node.

use crate::Model;
use crate::model::Named;
use alloc::{string::String, vec, vec::Vec};
use gradloom_graph::{Result, Serial};
use gradloom_kernels::peak;
use serde::Serialize;

/// Steps are timed in slices of this many milliseconds, long enough to average out a browser's coarse clock.
/// The fastest slice is reported, since a busy machine only ever slows one down.
const SLICE: f64 = 25.0;
const SLICES: usize = 12;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    /// One step on one thread.
    pub ms: f64,
    pub flops: f64,
    /// What one core manages on registers alone.
    pub limit_gflops: f64,
    /// The step's rate over the limit.
    pub share: f64,
    /// The memory laid out for activations and gradients, and the most of it that is in use at once.
    pub planned_bytes: u32,
    pub live_bytes: u32,
    pub shards: u32,
    /// In the document's order, then the optimiser.
    pub nodes: Vec<NodeProfile>,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeProfile {
    pub node: String,
    pub op: String,
    pub ms: f64,
    /// The part of `ms` that is the backward pass.
    pub backward_ms: f64,
    /// Those of matrix products and convolutions.
    pub flops: f64,
    pub share: f64,
    /// Read and written.
    pub bytes: f64,
}

impl Model {
    /// Times steps on these feeds, on one thread, and leaves the model as it was. `clock` gives milliseconds.
    pub fn profile(&mut self, feeds: &Named, clock: &dyn Fn() -> f64) -> Result<Profile> {
        self.rehearse(|model| model.step(feeds, &Serial))?;
        let (mut fastest, mut limit_gflops) = (Vec::new(), 0.0);
        for _ in 0..SLICES {
            let times = self.rehearse(|model| model.time_slice(feeds, clock))?;
            if fastest.is_empty() || times.iter().sum::<f64>() < fastest.iter().sum() {
                fastest = times;
            }
            limit_gflops = f64::max(limit_gflops, measure_limit(clock));
        }

        let plan = self.plan().expect("a step has run");
        let mut nodes: Vec<NodeProfile> = Vec::new();
        for ((name, op, cost), ms) in plan.costs().zip(&fastest) {
            let position = nodes.iter().rposition(|row| row.node == name).unwrap_or_else(|| {
                nodes.push(NodeProfile { node: name.into(), op: op.into(), ..NodeProfile::default() });
                nodes.len() - 1
            });
            let row = &mut nodes[position];
            row.ms += ms;
            row.backward_ms += if cost.is_backward { *ms } else { 0.0 };
            row.flops += 2.0 * cost.multiply_adds as f64;
            row.bytes += cost.bytes as f64;
        }
        let order = &self.document().nodes;
        nodes.sort_by_cached_key(|row| order.iter().position(|node| node.name == row.node));
        let op = self.document().optimizer.as_ref().map(|choice| choice.op.clone()).unwrap_or_default();
        nodes.push(NodeProfile {
            node: "optimizer".into(),
            op,
            ms: fastest[fastest.len() - 1],
            ..NodeProfile::default()
        });

        let share = |flops: f64, ms: f64| if ms > 0.0 { flops / (ms * 1e6) / limit_gflops } else { 0.0 };
        nodes.iter_mut().for_each(|row| row.share = share(row.flops, row.ms));
        let (ms, flops) = (fastest.iter().sum(), nodes.iter().map(|row| row.flops).sum());
        let [planned_bytes, live_bytes, shards] =
            [plan.bytes(), plan.live_bytes(), plan.shards()].map(|count| count as u32);
        Ok(Profile { ms, flops, limit_gflops, share: share(flops, ms), planned_bytes, live_bytes, shards, nodes })
    }

    /// Milliseconds a step for each instruction, and last for all the rest: summing, checking and updating.
    fn time_slice(&mut self, feeds: &Named, clock: &dyn Fn() -> f64) -> Result<Vec<f64>> {
        let rest = self.plan().map_or(0, |plan| plan.costs().count());
        let (mut times, mut steps, start) = (vec![0.0; rest + 1], 0.0, clock());
        let mut last = start;
        while last - start < SLICE {
            let mut done = |instruction: Option<usize>| {
                let now = clock();
                times[instruction.unwrap_or(rest)] += now - core::mem::replace(&mut last, now);
            };
            self.step_with(feeds, &Serial, &mut |executor, plan, bindings| {
                executor.run_watched(plan, bindings, &mut done)
            })?;
            done(None);
            steps += 1.0;
        }
        Ok(times.into_iter().map(|ms| ms / steps).collect())
    }
}

fn measure_limit(clock: &dyn Fn() -> f64) -> f64 {
    let (start, mut flops) = (clock(), 0.0);
    loop {
        flops += peak::spin(50_000);
        let ms = clock() - start;
        if ms >= SLICE / 2.0 {
            return flops / (ms * 1e6);
        }
    }
}
