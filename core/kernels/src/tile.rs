//! The register tile behind every matrix product and convolution.
//!
//! A step adds the outer product of four scalars and one row of an eight-wide panel: two vector loads, four splats
//! and eight multiply-adds. A larger tile spills x86's sixteen registers, and so does unrolling the loop around it.
//!
//! Where fewer than four rows are left, callers repeat the last one. The copies compute and store the same values,
//! so there is no edge case along the rows, and a value never depends on its place in a tile.

use crate::simd::{F32x4, LANES};
use core::array::from_fn;
use core::slice;

pub const ROWS: usize = 4;
/// The width of a panel of packed weights.
pub const PANEL: usize = 2 * LANES;

/// One row of a tile.
pub type Line = [F32x4; 2];

/// Up to eight values, padded with zeros.
#[inline(always)]
pub fn line(values: &[f32]) -> Line {
    match values.first_chunk::<PANEL>() {
        Some(whole) => [F32x4::load(whole), F32x4::load(&whole[LANES..])],
        None => [F32x4::load_partial(values), F32x4::load_partial(values.get(LANES..).unwrap_or_default())],
    }
}

/// The rows of the tile that starts at `first`, among `count > first`.
#[inline(always)]
pub fn rows_from(first: usize, count: usize) -> [usize; ROWS] {
    from_fn(|row| (first + row).min(count - 1))
}

#[derive(Clone, Copy)]
pub struct Tile([Line; ROWS]);

impl Tile {
    pub const ZERO: Self = Self([[F32x4::ZERO; 2]; ROWS]);

    #[inline(always)]
    pub fn repeat(line: Line) -> Self {
        Self([line; ROWS])
    }

    /// Adds `a[row] * b[col]`, with each `a[row]` read `offset` bytes past its pointer.
    ///
    /// # Safety
    /// Those four floats, and eight at `b`, must be readable.
    #[inline(always)]
    pub unsafe fn step(&mut self, a: [*const f32; ROWS], offset: usize, b: *const f32) {
        // SAFETY: the caller's promise.
        unsafe {
            let (low, high) = (F32x4::read(b), F32x4::read(b.add(LANES)));
            for (line, a) in self.0.iter_mut().zip(a) {
                let a = F32x4::splat(*a.byte_add(offset));
                *line = [a.mul_add(low, line[0]), a.mul_add(high, line[1])];
            }
        }
    }

    /// Takes `count` steps, moving by `stride` floats along `a` and down the panel `b`.
    ///
    /// # Safety
    /// As for [`Self::step`], at each step.
    #[inline(always)]
    pub unsafe fn run(&mut self, a: [*const f32; ROWS], stride: usize, mut b: *const f32, count: usize) {
        // SAFETY: the caller's promise; `b` stops at the end of the panel.
        unsafe {
            let (mut offset, end) = (0usize, b.add(count * PANEL));
            while b != end {
                self.step(a, offset, b);
                offset = offset.wrapping_add(stride.wrapping_mul(size_of::<f32>()));
                b = b.add(PANEL);
            }
        }
    }

    /// Takes a step for each of the byte `offsets` from `a`, moving by `stride` floats along `b`.
    ///
    /// # Safety
    /// As for [`Self::step`], at each step.
    #[inline(always)]
    pub unsafe fn gather(&mut self, a: [*const f32; ROWS], offsets: &[u32], mut b: *const f32, stride: usize) {
        for &offset in offsets {
            // SAFETY: the caller's promise.
            unsafe { self.step(a, offset as usize, b) };
            b = b.wrapping_add(stride);
        }
    }

    /// Writes the first `width` columns, or all eight, to the rows `c`, or adds them to what is there.
    ///
    /// # Safety
    /// That many floats must be readable and writable at each pointer.
    #[inline(always)]
    pub unsafe fn store(mut self, c: [*mut f32; ROWS], width: usize, accumulate: bool) {
        // SAFETY: the caller's promise. Every row is read before any is written, as rows may repeat.
        unsafe {
            if width < PANEL {
                return self.store_narrow(c, width, accumulate);
            }
            if accumulate {
                for (line, c) in self.0.iter_mut().zip(c) {
                    *line = [line[0] + F32x4::read(c), line[1] + F32x4::read(c.add(LANES))];
                }
            }
            for (line, c) in self.0.into_iter().zip(c) {
                line[0].write(c);
                line[1].write(c.add(LANES));
            }
        }
    }

    /// # Safety
    /// As for [`Self::store`].
    #[inline(always)]
    unsafe fn store_narrow(mut self, c: [*mut f32; ROWS], width: usize, accumulate: bool) {
        if accumulate {
            for (sum, c) in self.0.iter_mut().zip(c) {
                // SAFETY: the caller's promise.
                let old = line(unsafe { slice::from_raw_parts(c, width) });
                *sum = [sum[0] + old[0], sum[1] + old[1]];
            }
        }
        for ([low, high], c) in self.0.into_iter().zip(c) {
            // SAFETY: the caller's promise; one such slice is alive at a time.
            let row = unsafe { slice::from_raw_parts_mut(c, width) };
            low.store_partial(row);
            high.store_partial(row.get_mut(LANES..).unwrap_or_default());
        }
    }
}
