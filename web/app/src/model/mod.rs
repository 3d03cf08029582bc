//! The model as the visitor sees it: operator schemas, the document, and edits to it.

mod attribute;
mod document;
mod edit;
mod schema;

#[cfg(test)]
pub mod fixtures;

pub use attribute::{Attribute, AttributeType, display};
pub use document::{Attrs, Card, Document, Input, Node, Optimizer};
pub use edit::Edit;
pub use schema::{Catalogue, Kind, Operator};
