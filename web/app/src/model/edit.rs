//! Edits to a document. Each keeps the wires, the outputs and the loss pointing at the right nodes.

use serde_json::Value;

use super::document::{Attrs, Card, Document, Node, Optimizer};
use super::schema::{Catalogue, Kind, Operator};

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Inserts a layer after the selected card, or replaces the loss or the optimiser.
    Add {
        op: String,
    },
    Remove {
        node: String,
    },
    Move {
        node: String,
        to: usize,
    },
    Wire {
        node: String,
        port: usize,
        source: Option<String>,
    },
    /// `None` returns the attribute to its default.
    Set {
        card: Card,
        attribute: String,
        value: Option<Value>,
    },
}

impl Document {
    /// Applies `edit`, and returns the card to select if that should change.
    pub fn apply(&mut self, edit: &Edit, selected: &Card, catalogue: &Catalogue) -> Option<Card> {
        match edit {
            Edit::Add { op } => return self.add(catalogue.get(op)?, selected),
            Edit::Remove { node } => return self.remove(self.layer_position(node)?),
            Edit::Move { node, to } => self.shift(self.layer_position(node)?, *to),
            Edit::Wire { node, port, source } => self.wire(self.position(node)?, *port, source.clone()),
            Edit::Set { card, attribute, value } => {
                let attrs = self.attrs_mut(card)?;
                match value {
                    Some(value) => attrs.insert(attribute.clone(), value.clone()),
                    None => attrs.remove(attribute),
                };
            }
        }
        None
    }

    /// How many nodes precede the loss. They are the ones that can be moved and removed.
    pub fn layer_count(&self) -> usize {
        self.position(&self.loss).unwrap_or(self.nodes.len())
    }

    fn layer_position(&self, name: &str) -> Option<usize> {
        self.position(name).filter(|position| *position < self.layer_count())
    }

    /// What a new layer will read: the selected card, or else what the last layer reads, so that the model's
    /// output keeps its size.
    pub fn insertion_point<'a>(&'a self, selected: &'a Card) -> Option<&'a String> {
        let layers = &self.nodes[..self.layer_count()];
        match selected {
            Card::Node(name) if self.layer_position(name).is_some() => Some(name),
            Card::Input(name) if layers.iter().any(|layer| layer.source() == Some(name)) => Some(name),
            _ => layers.last().and_then(Node::source).or_else(|| self.node(&self.loss)?.source()),
        }
    }

    fn attrs_mut(&mut self, card: &Card) -> Option<&mut Attrs> {
        match card {
            Card::Input(_) => None,
            Card::Node(name) => self.nodes.iter_mut().find(|node| node.name == *name).map(|node| &mut node.attrs),
            Card::Optimizer => Some(&mut self.optimizer.attrs),
        }
    }

    fn add(&mut self, operator: &Operator, selected: &Card) -> Option<Card> {
        match operator.kind {
            Kind::Layer => self.insert_layer(operator, self.insertion_point(selected).cloned()),
            Kind::Loss => self.replace_loss(operator),
            Kind::Optimizer => {
                if self.optimizer.op != operator.name {
                    self.optimizer = Optimizer { op: operator.name.clone(), attrs: operator.example.attrs.clone() };
                }
                Some(Card::Optimizer)
            }
        }
    }

    fn insert_layer(&mut self, operator: &Operator, source: Option<String>) -> Option<Card> {
        let name = self.unused_name(&operator.name)?;
        let position = source.as_ref().and_then(|source| self.producer(source)).map_or(0, |position| position + 1);
        let inputs = vec![source.clone(); operator.usual_inputs()];
        // An operator without inputs, such as a constant, starts a branch of its own.
        if !inputs.is_empty() {
            self.redirect(|wire| Some(if source.as_deref() == Some(wire) { name.clone() } else { wire.into() }));
        }
        let node =
            Node { name: name.clone(), op: operator.name.clone(), inputs, attrs: operator.example.attrs.clone() };
        self.nodes.insert(position, node);
        Some(Card::Node(name))
    }

