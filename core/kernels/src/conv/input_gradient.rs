//! The input gradient, as a gather that multiplies no padding and no gaps between strides.
//!
//! Along an axis, input `i` takes from output `o` through tap `k` when `o * stride + k * dilation = i + padding`.
//! Inputs that use the same taps form a [`Band`]; the pixels where two bands cross, in all samples, share tiles.

use super::{Axis, Conv};
use crate::bands::{self, Block, Offsets, Positions};
use crate::gemm;
use crate::size;
use crate::tile::{Line, PANEL, Strided, Tile, line};
use crate::window::clip;

/// The length of one group's packed weights.
pub fn group_len(conv: &Conv) -> usize {
    gemm::packed_len(size([conv.window.taps(), conv.group_outputs()]), conv.group_inputs())
}

/// Packs into `[groups, inputs / PANEL, flipped taps, outputs, PANEL]`. Flipped taps meet outputs in rising order.
pub fn pack(conv: &Conv, weight: &[f32], packed: &mut [f32]) {
    let (inputs, outputs, taps) = (conv.group_inputs(), conv.group_outputs(), conv.window.taps());
    packed.fill(0.0);
    if weight.is_empty() {
        return;
    }
    for (weight, packed) in weight.chunks_exact(outputs * inputs * taps).zip(packed.chunks_exact_mut(group_len(conv))) {
        let packed = packed.as_chunks_mut::<PANEL>().0;
        for (output, weight) in weight.chunks_exact(inputs * taps).enumerate() {
            for (input, weight) in weight.chunks_exact(taps).enumerate() {
                let first = input / PANEL * taps * outputs + output;
                for (tap, &weight) in weight.iter().rev().enumerate() {
                    packed[first + tap * outputs][input % PANEL] = weight;
                }
            }
        }
    }
}

/// Inputs `input + j * stride`, for `j < len`, each of which takes from outputs `output + j + t * output_step`
/// through flipped taps `tap + t * tap_step`, for `t < taps`. All of those exist.
#[derive(Clone, Copy)]
struct Band {
    input: usize,
    len: usize,
    output: usize,
    output_step: usize,
    tap: usize,
    tap_step: usize,
    taps: usize,
}

impl Band {
    /// Each input, with the output of its first tap, given the distance between neighbours in each image.
    fn positions(self, stride: usize, unit: Offsets) -> Positions {
        let first = Offsets { x: self.input * unit.x, y: self.output.wrapping_mul(unit.y) };
        Positions { first, step: Offsets { x: stride.wrapping_mul(unit.x), y: unit.y }, len: self.len }
    }
}

