//! Elementary functions on four lanes.
//!
//! Each states a bound on its relative error where the result is a normal number, with or without a fused
//! multiply-add; tests check it on an even sample of all floats. NaN gives NaN, and zeros and infinities give
//! IEEE 754's results. The polynomials are minimax fits.

use crate::simd::F32x4;
use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// `ln 2` in two parts. The first has nine significant bits, so its product with an exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = (core::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
/// Adding this rounds a small number to an integer, which is left in the low bits with the exponent's bias.
const ROUND: f32 = (3 << 22) as f32 + 127.0;

#[inline(always)]
fn k(value: &'static f32) -> F32x4 {
    F32x4::constant(value)
}

/// Evaluates a polynomial, highest power first.
#[inline(always)]
fn horner<const N: usize>(x: F32x4, coefficients: &'static [f32; N]) -> F32x4 {
    coefficients[1..].iter().fold(k(&coefficients[0]), |sum, next| sum.mul_add(x, k(next)))
}

/// `e^x` as `2^n (1 + p)`: for `x = n ln 2 + r` and `|r| <= ln 2 / 2`, `p = e^r - 1`.
struct Exponential {
    n: F32x4,
    /// `2^n` for `n` in `-126..=127`, and meaningless for any other.
    scale: F32x4,
    p: F32x4,
}

impl Exponential {
    #[inline(always)]
    fn of(x: F32x4) -> Self {
        let round = k(&ROUND);
        let biased = x.mul_add(k(&LOG2_E), round);
        let n = biased - round;
        let r = n.mul_add(k(&-LN_2_LOW), n.mul_add(k(&-LN_2_HIGH), x));
        // Estrin's scheme: the length of the chain of dependent operations is what limits the speed.
        let square = r * r;
        let low = square.mul_add(horner(r, &[0.166_665_43, 0.499_999_97]), r);
        let high = horner(r, &[0.001_388_251_8, 0.008_366_538, 0.041_667_2]);
        Self { n, scale: biased.low_bits_as_exponent(), p: (square * square).mul_add(high, low) }
    }

    #[inline(always)]
    fn value(self) -> F32x4 {
        self.scale.mul_add(self.p, self.scale)
    }
}

/// `2^n` for an integer `n` in `-126..=127`.
#[inline(always)]
fn power_of_two(n: F32x4) -> F32x4 {
    (n + k(&ROUND)).low_bits_as_exponent()
}

/// `e^x`, within 1.5e-7. It underflows gradually.
#[inline]
pub fn exp(x: F32x4) -> F32x4 {
    let Exponential { n, p, .. } = Exponential::of(x.fast_min(k(&89.0)));
    // `2^n` itself may be out of range, so it is applied in two halves.
    let half = (n * k(&0.5)).floor();
    x.lt(k(&-105.0)).clear((p + k(&1.0)) * power_of_two(half) * power_of_two(n - half))
}

/// `e^x` for `x <= 0`, and zero where that would be under 1e-30: a softmax's terms, kept clear of denormals.
#[inline(always)]
pub(crate) fn exp_of_negative(x: F32x4) -> F32x4 {
    x.lt(k(&-69.0)).clear(Exponential::of(x).value())
}

/// `e^x - 1`, within 2.5e-7.
#[inline]
pub fn expm1(x: F32x4) -> F32x4 {
    let Exponential { n, p, .. } = Exponential::of(x.fast_max(k(&-20.0)).fast_min(k(&89.0)));
    // Halved, since `2^128` is out of range. Tiny inputs are their own result, and would lose a bit.
    let half_scale = power_of_two(n - k(&1.0));
    let half = half_scale.mul_add(p, half_scale - k(&0.5));
    x.abs().lt(k(&1e-8)).select(x, half + half)
}

/// `1 / (1 + e^-x)`, within 2.5e-7. Results that would be denormal are zero.
#[inline]
pub fn sigmoid(x: F32x4) -> F32x4 {
    let (one, small) = (k(&1.0), x.gt(k(&20.0)).clear(Exponential::of(-x).value()));
    x.lt(k(&-87.336_55)).clear(one / (small + one))
}

/// The hyperbolic tangent, within 3e-7.
#[inline]
pub fn tanh(x: F32x4) -> F32x4 {
    // tanh |x| = m / (m + 2) for m = e^(2|x|) - 1, which does not cancel near zero.
    let magnitude = x.abs().fast_min(k(&10.0));
    let Exponential { scale, p, .. } = Exponential::of(magnitude + magnitude);
    let m = scale.mul_add(p, scale - k(&1.0));
    (m / (m + k(&2.0))).copysign(x)
}

/// The natural logarithm, within 1.5e-7.
#[inline]
pub fn log(x: F32x4) -> F32x4 {
    let denormal = x.lt(k(&f32::MIN_POSITIVE));
    let (m, e) = denormal.select(x * k(&8_388_608.0), x).split_exponent(k(&FRAC_1_SQRT_2));
    // With f = m - 1 and s = f / (2 + f), log m = 2 atanh s = 2s + s R(s²) = f - s (f - R(s²)).
    let f = m - k(&1.0);
    let s = f / (f + k(&2.0));
    let rest = s * s * horner(s * s, &[2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0]);
    let finite = (e - denormal.keep(k(&23.0))).mul_add(k(&LN_2), s.mul_add(rest - f, f));
    let special = x.eq(0.0).select(k(&f32::NEG_INFINITY), x.lt(0.0).poison(x));
    (x.gt(0.0) & x.lt(k(&f32::INFINITY))).select(finite, special)
}

/// `log(1 + x)`, within 2.5e-7.
#[inline]
pub fn log1p(x: F32x4) -> F32x4 {
    // `u - 1` is exactly the part of `x` that the rounded sum kept, and `log(u) / (u - 1)` varies slowly.
    let one = k(&1.0);
    let u = x + one;
    (u.eq(one) | u.eq(k(&f32::INFINITY))).select(x, log(u) * (x / (u - one)))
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
    let (magnitude, one) = (x.abs().fast_min(k(&4.0)), k(&1.0));
    let near = magnitude.mul_add(horner(magnitude * magnitude, &NEAR), magnitude);
    let far = one - Exponential::of(horner(magnitude - one, &FAR)).value();
    magnitude.lt(one).select(near, far).copysign(x)
}
