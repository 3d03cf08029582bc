//! Reverse-mode differentiation: walks the gradient rules backwards, adding the backward pass to the graph.

use crate::graph::Source;
use crate::ops::{arithmetic, reduce};
use crate::{DType, Graph, Result, Value, error};
use alloc::{vec, vec::Vec};

/// Given pairs of a value and its gradient, returns each target's gradient, or `None` where none reaches it.
/// This uses up the graph's rules.
pub fn differentiate(g: &mut Graph, seeds: &[(Value, Value)], targets: &[Value]) -> Result<Vec<Option<Value>>> {
    g.is_backward = true;
    let mut sums = Sums { varies: varying(g, targets), gradients: vec![None; g.values.len()] };
    for &(value, gradient) in seeds {
        sums.add(g, value, gradient)?;
    }
    for rule in core::mem::take(&mut g.rules).into_iter().rev() {
        let arriving: Vec<_> = rule.outputs.iter().map(|output| sums.gradients[output.0].take()).collect();
        if arriving.iter().all(Option::is_none) {
            continue;
        }
        g.origin = rule.origin;
        let passed = (rule.backward)(g, &arriving).and_then(|leaving| {
            let mut pairs = rule.inputs.iter().zip(leaving).filter_map(|(input, gradient)| input.zip(gradient));
            pairs.try_for_each(|(input, gradient)| sums.add(g, input, gradient))
        });
        passed.map_err(|error| g.origins[rule.origin].blame(error))?;
    }
    let found = targets.iter().map(|target| sums.gradients[target.0].take()).collect();
    // A gradient that no rule took up would otherwise be lost in silence.
    match sums.gradients.iter().position(Option::is_some) {
        Some(stranded) => Err(g.blame(Value(stranded), error!("it has no gradient rule"))),
        None => Ok(found),
    }
}

/// Marks the floating-point values that change with the targets.
fn varying(g: &Graph, targets: &[Value]) -> Vec<bool> {
    let mut varies = vec![false; g.values.len()];
    targets.iter().for_each(|target| varies[target.0] = true);
    for (index, info) in g.values.iter().enumerate() {
        let inherits = match info.source {
            Source::View(owner) => varies[owner.0],
            Source::Instruction(at) => g.instructions[at].inputs.iter().flatten().any(|(input, _)| varies[input.0]),
            Source::Feed(_) | Source::Weight(_) | Source::Constant(_) => false,
        };
        varies[index] = (varies[index] || inherits) && info.ty.dtype == DType::F32;
    }
    varies
}

/// Each value's gradient so far.
struct Sums {
    varies: Vec<bool>,
    gradients: Vec<Option<Value>>,
}

impl Sums {
    fn add(&mut self, g: &mut Graph, value: Value, gradient: Value) -> Result<()> {
        if self.varies[value.0] {
            let gradient = reduce::sum_to(g, gradient, &g.shape(value));
            self.gradients[value.0] = Some(match self.gradients[value.0] {
                Some(earlier) => arithmetic::add(g, gradient, earlier)?,
                None => gradient,
            });
        }
        Ok(())
    }
}
