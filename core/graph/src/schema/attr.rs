//! The declaration of one attribute: its type picks its widget, and its limits are checked for every operator alike.

use super::prose;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrType {
    Int,
    Float,
    Bool,
    Choice,
    Ints,
    Floats,
    /// A number, or nested lists of them.
    Tensor,
}

#[derive(Clone, Copy)]
pub struct Attr {
    pub name: &'static str,
    pub about: &'static str,
    pub ty: AttrType,
    /// As JSON text. An attribute without one must be given.
    pub default: Option<&'static str>,
    pub nullable: bool,
    /// Hard limits, inclusive, on each number.
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// The range that is comfortable on a slider.
    pub slider: Option<[f64; 2]>,
    pub log: bool,
    /// The words that it may be, whatever else its type allows.
    pub choices: &'static [&'static str],
    /// The length of a tuple, in which one number stands for all.
    pub length: Option<usize>,
    pub advanced: bool,
    /// Whether a number in the tuple may be null. It is read as NaN.
    pub(crate) gaps: bool,
}

/// Above any size that fits the memory limit's side of a matrix, and small enough that two multiply safely.
const LARGEST_SIZE: f64 = (1 << 24) as f64;

impl Attr {
    const fn new(ty: AttrType, name: &'static str, about: &'static str) -> Attr {
        Attr {
            name,
            about: prose(about),
            ty,
            default: None,
            nullable: false,
            min: None,
            max: None,
            slider: None,
            log: false,
            choices: &[],
            length: None,
            advanced: false,
            gaps: false,
        }
    }

    pub(crate) const fn int(name: &'static str, about: &'static str) -> Attr {
        Attr::new(AttrType::Int, name, about)
    }

    /// A count of at least 1, with a slider up to `comfortable`.
    pub(crate) const fn size(name: &'static str, comfortable: u32, about: &'static str) -> Attr {
        Attr::int(name, about).limits(1.0, LARGEST_SIZE).slider(1.0, comfortable as f64)
    }

    /// The number of a dimension.
    pub(crate) const fn dim(name: &'static str, about: &'static str) -> Attr {
        Attr::int(name, about).slider(-4.0, 4.0)
    }

    pub(crate) const fn float(name: &'static str, default: &'static str, about: &'static str) -> Attr {
        Attr::new(AttrType::Float, name, about).default(default)
    }

    pub(crate) const fn flag(name: &'static str, default: bool, about: &'static str) -> Attr {
        Attr::new(AttrType::Bool, name, about).default(if default { "true" } else { "false" })
    }

    /// The first choice is the default.
    pub(crate) const fn choice(name: &'static str, choices: &'static [&'static str], about: &'static str) -> Attr {
        Attr { choices, ..Attr::new(AttrType::Choice, name, about) }
    }

    pub(crate) const fn tensor(name: &'static str, about: &'static str) -> Attr {
        Attr::new(AttrType::Tensor, name, about)
    }

    /// Any number of such numbers.
    pub(crate) const fn list(self) -> Attr {
        Attr { ty: if matches!(self.ty, AttrType::Float) { AttrType::Floats } else { AttrType::Ints }, ..self }
    }

    pub(crate) const fn tuple(self, length: usize) -> Attr {
        Attr { length: Some(length), ..self.list() }
    }

    pub(crate) const fn described(self, about: &'static str) -> Attr {
        Attr { about: prose(about), ..self }
    }

    pub(crate) const fn or_one_of(self, choices: &'static [&'static str]) -> Attr {
        Attr { choices, ..self }
    }

    pub(crate) const fn default(self, json: &'static str) -> Attr {
        Attr { default: Some(json), ..self }
    }

    pub(crate) const fn nullable(self) -> Attr {
        Attr { nullable: true, ..self }
    }

    pub(crate) const fn with_gaps(self) -> Attr {
        Attr { gaps: true, ..self }
    }

    /// It is null unless it is given.
    pub(crate) const fn optional(self) -> Attr {
        self.nullable().default("null")
    }

    pub(crate) const fn at_least(self, min: f64) -> Attr {
        Attr { min: Some(min), ..self }
    }

    pub(crate) const fn limits(self, min: f64, max: f64) -> Attr {
        Attr { max: Some(max), ..self.at_least(min) }
    }

    pub(crate) const fn slider(self, low: f64, high: f64) -> Attr {
        Attr { slider: Some([low, high]), ..self }
    }

    pub(crate) const fn log_slider(self, low: f64, high: f64) -> Attr {
        Attr { log: true, ..self.slider(low, high) }
    }

    pub(crate) const fn advanced(self) -> Attr {
        Attr { advanced: true, ..self }
    }

    pub fn default_json(&self) -> Option<serde_json::Value> {
        match (self.default, self.ty) {
            (Some(json), _) => Some(serde_json::from_str(json).expect("a declared default is JSON")),
            (None, AttrType::Choice) => Some(self.choices[0].into()),
            (None, _) => None,
        }
    }
}
