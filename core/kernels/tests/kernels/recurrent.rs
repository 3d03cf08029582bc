use gradloom_kernels::gemm::Matrix;
use gradloom_kernels::recurrent::{Backward, Cell, Forward, Layer};

use crate::support::{Random, assert_close, cases, dot, garbage, numeric_gradient, packed, test, widen};

/// The differentiable inputs, or their gradients: `xw, w_hh, b_hh, w_hr, h0, c0`.
type Inputs<T> = [Vec<T>; 6];
/// The outputs, or their gradients: `y, h_n, c_n`.
type Outputs<T> = [Vec<T>; 3];

fn naive(layer: Layer, lengths: &[i32], [xw, w_hh, b_hh, w_hr, h0, c0]: &Inputs<f64>) -> Outputs<f64> {
    let (hidden, output, width) = (layer.hidden, layer.output_size(), layer.cell.gates() * layer.hidden);
    let (mut y, mut h_n, mut c_n) = (vec![0.0; layer.batch * layer.steps * output], h0.clone(), c0.clone());
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    for (sample, &length) in lengths.iter().enumerate() {
        let h = &mut h_n[sample * output..][..output];
        for step in 0..length as usize {
            let at = sample * layer.steps + if layer.reverse { length as usize - 1 - step } else { step };
            let from_hidden = |row: usize| dot(&w_hh[row * output..][..output], h) + b_hh[row];
            let gate = |gate: usize, j: usize| xw[at * width + gate * hidden + j] + from_hidden(gate * hidden + j);
            let unit = |j: usize| match layer.cell {
                Cell::Tanh => gate(0, j).tanh(),
                Cell::Relu => gate(0, j).max(0.0),
                Cell::Lstm => {
                    let c = &mut c_n[sample * hidden + j];
                    *c = sigmoid(gate(1, j)) * *c + sigmoid(gate(0, j)) * gate(2, j).tanh();
                    sigmoid(gate(3, j)) * c.tanh()
                }
                Cell::Gru => {
                    let (r, z) = (sigmoid(gate(0, j)), sigmoid(gate(1, j)));
                    let n = (xw[at * width + 2 * hidden + j] + r * from_hidden(2 * hidden + j)).tanh();
                    (1.0 - z) * n + z * h[j]
                }
            };
            let mut next: Vec<f64> = (0..hidden).map(unit).collect();
            if layer.projection > 0 {
                next = (0..output).map(|row| dot(&w_hr[row * hidden..][..hidden], &next)).collect();
            }
            h.copy_from_slice(&next);
            y[at * output..][..output].copy_from_slice(&next);
        }
    }
    [y, h_n, c_n]
}

/// `aᵀ b` for `a: [_, m]` and `b: [_, n]`.
fn transposed_product(a: &[f32], m: usize, b: &[f32], n: usize) -> Vec<f32> {
    (0..m * n).map(|i| a.chunks(m).zip(b.chunks(n)).map(|(a, b)| a[i / n] * b[i % n]).sum()).collect()
}

/// An optional argument is left out when it is all zeros.
fn given(values: &[f32]) -> Option<&[f32]> {
    values.iter().any(|&value| value != 0.0).then_some(values)
}

/// Runs both passes, and makes the weights' gradients as the module's documentation says.
fn run(
    layer: Layer,
    lengths: Option<&[i32]>,
    inputs: &Inputs<f32>,
    seeds: &Outputs<f32>,
) -> (Outputs<f32>, Inputs<f32>) {
    let ([xw, w_hh, b_hh, w_hr, h0, c0], [dy, dh_n, dc_n]) = (inputs, seeds);
    let Layer { cell, hidden, projection, .. } = layer;
    let (rows, output, width) = (layer.batch * layer.steps, layer.output_size(), cell.gates() * hidden);
    let (w_hh, w_hr) = (Matrix::new(w_hh, width, output), Matrix::new(w_hr, projection, hidden));
    let per_step = |used: bool, width: usize| garbage(if used { rows * width } else { 0 });

    let (mut gates, [mut y, mut h_n, mut c_n]) = (xw.clone(), seeds.each_ref().map(|seed| garbage(seed.len())));
    let (mut h_prev, mut unprojected) = (per_step(true, output), per_step(projection > 0, hidden));
    let mut memory = per_step(matches!(cell, Cell::Lstm | Cell::Gru), hidden);
    layer.forward(Forward {
        w_hh: &packed(w_hh.transposed(), output, width),
        b_hh: given(b_hh),
        w_hr: &packed(w_hr.transposed(), hidden, projection),
        h0: given(h0),
        c0: given(c0),
        lengths,
        gates: &mut gates,
        y: &mut y,
        h_n: &mut h_n,
        c_n: &mut c_n,
        h_prev: &mut h_prev,
        memory: &mut memory,
        unprojected: &mut unprojected,
        scratch: &mut garbage(layer.scratch_len()),
    });

    let (mut d_hidden_gates, mut d_projected) = (per_step(cell == Cell::Gru, width), per_step(true, projection));
    let (mut dh0, mut dc0) = (garbage(h0.len()), garbage(c0.len()));
    layer.backward(Backward {
        w_hh: &packed(w_hh, width, output),
        w_hr: &packed(w_hr, projection, hidden),
        c0: given(c0),
        lengths,
        h_prev: &h_prev,
        memory: &memory,
        dy: given(dy),
        dh_n: given(dh_n),
        dc_n: given(dc_n),
        gates: &mut gates,
        d_hidden_gates: &mut d_hidden_gates,
        d_projected: &mut d_projected,
        dh0: &mut dh0,
        dc0: &mut dc0,
        scratch: &mut garbage(layer.scratch_len()),
    });
    let hidden_side = if cell == Cell::Gru { &d_hidden_gates } else { &gates };
    let dw_hh = transposed_product(hidden_side, width, &h_prev, output);
    let db_hh = transposed_product(hidden_side, width, &vec![1.0; rows], 1);
    let dw_hr = transposed_product(&d_projected, projection, &unprojected, hidden);
    ([y, h_n, c_n], [gates, dw_hh, db_hh, dw_hr, dh0, dc0])
}

