//! Elementary functions on four lanes.
//!
//! Each states its largest relative error over all inputs whose result is a normal number, with or without a fused
//! multiply-add. NaN gives NaN, and zeros and infinities give IEEE 754's results. The polynomials are minimax fits.

use crate::simd::F32x4;
use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// `ln 2` in two parts. The first has nine significant bits, so its product with an exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = (core::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
/// Adding this rounds a small number to an integer, which is left in the low bits with the exponent's bias.
const ROUND: f32 = (3 << 22) as f32 + 127.0;

/// Evaluates a polynomial, highest power first.
#[inline(always)]
fn horner<const N: usize>(x: F32x4, coefficients: [f32; N]) -> F32x4 {
    coefficients[1..].iter().fold(F32x4::splat(coefficients[0]), |sum, &next| sum.mul_add(x, next))
}

/// `(n, p)` with `e^x = 2^n (1 + p)`: for `x = n ln 2 + r` and `|r| <= ln 2 / 2`, `p = e^r - 1`.
#[inline(always)]
fn reduce(x: F32x4) -> (F32x4, F32x4) {
    let n = x.mul_add(LOG2_E, ROUND) - ROUND;
    let r = n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x));
    let tail = horner(r, [0.001_388_251_8, 0.008_366_538, 0.041_667_2, 0.166_665_43, 0.499_999_97]);
    (n, (r * r).mul_add(tail, r))
}

/// `2^n` for an integer `n` in `-126..=127`; 0 at -127 and infinity at 128.
#[inline(always)]
fn power_of_two(n: F32x4) -> F32x4 {
    (n + ROUND).low_bits_as_exponent()
}

/// `e^x`, within 1.5e-7. It underflows gradually.
#[inline]
pub fn exp(x: F32x4) -> F32x4 {
    let (n, p) = reduce(x.fast_max(-105.0).fast_min(89.0));
    // `2^n` itself may be out of range, so it is applied in two halves.
    let half = n.mul_add(0.5, ROUND) - ROUND;
    (p + 1.0) * power_of_two(half) * power_of_two(n - half)
}

/// `e^x` for `x <= 0`, and zero where that would be under 1e-30: a softmax's terms, kept clear of denormals.
#[inline(always)]
pub(crate) fn exp_of_negative(x: F32x4) -> F32x4 {
    const LOWEST: f32 = -69.0;
    let (n, p) = reduce(x.fast_max(LOWEST));
    let scale = power_of_two(n);
    x.lt(LOWEST).clear(scale.mul_add(p, scale))
}

/// `e^x - 1`, within 2.5e-7.
#[inline]
pub fn expm1(x: F32x4) -> F32x4 {
    let (n, p) = reduce(x.fast_max(-20.0).fast_min(89.0));
    // Halved, since `2^128` is out of range. Tiny inputs are their own result, and would lose a bit.
    let half = power_of_two(n - 1.0);
    x.abs().lt(1e-8).select(x, half.mul_add(p, half - 0.5) * 2.0)
}

/// `1 / (1 + e^-x)`, within 2.5e-7.
#[inline]
pub fn sigmoid(x: F32x4) -> F32x4 {
    let (n, p) = reduce((-x).fast_max(-20.0).fast_min(89.0));
    1.0 / power_of_two(n).mul_add(p + 1.0, 1.0)
}

/// The hyperbolic tangent, within 3e-7.
#[inline]
pub fn tanh(x: F32x4) -> F32x4 {
    // tanh |x| = m / (m + 2) for m = e^(2|x|) - 1, which does not cancel near zero.
    let magnitude = x.abs().fast_min(10.0);
    let (n, p) = reduce(magnitude + magnitude);
    let scale = power_of_two(n);
    let m = scale.mul_add(p, scale - 1.0);
    (m / (m + 2.0)).copysign(x)
}

/// The natural logarithm, within 1.5e-7.
#[inline]
pub fn log(x: F32x4) -> F32x4 {
    let denormal = x.lt(f32::MIN_POSITIVE);
    let (m, e) = denormal.select(x * (1 << 23) as f32, x).split_exponent(FRAC_1_SQRT_2);
    // With f = m - 1 and s = f / (2 + f), log m = 2 atanh s = 2s + s R(s²) = f - s (f - R(s²)).
    let f = m - 1.0;
    let s = f / (f + 2.0);
    let rest = s * s * horner(s * s, [2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0]);
    let finite = (e - denormal.keep(23.0)).mul_add(LN_2, s.mul_add(rest - f, f));
    let special = x.eq(0.0).select(f32::NEG_INFINITY, x.lt(0.0).poison(x));
    (x.gt(0.0) & x.lt(f32::INFINITY)).select(finite, special)
}

/// `log(1 + x)`, within 2.5e-7.
#[inline]
pub fn log1p(x: F32x4) -> F32x4 {
    // `u - 1` is exactly the part of `x` that the rounded sum kept, and `log(u) / (u - 1)` varies slowly.
    let u = x + 1.0;
    (u.eq(1.0) | u.eq(f32::INFINITY)).select(x, log(u) * (x / (u - 1.0)))
}

/// The error function, within 2e-7.
#[inline]
pub fn erf(x: F32x4) -> F32x4 {
    /// `erf(x) / x - 1` in `x²`, for `|x| < 1`.
    const NEAR: [f32; 7] =
        [7.853_861e-5, -8.010_194e-4, 0.005_188_327_7, -0.026_853_813, 0.112_835_854, -0.376_126_26, 0.128_379_17];
    /// `log(1 - erf x)` in `x - 1`, for `1 <= x <= 4`.
    const FAR: [f32; 7] =
        [1.545_357_7e-4, -0.001_715_264_7, 0.009_751_996, -0.041_426_238, -0.843_134_94, -2.638_965_6, -1.849_605_6];
    let magnitude = x.abs().fast_min(4.0);
    let near = magnitude.mul_add(horner(magnitude * magnitude, NEAR), magnitude);
    let far = 1.0 - exp_of_negative(horner(magnitude - 1.0, FAR));
    magnitude.lt(1.0).select(near, far).copysign(x)
}
