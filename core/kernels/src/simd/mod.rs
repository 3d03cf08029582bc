//! Four `f32` lanes: SIMD128 on WebAssembly, plain Rust elsewhere.
//!
//! Every operation gives the same bits on every target (NaN payloads aside), but for
//! [`F32x4::mul_add`], which may be fused when the `relaxed-simd` target feature is on.

#[cfg(not(target_feature = "simd128"))]
mod portable;
mod span;

#[cfg(target_feature = "simd128")]
use core::arch::wasm32::{self as arch, v128 as Bits};
use core::mem::transmute;
use core::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, MulAssign, Neg, Not, Sub, SubAssign};
#[cfg(not(target_feature = "simd128"))]
use portable::{self as arch, Bits};

pub(crate) use span::{Span, each_span, tail_span, whole_spans};

/// The number of lanes in a vector.
pub const LANES: usize = 4;

/// With `relaxed-simd`, LLVM 22 turns `pmin` and `pmax` into relaxed instructions, which may drop a NaN.
const PSEUDO_MIN_IS_EXACT: bool = !cfg!(target_feature = "relaxed-simd");

/// Four floats. Arithmetic operators also take an `f32` on either side.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct F32x4(Bits);

/// The result of a comparison: each lane is all ones or all zeros.
#[derive(Clone, Copy, Debug)]
pub struct Mask(Bits);

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($($other:ident)?) -> $result:ident = $instruction:ident;)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self $(, $other: impl Into<Self>)?) -> $result {
            $result(arch::$instruction(self.0 $(, $other.into().0)?))
        }
    )+};
}

impl F32x4 {
    pub const ZERO: Self = Self::from_array([0.0; LANES]);
    pub const ONE: Self = Self::from_array([1.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self(arch::f32x4_splat(value))
    }

    /// A constant for a hot loop. V8 builds a literal vector with three instructions at every use; this takes one.
    #[inline(always)]
    pub fn constant(value: &'static f32) -> Self {
        // SAFETY: it reads through a reference. Being volatile stops the compiler from making a literal of it.
        Self::splat(unsafe { core::ptr::read_volatile(value) })
    }

    #[inline(always)]
    pub const fn from_array(lanes: [f32; LANES]) -> Self {
        // SAFETY: both types are 16 bytes of which every pattern is valid.
        unsafe { transmute(lanes) }
    }

    #[inline(always)]
    pub const fn to_array(self) -> [f32; LANES] {
        // SAFETY: both types are 16 bytes of which every pattern is valid.
        unsafe { transmute(self) }
    }

    /// The first four values. Panics if there are fewer.
    #[inline(always)]
    pub fn load(values: &[f32]) -> Self {
        // SAFETY: the slice has four values.
        unsafe { Self::read(values[..LANES].as_ptr()) }
    }

    /// Overwrites the first four values. Panics if there are fewer.
    #[inline(always)]
    pub fn store(self, values: &mut [f32]) {
        // SAFETY: the slice has four values.
        unsafe { self.write(values[..LANES].as_mut_ptr()) }
    }

    /// Up to four values; the missing lanes are zero.
    #[inline(always)]
    pub fn load_partial(values: &[f32]) -> Self {
        Self::load_or(values, 0.0)
    }

    /// Up to four values; the missing lanes are `fill`.
    #[inline(always)]
    pub fn load_or(values: &[f32], fill: f32) -> Self {
        if values.len() >= LANES {
            return Self::load(values);
        }
        let lane = |i: usize| values.get(i).copied().unwrap_or(fill);
        Self::from_array([lane(0), lane(1), lane(2), fill])
    }

    /// Stores as many lanes as fit.
    #[inline(always)]
    pub fn store_partial(self, values: &mut [f32]) {
        if values.len() >= LANES {
            return self.store(values);
        }
        let lanes = self.to_array();
        match values {
            [a] => *a = lanes[0],
            [a, b] => (*a, *b) = (lanes[0], lanes[1]),
            [a, b, c] => (*a, *b, *c) = (lanes[0], lanes[1], lanes[2]),
            _ => {}
        }
    }

    /// # Safety
    /// Four floats must be readable at `from`.
    #[inline(always)]
    pub(crate) unsafe fn read(from: *const f32) -> Self {
        // SAFETY: the caller's promise.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    /// # Safety
    /// Four floats must be writable at `to`.
    #[inline(always)]
    pub(crate) unsafe fn write(self, to: *mut f32) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }

    /// `self * factor + addend`, with one rounding or two.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Into<Self>, addend: impl Into<Self>) -> Self {
        #[cfg(target_feature = "relaxed-simd")]
        return Self(arch::f32x4_relaxed_madd(self.0, factor.into().0, addend.into().0));
        #[cfg(not(target_feature = "relaxed-simd"))]
        return self * factor.into() + addend.into();
    }

