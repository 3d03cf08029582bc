//! Numerical kernels: slices in, slices out, no allocation, no knowledge of the graph.
//!
//! - Tensors are dense and row-major, and images are channels-last.
//! - Outputs and scratch may hold anything on entry, and outputs are overwritten. Scratch may be longer than asked.
//! - Any size may be zero. Lengths are asserted: a mismatch is the caller's bug, and panics.
//! - Results depend on the arguments alone. Without `relaxed-simd` they are the same bits on every target.

#![no_std]

mod bands;
pub mod conv;
mod footprint;
pub mod gemm;
mod halving;
pub mod map;
pub mod math;
pub mod norm;
pub mod optim;
pub mod peak;
pub mod pool;
pub mod recurrent;
pub mod reduce;
pub mod simd;
pub mod softmax;
mod tile;
mod transpose;
mod window;

pub use simd::{F32x4, Mask};
pub use transpose::transpose;

/// The number of elements of a shape. It saturates, so that an overflow cannot pass a check of a slice's length.
#[inline]
fn size<const RANK: usize>(shape: [usize; RANK]) -> usize {
    shape.into_iter().fold(1, usize::saturating_mul)
}

/// The rows of a matrix of `width` columns, which may be zero.
#[inline]
fn rows(matrix: &[f32], width: usize) -> impl Iterator<Item = &[f32]> {
    assert!(matrix.len().is_multiple_of(width));
    matrix.chunks_exact(width.max(1))
}

#[inline]
fn rows_mut(matrix: &mut [f32], width: usize) -> impl Iterator<Item = &mut [f32]> {
    assert!(matrix.len().is_multiple_of(width));
    matrix.chunks_exact_mut(width.max(1))
}
