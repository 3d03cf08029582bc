use gradloom_kernels::norm::{self, LayerNorm};

use crate::support::{assert_close, assert_exact, cases, dot, garbage, numeric_gradient, test, widen};

const EPS: f32 = 1e-2;

fn naive_layer_norm(x: &[f64], weight: &[f64], bias: &[f64]) -> Vec<f64> {
    let row = |row: &[f64]| {
        let mean = row.iter().sum::<f64>() / row.len() as f64;
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
        let deviation = (variance + f64::from(EPS)).sqrt();
        (0..row.len()).map(|i| (row[i] - mean) / deviation * weight[i] + bias[i]).collect::<Vec<_>>()
    };
    x.chunks(weight.len()).flat_map(row).collect()
}

#[test]
fn layer_norm_and_its_gradients_match_naive_ones() {
    for mut random in cases(60) {
        let (rows, width) = (random.int(0..=4), random.pick(&[1, 2, 3, 4, 9, 30]));
        let (x, dy) = (random.floats(rows * width), random.floats(rows * width));
        let [weight, bias] = [(); 2].map(|()| random.maybe(|random| random.floats(width)));
        let layer = LayerNorm { width, eps: EPS, weight: weight.as_deref() };
        let (mut y, mut dx, mut dweight) = (x.clone(), dy.clone(), garbage(width));
        layer.forward(&mut y, bias.as_deref());
        layer.input_gradient(&mut dx, &x);
        layer.weight_gradient(&dy, &x, &mut dweight);

        let (x, dy) = (widen(&x), widen(&dy));
        let weight = weight.as_deref().map_or(vec![1.0; width], widen);
        let bias = bias.as_deref().map_or(vec![0.0; width], widen);
        let loss = |x: &[f64], weight: &[f64]| dot(&naive_layer_norm(x, weight, &bias), &dy);
        assert_close(&y, &naive_layer_norm(&x, &weight, &bias), 2e-6, layer);
        assert_close(&dx, &numeric_gradient(&x, |x| loss(x, &weight)), 5e-6, layer);
        assert_close(&dweight, &numeric_gradient(&weight, |weight| loss(&x, weight)), 5e-6, layer);
    }
}

#[test]
fn layer_norm_does_not_cancel_at_a_large_mean() {
    let mut x = [10_001.0, 10_002.0, 10_003.0, 10_004.0, 10_005.0];
    let expected = naive_layer_norm(&widen(&x), &[1.0; 5], &[0.0; 5]);
    LayerNorm { width: 5, eps: EPS, weight: None }.forward(&mut x, None);
    assert_close(&x, &expected, 1e-6, "forward");
}

#[test]
fn batch_norm_pieces_match_their_formulas() {
    for mut random in cases(100) {
        let (rows, channels) = (random.pick(&[0, 1, 2, 7, 300]), random.pick(&[0, 1, 2, 3, 4, 9, 16, 21]));
        let (x, dy) = (random.integers(rows * channels), random.integers(rows * channels));
        let [mean, a, b, c] = [(); 4].map(|()| random.integers(channels));
        let centred = |i: usize| x[i] - mean[i % channels];
        let each =
            |f: &dyn Fn(usize, usize) -> f32| (0..x.len()).map(|i| f(i, i % channels).into()).collect::<Vec<_>>();
        let totals = |f: &dyn Fn(usize) -> f32| -> Vec<f64> {
            (0..channels).map(|c| (0..rows).map(|r| f64::from(f(r * channels + c))).sum()).collect()
        };
        let case = (rows, channels);

        let (mut first, mut second) = (garbage(channels), garbage(channels));
        norm::moments(&x, &mean, &mut first, &mut second);
        assert_exact(&first, &totals(&centred), case);
        assert_exact(&second, &totals(&|i| centred(i) * centred(i)), case);
        norm::gradient_moments(&dy, &x, &mean, &mut first, &mut second);
        assert_exact(&first, &totals(&|i| dy[i]), case);
        assert_exact(&second, &totals(&|i| dy[i] * centred(i)), case);

        let (mut y, mut dx) = (x.clone(), dy.clone());
        norm::normalize(&mut y, &mean, &a, &b);
        assert_exact(&y, &each(&|i, channel| centred(i) * a[channel] + b[channel]), case);
        norm::normalize_gradient(&mut dx, &x, &mean, [&a, &b, &c]);
        assert_exact(&dx, &each(&|i, channel| dy[i] * a[channel] + centred(i) * b[channel] + c[channel]), case);
    }
}
