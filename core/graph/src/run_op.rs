//! Runs one operator on given tensors, and its gradient, through the same planner as a model.

use crate::document::parse_object;
use crate::error::fail;
use crate::graph::Source;
use crate::schema::{Argument, Attrs};
use crate::{Bindings, DType, Executor, Graph, Host, Mode, Plan, Result, Strategy, Tensor, Type, Value};
use crate::{differentiate, error, ops};
use alloc::{string::String, vec::Vec};

#[derive(Clone, Debug, Default)]
pub struct OpCall {
    pub op: String,
    /// A JSON object.
    pub attrs: String,
    pub inputs: Vec<Option<Tensor>>,
    /// If given, the inputs' gradients are computed too. `None` within it is zero.
    pub output_grads: Option<Vec<Option<Tensor>>>,
    pub training: bool,
    pub seed: u64,
}

#[derive(Debug)]
pub struct OpResult {
    pub outputs: Vec<Tensor>,
    pub input_grads: Option<Vec<Option<Tensor>>>,
}

pub fn run_op(call: OpCall, host: &dyn Host) -> Result<OpResult> {
    run(&call, host).map_err(|error| error.at_field(&call.op))
}

fn run(call: &OpCall, host: &dyn Host) -> Result<OpResult> {
    let operator = ops::find(&call.op)?;
    let attrs = Attrs::read(operator.attrs, &parse_object(&call.attrs).map_err(|error| error!("in attrs, {error}"))?)?;
    let slots = operator.slots(&attrs, call.inputs.iter().rposition(Option::is_some).map_or(0, |last| last + 1))?;

    let mut g = Graph::new(if call.training { Mode::Training } else { Mode::Inference });
    let mut feeds = Vec::new();
    let inputs = feed(&mut g, &mut feeds, &call.inputs, "input")?;
    let argument = |slot| inputs.get(slot).copied().flatten().map_or(Argument::Absent, Argument::Value);
    let outputs =
        operator.apply(&mut g, operator.name, &attrs, &slots, &(0..slots.len()).map(argument).collect::<Vec<_>>())?;

    // The inputs that have a gradient, which is zero if only null output gradients lead to them.
    let targets: Vec<_> = inputs.iter().flatten().copied().filter(|&input| g.dtype(input) == DType::F32).collect();
    let gradients = match &call.output_grads {
        Some(given) => {
            let given = feed(&mut g, &mut feeds, given, "output gradient")?;
            let seeds = seeds(&mut g, &outputs, &given)?;
            Some(differentiate(&mut g, &seeds, &targets)?)
        }
        None => None,
    };

    let results: Vec<_> = outputs.iter().chain(gradients.iter().flatten().flatten()).copied().collect();
    let plan = Plan::new(&mut g, &results, Strategy::Fast, 0)?;
    let weights: Vec<_> = g.weights().iter().map(|weight| weight.initial(call.seed)).collect();
    let mut executor = Executor::default();
    let bindings = Bindings { feed: &|index| feeds[index], weight: &|index| &weights[index], seed: call.seed, step: 0 };
    executor.run(&plan, &bindings, host)?;

    let mut tensors = (0..results.len()).map(|index| executor.tensor(&plan, index));
    let outputs = tensors.by_ref().take(outputs.len()).collect();
    let input_grads = gradients.map(|gradients| {
        let gradient =
            |input: &Option<Value>| gradients[targets.iter().position(|target| Some(target) == input.as_ref())?];
        inputs.iter().map(|input| gradient(input).and_then(|_| tensors.next())).collect()
    });
    Ok(OpResult { outputs, input_grads })
}

fn feed<'a>(
    g: &mut Graph,
    feeds: &mut Vec<&'a Tensor>,
    tensors: &'a [Option<Tensor>],
    kind: &str,
) -> Result<Vec<Option<Value>>> {
    let mut add = |index: usize, tensor: &'a Tensor| {
        let ty = Type::of(tensor);
        tensor.validate().and(ty.check_limits()).map_err(|error| error!("in {kind} {index}, {error}"))?;
        feeds.push(tensor);
        Ok(g.add_value(ty, Source::Feed(feeds.len() - 1)))
    };
    tensors
        .iter()
        .enumerate()
        .map(|(index, tensor)| tensor.as_ref().map(|tensor| add(index, tensor)).transpose())
        .collect()
}

/// Pairs each floating-point output with its gradient.
fn seeds(g: &mut Graph, outputs: &[Value], given: &[Option<Value>]) -> Result<Vec<(Value, Value)>> {
    if given.iter().skip(outputs.len()).any(Option::is_some) {
        fail!("there are {} output gradients for {} outputs", given.len(), outputs.len());
    }
    let mut seeds = Vec::new();
    for (index, &output) in outputs.iter().enumerate() {
        let shape = g.shape(output);
        match given.get(index).copied().flatten() {
            _ if g.dtype(output) != DType::F32 => {}
            Some(gradient) if g.ty(gradient) == g.ty(output) => seeds.push((output, gradient)),
            Some(gradient) => {
                let Type { dtype, shape: found } = g.ty(gradient);
                fail!("output gradient {index} must be f32 of shape {shape}, but is {dtype} of shape {found}");
            }
            None => seeds.push((output, ops::layout::full(g, &shape, 0.0))),
        }
    }
    Ok(seeds)
}
