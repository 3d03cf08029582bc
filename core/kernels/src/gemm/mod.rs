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
mod row;

pub use crate::tile::PANEL;
pub use matrix::Matrix;
pub use pack::{pack, packed_len};

use crate::size;
use crate::tile::{ROWS, Strided, Tile, line, rows_from};
use core::ops::Range;

/// Floats of packed panels that all rows of `A` meet in turn, so that they stay in the second-level cache.
const PANEL_BLOCK: usize = 32 * 1024;
/// Rows of both operands that [`transposed_product`] packs at a time.
const DEPTH_BLOCK: usize = 256;
/// Columns of `A` that it packs at a time.
const STRIP: usize = 256;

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

/// `C = start + A B`, for `a: [m, k]`, a `[k, n]` matrix from [`pack()`] and a row-major `c: [m, n]`.
///
/// For some rows only, pass `a.row_range(rows)` and those rows of `c`.
#[inline(never)]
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
    let block_width = (PANEL_BLOCK / k.max(1)).max(1).next_multiple_of(row::WIDTH);
    for block in (0..n).step_by(block_width) {
        let end = n.min(block + block_width);
        let (panels, bias) = (&packed[block * k..], bias.get(block..end).unwrap_or_default());
        for first in (0..m).step_by(ROWS) {
            // With one or two rows left, most of a tile would be repeats.
            let done = if m - first <= ROWS / 2 { (end - block) / row::WIDTH * row::WIDTH } else { 0 };
            if done > 0 {
                for row in first..m {
                    let c = &mut c[row * n + block..][..done];
                    row::multiply(a.row_range(row..row + 1), panels, bias, accumulate, c);
                }
            }
            let (rows, c) = (rows_from(first, m), c.as_mut_ptr());
            let a_rows = rows.map(|row| a.data.as_ptr().wrapping_add(row.wrapping_mul(a.row_stride)));
            let c_rows = rows.map(|row| c.wrapping_add(row * n + block));
            let strip = Strip { a: a_rows, stride: a.col_stride, depth: k, c: c_rows, width: end - block };
            // SAFETY: the rows are below `m` and the columns below `n`.
            unsafe { strip.multiply(done, panels, bias, accumulate) };
        }
    }
}

/// Four rows of `A`, of `depth` floats `stride` apart, and `width` columns of the same rows of `C`.
struct Strip {
    a: [*const f32; ROWS],
    stride: usize,
    depth: usize,
    c: [*mut f32; ROWS],
    width: usize,
}

impl Strip {
    /// Computes the columns from `col` on. `bias` is empty if there is none.
    ///
    /// # Safety
    /// The rows are readable and writable as described, and there are panels for `width` columns.
    #[inline(always)]
    unsafe fn multiply(self, mut col: usize, panels: &[f32], bias: &[f32], accumulate: bool) {
        let Self { a, stride, depth, c, width } = self;
        while col < width {
            let mut tile = if bias.is_empty() { Tile::ZERO } else { Tile::repeat(line(&bias[col..])) };
            // SAFETY: the caller's promise.
            unsafe {
                let (panel, width) = (panels.as_ptr().add(col * depth), width - col);
                match stride {
                    1 => tile.add_product(Strided { rows: a, stride: 1 }, panel, depth, width),
                    PANEL => tile.add_product(Strided { rows: a, stride: PANEL }, panel, depth, width),
                    _ => tile.add_product(Strided { rows: a, stride }, panel, depth, width),
                }
                tile.store(c.map(|c| c.add(col)), width, accumulate);
            }
            col += PANEL;
        }
    }
}

/// The scratch that [`transposed_product`] needs when `b` is `[k, n]`.
pub fn transposed_scratch_len(k: usize, n: usize) -> usize {
    packed_len(k.min(DEPTH_BLOCK), n) + packed_len(k.min(DEPTH_BLOCK), STRIP)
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
        let start = if first == 0 { Start::Zero } else { Start::Accumulate };
        for (index, c) in c.chunks_mut(STRIP * n).enumerate() {
            let columns = index * STRIP..m.min((index + 1) * STRIP);
            let a_packed = &mut scratch[..packed_len(depth.len(), columns.len())];
            pack(a.row_range(depth.clone()).col_range(columns), a_packed);
            for (panel, c) in a_packed.chunks(depth.len() * PANEL).zip(c.chunks_mut(PANEL * n)) {
                multiply(Matrix::strided(panel, c.len() / n, depth.len(), 1, PANEL), b_packed, n, start, c);
            }
        }
    }
}
