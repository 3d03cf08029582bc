//! Convolution with one channel per group, vectorised across the channels. Weights are packed `[taps, channels]`.

use super::Conv;
use crate::simd::{F32x4, Span, spans};
use crate::transpose;

pub fn pack(conv: &Conv, weight: &[f32], packed: &mut [f32]) {
    transpose(weight, conv.groups, conv.window.taps(), packed);
}

/// The pixels of one output row that one tap reaches, as offsets in floats.
#[derive(Clone, Copy)]
struct Run {
    weight: usize,
    x: usize,
    x_step: usize,
    y: usize,
    len: usize,
}

impl Run {
    /// The offsets in `x` and `y` of each pixel.
    #[inline(always)]
    fn pixels(self, channels: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..self.len).map(move |i| (self.x + i * self.x_step, self.y + i * channels))
    }
}

#[inline(never)]
fn for_each_run(conv: &Conv, visit: &mut dyn FnMut(Run)) {
    let (height, width, channels) = (conv.window.height, conv.window.width, conv.groups);
    for sample in 0..conv.window.batch {
        for row in 0..height.output {
            for tap_row in height.taps_inside(row) {
                let source_row = sample * height.input + height.source(row, tap_row) as usize;
                for tap_col in 0..width.kernel {
                    let cols = width.outputs_inside(tap_col);
                    if !cols.is_empty() {
                        visit(Run {
                            weight: (tap_row * width.kernel + tap_col) * channels,
                            x: (source_row * width.input + width.source(cols.start, tap_col) as usize) * channels,
                            x_step: width.stride.wrapping_mul(channels),
                            y: ((sample * height.output + row) * width.output + cols.start) * channels,
                            len: cols.len(),
                        });
                    }
                }
            }
        }
    }
}

/// Adds `weight * from[source]` to `to[target]` for each `(source, target)` pair of pixels.
#[inline(always)]
fn add_scaled(from: &[f32], weight: &[f32], to: &mut [f32], pixels: impl Iterator<Item = (usize, usize)>) {
    for (source, target) in pixels {
        let (from, to) = (&from[source..][..weight.len()], &mut to[target..][..weight.len()]);
        for span in spans(weight.len()) {
            span.set(to, span.get(from).mul_add(span.get(weight), span.get(to)));
        }
    }
}

/// Adds the convolution to `y`.
pub fn forward(conv: &Conv, x: &[f32], packed: &[f32], y: &mut [f32]) {
    let channels = conv.groups;
    for_each_run(conv, &mut |run| add_scaled(x, &packed[run.weight..][..channels], y, run.pixels(channels)));
}

/// Adds the gradient to `dx`.
pub fn input_gradient(conv: &Conv, dy: &[f32], packed: &[f32], dx: &mut [f32]) {
    let channels = conv.groups;
    for_each_run(conv, &mut |run| {
        add_scaled(dy, &packed[run.weight..][..channels], dx, run.pixels(channels).map(|(x, y)| (y, x)));
    });
}

pub fn weight_gradient(conv: &Conv, x: &[f32], dy: &[f32], dweight: &mut [f32], scratch: &mut [f32]) {
    let (channels, sums) = (conv.groups, &mut scratch[..dweight.len()]);
    sums.fill(0.0);
    for_each_run(conv, &mut |run| {
        let sums = &mut sums[run.weight..][..channels];
        for span in spans(channels) {
            // A short vector runs on into the next pixel; those lanes are never stored.
            let sum = run.pixels(channels).fold(F32x4::ZERO, |sum, (at_x, at_y)| {
                Span(at_x + span.0).get(x).mul_add(Span(at_y + span.0).get(dy), sum)
            });
            span.set(sums, span.get(sums) + sum);
        }
    });
    transpose(sums, conv.window.taps(), channels, dweight);
}
