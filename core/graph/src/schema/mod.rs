//! The declaration of an operator, from which its form, validation, reference and generic tests are derived.

mod attr;
mod attrs;
mod call;
mod port;
#[cfg(feature = "prose")]
mod reference;

pub use attr::{Attr, AttrType};
pub use attrs::Attrs;
pub(crate) use call::{Argument, Call};
pub(crate) use port::Slot;
pub use port::{Port, Role};
#[cfg(feature = "prose")]
pub use reference::reference;

use crate::ops::optimizers::Update;
use crate::{DType, Graph, Result, Value};
use alloc::{string::String, vec::Vec};

/// Text for readers. Declarations are evaluated at compile time, so without the feature it is not in the binary.
const fn prose(text: &'static str) -> &'static str {
    if cfg!(feature = "prose") { text } else { "" }
}

/// Checks the call, creates its parameters and builds its outputs, with their gradient rules.
type Build = fn(&mut Graph, &Call) -> Result<Vec<Value>>;

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Node(Build),
    Optimizer(fn(&Attrs) -> Result<Update>),
}

#[derive(Clone, Copy)]
pub struct Operator {
    pub name: &'static str,
    pub summary: &'static str,
    /// In TeX.
    pub formula: &'static str,
    pub inputs: &'static [Port],
    pub outputs: &'static [Port],
    pub attrs: &'static [Attr],
    pub differentiable: bool,
    pub example: Example,
    pub(crate) body: Body,
    /// The parameter ports are repeated for each of these suffixes.
    pub(crate) suffixes: Option<fn(&Attrs) -> Vec<String>>,
}

/// A small call that runs. Its parameters are created as in a model.
#[derive(Clone, Copy)]
pub struct Example {
    /// A JSON object, with every attribute that has no default.
    pub attrs: &'static str,
    pub inputs: &'static [Sample],
}

/// An example's input, to be filled with random values from `range`, whose end is left out.
#[derive(Clone, Copy)]
pub struct Sample {
    pub dtype: DType,
    pub shape: &'static [usize],
    pub range: [f32; 2],
}

impl Sample {
    pub(crate) const fn floats(shape: &'static [usize]) -> Sample {
        Sample { dtype: DType::F32, shape, range: [-2.0, 2.0] }
    }

    pub(crate) const fn indices(shape: &'static [usize], count: usize) -> Sample {
        Sample { dtype: DType::I32, shape, range: [0.0, count as f32] }
    }

    pub(crate) const fn within(self, low: f32, high: f32) -> Sample {
        Sample { range: [low, high], ..self }
    }
}

impl Operator {
    /// An operator with one floating-point input, one output and no attributes, until it says otherwise.
    pub(crate) const fn new(name: &'static str, build: Build) -> Operator {
        Operator {
            name,
            summary: "",
            formula: "",
            inputs: const { &[Port::data("input", "The values to work on.")] },
            outputs: const { &[Port::data("output", "The result.")] },
            attrs: &[],
            differentiable: true,
            example: Example { attrs: "{}", inputs: const { &[Sample::floats(&[3, 5])] } },
            body: Body::Node(build),
            suffixes: None,
        }
    }

    pub(crate) const fn optimizer(name: &'static str, rule: fn(&Attrs) -> Result<Update>) -> Operator {
        let operator = Operator::new(name, |_, _| Ok(Vec::new())).example("{}", &[]).without_gradient();
        Operator { inputs: &[], outputs: &[], body: Body::Optimizer(rule), ..operator }
    }

    pub(crate) const fn about(self, summary: &'static str, formula: &'static str) -> Operator {
        Operator { summary: prose(summary), formula: prose(formula), ..self }
    }

    pub(crate) const fn inputs(self, inputs: &'static [Port]) -> Operator {
        Operator { inputs, ..self }
    }

    pub(crate) const fn outputs(self, outputs: &'static [Port]) -> Operator {
        Operator { outputs, ..self }
    }

    pub(crate) const fn attrs(self, attrs: &'static [Attr]) -> Operator {
        Operator { attrs, ..self }
    }

    pub(crate) const fn repeat_parameters(self, suffixes: fn(&Attrs) -> Vec<String>) -> Operator {
        Operator { suffixes: Some(suffixes), ..self }
    }

    /// Declares that no gradient passes through it.
    pub(crate) const fn without_gradient(self) -> Operator {
        Operator { differentiable: false, ..self }
    }

    pub(crate) const fn example(self, attrs: &'static str, inputs: &'static [Sample]) -> Operator {
        Operator {
            example: Example { attrs: prose(attrs), inputs: if cfg!(feature = "prose") { inputs } else { &[] } },
            ..self
        }
    }

    pub fn is_optimizer(&self) -> bool {
        matches!(self.body, Body::Optimizer(_))
    }
}
