//! Pooling of channels-last images, and its gradients.
//!
//! `x` is `[batch, height.input, width.input, channels]` and `y` is `[batch, height.output, width.output, channels]`.

use crate::simd::{F32x4, Span, spans};
pub use crate::window::{Axis, Window};

/// The sizes of a pooling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    pub window: Window,
    pub channels: usize,
}

/// Which inputs an average takes, and what their sum is divided by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Average {
    /// The window's inputs, by their number: `count_include_pad = false`.
    Inside,
    /// By the window's size within the image and `padding` on both sides: `count_include_pad = true`.
    Padded,
    /// By a fixed number: `divisor_override`.
    Divisor(f32),
    /// Output `o` averages inputs `floor(o * input / output)..ceil((o + 1) * input / output)`. The axes' kernel,
    /// stride, dilation and padding do not matter: take them from [`Axis::UNIT`].
    Adaptive,
}

/// The inputs under a window along one axis, in floats, and the axis's share of an average's divisor.
#[derive(Clone, Copy)]
struct Extent {
    start: usize,
    step: usize,
    count: usize,
    weight: usize,
}

impl Extent {
    #[inline(always)]
    fn new(axis: &Axis, output: usize, unit: usize, kind: Average) -> Self {
        if matches!(kind, Average::Adaptive) {
            let (output, inputs, outputs) = (output as u64, axis.input as u64, axis.output as u64);
            let first = output * inputs / outputs;
            let count = (((output + 1) * inputs).div_ceil(outputs) - first) as usize;
            return Self { start: first as usize * unit, step: unit, count, weight: count };
        }
        let taps = axis.taps_inside(output);
        let weight = match kind {
            Average::Padded => Axis { input: axis.input + 2 * axis.padding, padding: 0, ..*axis }.taps_inside(output),
            _ => taps.clone(),
        };
        let start = (axis.source(output, taps.start) as usize).wrapping_mul(unit);
        Self { start, step: axis.dilation.wrapping_mul(unit), count: taps.len(), weight: weight.len() }
    }
}

/// The inputs of one output pixel.
#[derive(Clone, Copy)]
struct Patch {
    sample: usize,
    rows: Extent,
    cols: Extent,
}

impl Patch {
    /// Calls `visit` with the offset of each input pixel, row by row.
    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(usize)) {
        for row in 0..self.rows.count {
            let row = self.sample + self.rows.start + row * self.rows.step;
            for col in 0..self.cols.count {
                visit(row + self.cols.start + col * self.cols.step);
            }
        }
    }

    /// A short vector runs on into the next pixel, so its last lanes mean nothing.
    #[inline(always)]
    fn max(&self, x: &[f32], span: Span) -> F32x4 {
        let mut best = F32x4::splat(f32::NEG_INFINITY);
        self.for_each(|pixel| {
            let value = Span(pixel + span.0).get(x);
            best = value.is_nan().poison(best.fast_max(value));
        });
        best
    }

    #[inline(always)]
    fn divisor(&self, kind: Average) -> f32 {
        match kind {
            Average::Divisor(divisor) => divisor,
            _ => (self.rows.weight as f32 * self.cols.weight as f32).max(1.0),
        }
    }
}

impl Pool {
    /// The largest input of each window: NaN if there is one, and minus infinity if the window is all padding.
    pub fn max(&self, x: &[f32], y: &mut [f32]) {
        self.for_each_patch(x.len(), y.len(), Average::Inside, |patch, at| {
            let y = &mut y[at..][..self.channels];
            spans(y.len()).for_each(|span| span.set(y, patch.max(x, span)));
        });
    }

    /// Where each maximum is, as `row * width.input + col`: the first one, or the first NaN. It is -1 if the window
    /// is all padding.
    pub fn max_indices(&self, x: &[f32], indices: &mut [i32]) {
        self.for_each_patch(x.len(), indices.len(), Average::Inside, |patch, at| {
            for (channel, index) in indices[at..][..self.channels].iter_mut().enumerate() {
                let mut best: Option<(usize, f32)> = None;
                patch.for_each(|pixel| {
                    let value = x[pixel + channel];
                    if best.is_none_or(|(_, best)| value > best || (value.is_nan() && !best.is_nan())) {
                        best = Some((pixel, value));
                    }
                });
                *index = best.map_or(-1, |(pixel, _)| ((pixel - patch.sample) / self.channels) as i32);
            }
        });
    }

    /// Sends each `dy` to the input that [`Self::max_indices`] names, which it finds again.
    pub fn max_gradient(&self, x: &[f32], dy: &[f32], dx: &mut [f32]) {
        assert!(dx.len() == x.len());
        dx.fill(0.0);
        self.for_each_patch(x.len(), dy.len(), Average::Inside, |patch, at| {
            let dy = &dy[at..][..self.channels];
            for span in spans(dy.len()) {
                // Lanes beyond the channels carry a zero, so they leave the next pixel as it is.
                let (best, mut unsent) = (patch.max(x, span), span.get(dy));
                patch.for_each(|pixel| {
                    let at = Span(pixel + span.0);
                    let value = at.get(x);
                    let found = value.eq(best) | value.is_nan();
                    at.set(dx, at.get(dx) + found.keep(unsent));
                    unsent = found.clear(unsent);
                });
            }
        });
    }

    /// The average of each window; zero if it is all padding.
    pub fn average(&self, kind: Average, x: &[f32], y: &mut [f32]) {
        self.for_each_patch(x.len(), y.len(), kind, |patch, at| {
            let (y, divisor) = (&mut y[at..][..self.channels], patch.divisor(kind));
            for span in spans(y.len()) {
                let mut sum = F32x4::ZERO;
                patch.for_each(|pixel| sum += Span(pixel + span.0).get(x));
                span.set(y, sum / divisor);
            }
        });
    }

    /// The gradient of [`Self::average`].
    pub fn average_gradient(&self, kind: Average, dy: &[f32], dx: &mut [f32]) {
        dx.fill(0.0);
        self.for_each_patch(dx.len(), dy.len(), kind, |patch, at| {
            let (dy, divisor) = (&dy[at..][..self.channels], patch.divisor(kind));
            for span in spans(dy.len()) {
                let share = span.get(dy) / divisor;
                patch.for_each(|pixel| {
                    let dx = &mut dx[pixel..][..dy.len()];
                    span.set(dx, span.get(dx) + share);
                });
            }
        });
    }

    /// Checks the images' lengths, and calls `visit` with each output pixel's patch and offset.
    #[inline(always)]
    fn for_each_patch(&self, x_len: usize, y_len: usize, kind: Average, mut visit: impl FnMut(Patch, usize)) {
        let Self { window: Window { batch, height, width }, channels } = *self;
        self.window.check();
        assert!(x_len == self.window.input_len(channels) && y_len == self.window.output_len(channels));
        if y_len == 0 {
            return;
        }
        let (row_len, mut at) = (width.input * channels, 0);
        for sample in (0..batch).map(|sample| sample * height.input * row_len) {
            for row in 0..height.output {
                let rows = Extent::new(&height, row, row_len, kind);
                for col in 0..width.output {
                    visit(Patch { sample, rows, cols: Extent::new(&width, col, channels, kind) }, at);
                    at += channels;
                }
            }
        }
    }
}
