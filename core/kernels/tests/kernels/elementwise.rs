//! The vector type, maps, reductions and the transpose.

use gradloom_kernels::{F32x4, map, reduce, transpose};

use crate::support::{Random, assert_close, assert_exact, cases, dot, garbage, test, widen};

const EDGES: [f32; 12] = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.7, 1e-40, 3e38, f32::INFINITY, -f32::INFINITY, f32::NAN];

#[test]
fn lanes_follow_scalar_arithmetic() {
    type Operation = (fn(F32x4, F32x4) -> F32x4, fn(f32, f32) -> f32);
    let operations: [Operation; 23] = [
        (|a, b| a + b, |a, b| a + b),
        (|a, b| a - b, |a, b| a - b),
        (|a, b| a * b, |a, b| a * b),
        (|a, b| a / b, |a, b| a / b),
        (|a, _| -a.abs(), |a, _| -a.abs()),
        (|a, _| a.sqrt(), |a, _| a.sqrt()),
        (|a, _| a.floor(), |a, _| a.floor()),
        (|a, _| a.ceil(), |a, _| a.ceil()),
        (|a, _| a.trunc(), |a, _| a.trunc()),
        (|a, _| a.nearest(), |a, _| a.round_ties_even()),
        (|a, b| a.copysign(b), |a, b| a.copysign(b)),
        (|a, b| a.min(b), |a, b| if a.is_nan() || (!b.is_nan() && a.total_cmp(&b).is_lt()) { a } else { b }),
        (|a, b| a.max(b), |a, b| if a.is_nan() || (!b.is_nan() && a.total_cmp(&b).is_gt()) { a } else { b }),
        (|a, b| a.fast_min(b), |a, b| if b < a { b } else { a }),
        (|a, b| a.fast_max(b), |a, b| if b > a { b } else { a }),
        (|a, b| a.lt(b).select(1.0, a.eq(b).keep(2.0)), |a, b| f32::from(a < b) + 2.0 * f32::from(a == b)),
        (|a, b| (a.le(b) & a.ne(b)).keep(1.0), |a, b| f32::from(a < b)),
        (|a, b| (!(a.gt(b) | a.is_nan())).clear(1.0), |a, b| f32::from(a > b || a.is_nan())),
        (|a, b| a.ge(b).poison(a), |a, b| if a >= b { f32::NAN } else { a }),
        (|a, _| a.fast_max(0.0), |a, _| if a < 0.0 { 0.0 } else { a }),
        (|a, _| a.le(0.0).clear(a), |a, _| if a <= 0.0 { 0.0 } else { a }),
        (|a, b| a.gt(b).select(a, b), |a, b| if a > b { a } else { b }),
        (|a, _| a.flush_below(1.0), |a, _| if a.abs() < 1.0 { 0.0 } else { a }),
    ];
    for (index, (vector, scalar)) in operations.into_iter().enumerate() {
        for (lanes, b) in EDGES.chunks(4).flat_map(|lanes| EDGES.map(|b| (lanes, b))) {
            for (&a, actual) in lanes.iter().zip(vector(F32x4::load(lanes), b.into()).to_array()) {
                let expected = scalar(a, b);
                let same = actual.to_bits() == expected.to_bits() || (actual.is_nan() && expected.is_nan());
                assert!(same, "operation {index} of {a} and {b} is {actual}, not {expected}");
            }
        }
    }
}

#[test]
fn maps_reach_every_element_and_no_other() {
    for len in 0..=13 {
        let mut random = Random::new(len as u64);
        let (mut data, a, b) = (random.integers(len + 1), random.integers(len), random.integers(len));
        let mut expected = widen(&data);
        (0..len).for_each(|i| expected[i] = (2.0 * expected[i] + 1.0 - f64::from(a[i])) * f64::from(a[i] - 3.0 * b[i]));
        map::map(&mut data[..len], |x| x.mul_add(2.0, 1.0));
        map::zip(&mut data[..len], &a, |x, a| x - a);
        map::zip3(&mut data[..len], &a, &b, |x, a, b| x * (a - 3.0 * b));
        assert_exact(&data, &expected, len);
    }
}

#[test]
fn reductions_match_naive_ones() {
    for mut random in cases(100) {
        let len = random.pick(&[0, 1, 3, 4, 7, 65, 256, 257, 1031]);
        let (a, b) = (random.integers(len), random.integers(len));
        let (wide_a, wide_b) = (widen(&a), widen(&b));
        let actual = [reduce::sum(&a), reduce::sum_of_squares(&a), reduce::dot(&a, &b)];
        assert_exact(&actual, &[wide_a.iter().sum(), dot(&wide_a, &wide_a), dot(&wide_a, &wide_b)], len);

        let mut negative: Vec<f32> = random.floats(len).iter().map(|x| x - 2.0).collect();
        assert_eq!(reduce::max(&negative), negative.iter().copied().fold(f32::NEG_INFINITY, f32::max));
        if len > 0 {
            negative[random.int(0..=len - 1)] = f32::NAN;
            assert!(reduce::max(&negative).is_nan());
        }
    }
}

#[test]
fn long_sums_stay_accurate() {
    // One `f32` accumulator is off by 1e-2 here.
    let (values, total) = (vec![0.1; 1_000_000], 1e6 * f64::from(0.1f32));
    assert_close(&[reduce::sum(&values)], &[total], 1e-6, "sum");
    let mut sums = garbage(10);
    reduce::column_sums(&values, &mut sums);
    assert_close(&sums, &[total / 10.0; 10], 1e-5, "column sums");
}

#[test]
fn column_sums_match_naive_ones() {
    for mut random in cases(200) {
        let (rows, cols) = (random.pick(&[0, 1, 2, 5, 9, 131, 300]), random.pick(&[0, 1, 2, 3, 4, 8, 10, 17, 301]));
        let (matrix, mut sums) = (random.integers(rows * cols), garbage(cols));
        reduce::column_sums(&matrix, &mut sums);
        let expected: Vec<f64> = (0..cols).map(|c| (0..rows).map(|r| f64::from(matrix[r * cols + c])).sum()).collect();
        assert_exact(&sums, &expected, (rows, cols));
    }
}

#[test]
fn transpose_moves_every_element() {
    for (rows, cols) in (0..=37).flat_map(|rows| (0..=11).map(move |cols| (rows, cols))) {
        let (from, mut to): (Vec<f32>, _) = ((0..rows * cols).map(|i| i as f32).collect(), garbage(rows * cols));
        transpose(&from, rows, cols, &mut to);
        let expected: Vec<f64> = (0..rows * cols).map(|i| (i % rows * cols + i / rows) as f64).collect();
        assert_exact(&to, &expected, (rows, cols));
    }
}
