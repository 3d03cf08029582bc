//! The walk that pooling and depthwise convolution share: four output pixels by four channels at a time, over the
//! inputs under their windows.

use crate::bands::{self, Block, Offsets, Positions};
use crate::simd::{F32x4, LANES};
use crate::tile::ROWS;
use crate::window::{Axis, Window};
use core::array::from_fn;
use core::ops::Range;
use core::slice;

/// A vector of channels for each of a footprint's pixels.
pub type Pixels = [F32x4; ROWS];

/// How outputs are placed over inputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    /// As the [`Axis`] says.
    Sliding,
    /// Output `o` covers inputs `floor(o * input / output)..ceil((o + 1) * input / output)`.
    Adaptive,
}

/// What the window of one output covers along one axis.
#[derive(Clone, PartialEq)]
pub struct Extent {
    /// The taps inside the image.
    pub taps: Range<usize>,
    /// The number of taps inside the image with `padding` on both sides.
    pub padded: usize,
    /// The distance between taps, in floats.
    step: usize,
}

impl Extent {
    /// Also returns the input under the first tap. Neighbouring inputs are `unit` floats apart.
    fn new(axis: &Axis, placement: Placement, output: usize, unit: usize) -> (Self, usize) {
        if placement == Placement::Adaptive {
            let (output, inputs, outputs) = (output as u64, axis.input as u64, axis.output as u64);
            let first = output * inputs / outputs;
            let count = (((output + 1) * inputs).div_ceil(outputs) - first) as usize;
            return (Self { taps: 0..count, padded: count, step: unit }, first as usize);
        }
        let taps = axis.taps_inside(output);
        let padded = Axis { input: axis.input + 2 * axis.padding, padding: 0, ..*axis }.taps_inside(output).len();
        let first = axis.source(output, taps.start) as usize;
        (Self { taps, padded, step: axis.dilation.wrapping_mul(unit) }, first)
    }
}

/// Calls `visit` with runs of outputs that have one extent and are evenly spaced over the inputs.
fn for_each_band(axis: &Axis, placement: Placement, unit: Offsets, visit: &mut dyn FnMut(&Extent, Positions)) {
    let mut output = 0;
    while output < axis.output {
        let (extent, input) = Extent::new(axis, placement, output, unit.x);
        let stride = if placement == Placement::Adaptive { axis.input / axis.output } else { axis.stride };
        let continues = |len: &usize| {
            Extent::new(axis, placement, output + len, unit.x) == (extent.clone(), input.wrapping_add(len * stride))
        };
        let len = 1 + (1..axis.output - output).take_while(continues).count();
        let first = Offsets { x: input.wrapping_mul(unit.x), y: output * unit.y };
        visit(&extent, Positions { first, step: Offsets { x: stride.wrapping_mul(unit.x), y: unit.y }, len });
        output += len;
    }
}

/// Calls `visit` with footprints that cover each element of `y` once. It checks the window and the two lengths.
///
/// `visit` should be inlined, so that whole vectors of channels get code of their own.
#[inline(always)]
pub fn for_each(
    window: &Window,
    channels: usize,
    placement: Placement,
    lens: Offsets,
    mut visit: impl FnMut(&Footprint),
) {
    for_each_block(window, channels, placement, lens, &mut move |rows, cols, block| {
        for (index, &pixels) in block.quads.iter().enumerate() {
            let distinct = block.len - index * ROWS;
            let footprint = |channel, lanes| Footprint { rows, cols, channel, lanes, pixels, distinct, lens };
            for vector in 0..channels / LANES {
                visit(&footprint(vector * LANES, LANES));
            }
            if !channels.is_multiple_of(LANES) {
                visit(&footprint(channels / LANES * LANES, channels % LANES));
            }
        }
    });
}

type VisitBlock<'a> = &'a mut dyn FnMut(&Extent, &Extent, Block);

#[inline(never)]
fn for_each_block(window: &Window, channels: usize, placement: Placement, lens: Offsets, visit: VisitBlock) {
    window.check();
    assert!(lens.x == window.input_len(channels) && lens.y == window.output_len(channels));
    if lens.y == 0 {
        return;
    }
    let samples = Positions::samples(window.batch, lens.x, lens.y);
    let row = Offsets { x: window.width.input.wrapping_mul(channels), y: window.width.output * channels };
    for_each_band(&window.height, placement, row, &mut |row_extent, rows| {
        for_each_band(&window.width, placement, Offsets { x: channels, y: channels }, &mut |col_extent, cols| {
            bands::for_each_block([samples, rows, cols], &mut |block| visit(row_extent, col_extent, block));
        });
    });
}

