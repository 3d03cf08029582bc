//! The operator reference, as the engine publishes it in `ops.json`.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;

use super::attribute::Attribute;
use super::document::Attrs;

#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct Catalogue(Vec<Operator>);

#[derive(Debug, PartialEq, Deserialize)]
pub struct Operator {
    pub name: String,
    pub category: String,
    pub summary: String,
    pub kind: Kind,
    pub inputs: Vec<InputPort>,
    pub outputs: Vec<OutputPort>,
    pub attrs: Vec<Rc<Attribute>>,
    pub example: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Layer,
    Loss,
    Optimizer,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct InputPort {
    pub name: String,
    pub about: String,
    role: String,
    pub optional: bool,
    pub variadic: bool,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct OutputPort {
    pub name: String,
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Usage {
    pub attrs: Attrs,
    inputs: Vec<Value>,
}

impl Catalogue {
    pub fn get(&self, name: &str) -> Option<&Operator> {
        self.0.iter().find(|operator| operator.name == name)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Operator> {
        self.0.iter().filter(move |operator| operator.kind == kind)
    }

    /// The operators that mention every word of `query`: an exact name first, then partial names, then the rest.
    pub fn search(&self, query: &str) -> Vec<&Operator> {
        let query = query.trim().to_ascii_lowercase();
        let mentions_query = |operator: &&Operator| {
            let text = format!("{} {} {}", operator.name, operator.category, operator.summary).to_ascii_lowercase();
            query.split(' ').all(|word| text.contains(word))
        };
        let name = query.replace(' ', "_");
        let rank =
            &|Operator { name: own, .. }: &Operator| usize::from(*own != name) + usize::from(!own.contains(&name));
        (0..3)
            .flat_map(|wanted| self.0.iter().filter(move |operator| rank(operator) == wanted))
            .filter(mentions_query)
            .collect()
    }
}

impl Operator {
    /// The ports that the visitor wires. They precede the parameters, so their positions are those in a node's inputs.
    pub fn data_ports(&self) -> impl Iterator<Item = &InputPort> {
        self.inputs.iter().filter(|port| port.role == "data")
    }

    /// How many inputs a new card is wired to: those of the example, which covers every required port.
    pub fn usual_inputs(&self) -> usize {
        let variadic = self.data_ports().any(|port| port.variadic);
        self.example.inputs.len().min(if variadic { usize::MAX } else { self.data_ports().count() })
    }

    /// The first of `attrs` that breaks the schema, in words.
    pub fn problem(&self, attrs: &Attrs) -> Option<String> {
        self.attrs.iter().find_map(|attribute| {
            let problem = attribute.problem(attrs.get(&attribute.name))?;
            Some(format!("{} {problem}", attribute.name))
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::model::fixtures::catalogue;

    fn found(query: &str) -> Vec<String> {
        catalogue().search(query).iter().map(|operator| operator.name.clone()).collect()
    }

    #[test]
    fn search_puts_the_exact_name_first() {
        assert_eq!(found(" ReLU"), ["relu", "leaky_relu"]);
    }

    #[test]
    fn search_needs_every_word_in_any_order() {
        assert_eq!(found("slope activations"), ["leaky_relu"]);
        assert!(found("slope layers").is_empty());
    }
}
