//! Grouping the pixels of a sliding window by the taps that they use, so that padding costs nothing.
//!
//! Along an axis, positions that use the same taps form a band. The pixels where two bands cross, in all samples,
//! can share one loop over the taps.

use crate::tile::ROWS;

/// Pixels that are handed over at a time: few enough for what they read to stay in the first-level cache.
const BLOCK: usize = 64;

/// A place in each of the window's two images, or a step in them, in floats.
#[derive(Clone, Copy, Default)]
pub struct Offsets {
    pub x: usize,
    pub y: usize,
}

impl Offsets {
    /// Wraps: a step that is never taken, or the place of a first tap when there is none, may be out of range.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self { x: self.x.wrapping_add(other.x), y: self.y.wrapping_add(other.y) }
    }
}

/// Evenly spaced positions along one axis.
#[derive(Clone, Copy)]
pub struct Positions {
    pub first: Offsets,
    pub step: Offsets,
    pub len: usize,
}

impl Positions {
    /// The samples of a batch whose images have these lengths.
    pub fn samples(batch: usize, x_len: usize, y_len: usize) -> Self {
        Self { first: Offsets::default(), step: Offsets { x: x_len / batch, y: y_len / batch }, len: batch }
    }

    #[inline(always)]
    fn for_each(self, origin: Offsets, mut visit: impl FnMut(Offsets)) {
        let mut at = origin.plus(self.first);
        for _ in 0..self.len {
            visit(at);
            at = at.plus(self.step);
        }
    }
}

/// Some pixels in fours. The last four are filled up with repeats of the last pixel.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub quads: &'a [[Offsets; ROWS]],
    /// The number of pixels without the repeats.
    pub len: usize,
}

/// Calls `visit` with the grid's pixels in order, a block at a time.
#[inline(never)]
pub fn for_each_block([samples, rows, cols]: [Positions; 3], visit: &mut dyn FnMut(Block)) {
    let (mut block, mut filled) = ([Offsets::default(); BLOCK], 0);
    samples.for_each(Offsets::default(), |sample| {
        rows.for_each(sample, |row| {
            let (mut at, mut left) = (row.plus(cols.first), cols.len);
            while left > 0 {
                let count = left.min(BLOCK - filled);
                for pixel in &mut block[filled..filled + count] {
                    (*pixel, at) = (at, at.plus(cols.step));
                }
                (filled, left) = (filled + count, left - count);
                if filled == BLOCK {
                    visit(Block { quads: block.as_chunks().0, len: BLOCK });
                    filled = 0;
                }
            }
        });
    });
    if filled > 0 {
        let (last, padded) = (block[filled - 1], filled.next_multiple_of(ROWS));
        block[filled..padded].fill(last);
        visit(Block { quads: block[..padded].as_chunks().0, len: filled });
    }
}
