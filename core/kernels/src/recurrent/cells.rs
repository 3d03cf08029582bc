//! One step of one sample.
//!
//! Going forwards, `gates` holds the input's share of each gate and `from_hidden` the state's; the activated gates
//! replace the former. Going backwards, the gradients of the input's shares replace the activated gates.

use crate::map;
use crate::math::{self, sigmoid};
use crate::simd::{F32x4, each_span};
use core::array::from_fn;

/// Gradients below this are zero. It leaves room to multiply them by weights without reaching the denormals.
const VANISHING: f32 = 1e-24;

#[inline(always)]
fn split<const N: usize>(gates: &[f32], hidden: usize) -> [&[f32]; N] {
    from_fn(|gate| &gates[gate * hidden..][..hidden])
}

#[inline(always)]
fn split_mut<const N: usize>(mut gates: &mut [f32], hidden: usize) -> [&mut [f32]; N] {
    from_fn(|_| {
        let gate;
        (gate, gates) = core::mem::take(&mut gates).split_at_mut(hidden);
        gate
    })
}

#[inline(always)]
pub fn flush(gradient: F32x4) -> F32x4 {
    gradient.flush_below(F32x4::constant(&VANISHING))
}

#[inline(always)]
fn one() -> F32x4 {
    F32x4::constant(&1.0)
}

pub fn tanh(gates: &mut [f32], from_hidden: &[f32], h: &mut [f32]) {
    activate_tanh(gates, from_hidden);
    super::copy(gates, h);
}

pub fn tanh_gradient(gates: &mut [f32], dh: &[f32]) {
    map::zip(gates, dh, |h, dh| flush(dh * (one() - h * h)));
}

pub fn relu(gates: &mut [f32], from_hidden: &[f32], h: &mut [f32]) {
    map::zip(gates, from_hidden, |a, b| (a + b).fast_max(0.0));
    super::copy(gates, h);
}

pub fn relu_gradient(gates: &mut [f32], dh: &[f32]) {
    map::zip(gates, dh, |h, dh| h.le(0.0).clear(flush(dh)));
}

// A pass per activation keeps each loop's constants in registers and its iterations overlapping.
fn activate_sigmoid(gates: &mut [f32], from_hidden: &[f32]) {
    let from_hidden = &from_hidden[..gates.len()];
    each_span!(gates.len(), |span| span.set(gates, sigmoid(span.get(gates) + span.get(from_hidden))));
}

fn activate_tanh(gates: &mut [f32], from_hidden: &[f32]) {
    let from_hidden = &from_hidden[..gates.len()];
    each_span!(gates.len(), |span| span.set(gates, math::tanh(span.get(gates) + span.get(from_hidden))));
}

/// `c = f c + i g`, which is also saved in `memory`, and `h = o tanh c`.
pub fn lstm(gates: &mut [f32], from_hidden: &[f32], c: &mut [f32], memory: &mut [f32], h: &mut [f32]) {
    let hidden = c.len();
    activate_sigmoid(&mut gates[..2 * hidden], &from_hidden[..2 * hidden]);
    let ([i, f, g, o], [.., hg, ho]) = (split_mut(gates, hidden), split::<4>(from_hidden, hidden));
    activate_tanh(g, hg);
    activate_sigmoid(o, ho);
    let (memory, h) = (&mut memory[..hidden], &mut h[..hidden]);
    each_span!(hidden, |span| {
        let next = span.get(f).mul_add(span.get(c), span.get(i) * span.get(g));
        span.set(c, next);
        span.set(memory, next);
        span.set(h, span.get(o) * math::tanh(next));
    });
}

/// Also takes `dc` one step back. `c_prev` is zero if absent.
pub fn lstm_gradient(gates: &mut [f32], c_prev: Option<&[f32]>, c: &[f32], dh: &[f32], dc: &mut [f32]) {
    let hidden = dc.len();
    let ([gate_i, gate_f, gate_g, gate_o], c, dh) = (split_mut(gates, hidden), &c[..hidden], &dh[..hidden]);
    each_span!(hidden, |span| {
        let (squashed, o) = (math::tanh(span.get(c)), span.get(gate_o));
        let d_squashed = span.get(dh) * o;
        span.set(gate_o, flush(d_squashed * squashed * (one() - o)));
        span.set(dc, d_squashed.mul_add(one() - squashed * squashed, span.get(dc)));
    });
    each_span!(hidden, |span| {
        let (i, f, g, total) = (span.get(gate_i), span.get(gate_f), span.get(gate_g), span.get(dc));
        let (dg, dc_prev) = (total * i, flush(total * f));
        span.set(gate_i, flush(dg * g * (one() - i)));
        span.set(gate_f, flush(dc_prev * c_prev.map_or(F32x4::ZERO, |c_prev| span.get(c_prev)) * (one() - f)));
        span.set(gate_g, flush(dg * (one() - g * g)));
        span.set(dc, dc_prev);
    });
}

/// `n = tanh(x_n + r h_n)`, where `h_n` is saved in `memory`, and `h = n + z (h - n)`.
pub fn gru(gates: &mut [f32], from_hidden: &[f32], memory: &mut [f32], h: &mut [f32]) {
    let hidden = h.len();
    activate_sigmoid(&mut gates[..2 * hidden], &from_hidden[..2 * hidden]);
    let ([r, z, n], [.., hn]) = (split_mut(gates, hidden), split::<3>(from_hidden, hidden));
    let memory = &mut memory[..hidden];
    each_span!(hidden, |span| {
        let candidate = math::tanh(span.get(r).mul_add(span.get(hn), span.get(n)));
        span.set(memory, span.get(hn));
        span.set(n, candidate);
        span.set(h, span.get(z).mul_add(span.get(h) - candidate, candidate));
    });
}

/// Also writes the gradients of the state's shares to `to_hidden`, and leaves `z dh` in `dh`.
pub fn gru_gradient(gates: &mut [f32], memory: &[f32], h_prev: &[f32], dh: &mut [f32], to_hidden: &mut [f32]) {
    let hidden = dh.len();
    let ([gate_r, gate_z, gate_n], [to_r, to_z, to_n]) = (split_mut(gates, hidden), split_mut(to_hidden, hidden));
    let (memory, h_prev) = (&memory[..hidden], &h_prev[..hidden]);
    each_span!(hidden, |span| {
        let (r, z, n, total) = (span.get(gate_r), span.get(gate_z), span.get(gate_n), span.get(dh));
        let to_candidate = total * (one() - z);
        let dn = flush(to_candidate * (one() - n * n));
        let dz = flush(to_candidate * z * (span.get(h_prev) - n));
        let d_memory = flush(dn * r);
        let dr = flush(d_memory * span.get(memory) * (one() - r));
        span.set(gate_r, dr);
        span.set(gate_z, dz);
        span.set(gate_n, dn);
        span.set(to_r, dr);
        span.set(to_z, dz);
        span.set(to_n, d_memory);
        span.set(dh, flush(total * z));
    });
}
