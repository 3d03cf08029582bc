//! Matrix products.
//!
//! Each element of a result is summed in an order that depends on the inner dimension alone, so the rows of a
//! product may be split among threads, anywhere, without changing a bit.
//!
//! For a linear layer with `w: [out, in]`:
//!
//! ```
//! use gradloom_kernels::gemm::{self, Matrix, Start};
//!
//! let (x, w) = (Matrix::new(&[1.0, 2.0, 3.0], 1, 3), Matrix::new(&[1.0, 0.0, 1.0, 0.0, 1.0, 0.0], 2, 3));
//! let mut packed = vec![0.0; gemm::packed_len(3, 2)];
//! gemm::pack(w.transposed(), &mut packed);
//! let mut y = [0.0; 2];
//! gemm::multiply(x, &packed, 2, Start::Bias(&[10.0, 20.0]), &mut y);
//! assert_eq!(y, [14.0, 22.0]);
//! ```

mod matrix;
mod pack;

pub use crate::tile::PANEL;
pub use matrix::Matrix;
pub use pack::{pack, packed_len};

use crate::size;
use crate::tile::{ROWS, Tile, line, rows_from};
use core::array::from_fn;
use core::ops::Range;

/// Rows of `A` that meet a panel while it is in the first-level cache.
const ROW_BLOCK: usize = 16;
/// Rows of both operands that [`transposed_product`] packs at a time.
const DEPTH_BLOCK: usize = 256;

/// What a product is added to.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    Zero,
    /// One value per column.
    Bias(&'a [f32]),
    /// What the result holds already.
    Accumulate,
}

impl<'a> From<Option<&'a [f32]>> for Start<'a> {
    fn from(bias: Option<&'a [f32]>) -> Self {
        bias.map_or(Self::Zero, Self::Bias)
    }
}

/// `C = start + A B`, for `a: [m, k]`, a [`pack`]ed `[k, n]` matrix and a row-major `c: [m, n]`.
///
/// For some rows only, pass `a.row_range(rows)` and those rows of `c`.
pub fn multiply(a: Matrix, packed: &[f32], n: usize, start: Start, c: &mut [f32]) {
    let (m, k) = (a.rows, a.cols);
    assert!(packed.len() == packed_len(k, n) && c.len() == size([m, n]));
    let bias = match start {
        Start::Bias(bias) => {
            assert!(bias.len() == n);
            bias
        }
        Start::Zero | Start::Accumulate => &[],
    };
    let accumulate = matches!(start, Start::Accumulate);
    let c = c.as_mut_ptr();
    for block in (0..m).step_by(ROW_BLOCK) {
        for col in (0..n).step_by(PANEL) {
            let bias = line(bias.get(col..).unwrap_or_default());
            for first in (block..m.min(block + ROW_BLOCK)).step_by(ROWS) {
                let rows = rows_from(first, m);
                let mut tile = Tile::repeat(bias);
                let a_rows = from_fn(|i| a.data.as_ptr().wrapping_add(rows[i].wrapping_mul(a.row_stride)));
                // SAFETY: the rows are below `m`, the panel has `k` rows, and the stored columns are below `n`.
                unsafe {
                    tile.run(a_rows, a.col_stride, packed.as_ptr().add(col * k), k);
                    tile.store(from_fn(|i| c.add(rows[i] * n + col)), PANEL.min(n - col), accumulate);
                }
            }
        }
    }
}

/// The scratch that [`transposed_product`] needs when `b` is `[k, n]`.
pub fn transposed_scratch_len(k: usize, n: usize) -> usize {
    packed_len(k.min(DEPTH_BLOCK), n) + packed_len(k.min(DEPTH_BLOCK), ROW_BLOCK)
}

/// The given `rows` of `Aᵀ B`, for `a: [k, m]` and `b: [k, n]`, into a row-major `c: [rows.len(), n]`.
///
/// This is a weight gradient: `dyᵀ x` for a linear layer.
pub fn transposed_product(a: Matrix, b: Matrix, rows: Range<usize>, c: &mut [f32], scratch: &mut [f32]) {
    let a = a.col_range(rows);
    let (k, m, n) = (a.rows, a.cols, b.cols);
    assert!(b.rows == k && c.len() == size([m, n]) && scratch.len() >= transposed_scratch_len(k, n));
    if k == 0 || c.is_empty() {
        return c.fill(0.0);
    }
    for first in (0..k).step_by(DEPTH_BLOCK) {
        let depth = first..k.min(first + DEPTH_BLOCK);
        let (b_packed, scratch) = scratch.split_at_mut(packed_len(depth.len(), n));
        pack(b.row_range(depth.clone()), b_packed);
        for (index, c) in c.chunks_mut(ROW_BLOCK * n).enumerate() {
            let columns = index * ROW_BLOCK..m.min((index + 1) * ROW_BLOCK);
            let a_packed = &mut scratch[..packed_len(depth.len(), columns.len())];
            pack(a.row_range(depth.clone()).col_range(columns), a_packed);
            multiply_panels(a_packed, b_packed, depth.len(), n, first > 0, c);
        }
    }
}

/// `Aᵀ B` with both operands packed. The four scalars of a step are neighbours, which saves address arithmetic.
#[inline(never)]
fn multiply_panels(a: &[f32], b: &[f32], k: usize, n: usize, accumulate: bool, c: &mut [f32]) {
    let m = c.len() / n;
    assert!(a.len() == packed_len(k, m) && b.len() == packed_len(k, n));
    let c = c.as_mut_ptr();
    let mut spare = [0.0; PANEL];
    for col in (0..n).step_by(PANEL) {
        for first in (0..m).step_by(ROWS) {
            let mut tile = Tile::ZERO;
            // SAFETY: both panels have `k` whole rows. Rows of the tile beyond `m` go to `spare`.
            unsafe {
                let mut a = a.as_ptr().add(first / PANEL * PANEL * k + first % PANEL);
                let mut b = b.as_ptr().add(col * k);
                let end = b.add(k * PANEL);
                while b != end {
                    tile.step(from_fn(|i| a.add(i)), 0, b);
                    (a, b) = (a.wrapping_add(PANEL), b.add(PANEL));
                }
                let spare = spare.as_mut_ptr();
                let rows = from_fn(|i| if first + i < m { c.add((first + i) * n + col) } else { spare });
                tile.store(rows, PANEL.min(n - col), accumulate);
            }
        }
    }
}
