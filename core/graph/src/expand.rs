//! Turns a document into a graph by calling each operator's body. It goes on past a problem, so that a
//! half-edited model still shows every shape that can be known.

use crate::error::fail;
use crate::graph::Source;
use crate::schema::{Argument, Role};
use crate::wiring::{Link, keep};
use crate::{DType, Document, Error, Graph, Mode, Result, Type, Value, Wiring};
use alloc::{vec, vec::Vec};

pub struct Expansion {
    pub graph: Graph,
    /// The document's outputs and loss; `None` where a problem stood in the way.
    pub outputs: Vec<Option<Value>>,
    pub loss: Option<Value>,
    pub problems: Vec<Error>,
    pub(crate) inputs: Vec<Option<Value>>,
    pub(crate) nodes: Vec<Option<Vec<Value>>>,
}

/// `inputs` holds a type for each of the document's inputs: as declared, or with the sizes of one call.
pub fn expand(document: &Document, wiring: &Wiring, inputs: &[Type], mode: Mode) -> Expansion {
    let mut expansion = Expansion {
        graph: Graph::new(mode),
        outputs: Vec::new(),
        loss: None,
        problems: wiring.problems.clone(),
        inputs: Vec::new(),
        nodes: vec![None; document.nodes.len()],
    };
    for (index, (input, ty)) in document.inputs.iter().zip(inputs).enumerate() {
        let fits = keep(ty.check_limits().map_err(|error| error.at("input", &input.name)), &mut expansion.problems);
        expansion.inputs.push(fits.map(|()| expansion.graph.add_value(ty.clone(), Source::Feed(index))));
    }
    let stepped = wiring.needs(document, false, mode == Mode::Training).nodes;
    for &index in &wiring.order {
        expansion.graph.writes_state = stepped[index];
        let node = &document.nodes[index];
        if let Some(outputs) = expansion.add_node(wiring, index, &node.name) {
            let outputs = outputs.map_err(|error| error.at_node(&node.name, &node.op));
            expansion.nodes[index] = keep(outputs, &mut expansion.problems);
        }
    }
    expansion.graph.origin = 0;
    expansion.outputs = wiring.outputs.iter().map(|link| expansion.value(link.as_ref()?)).collect();
    if let (Some(name), Some(loss)) = (&document.loss, wiring.loss.as_ref().and_then(|link| expansion.value(link))) {
        let checked = check_loss(&expansion.graph.ty(loss)).map_err(|error| error.at("the loss", name));
        expansion.loss = keep(checked, &mut expansion.problems).map(|()| loss);
    }
    expansion
}

fn check_loss(ty: &Type) -> Result<()> {
    if ty.dtype != DType::F32 || ty.shape.iter().any(|dim| dim.known() != Some(1)) {
        fail!("a loss must be one f32 number, but this is {} of shape {}", ty.dtype, ty.shape);
    }
    Ok(())
}

impl Expansion {
    fn value(&self, link: &Link) -> Option<Value> {
        match link {
            Link::Input(index) => self.inputs[*index],
            Link::Output { node, index } => self.nodes[*node].as_ref()?.get(*index).copied(),
            Link::Weight { name, .. } => self.graph.find_weight(name).map(|weight| weight.value),
        }
    }

    /// `None` if the node, or one that it reads, already has a problem.
    fn add_node(&mut self, wiring: &Wiring, index: usize, name: &str) -> Option<Result<Vec<Value>>> {
        let (declared, links) = (wiring.declared[index].as_ref()?, wiring.links[index].as_ref()?);
        let arguments = declared.slots.iter().enumerate().map(|(at, slot)| {
            Some(match (links.get(at).and_then(Option::as_ref), slot.port.role) {
                (None, Role::Data) => Argument::Absent,
                (None, _) => Argument::NewWeight,
                (Some(Link::Weight { name, .. }), Role::Parameter | Role::State) => {
                    Argument::SharedWeight(name.clone())
                }
                (Some(link), _) => Argument::Value(self.value(link)?),
            })
        });
        let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
        Some(declared.operator.apply(&mut self.graph, name, &declared.attrs, &declared.slots, &arguments))
    }
}
