//! The model document. Fields that the app does not edit pass through it untouched.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::schema::Catalogue;

pub type Attrs = Map<String, Value>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub inputs: Vec<Input>,
    pub nodes: Vec<Node>,
    pub outputs: Vec<String>,
    pub loss: String,
    pub optimizer: Optimizer,
    #[serde(flatten)]
    pub other: Attrs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub dtype: String,
    pub shape: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub op: String,
    #[serde(default)]
    pub inputs: Vec<Option<String>>,
    #[serde(default)]
    pub attrs: Attrs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Optimizer {
    pub op: String,
    #[serde(default)]
    pub attrs: Attrs,
}

#[derive(Deserialize)]
pub struct Credit {
    pub name: String,
    pub maker: String,
    pub licence: String,
    pub notice: Option<String>,
}

/// A part of the document that can be selected.
#[derive(Clone, Debug, PartialEq)]
pub enum Card {
    Input(String),
    Node(String),
    Optimizer,
}

impl Card {
    /// The name under which the engine reports this card's problems.
    pub fn name(&self) -> &str {
        match self {
            Card::Input(name) | Card::Node(name) => name,
            Card::Optimizer => "optimizer",
        }
    }

    pub fn title(&self) -> &str {
        if *self == Card::Optimizer { "optimiser" } else { self.name() }
    }
}

impl Node {
    /// Where the node's main input comes from.
    pub fn source(&self) -> Option<&String> {
        self.inputs.first()?.as_ref()
    }
}

impl Document {
    pub fn description(&self) -> Option<&str> {
        self.other.get("description")?.as_str()
    }

    pub fn credit(&self) -> Option<Credit> {
        Credit::deserialize(self.other.get("data")?.get("credit")?).ok()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.name == name)
    }

    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.get(self.position(name)?)
    }

    pub fn input(&self, name: &str) -> Option<&Input> {
        self.inputs.iter().find(|input| input.name == name)
    }

    pub fn cards(&self) -> impl Iterator<Item = Card> {
        let inputs = self.inputs.iter().map(|input| Card::Input(input.name.clone()));
        inputs.chain(self.nodes.iter().map(|node| Card::Node(node.name.clone()))).chain([Card::Optimizer])
    }

    /// A card's operator and attributes. An input has neither.
    pub fn settings(&self, card: &Card) -> Option<(&str, &Attrs)> {
        match card {
            Card::Input(_) => None,
            Card::Node(name) => self.node(name).map(|node| (node.op.as_str(), &node.attrs)),
            Card::Optimizer => Some((&self.optimizer.op, &self.optimizer.attrs)),
        }
    }

    /// The position of the node whose output `wire` names, as `NODE` or `NODE:N`.
    pub fn producer(&self, wire: &str) -> Option<usize> {
        self.position(wire).or_else(|| {
            let (name, output) = wire.rsplit_once(':')?;
            output.parse::<usize>().ok().filter(|_| self.input(wire).is_none()).and(self.position(name))
        })
    }

    /// What the node at `position` can read without making a cycle, as wires and their labels.
    pub fn sources_before(&self, position: usize, catalogue: &Catalogue) -> Vec<(String, String)> {
        let mut sources: Vec<_> = self.inputs.iter().map(|input| (input.name.clone(), input.name.clone())).collect();
        for Node { name, op, .. } in &self.nodes[..position] {
            sources.push((name.clone(), name.clone()));
            let results = catalogue.get(op).into_iter().flat_map(|operator| &operator.outputs).enumerate();
            let further = results.map(|(index, port)| (format!("{name}:{index}"), format!("{name} ({})", port.name)));
            sources.extend(further.skip(1));
        }
        sources
    }

    /// Whether weights trained under `other` still belong to this document.
    pub fn has_graph_of(&self, other: &Document) -> bool {
        self.nodes == other.nodes && self.outputs == other.outputs
    }
}
