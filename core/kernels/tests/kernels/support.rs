//! Random cases and comparisons.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use gradloom_kernels::gemm::{self, Matrix};

// A plain `#[test]` is silently skipped on WebAssembly.
#[cfg(not(target_arch = "wasm32"))]
pub use std::prelude::v1::test;
#[cfg(target_arch = "wasm32")]
pub use wasm_bindgen_test::wasm_bindgen_test as test;

/// SplitMix64.
pub struct Random(u64);

/// One generator per case.
pub fn cases(count: u64) -> impl Iterator<Item = Random> {
    (0..count).map(Random::new)
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
    }

    pub fn int(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.bits() as usize % (range.end() - range.start() + 1)
    }

    pub fn coin(&mut self) -> bool {
        self.bits() & 1 == 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.int(0..=choices.len() - 1)]
    }

    /// Values in `[-1, 1)`.
    pub fn floats(&mut self, len: usize) -> Vec<f32> {
        (0..len).map(|_| (self.bits() >> 8) as f32 / (1 << 23) as f32 - 1.0).collect()
    }

    /// Small integers. Sums of their products are exact, so linear kernels must match to the bit.
    pub fn integers(&mut self, len: usize) -> Vec<f32> {
        (0..len).map(|_| self.int(0..=8) as f32 - 4.0).collect()
    }

    pub fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.coin().then(|| make(self))
    }
}

/// What outputs and scratch hold on entry.
pub fn garbage(len: usize) -> Vec<f32> {
    vec![f32::NAN; len]
}

pub fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn packed(matrix: Matrix, k: usize, n: usize) -> Vec<f32> {
    let mut packed = garbage(gemm::packed_len(k, n));
    gemm::pack(matrix, &mut packed);
    packed
}

/// The gradient of `f` at `x`, by central differences.
pub fn numeric_gradient(x: &[f64], f: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    const STEP: f64 = 1e-6;
    let moved = |index: usize, by: f64| {
        let mut x = x.to_vec();
        x[index] += by;
        f(&x)
    };
    (0..x.len()).map(|index| (moved(index, STEP) - moved(index, -STEP)) / (2.0 * STEP)).collect()
}

/// Asserts that each value is within `tolerance` of the expected one, relatively where that is above one.
#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f64], tolerance: f64, case: impl Debug) {
    assert_eq!(actual.len(), expected.len(), "{case:?}");
    for (index, (actual, &expected)) in widen(actual).into_iter().zip(expected).enumerate() {
        let same = actual == expected || (actual.is_nan() && expected.is_nan());
        let close = expected.is_finite() && (actual - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(same || close, "element {index} is {actual}, not {expected}, in {case:?}");
    }
}

#[track_caller]
pub fn assert_exact(actual: &[f32], expected: &[f64], case: impl Debug) {
    assert_close(actual, expected, 0.0, case);
}
