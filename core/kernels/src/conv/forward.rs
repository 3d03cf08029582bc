//! The forward pass: per group, the matrix of patches times the packed weights.

use super::Conv;
use super::patches::{Order, Patches};
use crate::gemm::{self, Matrix};
use crate::tile::{Line, PANEL, ROWS, Tile, line, rows_from};
use core::array::from_fn;

/// Pixels that meet a panel while it is in the first-level cache.
const PIXEL_BLOCK: usize = 64;

/// The length of one group's packed weights.
pub fn group_len(conv: &Conv) -> usize {
    gemm::packed_len(conv.patch_len(), conv.group_outputs())
}

pub fn pack(conv: &Conv, weight: &[f32], packed: &mut [f32]) {
    let (outputs, len) = (conv.group_outputs(), group_len(conv));
    let weight = Matrix::new(weight, conv.out_channels, conv.patch_len()).transposed();
    for group in 0..conv.groups {
        gemm::pack(weight.col_range(group * outputs..(group + 1) * outputs), &mut packed[group * len..][..len]);
    }
}

/// `bias` is empty if there is none.
pub fn run(conv: &Conv, x: &[f32], packed: &[f32], bias: &[f32], y: &mut [f32], scratch: &mut [f32]) {
    let patches = Patches::new(conv, x, Order::ChannelsFirst, scratch);
    let (inputs, outputs) = (conv.group_inputs(), conv.group_outputs());
    for (pixels, y) in patches.pixels.chunks(PIXEL_BLOCK).zip(y.chunks_mut(PIXEL_BLOCK * conv.out_channels)) {
        let mut panels = packed.chunks_exact(patches.taps.len() * PANEL);
        for group in 0..conv.groups {
            let block = Patches { image: &patches.image[group * inputs..], pixels, taps: patches.taps };
            let end = (group + 1) * outputs;
            for (channel, panel) in (group * outputs..end).step_by(PANEL).zip(&mut panels) {
                let bias = line(bias.get(channel..end).unwrap_or_default());
                let width = PANEL.min(end - channel);
                // SAFETY: the image has moved to a group; `y` has a row of all channels for each pixel.
                unsafe { multiply(&block, panel, bias, y.as_mut_ptr().add(channel), conv.out_channels, width) };
            }
        }
    }
}

/// Multiplies patches by one panel.
///
/// # Safety
/// The patches lie inside their image, the panel has a row per tap, and `y` has `width` floats per pixel, `stride`
/// apart.
#[inline(never)]
unsafe fn multiply(patches: &Patches, panel: &[f32], bias: Line, y: *mut f32, stride: usize, width: usize) {
    let Patches { image, pixels, taps } = *patches;
    for first in (0..pixels.len()).step_by(ROWS) {
        let rows = rows_from(first, pixels.len());
        let mut tile = Tile::repeat(bias);
        // SAFETY: the caller's promise, and the rows are pixels.
        unsafe {
            let patches = from_fn(|i| image.as_ptr().byte_add(*pixels.get_unchecked(rows[i]) as usize));
            tile.gather(patches, taps, panel.as_ptr(), PANEL);
            tile.store(from_fn(|i| y.add(rows[i] * stride)), width, false);
        }
    }
}
