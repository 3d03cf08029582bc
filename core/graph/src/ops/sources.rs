//! Operators without inputs.

use super::cast::literal;
use super::layout::expand;
use crate::error::fail;
use crate::schema::{Attr, Operator};
use crate::{DType, Init, Shape};
use alloc::{string::String, vec};

const SIZES: Attr = Attr::size("shape", 64, "The size of each dimension.").list();

pub const OPS: &[Operator] = &[
    Operator::new("parameter", |g, call| {
        let (name, shape) = (String::from(g.node_name()), Shape::of(&call.sizes("shape")));
        let scale = call.optional_float("scale");
        let init = match call.word("init") {
            "uniform" => {
                scale.map_or(Init::fan_in(shape.splice(0..usize::from(shape.len() > 1), &[]).elements()), Init::Uniform)
            }
            "normal" => Init::Normal(scale.unwrap_or(1.0)),
            "ones" => Init::Constant(scale.unwrap_or(1.0)),
            _ => Init::Constant(0.0),
        };
        Ok(vec![g.create_weight(&name, &shape, init, call.flag("trainable"))?])
    })
    .about("A learned tensor of its own. Its weight has the node's name.", r"y = \theta")
    .inputs(&[])
    .attrs(&[
        SIZES,
        Attr::choice("init", &["uniform", "normal", "zeros", "ones"], "What the values start as."),
        Attr::float(
            "scale",
            "null",
            "The uniform bound (else 1/sqrt(fan-in)), the normal deviation, or a factor on the ones.",
        )
        .nullable()
        .slider(0.0, 2.0),
        Attr::flag("trainable", true, "Whether the optimiser changes it."),
    ])
    .example(r#"{"shape": [4]}"#, &[]),
    Operator::new("constant", |g, call| {
        let written = call.tensor_shape("value");
        let value = g.constant(literal(DType::parse(call.word("dtype"))?, &written.sizes(), call.floats("value"))?);
        let shape = if call.is_null("shape") { written.clone() } else { Shape::of(&call.sizes("shape")) };
        if shape.elements() == written.elements() {
            return Ok(vec![g.reshape(value, shape)]);
        }
        if written.broadcast(&shape).ok() != Some(shape.clone()) {
            fail!("its value has the shape {written}, which does not fill the shape {shape}");
        }
        Ok(vec![expand(g, value, &shape)])
    })
    .about("A fixed tensor, written in the document.", "y = c")
    .inputs(&[])
    .attrs(&[
        Attr::tensor("value", "A number, or nested lists of numbers."),
        Attr::choice("dtype", &["f32", "i32", "i64", "u8", "bool"], "The type of its elements."),
        Attr::size("shape", 64, "A shape that the value is arranged in, or repeated to fill.").list().optional(),
    ])
    .example(r#"{"value": 1}"#, &[])
    .without_gradient(),
];
