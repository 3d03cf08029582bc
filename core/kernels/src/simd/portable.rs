//! The SIMD128 instructions that the kernels use, in plain Rust and under their WebAssembly names.

use core::array::from_fn;

pub type Bits = [u32; 4];

macro_rules! lanewise {
    ($($name:ident($($arg:ident),+) on $read:path => $lane:expr;)+) => {$(
        #[inline(always)]
        pub fn $name($($arg: Bits),+) -> Bits {
            from_fn(|i| {
                $(let $arg = $read($arg[i]);)+
                $lane
            })
        }
    )+};
}

lanewise! {
    f32x4_add(a, b) on f32::from_bits => (a + b).to_bits();
    f32x4_sub(a, b) on f32::from_bits => (a - b).to_bits();
    f32x4_mul(a, b) on f32::from_bits => (a * b).to_bits();
    f32x4_div(a, b) on f32::from_bits => (a / b).to_bits();
    f32x4_neg(a) on f32::from_bits => (-a).to_bits();
    f32x4_abs(a) on f32::from_bits => a.abs().to_bits();
    f32x4_sqrt(a) on f32::from_bits => libm::sqrtf(a).to_bits();
    f32x4_floor(a) on f32::from_bits => libm::floorf(a).to_bits();
    f32x4_ceil(a) on f32::from_bits => libm::ceilf(a).to_bits();
    f32x4_trunc(a) on f32::from_bits => libm::truncf(a).to_bits();
    f32x4_nearest(a) on f32::from_bits => libm::rintf(a).to_bits();
    f32x4_min(a, b) on f32::from_bits => libm::fminimumf(a, b).to_bits();
    f32x4_max(a, b) on f32::from_bits => libm::fmaximumf(a, b).to_bits();
    f32x4_pmin(a, b) on f32::from_bits => if b < a { b } else { a }.to_bits();
    f32x4_pmax(a, b) on f32::from_bits => if a < b { b } else { a }.to_bits();
    f32x4_eq(a, b) on f32::from_bits => mask(a == b);
    f32x4_ne(a, b) on f32::from_bits => mask(a != b);
    f32x4_lt(a, b) on f32::from_bits => mask(a < b);
    f32x4_le(a, b) on f32::from_bits => mask(a <= b);
    f32x4_gt(a, b) on f32::from_bits => mask(a > b);
    f32x4_ge(a, b) on f32::from_bits => mask(a >= b);
    f32x4_convert_i32x4(a) on u32::cast_signed => (a as f32).to_bits();
    i32x4_sub(a, b) on u32::from => a.wrapping_sub(b);
    v128_and(a, b) on u32::from => a & b;
    v128_andnot(a, b) on u32::from => a & !b;
    v128_or(a, b) on u32::from => a | b;
    v128_not(a) on u32::from => !a;
    v128_bitselect(a, b, mask) on u32::from => (a & mask) | (b & !mask);
}

#[inline(always)]
fn mask(condition: bool) -> u32 {
    if condition { u32::MAX } else { 0 }
}

#[inline(always)]
pub fn f32x4_splat(value: f32) -> Bits {
    [value.to_bits(); 4]
}

#[inline(always)]
pub fn i32x4_shl(a: Bits, by: u32) -> Bits {
    a.map(|lane| lane << by)
}

#[inline(always)]
pub fn i32x4_shr(a: Bits, by: u32) -> Bits {
    a.map(|lane| (lane.cast_signed() >> by).cast_unsigned())
}

#[inline(always)]
pub fn i32x4_shuffle<const A: usize, const B: usize, const C: usize, const D: usize>(a: Bits, b: Bits) -> Bits {
    [A, B, C, D].map(|lane| if lane < 4 { a[lane] } else { b[lane - 4] })
}

#[inline(always)]
pub fn v128_any_true(a: Bits) -> bool {
    a != [0; 4]
}
