//! Numerical kernels: slices in, slices out, no allocation, no knowledge of the graph.
//!
//! - Tensors are dense and row-major, and images are channels-last.
//! - Outputs and scratch may hold anything on entry, and outputs are overwritten. Scratch may be longer than asked.
//! - Any size may be zero. Lengths are asserted: a mismatch is the caller's bug, and panics.
//! - Results depend on the arguments alone. Without `relaxed-simd` they are the same bits on every target.

#![no_std]

pub mod gemm;
pub mod map;
pub mod math;
pub mod reduce;
pub mod simd;
mod tile;
mod transpose;

pub use simd::{F32x4, Mask};
pub use transpose::transpose;

/// The number of elements of a shape. It saturates, so that an overflow cannot pass a check of a slice's length.
#[inline]
fn size<const RANK: usize>(shape: [usize; RANK]) -> usize {
    shape.into_iter().fold(1, usize::saturating_mul)
}