    fn replace_loss(&mut self, operator: &Operator) -> Option<Card> {
        let loss = self.nodes.iter_mut().find(|node| node.name == self.loss)?;
        if loss.op != operator.name {
            loss.op = operator.name.clone();
            loss.attrs = operator.example.attrs.clone();
            loss.inputs.truncate(operator.data_ports().filter(|port| !port.optional).count());
        }
        Some(Card::Node(loss.name.clone()))
    }

    fn unused_name(&self, op: &str) -> Option<String> {
        let separator = if op.contains(|letter: char| letter.is_ascii_digit()) { "_" } else { "" };
        (1..).map(|number| format!("{op}{separator}{number}")).find(|name| self.cards().all(|card| card.name() != name))
    }

    fn remove(&mut self, position: usize) -> Option<Card> {
        let before = self.clone();
        let removed = self.nodes.remove(position);
        let owns = |wire: &str| {
            before.cards().all(|card| card.name() != wire)
                && wire.rsplit_once('.').is_some_and(|(owner, _)| owner == removed.name)
        };
        self.redirect(|wire| match before.producer(wire) {
            Some(producer) if producer == position => removed.source().cloned(),
            // A node that shared the removed node's parameter gets one of its own.
            _ => (!owns(wire)).then(|| wire.into()),
        });
        self.nodes.get(position.saturating_sub(1)).map(|node| Card::Node(node.name.clone()))
    }

    fn shift(&mut self, from: usize, to: usize) {
        let to = to.min(self.layer_count() - 1);
        (from..to).chain((to..from).rev()).for_each(|position| self.swap_with_next(position));
    }

    /// If the next node reads this one, the two also trade places in the flow of data.
    fn swap_with_next(&mut self, position: usize) {
        let [mut first, mut second] = [position, position + 1].map(|position| self.nodes[position].clone());
        let reads_first =
            |wire: &Option<String>| wire.as_ref().is_some_and(|wire| self.producer(wire) == Some(position));
        if let Some(source) = first.source().cloned().filter(|_| second.inputs.iter().any(reads_first)) {
            second.inputs.iter_mut().filter(|wire| reads_first(wire)).for_each(|wire| *wire = Some(source.clone()));
            first
                .inputs
                .iter_mut()
                .flatten()
                .filter(|wire| **wire == source)
                .for_each(|wire| wire.clone_from(&second.name));
            self.redirect(|wire| {
                let pairs = [(&first.name, &second.name), (&second.name, &first.name)];
                Some(pairs.iter().find(|(old, _)| *old == wire).map_or(wire, |(_, new)| new).into())
            });
        }
        self.nodes[position] = second;
        self.nodes[position + 1] = first;
    }

    fn wire(&mut self, position: usize, port: usize, source: Option<String>) {
        let node = &mut self.nodes[position];
        // The output is what the loss judges.
        if let (true, 0, Some(source), Some(output)) = (node.name == self.loss, port, &source, self.outputs.first_mut())
        {
            output.clone_from(source);
        }
        node.inputs.resize(node.inputs.len().max(port + 1), None);
        node.inputs[port] = source;
        while node.inputs.last() == Some(&None) {
            node.inputs.pop();
        }
    }

