//! Pooling of channels-last images, and its gradients.
//!
//! `x` is `[batch, height.input, width.input, channels]` and `y` is `[batch, height.output, width.output, channels]`.

use crate::bands::Offsets;
use crate::footprint::{self, Footprint, Pixels, Placement};
use crate::halving::Halving;
use crate::simd::F32x4;
use crate::tile::ROWS;
pub use crate::window::{Axis, Window};
use core::array::from_fn;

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

impl Average {
    fn placement(self) -> Placement {
        if self == Self::Adaptive { Placement::Adaptive } else { Placement::Sliding }
    }

    #[inline(always)]
    fn divisor(self, Footprint { rows, cols, .. }: &Footprint) -> f32 {
        match self {
            Self::Inside | Self::Adaptive => (rows.taps.len() * cols.taps.len()).max(1) as f32,
            Self::Padded => (rows.padded as f32 * cols.padded as f32).max(1.0),
            Self::Divisor(divisor) => divisor,
        }
    }
}

impl Pool {
    /// The largest input of each window: NaN if there is one, and minus infinity if the window is all padding.
    pub fn max(&self, x: &[f32], y: &mut [f32]) {
        if let Some(halving) = Halving::of(*self) {
            return halving.max(x, y);
        }
        self.walk(
            Placement::Sliding,
            x.len(),
            y.len(),
            #[inline(always)]
            move |windows| windows.store(y, maxima(windows, x)),
        );
    }

    /// Where each maximum is, as `row * width.input + col`: the first one, or the first NaN. It is -1 if the window
    /// is all padding.
    pub fn max_indices(&self, x: &[f32], indices: &mut [i32]) {
        let Self { window: window @ Window { height, width, .. }, channels } = *self;
        window.check();
        assert!(x.len() == window.input_len(channels) && indices.len() == window.output_len(channels));
        for (at, index) in indices.iter_mut().enumerate() {
            let (channel, col, line) = (at % channels, at / channels % width.output, at / channels / width.output);
            let (row, sample) = (line % height.output, line / height.output);
            let mut best = f32::NEG_INFINITY;
            *index = -1;
            for source_row in height.taps_inside(row).map(|tap| height.source(row, tap) as usize) {
                for source_col in width.taps_inside(col).map(|tap| width.source(col, tap) as usize) {
                    let pixel = source_row * width.input + source_col;
                    let value = x[(sample * height.input * width.input + pixel) * channels + channel];
                    if *index < 0 || value > best || (value.is_nan() && !best.is_nan()) {
                        (*index, best) = (pixel as i32, value);
                    }
                }
            }
        }
    }

    /// Sends each `dy` to the input that [`Self::max_indices`] names, which it finds again.
    pub fn max_gradient(&self, x: &[f32], dy: &[f32], dx: &mut [f32]) {
        assert!(dx.len() == x.len());
        if let Some(halving) = Halving::of(*self) {
            return halving.gradient(x, dy, dx);
        }
        dx.fill(0.0);
        self.walk(
            Placement::Sliding,
            x.len(),
            dy.len(),
            #[inline(always)]
            move |windows| {
                let (best, mut unsent) = (maxima(windows, x), windows.gradients(dy));
                windows.for_each_tap(
                    #[inline(always)]
                    |tap| {
                        let values = tap.load(x);
                        let found: [_; ROWS] = from_fn(|i| values[i].eq(best[i]) | values[i].is_nan());
                        tap.add(dx, from_fn(|i| found[i].keep(unsent[i])));
                        unsent = from_fn(|i| found[i].clear(unsent[i]));
                    },
                );
            },
        );
    }

    /// The average of each window; zero if it is all padding.
    pub fn average(&self, kind: Average, x: &[f32], y: &mut [f32]) {
        self.walk(
            kind.placement(),
            x.len(),
            y.len(),
            #[inline(always)]
            move |windows| {
                let (mut sums, divisor) = ([F32x4::ZERO; ROWS], kind.divisor(windows));
                windows.for_each_tap(
                    #[inline(always)]
                    |tap| sums.iter_mut().zip(tap.load(x)).for_each(|(sum, value)| *sum += value),
                );
                windows.store(y, sums.map(|sum| sum / divisor));
            },
        );
    }

    /// The gradient of [`Self::average`].
    pub fn average_gradient(&self, kind: Average, dy: &[f32], dx: &mut [f32]) {
        dx.fill(0.0);
        self.walk(
            kind.placement(),
            dx.len(),
            dy.len(),
            #[inline(always)]
            move |windows| {
                let divisor = kind.divisor(windows);
                let shares = windows.gradients(dy).map(|dy| dy / divisor);
                windows.for_each_tap(
                    #[inline(always)]
                    |tap| tap.add(dx, shares),
                );
            },
        );
    }

    #[inline(always)]
    fn walk(&self, placement: Placement, x_len: usize, y_len: usize, visit: impl FnMut(&Footprint)) {
        footprint::for_each(&self.window, self.channels, placement, Offsets { x: x_len, y: y_len }, visit);
    }
}

#[inline(always)]
fn maxima(windows: &Footprint, x: &[f32]) -> Pixels {
    let mut best = [F32x4::constant(&f32::NEG_INFINITY); ROWS];
    windows.for_each_tap(
        #[inline(always)]
        |tap| best.iter_mut().zip(tap.load(x)).for_each(|(best, value)| *best = best.larger(value)),
    );
    best
}
