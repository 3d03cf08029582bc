//! Packs buffers into one block of memory, so that two share bytes only if they are never in use together.

use alloc::{vec, vec::Vec};

/// A cache line, so that threads do not contend at the edges of buffers.
pub const ALIGNMENT: usize = 64;

pub struct Lifetime {
    pub bytes: u64,
    /// The times of first and last use, inclusive.
    pub first: usize,
    pub last: usize,
}

/// Returns each buffer's offset, and the size of the block. The largest goes first, each into the lowest gap
/// among those already placed that are in use at the same time.
pub fn lay_out(buffers: &[Lifetime]) -> (Vec<u64>, u64) {
    struct Placed {
        start: u64,
        end: u64,
        first: usize,
        last: usize,
    }
    let mut by_size: Vec<_> = (0..buffers.len()).collect();
    by_size.sort_unstable_by_key(|&index| (core::cmp::Reverse(buffers[index].bytes), index));
    let (mut offsets, mut total) = (vec![0; buffers.len()], 0);
    let mut by_offset: Vec<Placed> = Vec::new();
    for index in by_size {
        let Lifetime { bytes, first, last } = buffers[index];
        let bytes = bytes.next_multiple_of(ALIGNMENT as u64);
        let mut start = 0;
        for other in by_offset.iter().filter(|other| other.first <= last && first <= other.last) {
            if start + bytes <= other.start {
                break;
            }
            start = start.max(other.end);
        }
        let position = by_offset.partition_point(|other| other.start <= start);
        by_offset.insert(position, Placed { start, end: start + bytes, first, last });
        offsets[index] = start;
        total = total.max(start + bytes);
    }
    (offsets, total)
}

/// The most bytes in use at any one time, which no layout can go below.
pub fn peak(buffers: &[Lifetime]) -> u64 {
    let mut changes = vec![0; buffers.iter().map(|buffer| buffer.first + 1).max().unwrap_or(0)];
    for &Lifetime { bytes, first, last } in buffers {
        changes[first] += bytes as i64;
        if let Some(change) = changes.get_mut(last.saturating_add(1)) {
            *change -= bytes as i64;
        }
    }
    changes.into_iter().fold((0, 0), |(now, most), change| (now + change, most.max(now + change))).1 as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Key;

    #[test]
    fn buffers_in_use_together_never_overlap_and_others_share_memory() {
        for seed in 0..20 {
            let draw = |stream, index, below| (Key::new(seed).with(stream).bits(index) % below) as usize;
            let lifetime =
                |n| Lifetime { bytes: draw(0, n, 5000) as u64, first: n as usize, last: n as usize + draw(1, n, 12) };
            let buffers: Vec<_> = (0..200).map(lifetime).collect();
            let (offsets, total) = lay_out(&buffers);
            for (i, a) in buffers.iter().enumerate() {
                assert!(offsets[i] + a.bytes <= total);
                for (j, b) in buffers.iter().enumerate().take(i).filter(|(_, b)| a.first <= b.last) {
                    assert!(offsets[i] + a.bytes <= offsets[j] || offsets[j] + b.bytes <= offsets[i], "seed {seed}");
                }
            }
            let alive = |time| buffers.iter().filter(move |it| (it.first..=it.last).contains(&time)).map(|it| it.bytes);
            let peak: u64 = (0..200).map(|time| alive(time).sum()).max().unwrap();
            assert_eq!(super::peak(&buffers), peak);
            assert!(total <= peak * 13 / 10, "seed {seed}: {total} bytes for a peak of {peak}");
        }
    }
}