fn random_case(layer: Layer, random: &mut Random) -> (Inputs<f32>, Outputs<f32>) {
    let Layer { cell, batch, steps, hidden, projection, .. } = layer;
    let (output, width) = (layer.output_size(), cell.gates() * hidden);
    let cells = if cell == Cell::Lstm { batch * hidden } else { 0 };
    let [xw, w_hh, w_hr] = [batch * steps * width, width * output, projection * hidden].map(|len| random.floats(len));
    let mut optional = |len: usize| if random.int(0..=3) == 0 { vec![0.0; len] } else { random.floats(len) };
    let [b_hh, h0, c0] = [width, batch * output, cells].map(&mut optional);
    ([xw, w_hh, b_hh, w_hr, h0, c0], [batch * steps * output, batch * output, cells].map(optional))
}

#[test]
fn layers_and_their_gradients_match_naive_ones() {
    for mut random in cases(120) {
        let (cell, with_projection) = random.pick(&[
            (Cell::Tanh, false),
            (Cell::Relu, false),
            (Cell::Gru, false),
            (Cell::Lstm, false),
            (Cell::Lstm, true),
        ]);
        let (batch, steps) = (random.pick(&[0, 1, 2, 3, 5]), random.pick(&[0, 1, 3, 4]));
        let (hidden, projection) = (random.pick(&[0, 1, 3, 4, 6]), usize::from(with_projection) * random.int(1..=5));
        let layer = Layer { cell, batch, steps, hidden, projection, reverse: random.coin() };
        let given_lengths = random.maybe(|r| (0..batch).map(|_| r.int(0..=steps) as i32).collect::<Vec<_>>());
        let lengths = given_lengths.clone().unwrap_or(vec![steps as i32; batch]);
        let (mut inputs, mut seeds) = random_case(layer, &mut random);
        let (wide_inputs, wide_seeds) = (inputs.each_ref().map(|x| widen(x)), seeds.each_ref().map(|x| widen(x)));

        // Padding must not matter, whatever it holds.
        for at in (0..batch * steps).filter(|at| at % steps >= lengths[at / steps] as usize) {
            inputs[0][at * cell.gates() * hidden..][..cell.gates() * hidden].fill(f32::NAN);
            seeds[0][at * layer.output_size()..][..layer.output_size()].fill(f32::NAN);
        }
        let (outputs, gradients) = run(layer, given_lengths.as_deref(), &inputs, &seeds);
        for (index, expected) in naive(layer, &lengths, &wide_inputs).iter().enumerate() {
            assert_close(&outputs[index], expected, 5e-6, ("output", index, layer, &lengths));
        }
        for (index, gradient) in gradients.iter().enumerate() {
            let expected = numeric_gradient(&wide_inputs[index], |moved| {
                let mut inputs = wide_inputs.clone();
                inputs[index] = moved.to_vec();
                naive(layer, &lengths, &inputs).iter().zip(&wide_seeds).map(|(output, seed)| dot(output, seed)).sum()
            });
            assert_close(gradient, &expected, 2e-5, ("gradient", index, layer, &lengths));
        }
    }
}

#[test]
fn vanishing_gradients_reach_zero_without_becoming_denormal() {
    for cell in [Cell::Tanh, Cell::Relu, Cell::Lstm, Cell::Gru] {
        let layer = Layer { cell, batch: 2, steps: 400, hidden: 5, projection: 0, reverse: false };
        let (mut inputs, mut seeds) = random_case(layer, &mut Random::new(1));
        inputs[0].iter_mut().for_each(|xw| *xw = 0.2 * *xw + 0.5);
        inputs[1].iter_mut().for_each(|weight| *weight *= 0.2);
        inputs[2].fill(0.0);
        seeds[0].fill(0.0);
        seeds[1].fill(1.0);
        let (_, [d_xw, .., dh0, dc0]) = run(layer, None, &inputs, &seeds);
        assert!(d_xw.iter().any(|&gradient| gradient != 0.0 && gradient.abs() < 1e-20), "{cell:?}");
        assert!(!d_xw.iter().any(|gradient| gradient.is_subnormal()), "{cell:?}");
        assert!(dh0.iter().chain(&dc0).all(|&gradient| gradient == 0.0), "{cell:?}");
    }
}