    methods! {
        abs() -> F32x4 = f32x4_abs;
        sqrt() -> F32x4 = f32x4_sqrt;
        floor() -> F32x4 = f32x4_floor;
        ceil() -> F32x4 = f32x4_ceil;
        trunc() -> F32x4 = f32x4_trunc;
        /// Rounds to the nearest integer, ties to even.
        nearest() -> F32x4 = f32x4_nearest;
        /// NaN if either is NaN. Several instructions on x86.
        min(other) -> F32x4 = f32x4_min;
        /// NaN if either is NaN. Several instructions on x86.
        max(other) -> F32x4 = f32x4_max;
        eq(other) -> Mask = f32x4_eq;
        ne(other) -> Mask = f32x4_ne;
        lt(other) -> Mask = f32x4_lt;
        le(other) -> Mask = f32x4_le;
        gt(other) -> Mask = f32x4_gt;
        ge(other) -> Mask = f32x4_ge;
    }

    /// `other` if it is smaller, else `self`. So clamping to a constant keeps a NaN.
    #[inline(always)]
    pub fn fast_min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if PSEUDO_MIN_IS_EXACT { Self(arch::f32x4_pmin(self.0, other.0)) } else { other.lt(self).select(other, self) }
    }

    /// `other` if it is larger, else `self`. So clamping to a constant keeps a NaN.
    #[inline(always)]
    pub fn fast_max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if PSEUDO_MIN_IS_EXACT { Self(arch::f32x4_pmax(self.0, other.0)) } else { self.lt(other).select(other, self) }
    }

    /// Like [`Self::max`] but quicker, as it does not order the two zeros.
    #[inline(always)]
    pub(crate) fn larger(self, other: Self) -> Self {
        other.is_nan().poison(self.fast_max(other))
    }

    #[inline(always)]
    pub fn is_nan(self) -> Mask {
        self.ne(self)
    }

    /// The magnitude of `self` with the sign of `sign`.
    #[inline(always)]
    pub fn copysign(self, sign: Self) -> Self {
        Self(arch::v128_bitselect(sign.0, self.0, Self::constant(&-0.0).0))
    }

    /// Zero where the magnitude is below `limit`. WebAssembly cannot flush denormals, which are slow.
    #[inline(always)]
    pub fn flush_below(self, limit: impl Into<Self>) -> Self {
        self.abs().lt(limit).clear(self)
    }

    /// The sum of the lanes, as `(a + c) + (b + d)`.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.fold(Self::add).to_array()[0]
    }

    /// Combines the four lanes with a commutative `f`, and leaves the result in each.
    #[inline(always)]
    pub fn fold(self, f: impl Fn(Self, Self) -> Self) -> Self {
        let pairs = f(self, self.shuffle::<2, 3, 0, 1>(self));
        f(pairs, pairs.shuffle::<1, 0, 3, 2>(pairs))
    }

    /// Applies a scalar function to each lane.
    #[inline(always)]
    pub fn map(self, f: impl FnMut(f32) -> f32) -> Self {
        Self::from_array(self.to_array().map(f))
    }

    /// Transposes a 4 by 4 block.
    #[inline(always)]
    pub fn transpose([a, b, c, d]: [Self; LANES]) -> [Self; LANES] {
        let (ab_low, ab_high) = (a.shuffle::<0, 4, 1, 5>(b), a.shuffle::<2, 6, 3, 7>(b));
        let (cd_low, cd_high) = (c.shuffle::<0, 4, 1, 5>(d), c.shuffle::<2, 6, 3, 7>(d));
        [
            ab_low.shuffle::<0, 1, 4, 5>(cd_low),
            ab_low.shuffle::<2, 3, 6, 7>(cd_low),
            ab_high.shuffle::<0, 1, 4, 5>(cd_high),
            ab_high.shuffle::<2, 3, 6, 7>(cd_high),
        ]
    }

    #[inline(always)]
    fn shuffle<const A: usize, const B: usize, const C: usize, const D: usize>(self, other: Self) -> Self {
        Self(arch::i32x4_shuffle::<A, B, C, D>(self.0, other.0))
    }

    /// The float whose exponent field is the low bits of `self`, and whose fraction is zero.
    #[inline(always)]
    pub(crate) fn low_bits_as_exponent(self) -> Self {
        Self(arch::i32x4_shl(self.0, 23))
    }

    /// Splits a positive normal number into `(m, e)` with `self = m * 2^e` and `low <= m < 2 * low`.
    #[inline(always)]
    pub(crate) fn split_exponent(self, low: Self) -> (Self, Self) {
        let exponent = arch::i32x4_shr(arch::i32x4_sub(self.0, low.0), 23);
        (Self(arch::i32x4_sub(self.0, arch::i32x4_shl(exponent, 23))), Self(arch::f32x4_convert_i32x4(exponent)))
    }
}

