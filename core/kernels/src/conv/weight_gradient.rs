//! The weight gradient: the forward loop with its two tables swapped, `patchesᵀ dy`.

use super::Conv;
use super::patches::{self, Columns, Order, Patches};
use crate::gemm::{self, Matrix};
use crate::simd::{F32x4, LANES};
use crate::size;
use crate::tile::PANEL;
use core::array::from_fn;

/// Pixels that are summed at a time, so that their patches and gradients stay in the first-level cache.
const PIXEL_BLOCK: usize = 256;

pub fn scratch_len(conv: &Conv) -> usize {
    patches::scratch_len(conv)
        .saturating_add(size([PIXEL_BLOCK, PANEL]))
        .saturating_add(size([conv.patch_len(), PANEL]))
}

pub fn run(conv: &Conv, x: &[f32], dy: &[f32], dweight: &mut [f32], scratch: &mut [f32]) {
    let (inputs, outputs, patch_len) = (conv.group_inputs(), conv.group_outputs(), conv.patch_len());
    let (panel, scratch) = scratch.split_at_mut(PIXEL_BLOCK * PANEL);
    let (sums, scratch) = scratch.split_at_mut(patch_len * PANEL);
    let patches = Patches::new(conv, x, Order::ChannelsLast, scratch);
    for group in 0..conv.groups {
        let end = (group + 1) * outputs;
        for channel in (group * outputs..end).step_by(PANEL) {
            let channels = channel..end.min(channel + PANEL);
            sums.fill(0.0);
            for (index, dy) in dy.chunks(PIXEL_BLOCK * conv.out_channels).enumerate() {
                let pixels = index * PIXEL_BLOCK..index * PIXEL_BLOCK + dy.len() / conv.out_channels;
                let panel = if conv.out_channels == PANEL && channels.len() == PANEL {
                    dy
                } else {
                    let panel = &mut panel[..pixels.len() * PANEL];
                    gemm::pack(Matrix::new(dy, pixels.len(), conv.out_channels).col_range(channels.clone()), panel);
                    panel
                };
                let to = Columns { data: sums, stride: PANEL, width: channels.len().next_multiple_of(LANES) };
                patches.part(group, pixels).transposed().multiply(panel, None, to);
            }
            unpack(sums, inputs, &mut dweight[channels.start * patch_len..channels.end * patch_len]);
        }
    }
}

/// Turns `sums: [taps, inputs, PANEL]` into `dweight: [up to PANEL, inputs, taps]`.
fn unpack(sums: &[f32], inputs: usize, dweight: &mut [f32]) {
    let sums = sums.as_chunks::<PANEL>().0;
    let (patch_len, taps) = (sums.len(), sums.len() / inputs);
    let mut order = (0..inputs).flat_map(|input| (0..taps).map(move |tap| &sums[tap * inputs + input]));
    for at in (0..patch_len).step_by(LANES) {
        let rows: [_; LANES] = from_fn(|_| order.next().unwrap_or(&[0.0; PANEL]));
        for (half, dweight) in dweight.chunks_mut(LANES * patch_len).enumerate() {
            let columns = F32x4::transpose(rows.map(|row| F32x4::load(&row[half * LANES..])));
            for (column, dweight) in columns.into_iter().zip(dweight.chunks_mut(patch_len)) {
                column.store_partial(&mut dweight[at..]);
            }
        }
    }
}
