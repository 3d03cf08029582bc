//! Convolution with one channel per group, vectorised across the channels. Weights are packed `[taps, channels]`.

use super::Conv;
use crate::bands::Offsets;
use crate::footprint::{self, Footprint, Placement, Tap};
use crate::simd::F32x4;
use crate::tile::ROWS;
use crate::transpose;
use core::ops::Range;

pub fn pack(conv: &Conv, weight: &[f32], packed: &mut [f32]) {
    transpose(weight, conv.groups, conv.window.taps(), packed);
}

/// `bias` is empty if there is none.
pub fn forward(conv: &Conv, x: &[f32], packed: &[f32], bias: &[f32], y: &mut [f32]) {
    walk(
        conv,
        x.len(),
        y.len(),
        #[inline(always)]
        move |windows| {
            let mut sums = [windows.channels_of(bias); ROWS];
            windows.for_each_tap(
                #[inline(always)]
                |tap| {
                    let weight = F32x4::load_partial(&packed[weights_at(conv, windows, &tap)]);
                    sums.iter_mut().zip(tap.load(x)).for_each(|(sum, value)| *sum = value.mul_add(weight, *sum));
                },
            );
            windows.store(y, sums);
        },
    );
}

/// Adds the gradient to `dx`.
pub fn input_gradient(conv: &Conv, dy: &[f32], packed: &[f32], dx: &mut [f32]) {
    walk(
        conv,
        dx.len(),
        dy.len(),
        #[inline(always)]
        move |windows| {
            let gradients = windows.gradients(dy);
            windows.for_each_tap(
                #[inline(always)]
                |tap| {
                    let weight = F32x4::load_partial(&packed[weights_at(conv, windows, &tap)]);
                    tap.add(dx, gradients.map(|dy| dy * weight));
                },
            );
        },
    );
}

pub fn weight_gradient(conv: &Conv, x: &[f32], dy: &[f32], dweight: &mut [f32], scratch: &mut [f32]) {
    let sums = &mut scratch[..dweight.len()];
    sums.fill(0.0);
    let total = &mut *sums;
    walk(
        conv,
        x.len(),
        dy.len(),
        #[inline(always)]
        move |windows| {
            let gradients = windows.gradients(dy);
            windows.for_each_tap(
                #[inline(always)]
                |tap| {
                    let (values, sums) = (tap.load(x), &mut total[weights_at(conv, windows, &tap)]);
                    let sum = (1..ROWS).fold(values[0] * gradients[0], |sum, i| values[i].mul_add(gradients[i], sum));
                    (F32x4::load_partial(sums) + sum).store_partial(sums);
                },
            );
        },
    );
    transpose(sums, conv.window.taps(), conv.groups, dweight);
}

#[inline(always)]
fn walk(conv: &Conv, x_len: usize, y_len: usize, visit: impl FnMut(&Footprint)) {
    footprint::for_each(&conv.window, conv.groups, Placement::Sliding, Offsets { x: x_len, y: y_len }, visit);
}

/// Where a tap's weights are, for a footprint's channels.
#[inline(always)]
fn weights_at(conv: &Conv, windows: &Footprint, tap: &Tap) -> Range<usize> {
    let start = (tap.row * conv.window.width.kernel + tap.col) * conv.groups + windows.channel;
    start..start + windows.lanes()
}
