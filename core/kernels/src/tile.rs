//! The register tile behind every matrix product and convolution.
//!
//! A step adds the outer product of four scalars and one row of an eight-wide panel: two vector loads, four splats
//! and eight multiply-adds. A larger tile spills x86's sixteen registers.
//!
//! Where fewer than four rows are left, callers repeat the last one. The copies compute and store the same values,
//! so there is no edge case along the rows, and a value never depends on its place in a tile.

use crate::simd::{F32x4, LANES};
use core::array::from_fn;
use core::slice;

pub const ROWS: usize = 4;
/// The width of a panel of packed weights.
pub const PANEL: usize = 2 * LANES;

/// Steps that share their address arithmetic.
const UNROLL: usize = 4;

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

/// The left operand of a tile: four scalars for each step.
pub trait Scalars: Copy {
    /// # Safety
    /// The step must exist.
    unsafe fn at(self, step: usize) -> [*const f32; ROWS];

    fn skip(self, steps: usize) -> Self;
}

/// Rows whose elements are `stride` floats apart. A constant stride makes the quickest loop.
#[derive(Clone, Copy)]
pub struct Strided {
    pub rows: [*const f32; ROWS],
    pub stride: usize,
}

impl Scalars for Strided {
    #[inline(always)]
    unsafe fn at(self, step: usize) -> [*const f32; ROWS] {
        // SAFETY: the caller's promise.
        self.rows.map(|row| unsafe { row.add(step * self.stride) })
    }

    #[inline(always)]
    fn skip(self, steps: usize) -> Self {
        Self { rows: self.rows.map(|row| row.wrapping_add(steps.wrapping_mul(self.stride))), ..self }
    }
}

/// Rows whose elements lie at the same table of byte offsets.
#[derive(Clone, Copy)]
pub struct Gathered {
    pub rows: [*const f32; ROWS],
    pub offsets: *const u32,
}

impl Scalars for Gathered {
    #[inline(always)]
    unsafe fn at(self, step: usize) -> [*const f32; ROWS] {
        // SAFETY: the caller's promise.
        self.rows.map(|row| unsafe { row.byte_add(*self.offsets.add(step) as usize) })
    }

    #[inline(always)]
    fn skip(self, steps: usize) -> Self {
        Self { offsets: self.offsets.wrapping_add(steps), ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Tile([Line; ROWS]);

impl Tile {
    pub const ZERO: Self = Self([[F32x4::ZERO; 2]; ROWS]);

    #[inline(always)]
    pub fn repeat(line: Line) -> Self {
        Self([line; ROWS])
    }

    /// Adds `count` steps of `a` times the panel `b` to the first `width` columns. If those are four or fewer, the
    /// others must be zero, and stay so.
    ///
    /// # Safety
    /// `a` and the panel must have `count` steps.
    #[inline(always)]
    pub unsafe fn add_product(&mut self, a: impl Scalars, b: *const f32, count: usize, width: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if width > LANES {
                return self.run(a, b, count, |[low, high], a, b| [a.mul_add(b[0], low), a.mul_add(b[1], high)]);
            }
            // Four sums alone would wait for each other's latency, so the idle half takes every other step.
            self.run(a, b, count, |[this, next], a, b| [next, a.mul_add(b[0], this)]);
            self.0 = self.0.map(|[low, high]| [low + high, F32x4::ZERO]);
        }
    }

    /// # Safety
    /// As for [`Self::add_product`].
    #[inline(always)]
    unsafe fn run(
        &mut self,
        mut a: impl Scalars,
        mut b: *const f32,
        count: usize,
        update: impl Fn(Line, F32x4, Line) -> Line,
    ) {
        let mut left = count;
        while left > 0 {
            // Written out, since a build for size does not unroll a loop with two ways out.
            macro_rules! step {
                ($ahead:literal) => {
                    // SAFETY: `ahead < left`, so both operands have this step.
                    unsafe { self.step(a.at($ahead), b.add($ahead * PANEL), &update) };
                    // A way out after every step also keeps the steps apart: merged, their loads are hoisted and spill.
                    if left == $ahead + 1 {
                        return;
                    }
                };
            }
            step!(0);
            step!(1);
            step!(2);
            step!(3);
            (a, b, left) = (a.skip(UNROLL), b.wrapping_add(UNROLL * PANEL), left - UNROLL);
        }
    }

    /// # Safety
    /// The four scalars, and eight floats at `b`, must be readable.
    #[inline(always)]
    unsafe fn step(&mut self, a: [*const f32; ROWS], b: *const f32, update: &impl Fn(Line, F32x4, Line) -> Line) {
        // SAFETY: the caller's promise.
        unsafe {
            let b = [F32x4::read(b), F32x4::read(b.add(LANES))];
            for (line, a) in self.0.iter_mut().zip(a) {
                *line = update(*line, F32x4::splat(*a), b);
            }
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
