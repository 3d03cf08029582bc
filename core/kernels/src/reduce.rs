//! Sums and maxima. The order of additions depends on the sizes alone.

use crate::simd::{F32x4, LANES, Span, spans};

/// Terms that one `f32` accumulator takes before it is added to the total, which bounds the rounding error.
const BLOCK: usize = 64;

/// The sum of `values`, within a few roundings of the sum of their magnitudes at any length.
pub fn sum(values: &[f32]) -> f32 {
    sum_of(values, 0.0, |x| x) as f32
}

/// The sum of squares, as accurate as [`sum`]. It is not finite if a value is not, or if a square overflows.
pub fn sum_of_squares(values: &[f32]) -> f32 {
    sum_of(values, 0.0, |x| x * x) as f32
}

/// The sum of `term` over `values`, where `term(neutral)` is zero.
#[inline(always)]
pub(crate) fn sum_of(values: &[f32], neutral: f32, term: impl Fn(F32x4) -> F32x4) -> f64 {
    const WAYS: usize = 4;
    let mut total = 0.0;
    for block in values.chunks(BLOCK * WAYS * LANES) {
        let (groups, rest) = block.as_chunks::<{ WAYS * LANES }>();
        let mut sums = [F32x4::ZERO; WAYS];
        for group in groups {
            for (way, sum) in sums.iter_mut().enumerate() {
                *sum += term(F32x4::load(&group[way * LANES..]));
            }
        }
        for span in spans(rest.len()) {
            sums[0] += term(span.get_or(rest, neutral));
        }
        total += f64::from(((sums[0] + sums[1]) + (sums[2] + sums[3])).sum());
    }
    total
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
    let cols = sums.len();
    assert!(matrix.len().is_multiple_of(cols));
    sums.fill(0.0);
    if cols == 0 {
        return;
    }
    // Narrow matrices take taller blocks for the same cache; wide ones must not outrun the prefetcher.
    let block_rows = (4096 / cols).clamp(8, 4 * BLOCK) / 4 * 4;
    for block in matrix.chunks(block_rows * cols) {
        for span in spans(cols) {
            // A short vector runs on into the next row; those lanes are never stored.
            let load = |at: usize| Span(at).get(block);
            let (mut at, mut partial) = (span.0, [F32x4::ZERO; 4]);
            while at + 3 * cols + LANES <= block.len() {
                for (row, sum) in partial.iter_mut().enumerate() {
                    // SAFETY: the loop's condition covers the last of the four rows.
                    *sum += unsafe { F32x4::read(block.as_ptr().add(at + row * cols)) };
                }
                at += 4 * cols;
            }
            while at < block.len() {
                partial[0] += load(at);
                at += cols;
            }
            span.set(sums, span.get(sums) + ((partial[0] + partial[1]) + (partial[2] + partial[3])));
        }
    }
}
