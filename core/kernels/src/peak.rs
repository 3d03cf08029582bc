//! The core's limit: multiply-adds on registers alone, which no kernel that touches memory can beat.

use crate::simd::{F32x4, LANES};
use core::hint::black_box;

/// Independent sums: enough to hide the latency of two pipes, and few enough for sixteen registers.
const CHAINS: usize = 12;

/// Spends time on `rounds` rounds, and returns their floating-point operations.
#[inline(never)]
pub fn spin(rounds: u32) -> f64 {
    let [factor, addend] = black_box([0.5, 1.0].map(F32x4::splat));
    let mut sums = black_box([F32x4::ONE; CHAINS]);
    for _ in 0..rounds {
        sums = sums.map(|sum| sum.mul_add(factor, addend));
    }
    black_box(sums.into_iter().fold(F32x4::ZERO, |total, sum| total + sum));
    f64::from(rounds) * (2 * CHAINS * LANES) as f64
}
