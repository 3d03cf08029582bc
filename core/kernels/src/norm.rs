//! Layer normalisation, and the pieces of batch normalisation.
//!
//! The batch pieces work on `[rows, channels]`, where a row is a sample or a pixel. Their sums can be added across
//! shards of a batch.

use crate::reduce::{self, column_sums_of, sum_of};
use crate::simd::{F32x4, Span, each_span};
use crate::{rows, rows_mut};

/// Normalises each row of `width` values, then scales and shifts each column.
#[derive(Clone, Copy, Debug)]
pub struct LayerNorm<'a> {
    pub width: usize,
    pub eps: f32,
    pub weight: Option<&'a [f32]>,
}

impl LayerNorm<'_> {
    /// Replaces `x` by `(x - mean) / sqrt(variance + eps) * weight + bias`.
    pub fn forward(&self, x: &mut [f32], bias: Option<&[f32]>) {
        assert!([self.weight, bias].into_iter().flatten().all(|vector| vector.len() == self.width));
        for row in rows_mut(x, self.width) {
            let (mean, scale) = self.statistics(row);
            each_span!(row.len(), |span| {
                let bias = bias.map_or(F32x4::ZERO, |bias| span.get(bias));
                span.set(row, ((span.get(row) - mean) * scale).mul_add(self.weight_at(span), bias));
            });
        }
    }

    /// Turns `dy` into the gradient of `x`.
    ///
    /// With `n` the normalised row and `g = dy * weight`, it is `(g - mean(g) - n mean(g n)) / sqrt(variance + eps)`.
    pub fn input_gradient(&self, dy: &mut [f32], x: &[f32]) {
        assert!(dy.len() == x.len() && self.weight.is_none_or(|weight| weight.len() == self.width));
        for (dy, x) in rows_mut(dy, self.width).zip(rows(x, self.width)) {
            let (mean, scale) = self.statistics(x);
            let normalised = |span: Span| (span.get_or(x, mean) - mean) * scale;
            let mut along = F32x4::ZERO;
            each_span!(x.len(), |span| {
                let g = span.get(dy) * self.weight_at(span);
                along = g.mul_add(normalised(span), along);
                span.set(dy, g);
            });
            let (level, along) = (reduce::sum(dy) / x.len() as f32, along.sum() / x.len() as f32);
            each_span!(x.len(), |span| {
                span.set(dy, normalised(span).mul_add(-along, span.get(dy) - level) * scale);
            });
        }
    }

    /// The gradient of the weight. That of the bias is [`column_sums`](reduce::column_sums) of `dy`.
    pub fn weight_gradient(&self, dy: &[f32], x: &[f32], dweight: &mut [f32]) {
        assert!(dy.len() == x.len() && dweight.len() == self.width);
        dweight.fill(0.0);
        for (dy, x) in rows(dy, self.width).zip(rows(x, self.width)) {
            let (mean, scale) = self.statistics(x);
            each_span!(x.len(), |span| {
                span.set(dweight, ((span.get(x) - mean) * scale).mul_add(span.get(dy), span.get(dweight)));
            });
        }
    }

    /// A row's mean, and one over its deviation.
    fn statistics(&self, row: &[f32]) -> (f32, f32) {
        let mean = reduce::sum(row) / row.len() as f32;
        let variance = sum_of(row, mean, |x| (x - mean) * (x - mean)) / row.len() as f32;
        (mean, 1.0 / libm::sqrtf(variance + self.eps))
    }

    #[inline(always)]
    fn weight_at(&self, span: Span) -> F32x4 {
        self.weight.map_or(F32x4::ONE, |weight| span.get(weight))
    }
}

/// Per channel, `sums = Σ (x - shift)` and `squares = Σ (x - shift)²`. A shift near the mean keeps the variance from
/// cancelling.
pub fn moments(x: &[f32], shift: &[f32], sums: &mut [f32], squares: &mut [f32]) {
    column_sums_of([x], shift, [sums, squares], |[x], shift| [x - shift, (x - shift) * (x - shift)]);
}

/// Replaces `x` by `(x - mean) * scale + offset`, with a value of each per channel.
pub fn normalize(x: &mut [f32], mean: &[f32], scale: &[f32], offset: &[f32]) {
    let channels = mean.len();
    assert!(scale.len() == channels && offset.len() == channels);
    for row in rows_mut(x, channels) {
        each_span!(channels, |span| {
            span.set(row, (span.get(row) - span.get(mean)).mul_add(span.get(scale), span.get(offset)));
        });
    }
}

/// Per channel, `sums = Σ dy` and `products = Σ dy (x - mean)`.
pub fn gradient_moments(dy: &[f32], x: &[f32], mean: &[f32], sums: &mut [f32], products: &mut [f32]) {
    column_sums_of([dy, x], mean, [sums, products], |[dy, x], mean| [dy, dy * (x - mean)]);
}

/// Turns `dy` into `dx = dy * a + (x - mean) * b + c`, with `mean`, `a`, `b` and `c` per channel.
pub fn normalize_gradient(dy: &mut [f32], x: &[f32], mean: &[f32], [a, b, c]: [&[f32]; 3]) {
    let channels = mean.len();
    assert!(dy.len() == x.len() && a.len() == channels && b.len() == channels && c.len() == channels);
    for (dy, x) in rows_mut(dy, channels).zip(rows(x, channels)) {
        each_span!(channels, |span| {
            let from_statistics = (span.get(x) - span.get(mean)).mul_add(span.get(b), span.get(c));
            span.set(dy, span.get(dy).mul_add(span.get(a), from_statistics));
        });
    }
}
