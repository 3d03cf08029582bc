use gradloom_kernels::{F32x4, math};

use crate::support::test;

type Function = (&'static str, fn(F32x4) -> F32x4, fn(f64) -> f64, f64);

/// Each function, its reference, and the relative error that its documentation states.
const FUNCTIONS: [Function; 7] = [
    ("exp", math::exp, libm::exp, 1.5e-7),
    ("expm1", math::expm1, libm::expm1, 2.5e-7),
    ("log", math::log, libm::log, 1.5e-7),
    ("log1p", math::log1p, libm::log1p, 2.5e-7),
    ("tanh", math::tanh, libm::tanh, 3e-7),
    ("sigmoid", math::sigmoid, |x| 1.0 / (1.0 + libm::exp(-x)), 2.5e-7),
    ("erf", math::erf, libm::erf, 2e-7),
];

/// Checks every `stride`th float.
fn check_errors(stride: usize) {
    for (name, function, reference, bound) in FUNCTIONS {
        for bits in (0..=u32::MAX).step_by(4 * stride) {
            let inputs = [0, 1, 2, 3].map(|lane| f32::from_bits(bits.wrapping_add(lane * stride as u32)));
            for (x, actual) in inputs.into_iter().zip(function(F32x4::from_array(inputs)).to_array()) {
                let expected = reference(x.into());
                let error = (f64::from(actual) - expected).abs();
                let good = match (expected as f32).classify() {
                    std::num::FpCategory::Nan => actual.is_nan(),
                    std::num::FpCategory::Infinite => actual == expected as f32,
                    std::num::FpCategory::Normal => error <= bound * expected.abs(),
                    _ => error < f32::MIN_POSITIVE.into(),
                };
                assert!(good, "{name}({x:e}) is {actual:e}, not {expected:e}");
            }
        }
    }
}

#[test]
fn errors_are_within_the_stated_bounds() {
    check_errors(if std::env::var_os("GRADLOOM_LONG").is_some() { 61 } else { 4099 });
}

#[test]
fn special_values_give_ieee_results() {
    for (name, function, reference, _) in FUNCTIONS {
        for x in [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN, f32::from_bits(0x7fc0_0055)] {
            let (actual, expected) = (function(x.into()).to_array()[0], reference(x.into()) as f32);
            let same = actual.to_bits() == expected.to_bits() || (actual.is_nan() && expected.is_nan());
            assert!(same, "{name}({x}) is {actual}, not {expected}");
        }
    }
    assert_eq!(math::log(1.0.into()).to_array(), [0.0; 4]);
    assert_eq!(math::log1p((-1.0).into()).to_array(), [f32::NEG_INFINITY; 4]);
}

#[test]
fn exp_underflows_gradually() {
    for x in [-90.0f32, -95.5, -103.0] {
        assert_eq!(math::exp(x.into()).to_array()[0], libm::exp(x.into()) as f32);
    }
}