/// Up to four channels of four output pixels whose windows are clipped alike. The last pixel may be repeated.
// Unchecked access relies on the `lanes` channels of each pixel lying inside a `y` of length `lens.y`, and those of
// each of its taps inside an `x` of length `lens.x`.
pub struct Footprint<'a> {
    pub rows: &'a Extent,
    pub cols: &'a Extent,
    pub channel: usize,
    lanes: usize,
    pixels: [Offsets; ROWS],
    distinct: usize,
    lens: Offsets,
}

/// One tap of a [`Footprint`]'s windows.
pub struct Tap<'a> {
    pub row: usize,
    pub col: usize,
    footprint: &'a Footprint<'a>,
    offset: usize,
}

impl Footprint<'_> {
    /// The number of channels.
    #[inline(always)]
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// Visits the taps inside the image, row by row.
    #[inline(always)]
    pub fn for_each_tap(&self, mut visit: impl FnMut(Tap)) {
        let mut row_offset = self.channel;
        for row in self.rows.taps.clone() {
            let mut offset = row_offset;
            for col in self.cols.taps.clone() {
                visit(Tap { row, col, footprint: self, offset });
                offset = offset.wrapping_add(self.cols.step);
            }
            row_offset = row_offset.wrapping_add(self.rows.step);
        }
    }

    /// The footprint's channels of a vector with a value per channel; zero if it is empty.
    #[inline(always)]
    pub fn channels_of(&self, values: &[f32]) -> F32x4 {
        F32x4::load_partial(values.get(self.channel..).unwrap_or_default())
    }

    /// The outputs' gradients. Repeats of a pixel get zero, so that each counts once.
    #[inline(always)]
    pub fn gradients(&self, dy: &[f32]) -> Pixels {
        assert!(dy.len() == self.lens.y);
        // SAFETY: the footprint's invariant.
        let mut values = unsafe { self.read(dy.as_ptr().add(self.channel), |pixel| pixel.y) };
        if self.distinct < ROWS {
            values = from_fn(|i| if i < self.distinct { values[i] } else { F32x4::ZERO });
        }
        values
    }

    #[inline(always)]
    pub fn store(&self, y: &mut [f32], values: Pixels) {
        assert!(y.len() == self.lens.y);
        let y = y.as_mut_ptr().wrapping_add(self.channel);
        for (pixel, value) in self.pixels.into_iter().zip(values) {
            // SAFETY: the footprint's invariant; one slice is alive at a time.
            value.store_partial(unsafe { slice::from_raw_parts_mut(y.add(pixel.y), self.lanes) });
        }
    }

    /// # Safety
    /// `lanes` floats must be readable at each pixel's `offset` from `base`.
    #[inline(always)]
    unsafe fn read(&self, base: *const f32, offset: impl Fn(Offsets) -> usize) -> Pixels {
        let mut values = [F32x4::ZERO; ROWS];
        for (value, pixel) in values.iter_mut().zip(self.pixels) {
            // SAFETY: the caller's promise.
            *value =
                F32x4::load_partial(unsafe { slice::from_raw_parts(base.wrapping_add(offset(pixel)), self.lanes) });
        }
        values
    }
}

impl Tap<'_> {
    /// The inputs under the tap.
    #[inline(always)]
    pub fn load(&self, x: &[f32]) -> Pixels {
        assert!(x.len() == self.footprint.lens.x);
        // SAFETY: the footprint's invariant.
        unsafe { self.footprint.read(x.as_ptr().wrapping_add(self.offset), |pixel| pixel.x) }
    }

    /// Adds to the gradients of the inputs under the tap.
    #[inline(always)]
    pub fn add(&self, dx: &mut [f32], values: Pixels) {
        assert!(dx.len() == self.footprint.lens.x);
        let dx = dx.as_mut_ptr().wrapping_add(self.offset);
        for (pixel, value) in self.footprint.pixels.into_iter().zip(values) {
            // SAFETY: the footprint's invariant; one slice is alive at a time.
            let dx = unsafe { slice::from_raw_parts_mut(dx.add(pixel.x), self.footprint.lanes) };
            (F32x4::load_partial(dx) + value).store_partial(dx);
        }
    }
}
