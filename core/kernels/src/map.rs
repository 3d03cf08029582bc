//! Element-wise closures over slices, in place.
//!
//! A closure is compiled once, into a loop over whole vectors; shared code runs that loop again on a padded copy of
//! the tail. So a closure also sees zero lanes that are not in the data, and its results there are dropped.

use crate::simd::{F32x4, LANES};

type Vector = [f32; LANES];
type Loop<'a> = &'a dyn Fn(&mut [Vector], &[Vector], &[Vector]);

/// `data[i] = f(data[i])`.
#[inline]
pub fn map(data: &mut [f32], f: impl Fn(F32x4) -> F32x4) {
    run(data, &[], &[], &|data, _, _| {
        for x in data {
            f(F32x4::load(x)).store(x);
        }
    });
}

/// `data[i] = f(data[i], other[i])`. The lengths must be equal.
#[inline]
pub fn zip(data: &mut [f32], other: &[f32], f: impl Fn(F32x4, F32x4) -> F32x4) {
    assert!(data.len() == other.len());
    run(data, other, &[], &|data, other, _| {
        for (x, other) in data.iter_mut().zip(other) {
            f(F32x4::load(x), F32x4::load(other)).store(x);
        }
    });
}

/// `data[i] = f(data[i], a[i], b[i])`. The lengths must be equal.
#[inline]
pub fn zip3(data: &mut [f32], a: &[f32], b: &[f32], f: impl Fn(F32x4, F32x4, F32x4) -> F32x4) {
    assert!(data.len() == a.len() && data.len() == b.len());
    run(data, a, b, &|data, a, b| {
        for ((x, a), b) in data.iter_mut().zip(a).zip(b) {
            f(F32x4::load(x), F32x4::load(a), F32x4::load(b)).store(x);
        }
    });
}

#[inline(never)]
fn run(data: &mut [f32], a: &[f32], b: &[f32], vectors: Loop) {
    let ((data, tail), (a, a_tail), (b, b_tail)) = (data.as_chunks_mut(), a.as_chunks(), b.as_chunks());
    vectors(data, a, b);
    if !tail.is_empty() {
        let padded = |tail: &[f32]| [F32x4::load_partial(tail).to_array()];
        let mut last = padded(tail);
        vectors(&mut last, &padded(a_tail), &padded(b_tail));
        F32x4::from_array(last[0]).store_partial(tail);
    }
}