/// Calls `visit` with bands that cover each input once.
fn for_each_band(axis: Axis, visit: &mut dyn FnMut(Band)) {
    let common = gcd(axis.stride, axis.dilation);
    let (tap_step, output_step) = (axis.stride / common, axis.dilation / common);
    for phase in 0..axis.stride.min(axis.input) {
        // Flipped tap `u` reaches the phase's first input from the output `(reach + u * dilation) / stride`.
        let reach = (phase + axis.padding) as isize - ((axis.kernel - 1) * axis.dilation) as isize;
        let scaled_output = |tap: usize| reach + (tap * axis.dilation) as isize;
        let stride = axis.stride as isize;
        let first_tap = (0..axis.kernel).find(|&tap| scaled_output(tap) % stride == 0).unwrap_or(axis.kernel);
        let (first_output, count) = (scaled_output(first_tap) / stride, (axis.kernel - first_tap).div_ceil(tap_step));
        let used = |j: usize| clip(first_output + j as isize, output_step, count, axis.output);

        let (mut j, inputs) = (0, (axis.input - phase).div_ceil(axis.stride));
        while j < inputs {
            let taps = used(j);
            let len = 1 + (j + 1..inputs).take_while(|&next| used(next) == taps).count();
            let output = (first_output + (j + taps.start * output_step) as isize).max(0) as usize;
            let (input, tap) = (phase + j * axis.stride, first_tap + taps.start * tap_step);
            visit(Band { input, len, output, output_step, tap, tap_step, taps: taps.len() });
            j += len;
        }
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// One of the two loops over a pixel's taps, with its steps in floats.
#[derive(Clone, Copy)]
struct Loop {
    count: usize,
    dy_step: usize,
    weight_step: usize,
}

/// The taps shared by the pixels where two bands cross. Each is a run of `run` neighbours in `dy`.
struct Taps {
    rows: Loop,
    cols: Loop,
    run: usize,
    first_weight: usize,
}

impl Taps {
    fn new(conv: &Conv, rows: Band, cols: Band) -> Self {
        let (outputs, width) = (conv.group_outputs(), conv.window.width);
        // A step is only taken, and only sure not to overflow, when there is a second tap.
        let along = |band: Band, dy_unit: usize, weight_unit: usize| Loop {
            count: band.taps,
            dy_step: band.output_step.wrapping_mul(dy_unit),
            weight_step: band.tap_step.wrapping_mul(weight_unit),
        };
        let (tap, tap_row) = (outputs * PANEL, width.kernel * outputs * PANEL);
        let mut taps = Self {
            rows: along(rows, width.output * conv.out_channels, tap_row),
            cols: along(cols, conv.out_channels, tap),
            run: outputs,
            first_weight: rows.tap.wrapping_mul(tap_row).wrapping_add(cols.tap.wrapping_mul(tap)),
        };
        if conv.groups == 1 && cols.output_step == 1 && cols.tap_step == 1 {
            (taps.run, taps.cols.count) = (outputs * cols.taps, 1);
        }
        taps
    }
}

/// `bias` is empty if there is none.
pub fn run(conv: &Conv, dy: &[f32], packed: &[f32], bias: &[f32], dx: &mut [f32]) {
    let (height, width) = (conv.window.height, conv.window.width);
    let (inputs, outputs) = (conv.group_inputs(), conv.group_outputs());
    let panel_len = conv.window.taps() * outputs * PANEL;
    let samples = Positions::samples(conv.window.batch, dx.len(), dy.len());
    let mut flush = |taps: &Taps, pixels: Block| {
        let mut panel = packed.as_ptr();
        for group in 0..conv.groups {
            let (dy, end) = (&dy[group * outputs..], (group + 1) * inputs);
            for channel in (group * inputs..end).step_by(PANEL) {
                let bias = line(bias.get(channel..end).unwrap_or_default());
                // SAFETY: the pixels and taps come from bands, which hold only inputs, outputs and taps that exist,
                // and `packed` has a panel for each turn of these loops.
                unsafe {
                    gather(taps, pixels, dy, panel, bias, &mut dx[channel..], PANEL.min(end - channel));
                    panel = panel.add(panel_len);
                }
            }
        }
    };
    let pixel = Offsets { x: conv.in_channels, y: conv.out_channels };
    let row = Offsets { x: width.input * pixel.x, y: width.output * pixel.y };
    for_each_band(height, &mut |rows| {
        for_each_band(width, &mut |cols| {
            let grid = [samples, rows.positions(height.stride, row), cols.positions(width.stride, pixel)];
            let taps = Taps::new(conv, rows, cols);
            bands::for_each_block(grid, &mut |pixels| flush(&taps, pixels));
        });
    });
}

/// Computes `width` channels of each pixel.
///
/// # Safety
/// Every tap of every pixel lies inside `dy` and the panel, and `dx` has `width` floats at each pixel.
#[inline(never)]
unsafe fn gather(taps: &Taps, pixels: Block, dy: &[f32], panel: *const f32, bias: Line, dx: &mut [f32], width: usize) {
    let (panel, dx) = (panel.wrapping_add(taps.first_weight), dx.as_mut_ptr());
    for pixels in pixels.quads {
        let mut tile = Tile::repeat(bias);
        for row in 0..taps.rows.count {
            for col in 0..taps.cols.count {
                let offset = row * taps.rows.dy_step + col * taps.cols.dy_step;
                let weights = panel.wrapping_add(row * taps.rows.weight_step + col * taps.cols.weight_step);
                let rows = pixels.map(|pixel| dy.as_ptr().wrapping_add(offset.wrapping_add(pixel.y)));
                // SAFETY: the caller's promise.
                unsafe { tile.add_product(Strided { rows, stride: 1 }, weights, taps.run, width) };
            }
        }
        // SAFETY: the caller's promise.
        unsafe { tile.store(pixels.map(|pixel| dx.add(pixel.x)), width, false) };
    }
}
