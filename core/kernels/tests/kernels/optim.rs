//! The naive rules follow the pseudocode in PyTorch's documentation.

use std::fmt::Debug;

use gradloom_kernels::optim::{Adagrad, Adam, RmsProp, Sgd, Update};

use crate::support::{Random, assert_close, cases, test, widen};

type State = [Vec<f32>; 3];

/// Runs a kernel beside `naive(weight, gradient, state, step)`, which returns the new weight.
fn compare(
    random: &mut Random,
    case: impl Debug,
    kernel: impl Fn(Update, &mut State),
    naive: impl Fn(f64, f64, &mut [f64; 3], i32) -> f64,
) {
    let len = random.int(0..=11);
    let (mut weights, mut state) = (random.floats(len), [(); 3].map(|()| vec![0.0; len]));
    let (mut expected, mut naive_state) = (widen(&weights), vec![[0.0; 3]; len]);
    for step in 1..=7 {
        let (gradients, gradient_scale) = (random.floats(len), random.pick(&[1.0, 0.25]));
        kernel(Update { weights: &mut weights, gradients: &gradients, gradient_scale, step }, &mut state);
        for i in 0..len {
            expected[i] = naive(expected[i], (gradients[i] * gradient_scale).into(), &mut naive_state[i], step as i32);
        }
        assert_close(&weights, &expected, 2e-6, (&case, step));
    }
}

fn signed(gradient: f64, maximize: bool) -> f64 {
    if maximize { -gradient } else { gradient }
}

#[test]
fn sgd_follows_pytorch() {
    for mut random in cases(100) {
        let [momentum, dampening, weight_decay] = [0.9, 0.3, 0.1].map(|value| random.pick(&[0.0, value]));
        let sgd = Sgd { lr: 0.1, momentum, dampening, weight_decay, nesterov: random.coin(), maximize: random.coin() };
        let naive = |weight: f64, gradient, [velocity, ..]: &mut [f64; 3], step| {
            let mut gradient = signed(gradient, sgd.maximize) + weight_decay * weight;
            if momentum != 0.0 {
                *velocity = if step == 1 { gradient } else { momentum * *velocity + (1.0 - dampening) * gradient };
                gradient = if sgd.nesterov { gradient + momentum * *velocity } else { *velocity };
            }
            weight - sgd.lr * gradient
        };
        compare(&mut random, sgd, |update, [velocity, ..]| sgd.update(update, velocity), naive);
    }
}

pub const ADAM: Adam = Adam {
    lr: 0.05,
    beta1: 0.9,
    beta2: 0.999,
    eps: 1e-3,
    weight_decay: 0.0,
    decoupled_weight_decay: false,
    amsgrad: false,
    maximize: false,
};

#[test]
fn adam_follows_pytorch() {
    for mut random in cases(100) {
        let [decoupled_weight_decay, amsgrad, maximize] = [(); 3].map(|()| random.coin());
        let (beta2, weight_decay) = (random.pick(&[0.999, 0.5]), random.pick(&[0.0, 0.1]));
        let adam = Adam { beta2, weight_decay, decoupled_weight_decay, amsgrad, maximize, ..ADAM };
        let naive = |mut weight: f64, gradient, [m, v, v_max]: &mut [f64; 3], step| {
            let mut gradient = signed(gradient, maximize);
            if decoupled_weight_decay {
                weight -= adam.lr * weight_decay * weight;
            } else {
                gradient += weight_decay * weight;
            }
            *m = adam.beta1 * *m + (1.0 - adam.beta1) * gradient;
            *v = beta2 * *v + (1.0 - beta2) * gradient * gradient;
            *v_max = v_max.max(*v);
            let v = if amsgrad { *v_max } else { *v } / (1.0 - beta2.powi(step));
            weight - adam.lr * *m / (1.0 - adam.beta1.powi(step)) / (v.sqrt() + adam.eps)
        };
        compare(&mut random, adam, |update, [m, v, v_max]| adam.update(update, m, v, v_max), naive);
    }
}

#[test]
fn rmsprop_follows_pytorch() {
    for mut random in cases(100) {
        let [momentum, weight_decay] = [0.8, 0.1].map(|value| random.pick(&[0.0, value]));
        let (centered, maximize) = (random.coin(), random.coin());
        let rms = RmsProp { lr: 0.01, alpha: 0.9, eps: 1e-3, weight_decay, momentum, centered, maximize };
        let naive = |weight: f64, gradient, [v, velocity, mean]: &mut [f64; 3], _| {
            let gradient = signed(gradient, maximize) + weight_decay * weight;
            *v = rms.alpha * *v + (1.0 - rms.alpha) * gradient * gradient;
            *mean = rms.alpha * *mean + (1.0 - rms.alpha) * gradient;
            let variance = if centered { *v - *mean * *mean } else { *v };
            *velocity = momentum * *velocity + gradient / (variance.sqrt() + rms.eps);
            weight - rms.lr * *velocity
        };
        compare(&mut random, rms, |update, [v, velocity, mean]| rms.update(update, v, velocity, mean), naive);
    }
}

#[test]
fn adagrad_follows_pytorch() {
    for mut random in cases(50) {
        let [lr_decay, weight_decay] = [0.2, 0.1].map(|value| random.pick(&[0.0, value]));
        let adagrad = Adagrad { lr: 0.1, lr_decay, eps: 1e-3, weight_decay, maximize: random.coin() };
        let naive = |weight: f64, gradient, [sum, ..]: &mut [f64; 3], step| {
            let gradient = signed(gradient, adagrad.maximize) + weight_decay * weight;
            *sum += gradient * gradient;
            weight - adagrad.lr / (1.0 + f64::from(step - 1) * lr_decay) * gradient / (sum.sqrt() + adagrad.eps)
        };
        compare(&mut random, adagrad, |update, [sum, ..]| adagrad.update(update, sum), naive);
    }
}

#[test]
fn moments_reach_zero_without_becoming_denormal() {
    let (mut weights, mut mean, mut square) = ([1.0], [1.0f32], [1.0f32]);
    for step in 1..=1000 {
        let update = Update { weights: &mut weights, gradients: &[0.0], gradient_scale: 1.0, step };
        Adam { beta2: 0.9, ..ADAM }.update(update, &mut mean, &mut square, &mut []);
        assert!(!mean[0].is_subnormal() && !square[0].is_subnormal());
    }
    assert_eq!((mean, square), ([0.0], [0.0]));
}
