//! The registry. Each file holds one family: its declarations first, then the graph functions behind them.

mod activations;
pub(crate) mod arithmetic;
mod cast;
mod convolution;
mod dropout;
mod elementwise;
mod embedding;
mod indexing;
pub(crate) mod layout;
mod linear;
mod losses;
mod maths;
mod normalization;
pub mod optimizers;
mod pooling;
mod recurrent;
pub(crate) mod reduce;
mod shaping;
mod softmax;
mod sources;
mod strided;
mod window;

use crate::error::{Result, fail};
use crate::schema::Operator;
use alloc::vec::Vec;

pub(crate) const LOSSES: &str = "Losses";

/// Each family under its category, in the order of the palette.
pub static FAMILIES: &[(&str, &[Operator])] = &[
    ("Layers", linear::OPS),
    ("Layers", embedding::OPS),
    ("Layers", dropout::OPS),
    ("Convolution", convolution::OPS),
    ("Pooling", pooling::OPS),
    ("Activations", activations::OPS),
    ("Activations", softmax::OPS),
    ("Recurrent", recurrent::OPS),
    ("Normalisation", normalization::OPS),
    ("Shape", shaping::OPS),
    ("Shape", indexing::OPS),
    ("Arithmetic", arithmetic::OPS),
    ("Maths", maths::OPS),
    ("Reductions", reduce::OPS),
    ("Sources", sources::OPS),
    (LOSSES, losses::OPS),
    ("Optimisers", optimizers::OPS),
];

pub fn all() -> impl Iterator<Item = &'static Operator> {
    FAMILIES.iter().flat_map(|(_, family)| family.iter())
}

pub fn find(name: &str) -> Result<&'static Operator> {
    if let Some(operator) = all().find(|operator| operator.name == name) {
        return Ok(operator);
    }
    match closest(name, &mut all().map(|operator| operator.name)) {
        Some(meant) => fail!("unknown operator \"{name}\": did you mean \"{meant}\"?"),
        None => fail!("unknown operator \"{name}\""),
    }
}

/// The name that `typed` is most likely a slip for: the nearest in edits, if it is near at all.
pub(crate) fn closest(typed: &str, names: &mut dyn Iterator<Item = &'static str>) -> Option<&'static str> {
    let allowed = (typed.len() / 3).min(3);
    let distance = |name: &str| {
        let mut row: Vec<_> = (0..=name.len()).collect();
        for (done, letter) in typed.bytes().enumerate() {
            let mut diagonal = core::mem::replace(&mut row[0], done + 1);
            for (at, other) in name.bytes().enumerate() {
                let edits =
                    (diagonal + usize::from(!letter.eq_ignore_ascii_case(&other))).min(row[at].min(row[at + 1]) + 1);
                diagonal = core::mem::replace(&mut row[at + 1], edits);
            }
        }
        row[name.len()]
    };
    let near = names.filter(|name| name.len().abs_diff(typed.len()) <= allowed).map(|name| (distance(name), name));
    near.filter(|&(edits, _)| edits <= allowed).min().map(|(_, name)| name)
}
