use gradloom_kernels::softmax::{self, CrossEntropy};

use crate::support::{Random, assert_close, cases, dot, garbage, numeric_gradient, test, widen};

fn naive_log_softmax(x: &[f64], classes: usize) -> Vec<f64> {
    let row = |row: &[f64]| {
        let max = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let log_sum = row.iter().map(|x| (x - max).exp()).sum::<f64>().ln();
        row.iter().map(|x| x - max - log_sum).collect::<Vec<_>>()
    };
    x.chunks(classes).flat_map(row).collect()
}

fn naive_softmax(x: &[f64], classes: usize) -> Vec<f64> {
    naive_log_softmax(x, classes).into_iter().map(f64::exp).collect()
}

/// Rows, classes, and logits whose level would overflow or underflow a plain `exp`.
fn random_logits(random: &mut Random) -> (usize, usize, Vec<f32>) {
    let (rows, classes) = (random.int(0..=9), random.pick(&[1, 2, 3, 4, 10, 27, 65]));
    let level = random.pick(&[0.0, 200.0, -200.0]);
    (rows, classes, random.floats(rows * classes).iter().map(|x| 5.0 * x + level).collect())
}

#[test]
fn softmaxes_and_their_gradients_match_naive_ones() {
    type Pair = (fn(&mut [f32], usize), fn(&mut [f32], &[f32], usize), fn(&[f64], usize) -> Vec<f64>);
    let pairs: [Pair; 2] = [
        (softmax::softmax, softmax::softmax_gradient, naive_softmax),
        (softmax::log_softmax, softmax::log_softmax_gradient, naive_log_softmax),
    ];
    for mut random in cases(40) {
        let (rows, classes, x) = random_logits(&mut random);
        for (forward, gradient, naive) in pairs {
            let (mut y, dy) = (x.clone(), random.floats(x.len()));
            forward(&mut y, classes);
            assert_close(&y, &naive(&widen(&x), classes), 1e-6, (rows, classes));

            let mut dx = dy.clone();
            gradient(&mut dx, &y, classes);
            for ((x, dy), dx) in x.chunks(classes).zip(dy.chunks(classes)).zip(dx.chunks(classes)) {
                let expected = numeric_gradient(&widen(x), |x| dot(&naive(x, classes), &widen(dy)));
                assert_close(dx, &expected, 2e-6, (rows, classes));
            }
        }
    }
}

#[test]
fn masked_logits_have_no_probability() {
    let logits = [f32::NEG_INFINITY, 3.0, f32::NEG_INFINITY, 3.0, -1e30];
    let mut y = logits;
    softmax::softmax(&mut y, 5);
    assert_eq!(y, [0.0, 0.5, 0.0, 0.5, 0.0]);

    let (mut y, mut dy) = (logits, [0.0, 2.0, 0.0, 0.0, 0.0]);
    softmax::log_softmax(&mut y, 5);
    assert_close(&y, &naive_log_softmax(&widen(&logits), 5), 1e-6, "log_softmax");
    softmax::log_softmax_gradient(&mut dy, &y, 5);
    assert_close(&dy, &[0.0, 1.0, 0.0, -1.0, 0.0], 1e-6, "its gradient");

    let (entropy, mut loss) =
        (CrossEntropy { classes: 5, weights: None, ignore_index: -1, label_smoothing: 0.0 }, [0.0]);
    entropy.loss(&logits, &[1], &mut loss);
    assert_close(&loss, &[2f64.ln()], 1e-6, "cross-entropy");
}

#[test]
fn a_nan_spoils_its_own_row_only() {
    let mut x = [0.0, f32::NAN, 1.0, 1.0, 1.0, f32::NEG_INFINITY];
    softmax::softmax(&mut x, 3);
    assert_close(&x, &[f64::NAN, f64::NAN, f64::NAN, 0.5, 0.5, 0.0], 0.0, "softmax");
}

#[test]
fn cross_entropy_matches_its_definition() {
    for mut random in cases(80) {
        let (rows, classes, mut logits) = random_logits(&mut random);
        let weights = random.maybe(|random| random.floats(classes).iter().map(|w| w + 1.0).collect::<Vec<_>>());
        let (ignore_index, label_smoothing) = (random.pick(&[-100, 0]), random.pick(&[0.0, 0.2]));
        let entropy = CrossEntropy { classes, weights: weights.as_deref(), ignore_index, label_smoothing };
        let mut targets: Vec<i32> = (0..rows).map(|_| random.int(0..=classes - 1) as i32).collect();
        if rows > 2 {
            (targets[1], logits[classes]) = (ignore_index, f32::NAN);
        }
        let naive = |row: &[f64], target: i32| {
            let (smoothing, weight) = (f64::from(label_smoothing), |c: usize| weights.as_ref().map_or(1.0, |w| w[c]));
            let share = |c: usize| (1.0 - smoothing) * f64::from(c as i32 == target) + smoothing / classes as f64;
            let shares: Vec<f64> = (0..classes).map(|c| share(c) * f64::from(weight(c))).collect();
            if target == ignore_index { 0.0 } else { -dot(&naive_log_softmax(row, classes), &shares) }
        };

        let (mut losses, dlosses, mut dlogits) = (garbage(rows), random.floats(rows), logits.clone());
        entropy.loss(&logits, &targets, &mut losses);
        entropy.gradient(&mut dlogits, &targets, &dlosses);
        for (index, (row, gradient)) in widen(&logits).chunks(classes).zip(dlogits.chunks(classes)).enumerate() {
            assert_close(&[losses[index]], &[naive(row, targets[index])], 1e-6, entropy);
            let expected = numeric_gradient(row, |row| naive(row, targets[index]) * f64::from(dlosses[index]));
            assert_close(gradient, &expected, 1e-6, entropy);
        }
    }
}
