//! The geometry of a window that slides over channels-last images.

use crate::size;
use core::ops::Range;

/// One spatial axis. Tap `k` of output `o` reads input `o * stride + k * dilation - padding`.
///
/// The caller gives `output`, which implies the padding after the input. So paddings may differ, pooling may round
/// its size up, and trailing inputs may lie in no window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    pub input: usize,
    pub output: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The padding before the input.
    pub padding: usize,
}

impl Axis {
    /// The height of a one-dimensional convolution or pooling.
    pub const UNIT: Self = Self { input: 1, output: 1, kernel: 1, stride: 1, dilation: 1, padding: 0 };

    /// The length of the input with all the padding that a window reads.
    pub(crate) fn bordered(&self) -> usize {
        let reach = size([self.output.saturating_sub(1), self.stride])
            .saturating_add(size([self.kernel - 1, self.dilation]))
            .saturating_add(1);
        reach.max(self.padding.saturating_add(self.input))
    }

    /// The input that a tap of an output reads; outside the image it is negative or too large.
    #[inline(always)]
    pub(crate) fn source(&self, output: usize, tap: usize) -> isize {
        (output * self.stride + tap * self.dilation) as isize - self.padding as isize
    }

    /// The taps of an output that fall inside the image.
    #[inline(always)]
    pub(crate) fn taps_inside(&self, output: usize) -> Range<usize> {
        clip(self.source(output, 0), self.dilation, self.kernel, self.input)
    }

    fn check(&self) {
        assert!(self.kernel > 0 && self.stride > 0 && self.dilation > 0);
        // Positions and strides are then safe to add and to hold as `isize`.
        assert!(self.bordered().max(self.stride).max(self.dilation) <= isize::MAX as usize / 2);
    }
}

/// The `i` below `count` for which `0 <= start + i * step < len`.
#[inline(always)]
pub(crate) fn clip(start: isize, step: usize, count: usize, len: usize) -> Range<usize> {
    let room = (len as isize - start).max(0) as usize;
    let end = if count.saturating_sub(1) * step < room { count } else { room.div_ceil(step) };
    let first = if start >= 0 { 0 } else { start.unsigned_abs().div_ceil(step) };
    first.min(end)..end
}

/// A window over a batch of images: `[batch, height.input, width.input, _]` to
/// `[batch, height.output, width.output, _]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub batch: usize,
    pub height: Axis,
    pub width: Axis,
}

impl Window {
    pub(crate) fn input_len(&self, channels: usize) -> usize {
        size([self.batch, self.height.input, self.width.input, channels])
    }

    pub(crate) fn output_len(&self, channels: usize) -> usize {
        size([self.batch, self.height.output, self.width.output, channels])
    }

    pub(crate) fn taps(&self) -> usize {
        size([self.height.kernel, self.width.kernel])
    }

    pub(crate) fn check(&self) {
        self.height.check();
        self.width.check();
    }
}
