//! Gives each computed value a buffer and works out when that is in use.
//!
//! A buffer that one sharded phase keeps to itself is *local*: each thread has one, the size of a shard, which
//! stays in its cache from shard to shard. All others lie in the arena.

use super::arena::{Lifetime, lay_out, peak};
use super::schedule::Schedule;
use crate::instruction::Part;
use crate::{Graph, Value};
use alloc::{vec, vec::Vec};

#[derive(Clone, Copy)]
pub enum Home {
    Arena(usize),
    Local(usize),
}

pub struct Buffers {
    homes: Vec<Option<Home>>,
    pub arena_bytes: u64,
    pub local_bytes: u64,
    pub live_bytes: u64,
    /// Whom to blame if the plan is too large.
    pub largest: Option<Value>,
}

/// An instruction at its place in time.
struct Moment {
    instruction: usize,
    /// The times of the first and last instruction of its phase, if that is sharded. Shards do not keep pace with
    /// one another, so what they share is in use for all that time.
    shards_run: Option<(usize, usize)>,
}

struct Buffer {
    value: Value,
    /// How many times the value's size it holds: one for each shard, if they write terms of a sum.
    copies: u64,
    first: usize,
    last: usize,
    /// Whether shards alone use it, each its own rows.
    by_rows: bool,
    /// The end of the latest sharded phase in which every shard reads all of it.
    read_whole_until: Option<usize>,
}

impl Buffers {
    pub fn new(g: &Graph, schedule: &Schedule, results: &[Value], reuse: bool) -> Buffers {
        let timeline = timeline(schedule);
        let (buffers, buffer_of) = assign(g, &timeline, results, schedule.split.shards() as u64, reuse);
        let phase_at = |time: usize| timeline.get(time).and_then(|moment| moment.shards_run);
        let is_local = |buffer: &Buffer| buffer.by_rows && phase_at(buffer.first) == phase_at(buffer.last);
        let lifetime = |buffer: &Buffer| {
            let (bytes, first, last) = (g.ty(buffer.value).bytes(), buffer.first, buffer.last);
            if is_local(buffer) {
                return Lifetime {
                    bytes: bytes / schedule.split.batch as u64 * schedule.split.rows as u64,
                    first,
                    last,
                };
            }
            let (first, last) = (phase_at(first).map_or(first, |run| run.0), phase_at(last).map_or(last, |run| run.1));
            Lifetime { bytes: bytes * buffer.copies, first, last: if reuse { last } else { usize::MAX } }
        };
        let (mut homes, mut live_bytes) = (vec![None; buffers.len()], 0);
        let [arena_bytes, local_bytes] =
            [(false, Home::Arena as fn(usize) -> Home), (true, Home::Local)].map(|(local, home)| {
                let members: Vec<_> = (0..buffers.len()).filter(|&index| is_local(&buffers[index]) == local).collect();
                let lifetimes = members.iter().map(|&index| lifetime(&buffers[index])).collect::<Vec<_>>();
                let (offsets, bytes) = lay_out(&lifetimes);
                live_bytes += peak(&lifetimes);
                members.into_iter().zip(offsets).for_each(|(index, offset)| homes[index] = Some(home(offset as usize)));
                bytes
            });
        Buffers {
            homes: buffer_of.into_iter().map(|buffer| homes[buffer?]).collect(),
            arena_bytes,
            local_bytes,
            live_bytes,
            largest: buffers.iter().map(|buffer| buffer.value).max_by_key(|&value| g.ty(value).bytes()),
        }
    }

    /// `None` for a value that is not computed, such as a weight.
    pub fn home(&self, storage: Value) -> Option<Home> {
        self.homes[storage.0]
    }
}

fn timeline(schedule: &Schedule) -> Vec<Moment> {
    let mut timeline = Vec::new();
    for phase in &schedule.phases {
        let (start, count) = (timeline.len(), phase.instructions.len());
        let shards_run = (phase.sharded && count > 0).then(|| (start, start + count - 1));
        timeline.extend(phase.instructions.iter().map(|&instruction| Moment { instruction, shards_run }));
    }
    timeline
}

/// Returns the buffers, and each value's index among them.
fn assign(
    g: &Graph,
    timeline: &[Moment],
    results: &[Value],
    shards: u64,
    reuse: bool,
) -> (Vec<Buffer>, Vec<Option<usize>>) {
    let end = timeline.len();
    let mut last_read = vec![0; g.values.len()];
    for (time, moment) in timeline.iter().enumerate() {
        let inputs = g.instructions[moment.instruction].inputs.iter().flatten();
        inputs.for_each(|&(input, _)| last_read[g.storage(input).0] = time);
    }
    results.iter().for_each(|&result| last_read[g.storage(result).0] = end);

    let mut buffers: Vec<Buffer> = Vec::new();
    let mut buffer_of = vec![None; g.values.len()];
    for (time, moment) in timeline.iter().enumerate() {
        let instruction = &g.instructions[moment.instruction];
        let mut inputs = instruction.inputs.iter().flatten().map(|&(input, _)| g.storage(input));
        let spent = inputs.next().filter(|&first| {
            reuse && instruction.in_place && last_read[first.0] == time && inputs.all(|other| other != first)
        });
        let mut free = spent
            .and_then(|spent| buffer_of[spent.0])
            .filter(|&index: &usize| buffers[index].read_whole_until < Some(time));
        for &(value, part) in &instruction.outputs {
            let index = free.take().unwrap_or_else(|| {
                let copies = if part == Part::Term && moment.shards_run.is_some() { shards } else { 1 };
                buffers.push(Buffer { value, copies, first: time, last: time, by_rows: true, read_whole_until: None });
                buffers.len() - 1
            });
            buffer_of[value.0] = Some(index);
            buffers[index].last = last_read[value.0].max(time);
        }
        for (value, part) in instruction.operands() {
            let Some(index) = buffer_of[g.storage(value).0] else { continue };
            buffers[index].by_rows &= moment.shards_run.is_some() && part == Part::Rows;
            if let (Part::Whole, Some((_, until))) = (part, moment.shards_run) {
                buffers[index].read_whole_until = Some(until);
            }
        }
    }
    (buffers, buffer_of)
}
