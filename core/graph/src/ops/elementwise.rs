//! What the element-wise families share: a function and its derivative as one table row, and broadcasting.

use super::layout::{self, Underlying};
use super::strided::Walk;
use crate::kernel::Kernel;
use crate::schema::{Attr, Call};
use crate::{Graph, Result, Shape, Value};
use alloc::{vec, vec::Vec};

pub const INPLACE: Attr =
    Attr::flag("inplace", false, "Has no effect: the memory plan works in place wherever it can.").advanced();

/// The values of the attributes that a function uses.
pub type Constants = [f32; 2];

/// Which value a derivative is computed from. The output lets the plan overwrite the input.
#[derive(Clone, Copy)]
pub enum Saved {
    Input,
    Output,
}

#[derive(Clone, Copy)]
pub struct Unary {
    pub attrs: &'static [&'static str],
    pub forward: fn(&mut [f32], Constants),
    pub saved: Saved,
    /// Turns the output's gradient into the input's.
    pub backward: fn(&mut [f32], &[f32], Constants),
}

/// `unary!([attributes] |x| value, Input |dy, x| gradient)`, or with `Output |dy, y|`. The closures work on
/// vectors, and see each attribute as an `f32` of its name.
macro_rules! unary {
    ($([$($attr:ident),+])? |$x:pat_param| $value:expr, $saved:ident |$dy:pat_param, $at:pat_param| $gradient:expr) => {
        $crate::ops::elementwise::Unary {
            attrs: &[$($(stringify!($attr)),+)?],
            #[allow(unused_variables)]
            forward: |data, [$($($attr,)+)? ..]| gradloom_kernels::map::map(data, move |$x| $value),
            saved: $crate::ops::elementwise::Saved::$saved,
            #[allow(unused_variables)]
            backward: |data, saved, [$($($attr,)+)? ..]| gradloom_kernels::map::zip(data, saved, move |$dy, $at| $gradient),
        }
    };
}

/// The operator that applies a [`Unary`] to its input.
macro_rules! row {
    ($name:literal, $unary:expr) => {
        $crate::schema::Operator::new($name, |g, call| $unary.build(g, call))
    };
}

pub(super) use {row, unary};

impl Unary {
    pub fn build(self, g: &mut Graph, call: &Call) -> Result<Vec<Value>> {
        let constants = [0, 1].map(|index| self.attrs.get(index).map_or(0.0, |name| call.float(name)));
        Ok(vec![self.with(g, call.input(), constants)])
    }

    pub fn apply(self, g: &mut Graph, x: Value) -> Value {
        self.with(g, x, [0.0; 2])
    }

    pub fn with(self, g: &mut Graph, x: Value, constants: Constants) -> Value {
        let Unary { forward, saved, backward, .. } = self;
        let Underlying { value: x, order } = Underlying::of(g, x);
        let y = g.emit().rows(x).in_place().run(move |io| {
            forward(io.output(0), constants);
            Ok(())
        });
        let saved = if let Saved::Input = saved { x } else { y };
        g.gradient(x, y, move |g, dy| {
            Ok(g.emit().rows(dy).rows(saved).in_place().run(move |io| {
                backward(io.output(0), io.input(1), constants);
                Ok(())
            }))
        });
        layout::permute(g, y, &order)
    }
}

pub fn scale(g: &mut Graph, x: Value, factor: f32) -> Value {
    if factor == 1.0 {
        x
    } else {
        unary!([factor] | x | x * factor, Output | dy, _ | dy * factor).with(g, x, [factor, 0.0])
    }
}

/// A kernel that replaces its first operand's bytes with the result, given the second in the same shape.
pub type Combine = fn(&mut [u8], &[u8]) -> Result<()>;

/// The [`Combine`] for a closure over vectors of floats.
macro_rules! floats {
    (|$a:pat_param, $b:pat_param| $value:expr) => {
        |a, b| {
            gradloom_kernels::map::zip(bytemuck::cast_slice_mut(a), bytemuck::cast_slice(b), |$a, $b| $value);
            Ok(())
        }
    };
}

pub(super) use floats;

/// Combines two tensors of one dtype, broadcasting them. It has no gradient rule of its own.
pub fn combine(g: &mut Graph, a: Value, b: Value, kernel: Combine) -> Result<Value> {
    let shape = g.shape(a).broadcast(&g.shape(b))?;
    let a = layout::expand(g, a, &shape);
    let (has_rows, size) = (shares_rows(&g.shape(b), &shape), g.dtype(b).size());
    Ok(g.emit().rows(a).rows_if(has_rows, Some(b)).in_place().prepare(move |shapes| {
        let elements = |sizes: &[usize]| sizes.iter().product::<usize>();
        let count = elements(&shapes.outputs[0]);
        if elements(&shapes.inputs[1]) == count {
            return Kernel::new(0, move |io| kernel(io.output(0), io.input(1)));
        }
        let walk = Walk::broadcast(&shapes.inputs[1], &shapes.outputs[0], size);
        Kernel::new((count * size).div_ceil(4), move |io| {
            let stretched = &mut bytemuck::cast_slice_mut(io.scratch())[..count * size];
            walk.copy(io.input(1), stretched);
            kernel(io.output(0), stretched)
        })
    }))
}

/// Whether `operand`, when broadcast to `shape`, has its own values for each row.
pub fn shares_rows(operand: &Shape, shape: &Shape) -> bool {
    operand.len() == shape.len() && operand.first() == shape.first()
}