impl Mask {
    /// True in the first `count` lanes.
    #[inline(always)]
    pub fn first(count: usize) -> Self {
        F32x4::from_array([0.0, 1.0, 2.0, 3.0]).lt(count as f32)
    }

    /// `yes` in the true lanes and `no` in the others.
    #[inline(always)]
    pub fn select(self, yes: impl Into<F32x4>, no: impl Into<F32x4>) -> F32x4 {
        F32x4(arch::v128_bitselect(yes.into().0, no.into().0, self.0))
    }

    /// `value` in the true lanes and zero in the others.
    #[inline(always)]
    pub fn keep(self, value: impl Into<F32x4>) -> F32x4 {
        F32x4(arch::v128_and(value.into().0, self.0))
    }

    /// Zero in the true lanes and `value` in the others.
    #[inline(always)]
    pub fn clear(self, value: impl Into<F32x4>) -> F32x4 {
        F32x4(arch::v128_andnot(value.into().0, self.0))
    }

    /// NaN in the true lanes and `value` in the others.
    #[inline(always)]
    pub fn poison(self, value: F32x4) -> F32x4 {
        F32x4(arch::v128_or(value.0, self.0))
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        arch::v128_any_true(self.0)
    }
}

impl From<f32> for F32x4 {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self::splat(value)
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $instruction:ident $(, $assign:ident $assign_method:ident)?;)+) => {$(
        impl<T: Into<F32x4>> $operator<T> for F32x4 {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Self(arch::$instruction(self.0, other.into().0))
            }
        }

        impl $operator<F32x4> for f32 {
            type Output = F32x4;
            #[inline(always)]
            fn $method(self, other: F32x4) -> F32x4 {
                F32x4::splat(self).$method(other)
            }
        }

        $(impl<T: Into<F32x4>> $assign<T> for F32x4 {
            #[inline(always)]
            fn $assign_method(&mut self, other: T) {
                *self = self.$method(other);
            }
        })?
    )+};
}

arithmetic! {
    Add add f32x4_add, AddAssign add_assign;
    Sub sub f32x4_sub, SubAssign sub_assign;
    Mul mul f32x4_mul, MulAssign mul_assign;
    Div div f32x4_div;
}

impl Neg for F32x4 {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(arch::f32x4_neg(self.0))
    }
}

impl BitAnd for Mask {
    type Output = Self;
    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(arch::v128_and(self.0, other.0))
    }
}

impl BitOr for Mask {
    type Output = Self;
    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(arch::v128_or(self.0, other.0))
    }
}

impl Not for Mask {
    type Output = Self;
    #[inline(always)]
    fn not(self) -> Self {
        Self(arch::v128_not(self.0))
    }
}
