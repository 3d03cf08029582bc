//! The forward pass: per group, the matrix of patches times the packed weights.

use super::Conv;
use super::patches::{Columns, Order, Patches};
use crate::gemm::{self, Matrix};
use crate::tile::{PANEL, line};

/// Pixels that meet a panel while it is in the first-level cache.
const PIXEL_BLOCK: usize = 256;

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
    let outputs = conv.group_outputs();
    for (index, y) in y.chunks_mut(PIXEL_BLOCK * conv.out_channels).enumerate() {
        let pixels = index * PIXEL_BLOCK..index * PIXEL_BLOCK + y.len() / conv.out_channels;
        let mut panels = packed.chunks_exact(conv.patch_len() * PANEL);
        for group in 0..conv.groups {
            let block = patches.part(group, pixels.clone());
            let end = (group + 1) * outputs;
            for (channel, panel) in (group * outputs..end).step_by(PANEL).zip(&mut panels) {
                let bias = line(bias.get(channel..end).unwrap_or_default());
                let to =
                    Columns { data: &mut y[channel..], stride: conv.out_channels, width: PANEL.min(end - channel) };
                block.multiply(panel, Some(bias), to);
            }
        }
    }
}
