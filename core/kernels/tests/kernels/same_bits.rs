//! Without a fused multiply-add, every target computes the same bits.

use gradloom_kernels::gemm::{self, Matrix, Start};
use gradloom_kernels::norm::LayerNorm;
use gradloom_kernels::optim::Update;
use gradloom_kernels::{map, math, reduce, softmax};

use crate::optim::ADAM;
use crate::support::{Random, garbage, packed, test};

/// A change to the order of a sum, or to a polynomial, changes this. It must change alike on every target.
const DIGEST: u32 = 1_246_292_900;

#[test]
fn a_chain_of_kernels_gives_the_recorded_bits() {
    let (m, k, n) = (7, 33, 19);
    let mut random = Random::new(0);
    let (a, b, mut x) = (random.floats(m * k), random.floats(k * n), garbage(m * n));
    let mut digest = 0u32;
    let mut record = |values: &[f32]| {
        digest = values.iter().fold(digest, |digest, value| (digest.rotate_left(5) ^ value.to_bits()).wrapping_mul(31));
    };

    gemm::multiply(Matrix::new(&a, m, k), &packed(Matrix::new(&b, k, n), k, n), n, Start::Zero, &mut x);
    record(&x);
    LayerNorm { width: n, eps: 1e-5, weight: None }.forward(&mut x, None);
    for function in [math::erf, math::expm1, math::tanh, math::exp, math::log1p, math::log, math::sigmoid] {
        map::map(&mut x, function);
        record(&x);
    }
    softmax::log_softmax(&mut x, n);
    record(&[reduce::sum(&x), reduce::sum_of_squares(&x)]);
    let (mut weights, mut mean, mut square) = (random.floats(m * n), vec![0.0; m * n], vec![0.0; m * n]);
    let update = Update { weights: &mut weights, gradients: &x, gradient_scale: 0.3, step: 77 };
    ADAM.update(update, &mut mean, &mut square, &mut []);
    record(&weights);
    assert_eq!(digest, DIGEST);
}
