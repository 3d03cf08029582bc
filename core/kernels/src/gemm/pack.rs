//! Packing the right-hand side of a product into panels.

use super::Matrix;
use crate::simd::{F32x4, LANES, Mask};
use crate::size;
use crate::tile::{PANEL, line};
use core::array::from_fn;

type PanelRow = [f32; PANEL];

/// The length of a packed `[k, n]` matrix.
pub fn packed_len(k: usize, n: usize) -> usize {
    size([k, n.div_ceil(PANEL), PANEL])
}

/// Packs the `[k, n]` matrix `b` into `[n / PANEL, k, PANEL]`, padding the last panel with zeros.
///
/// Panels follow one another, so threads may each pack a `col_range` that starts at a multiple of [`PANEL`].
pub fn pack(b: Matrix, packed: &mut [f32]) {
    assert!(packed.len() == packed_len(b.rows, b.cols));
    if packed.is_empty() {
        return;
    }
    let packed = packed.as_chunks_mut().0;
    if b.col_stride == 1 {
        return pack_rows(b, packed);
    }
    for (index, panel) in packed.chunks_exact_mut(b.rows).enumerate() {
        let columns = b.col_range(index * PANEL..b.cols.min((index + 1) * PANEL));
        let done = if b.row_stride == 1 { pack_columns(columns, panel) } else { 0 };
        for (row, to) in panel.iter_mut().enumerate().skip(done) {
            *to = [0.0; PANEL];
            for (col, to) in to.iter_mut().enumerate().take(columns.cols) {
                *to = columns.data[row * b.row_stride + col * b.col_stride];
            }
        }
    }
}

/// Packs a matrix whose rows are contiguous.
fn pack_rows(b: Matrix, packed: &mut [PanelRow]) {
    // A few rows at a time, so that whole cache lines are read and written whatever the strides.
    const BAND: usize = 8;
    let whole = b.cols / PANEL;
    for band in (0..b.rows).step_by(BAND) {
        let height = BAND.min(b.rows - band);
        for panel in 0..whole {
            let mut from = b.data.as_ptr().wrapping_add(band * b.row_stride + panel * PANEL);
            for to in &mut packed[panel * b.rows + band..][..height] {
                // SAFETY: `from` is at eight columns of a row of `b`.
                unsafe {
                    F32x4::read(from).store(to);
                    F32x4::read(from.add(LANES)).store(&mut to[LANES..]);
                }
                from = from.wrapping_add(b.row_stride);
            }
        }
    }
    for (row, to) in packed[whole * b.rows..].iter_mut().enumerate() {
        let [low, high] = line(&b.data[row * b.row_stride..][whole * PANEL..b.cols]);
        low.store(to);
        high.store(&mut to[LANES..]);
    }
}

/// Packs up to eight contiguous columns, four rows at a time, and returns the number of rows done.
fn pack_columns(b: Matrix, panel: &mut [PanelRow]) -> usize {
    let blocks = panel.as_chunks_mut::<LANES>().0;
    for half in [0, LANES] {
        let columns: [_; LANES] = from_fn(|i| b.data[(half + i).min(b.cols - 1) * b.col_stride..][..b.rows].as_ptr());
        let present = Mask::first(b.cols.saturating_sub(half));
        for (index, block) in blocks.iter_mut().enumerate() {
            // SAFETY: each column has a value for every row of the panel.
            let lines = F32x4::transpose(from_fn(|i| unsafe { F32x4::read(columns[i].add(index * LANES)) }));
            for (to, line) in block.iter_mut().zip(lines) {
                present.keep(line).store(&mut to[half..]);
            }
        }
    }
    blocks.len() * LANES
}