    /// Sends every wire and output through `target`; `None` disconnects it.
    fn redirect(&mut self, target: impl Fn(&str) -> Option<String>) {
        for wire in self.nodes.iter_mut().flat_map(|node| &mut node.inputs) {
            *wire = wire.as_deref().and_then(&target);
        }
        self.outputs = self.outputs.iter().filter_map(|output| target(output)).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{catalogue, document};

    const UNEDITED: &str = "hidden(x) relu1(hidden) out(relu1) loss(out y) -> out";

    fn outline(document: &Document) -> String {
        let call = |node: &Node| {
            let inputs: Vec<_> = node.inputs.iter().map(|wire| wire.as_deref().unwrap_or("_")).collect();
            format!("{}({}) ", node.name, inputs.join(" "))
        };
        format!("{}-> {}", document.nodes.iter().map(call).collect::<String>(), document.outputs.join(" "))
    }

    fn edited(selected: &str, edits: &[Edit]) -> String {
        let mut document = document();
        let selected = document.cards().find(|card| card.name() == selected).unwrap();
        for edit in edits {
            document.apply(edit, &selected, &catalogue());
        }
        outline(&document)
    }

    fn add(op: &str) -> Edit {
        Edit::Add { op: op.into() }
    }

    fn remove(node: &str) -> Edit {
        Edit::Remove { node: node.into() }
    }

    fn shift(node: &str, to: usize) -> Edit {
        Edit::Move { node: node.into(), to }
    }

    fn wire(node: &str, port: usize, source: &str) -> Edit {
        Edit::Wire { node: node.into(), port, source: Some(source.into()) }
    }

    #[test]
    fn a_layer_goes_after_the_selected_card_under_a_new_name() {
        assert_eq!(edited("x", &[add("relu")]), "relu2(x) hidden(relu2) relu1(hidden) out(relu1) loss(out y) -> out");
        let last = "hidden(x) relu1(hidden) out(relu1) relu2(out) loss(relu2 y) -> relu2";
        assert_eq!(edited("out", &[add("relu")]), last);
    }

    #[test]
    fn a_layer_never_follows_the_loss_or_the_labels() {
        for selected in ["loss", "optimizer", "y"] {
            let expected = "hidden(x) relu1(hidden) relu2(relu1) out(relu2) loss(out y) -> out";
            assert_eq!(edited(selected, &[add("relu")]), expected);
        }
    }

    #[test]
    fn a_second_port_makes_a_skip() {
        let expected = "hidden(x) relu1(hidden) add1(relu1 hidden) out(add1) loss(out y) -> out";
        assert_eq!(edited("relu1", &[add("add"), wire("add1", 1, "hidden")]), expected);
    }

    #[test]
    fn an_operator_without_inputs_cuts_no_wire() {
        assert_eq!(edited("x", &[add("constant")]), format!("constant1() {UNEDITED}"));
    }

    #[test]
    fn losses_and_optimisers_replace_their_kind() {
        let mut document = document();
        for op in ["mse_loss", "sgd"] {
            document.apply(&add(op), &Card::Optimizer, &catalogue());
        }
        assert_eq!(outline(&document), UNEDITED);
        assert_eq!([&document.nodes[3].op, &document.optimizer.op], ["mse_loss", "sgd"]);
    }

    #[test]
    fn removing_heals_the_wires() {
        assert_eq!(edited("x", &[remove("out")]), "hidden(x) relu1(hidden) loss(relu1 y) -> relu1");
        let sharing = [wire("relu1", 0, "hidden:1"), wire("out", 1, "hidden.weight"), remove("hidden")];
        assert_eq!(edited("x", &sharing), "relu1(x) out(relu1 _) loss(out y) -> out");
    }

    #[test]
    fn an_emptied_model_can_be_built_again() {
        let edits = [remove("hidden"), remove("relu1"), remove("out"), add("linear")];
        assert_eq!(edited("loss", &edits), "linear1(x) loss(linear1 y) -> linear1");
    }

    #[test]
    fn moving_reorders_the_flow_and_stops_at_the_loss() {
        assert_eq!(edited("x", &[shift("hidden", 9)]), "relu1(x) out(relu1) hidden(out) loss(hidden y) -> hidden");
        assert_eq!(edited("x", &[shift("out", 0), shift("out", 2)]), UNEDITED);
    }

    #[test]
    fn the_loss_stays_put() {
        assert_eq!(edited("x", &[shift("loss", 0), remove("loss")]), UNEDITED);
    }

    #[test]
    fn the_output_follows_what_the_loss_reads() {
        assert!(edited("x", &[wire("loss", 0, "relu1")]).ends_with("loss(relu1 y) -> relu1"));
    }
}
