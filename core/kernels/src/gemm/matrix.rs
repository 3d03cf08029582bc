//! A strided view of a matrix.

use crate::size;
use core::ops::Range;

/// A borrowed matrix whose element `(r, c)` is `data[r * row_stride + c * col_stride]`.
// Unchecked reads rely on every such index being inside `data`, which `strided` asserts.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    pub(super) data: &'a [f32],
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(super) row_stride: usize,
    pub(super) col_stride: usize,
}

impl<'a> Matrix<'a> {
    /// A dense row-major matrix that is the whole of `data`.
    pub fn new(data: &'a [f32], rows: usize, cols: usize) -> Self {
        assert!(data.len() == size([rows, cols]));
        Self { data, rows, cols, row_stride: cols, col_stride: 1 }
    }

    /// A matrix with any strides, zero included.
    pub fn strided(data: &'a [f32], rows: usize, cols: usize, row_stride: usize, col_stride: usize) -> Self {
        if rows > 0 && cols > 0 {
            assert!(size([rows - 1, row_stride]).saturating_add(size([cols - 1, col_stride])) < data.len());
        }
        Self { data, rows, cols, row_stride, col_stride }
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.cols, cols: self.rows, row_stride: self.col_stride, col_stride: self.row_stride, ..self }
    }

    /// The given rows.
    pub fn row_range(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows);
        let data = self.data.get(rows.start.saturating_mul(self.row_stride)..).unwrap_or_default();
        Self { data, rows: rows.len(), ..self }
    }

    /// The given columns.
    pub fn col_range(self, cols: Range<usize>) -> Self {
        self.transposed().row_range(cols).transposed()
    }
}
