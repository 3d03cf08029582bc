//! Sums and maxima. The order of additions depends on the sizes alone.

use crate::simd::{F32x4, LANES, Span, spans};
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
        spans(a.len()).fold(F32x4::ZERO, |sum, span| span.get(a).mul_add(span.get(b), sum)).sum()
    };
    blocks.fold(0.0, |total, block| total + f64::from(block_sum(block))) as f32
}

/// The sum of `term` over `values`, where `term(neutral)` is zero.
#[inline(always)]
pub(crate) fn sum_of(values: &[f32], neutral: f32, term: impl Fn(F32x4) -> F32x4) -> f32 {
    // Blocks do not wait for one another, so their chains of additions overlap.
    let block_sum =
        |block: &[f32]| spans(block.len()).fold(F32x4::ZERO, |sum, span| sum + term(span.get_or(block, neutral))).sum();
    values.chunks(BLOCK * LANES).fold(0.0, |total, block| total + f64::from(block_sum(block))) as f32
}

/// The largest value: NaN if there is one, and minus infinity if there are none.
#[inline]
pub fn max(values: &[f32]) -> f32 {
    let larger = |best: F32x4, x: F32x4| x.is_nan().poison(best.fast_max(x));
    let lowest = f32::NEG_INFINITY;
    let best = spans(values.len()).fold(F32x4::splat(lowest), |best, span| larger(best, span.get_or(values, lowest)));
    best.fold(larger).to_array()[0]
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
        for span in spans(cols) {
            // A short vector runs on into the next row; those lanes are never stored.
            let (parameter, mut at) = (span.get(parameters), start + span.0);
            let mut partial = [F32x4::ZERO; OUT];
            while at + cols + LANES <= end {
                // SAFETY: the loop's condition covers both rows.
                let row =
                    |at: usize| terms(from_fn(|i| unsafe { F32x4::read(matrices[i].as_ptr().add(at)) }), parameter);
                partial = add(partial, add(row(at), row(at + cols)));
                at += 2 * cols;
            }
            while at < end {
                partial = add(partial, terms(from_fn(|i| Span(at).get(matrices[i])), parameter));
                at += cols;
            }
            for (sums, partial) in sums.iter_mut().zip(partial) {
                span.set(sums, span.get(sums) + partial);
            }
        }
    }
}
