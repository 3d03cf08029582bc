//! A single row times four panels at once, for a batch of one. It adds in the tile's order, so the bits are the same.

use super::Matrix;
use crate::simd::{F32x4, LANES};
use crate::tile::PANEL;
use core::array::from_fn;

/// The columns that are computed together.
pub const WIDTH: usize = 4 * PANEL;
const VECTORS: usize = WIDTH / LANES;

/// Multiplies the first row of `a` into `c`, whose length is a multiple of [`WIDTH`]. `bias` is empty if there is none.
#[inline(never)]
pub fn multiply(a: Matrix, panels: &[f32], bias: &[f32], accumulate: bool, c: &mut [f32]) {
    assert!(a.rows > 0);
    let depth = a.cols;
    for (index, c) in c.as_chunks_mut::<WIDTH>().0.iter_mut().enumerate() {
        let panels = panels[index * WIDTH * depth..][..WIDTH * depth].as_ptr();
        let mut sums: [F32x4; VECTORS] = match bias.as_chunks::<WIDTH>().0.get(index) {
            Some(bias) => from_fn(|i| F32x4::load(&bias[i * LANES..])),
            None => [F32x4::ZERO; VECTORS],
        };
        for step in 0..depth {
            // SAFETY: the row has `depth` elements, and each of the four panels `depth` rows.
            unsafe {
                let a = F32x4::splat(*a.data.get_unchecked(step * a.col_stride));
                for (panel, [low, high]) in sums.as_chunks_mut().0.iter_mut().enumerate() {
                    let b = panels.add((panel * depth + step) * PANEL);
                    (*low, *high) = (a.mul_add(F32x4::read(b), *low), a.mul_add(F32x4::read(b.add(LANES)), *high));
                }
            }
        }
        for (sum, c) in sums.into_iter().zip(c.as_chunks_mut::<LANES>().0) {
            if accumulate { sum + F32x4::load(c) } else { sum }.store(c);
        }
    }
}
