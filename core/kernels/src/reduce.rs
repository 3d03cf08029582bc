//! Sums and maxima. The order of additions depends on the sizes alone.

use crate::simd::{F32x4, LANES, each_span};
use core::array::from_fn;

/// Terms that one `f32` accumulator takes before it is added to an `f64` total, which bounds the rounding error.
const BLOCK: usize = 64;

/// The sum of `values`, within a few roundings of the sum of their magnitudes at any length.
pub fn sum(values: &[f32]) -> f32 {
    sum_of(values, 0.0, |x| x)
}

/// The sum of squares, as accurate as [`sum`]. It is not finite if a value is not, or if it overflows.
pub fn sum_of_squares(values: &[f32]) -> f32 {
    sum_of(values, 0.0, |x| x * x)
}

/// `Σ a[i] b[i]`, as accurate as [`sum`].
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    assert!(a.len() == b.len());
    let blocks = a.chunks(BLOCK * LANES).zip(b.chunks(BLOCK * LANES));
    let block_sum = |(a, b): (&[f32], &[f32])| {
        let mut sum = F32x4::ZERO;
        each_span!(a.len(), |span| sum += span.get(a) * span.get(b));
        sum.sum()
    };
    blocks.fold(0.0, |total, block| total + f64::from(block_sum(block))) as f32
}

/// The sum of `term` over `values`, where `term(neutral)` is zero.
#[inline(always)]
pub(crate) fn sum_of(values: &[f32], neutral: f32, term: impl Fn(F32x4) -> F32x4) -> f32 {
    let mut total = 0.0;
    for block in values.chunks(BLOCK * LANES) {
        // Two accumulators take turns, so that an addition does not wait for the one before.
        let mut sums = [F32x4::ZERO; 2];
        each_span!(block.len(), |span| sums = [sums[1], sums[0] + term(span.get_or(block, neutral))]);
        total += f64::from((sums[0] + sums[1]).sum());
    }
    total as f32
}

/// The largest value: NaN if there is one, and minus infinity if there are none.
pub fn max(values: &[f32]) -> f32 {
    let lowest = f32::NEG_INFINITY;
    let mut best = [F32x4::splat(lowest); 2];
    each_span!(values.len(), |span| best = [best[1], best[0].larger(span.get_or(values, lowest))]);
    best[0].larger(best[1]).fold(F32x4::larger).to_array()[0]
}

/// `sums[c] = Σ matrix[r, c]` for a row-major matrix of `sums.len()` columns.
pub fn column_sums(matrix: &[f32], sums: &mut [f32]) {
    column_sums_of([matrix], &[], [sums], |values, _| values);
}

/// Sums each of `terms(elements of the matrices, the column's parameter)` down the columns. `parameters` may be
/// empty, for zeros.
#[inline(always)]
pub(crate) fn column_sums_of<const IN: usize, const OUT: usize>(
    matrices: [&[f32]; IN],
    parameters: &[f32],
    mut sums: [&mut [f32]; OUT],
    terms: impl Fn([F32x4; IN], F32x4) -> [F32x4; OUT],
) {
    let (len, cols) = (matrices[0].len(), sums[0].len());
    assert!(len.is_multiple_of(cols) && matrices.iter().all(|matrix| matrix.len() == len));
    assert!(sums.iter().all(|sums| sums.len() == cols) && (parameters.is_empty() || parameters.len() == cols));
    sums.iter_mut().for_each(|sums| sums.fill(0.0));
    if cols == 0 {
        return;
    }
    // A block is read once per vector of columns, so it must stay in the first-level cache.
    let block_len = (2048 / cols).clamp(8, 2 * BLOCK) * cols;
    let add = |a: [F32x4; OUT], b: [F32x4; OUT]| from_fn(|i| a[i] + b[i]);
    for start in (0..len).step_by(block_len) {
        let end = len.min(start + block_len);
        for col in (0..cols).step_by(LANES) {
            // A short vector runs on into the next row; those lanes are never stored.
            let (parameter, mut at) = (F32x4::load_partial(parameters.get(col..).unwrap_or_default()), start + col);
            let mut partial = [F32x4::ZERO; OUT];
            while at + cols + LANES <= end {
                // SAFETY: the loop's condition covers both rows.
                let row =
                    |at: usize| terms(from_fn(|i| unsafe { F32x4::read(matrices[i].as_ptr().add(at)) }), parameter);
                partial = add(partial, add(row(at), row(at + cols)));
                at += 2 * cols;
            }
            while at < end {
                partial = add(partial, terms(from_fn(|i| F32x4::load_partial(&matrices[i][at..])), parameter));
                at += cols;
            }
            for (sums, partial) in sums.iter_mut().zip(partial) {
                (F32x4::load_partial(&sums[col..]) + partial).store_partial(&mut sums[col..]);
            }
        }
    }
}
