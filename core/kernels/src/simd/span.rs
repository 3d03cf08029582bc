//! Loops over rows of equal length, a vector at a time.

use super::{F32x4, LANES, Mask};

/// The place of one vector in a row.
#[derive(Clone, Copy)]
pub enum Span {
    /// The whole vector with this index.
    Whole(usize),
    /// The one to three values after the last whole vector.
    Tail,
}

/// Calls a closure with each [`Span`] of a row of `len` values.
///
/// The closure is compiled twice, so that the loop over whole vectors has no branch for the tail, and no bounds
/// checks on rows that are known to be `len` long.
macro_rules! each_span {
    ($len:expr, $visit:expr) => {{
        let len = $len;
        $crate::simd::whole_spans(len, $visit);
        $crate::simd::tail_span(len, $visit);
    }};
}
pub(crate) use each_span;

#[inline(always)]
pub fn whole_spans(len: usize, mut visit: impl FnMut(Span)) {
    for index in 0..len / LANES {
        visit(Span::Whole(index));
    }
}

#[inline(always)]
pub fn tail_span(len: usize, visit: impl FnOnce(Span)) {
    if !len.is_multiple_of(LANES) {
        visit(Span::Tail);
    }
}

impl Span {
    /// Lanes beyond the row are zero.
    #[inline(always)]
    pub fn get(self, row: &[f32]) -> F32x4 {
        self.get_or(row, 0.0)
    }

    #[inline(always)]
    pub fn get_or(self, row: &[f32], fill: f32) -> F32x4 {
        let (vectors, tail) = row.as_chunks::<LANES>();
        match self {
            Self::Whole(index) => F32x4::load(&vectors[index]),
            Self::Tail => F32x4::load_or(tail, fill),
        }
    }

    #[inline(always)]
    pub fn set(self, row: &mut [f32], value: F32x4) {
        let (vectors, tail) = row.as_chunks_mut::<LANES>();
        match self {
            Self::Whole(index) => value.store(&mut vectors[index]),
            Self::Tail => value.store_partial(tail),
        }
    }

    /// Zeroes the lanes of `value` that are beyond a row of `len` values.
    #[inline(always)]
    pub fn trim(self, len: usize, value: F32x4) -> F32x4 {
        match self {
            Self::Whole(_) => value,
            Self::Tail => Mask::first(len % LANES).keep(value),
        }
    }
}
