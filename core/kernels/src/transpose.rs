//! The two-dimensional transpose.

use crate::simd::{F32x4, LANES};
use crate::size;
use core::array::from_fn;

/// Rows of the source that are read together: one cache line of each row of the result.
const BAND: usize = 16;

/// Writes the transpose of the row-major `[rows, cols]` matrix `from` to `to`.
pub fn transpose(from: &[f32], rows: usize, cols: usize, to: &mut [f32]) {
    assert!(from.len() == size([rows, cols]) && to.len() == from.len());
    if rows <= 1 || cols <= 1 {
        return to.copy_from_slice(from);
    }
    if rows < LANES || cols < LANES {
        return transpose_thin(from, rows, cols, to);
    }
    // The last block of each axis steps back to overlap its neighbour, so that every block is whole.
    for band in (0..rows).step_by(BAND) {
        for col in (0..cols).step_by(LANES).map(|col| col.min(cols - LANES)) {
            for row in (band..rows.min(band + BAND)).step_by(LANES).map(|row| row.min(rows - LANES)) {
                // SAFETY: `row + 4 <= rows` and `col + 4 <= cols`, and both slices hold `rows * cols` values.
                unsafe {
                    let block = from_fn(|i| F32x4::read(from.as_ptr().add((row + i) * cols + col)));
                    for (i, line) in F32x4::transpose(block).into_iter().enumerate() {
                        line.write(to.as_mut_ptr().add((col + i) * rows + row));
                    }
                }
            }
        }
    }
}

/// Moves one value at a time, with the long axis innermost.
fn transpose_thin(from: &[f32], rows: usize, cols: usize, to: &mut [f32]) {
    if rows < cols {
        for (row, line) in from.chunks_exact(cols).enumerate() {
            to.chunks_exact_mut(rows).zip(line).for_each(|(to, from)| to[row] = *from);
        }
    } else {
        for (col, line) in to.chunks_exact_mut(rows).enumerate() {
            line.iter_mut().zip(from.chunks_exact(cols)).for_each(|(to, from)| *to = from[col]);
        }
    }
}
