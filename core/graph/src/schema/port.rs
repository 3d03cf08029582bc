//! An operator's inputs and outputs, and which of them a node's attributes leave it with.

use super::{Attrs, Operator, prose};
use crate::DType;
use crate::error::{Result, fail};
use alloc::{format, string::String, vec, vec::Vec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Data,
    /// Created as `NODE.PORT` if it is left unwired, and trained.
    Parameter,
    /// Created likewise and saved, but written by the operator and never trained.
    State,
}

#[derive(Clone, Copy)]
pub struct Port {
    pub name: &'static str,
    pub about: &'static str,
    pub role: Role,
    pub dtypes: &'static [DType],
    /// On a parameter it means that `runOp`, which creates none, can do without it.
    pub optional: bool,
    pub variadic: bool,
    pub(crate) present: fn(&Attrs) -> bool,
}

impl Port {
    pub(crate) const fn data(name: &'static str, about: &'static str) -> Port {
        let about = prose(about);
        Port {
            name,
            about,
            role: Role::Data,
            dtypes: &[DType::F32],
            optional: false,
            variadic: false,
            present: |_| true,
        }
    }

    pub(crate) const fn parameter(name: &'static str, about: &'static str) -> Port {
        Port { role: Role::Parameter, ..Port::data(name, about) }
    }

    pub(crate) const fn state(name: &'static str, about: &'static str) -> Port {
        Port { role: Role::State, ..Port::data(name, about) }
    }

    pub(crate) const fn any_dtype(self) -> Port {
        Port { dtypes: &DType::ALL, ..self }
    }

    pub(crate) const fn integer(self) -> Port {
        Port { dtypes: &[DType::I32, DType::I64, DType::U8], ..self }
    }

    pub(crate) const fn optional(self) -> Port {
        Port { optional: true, ..self }
    }

    /// It takes one or more values. Only an operator's last port can.
    pub(crate) const fn variadic(self) -> Port {
        Port { variadic: true, ..self }
    }

    /// The port exists only when `present` holds; otherwise later ports move up.
    pub(crate) const fn when(self, present: fn(&Attrs) -> bool) -> Port {
        Port { present, ..self }
    }
}

/// A position in one node's list of inputs.
pub(crate) struct Slot {
    pub name: String,
    pub port: &'static Port,
}

impl Operator {
    /// The input positions of a node with these attributes, whose last input that is not null is number `given`.
    pub(crate) fn slots(&self, attrs: &Attrs, given: usize) -> Result<Vec<Slot>> {
        if self.is_optimizer() {
            fail!("{} is an optimiser: it belongs in a document's \"optimizer\" field", self.name);
        }
        let present = || self.inputs.iter().filter(|port| (port.present)(attrs));
        let slot = |port: &'static Port, suffix: &str| Slot { name: format!("{}{suffix}", port.name), port };
        let mut slots: Vec<_> = present().filter(|port| port.role == Role::Data).map(|port| slot(port, "")).collect();
        for suffix in self.suffixes.map_or(vec![String::new()], |suffixes| suffixes(attrs)) {
            slots.extend(present().filter(|port| port.role != Role::Data).map(|port| slot(port, &suffix)));
        }
        if let Some(port) = self.inputs.last().filter(|port| port.variadic) {
            slots.resize_with(given.max(slots.len()), || slot(port, ""));
        }
        if given > slots.len() {
            let names: Vec<_> = slots.iter().map(|slot| slot.name.as_str()).collect();
            match names.len() {
                0 => fail!("it takes no inputs, but has {given}"),
                count => fail!("it has {given} inputs, but takes at most {count}: {}", names.join(", ")),
            }
        }
        Ok(slots)
    }

    pub(crate) fn output_count(&self, attrs: &Attrs) -> usize {
        self.outputs.iter().filter(|port| (port.present)(attrs)).count()
    }
}
