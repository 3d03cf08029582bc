//! One node's attribute values, checked against their declarations and completed with defaults.

use super::{Attr, AttrType};
use crate::document::{Brief, Object};
use crate::error::{Result, fail};
use crate::ops::closest;
use crate::{Shape, error, limits};
use alloc::{format, string::String, vec, vec::Vec};
use serde_json::Value as Json;

/// The largest whole number that JSON's readers agree on.
const LARGEST_INTEGER: f64 = (1u64 << 53) as f64;

enum Setting {
    Null,
    Word(&'static str),
    /// A flag, a number or a list of numbers.
    Numbers(Vec<f64>),
    Tensor(Shape, Vec<f64>),
}

/// Asking for an attribute that the operator does not declare is a bug in the operator, and panics.
pub struct Attrs(Vec<(&'static str, Setting)>);

impl Attrs {
    pub(crate) fn read(declared: &'static [Attr], given: &Object) -> Result<Attrs> {
        let names = || declared.iter().map(|attr| attr.name);
        if let Some(unknown) = given.keys().find(|key| names().all(|name| name != *key)) {
            if ["in_features", "in_channels", "input_size", "num_features"].contains(&unknown.as_str()) {
                fail!("unknown attribute \"{unknown}\": sizes of the input are inferred, so leave it out");
            }
            match (closest(unknown, &mut names()), declared.len()) {
                (Some(name), _) => fail!("unknown attribute \"{unknown}\": did you mean \"{name}\"?"),
                (None, 0) => fail!("unknown attribute \"{unknown}\": this operator has none"),
                (None, _) => {
                    fail!("unknown attribute \"{unknown}\": it has {}", names().collect::<Vec<_>>().join(", "))
                }
            }
        }
        let read = |attr: &Attr| {
            let setting = match given.get(attr.name) {
                Some(json) => attr.read(json),
                None => attr.default_json().map_or(Err(error!("is required")), |json| attr.read(&json)),
            };
            Ok((attr.name, setting.map_err(|cause| error!("the attribute {} {cause}", attr.name))?))
        };
        declared.iter().map(read).collect::<Result<_>>().map(Attrs)
    }

    fn setting(&self, name: &str) -> &Setting {
        &self.0.iter().find(|(declared, _)| *declared == name).expect("the attribute is declared").1
    }

    pub(crate) fn declares(&self, name: &str) -> bool {
        self.0.iter().any(|(declared, _)| *declared == name)
    }

    /// Empty if the attribute is null or a word.
    pub(crate) fn floats(&self, name: &str) -> &[f64] {
        match self.setting(name) {
            Setting::Numbers(numbers) | Setting::Tensor(_, numbers) => numbers,
            Setting::Null | Setting::Word(_) => &[],
        }
    }

    pub(crate) fn is_null(&self, name: &str) -> bool {
        matches!(self.setting(name), Setting::Null)
    }

    pub(crate) fn optional_float(&self, name: &str) -> Option<f32> {
        self.floats(name).first().map(|&number| number as f32)
    }

    pub(crate) fn float(&self, name: &str) -> f32 {
        self.floats(name)[0] as f32
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.floats(name)[0] != 0.0
    }

    pub(crate) fn optional_int(&self, name: &str) -> Option<i64> {
        self.floats(name).first().map(|&number| number as i64)
    }

    pub(crate) fn int(&self, name: &str) -> i64 {
        self.floats(name)[0] as i64
    }

    pub(crate) fn ints(&self, name: &str) -> Vec<i64> {
        self.floats(name).iter().map(|&number| number as i64).collect()
    }

    pub(crate) fn size(&self, name: &str) -> usize {
        self.floats(name)[0] as usize
    }

    pub(crate) fn sizes(&self, name: &str) -> Vec<usize> {
        self.floats(name).iter().map(|&number| number as usize).collect()
    }

    /// Empty if the attribute is not a word.
    pub(crate) fn word(&self, name: &str) -> &'static str {
        if let Setting::Word(word) = self.setting(name) { word } else { "" }
    }

    pub(crate) fn tensor_shape(&self, name: &str) -> Shape {
        if let Setting::Tensor(shape, _) = self.setting(name) { shape.clone() } else { Shape::default() }
    }
}

impl Attr {
    /// An error's message continues "the attribute NAME ...".
    fn read(&self, json: &Json) -> Result<Setting> {
        if let Some(word) = self.choices.iter().find(|&&word| json.as_str() == Some(word)) {
            return Ok(Setting::Word(word));
        }
        let numbers = match (self.ty, json) {
            (_, Json::Null) if self.nullable => return Ok(Setting::Null),
            (AttrType::Tensor, _) => return self.read_tensor(json),
            (AttrType::Bool, Json::Bool(flag)) => vec![f64::from(*flag)],
            (AttrType::Bool | AttrType::Choice, _) => return Err(self.mismatch(json)),
            (AttrType::Int | AttrType::Float, _) => vec![self.read_number(json)?],
            (_, Json::Array(items)) => items.iter().map(|item| self.read_number(item)).collect::<Result<_>>()?,
            _ => vec![self.read_number(json)?],
        };
        match (self.length, numbers.len()) {
            (Some(length), 1) => Ok(Setting::Numbers(numbers.repeat(length))),
            (Some(length), found) if found != length => Err(self.mismatch(json)),
            (None, found) if found > 2 * limits::RANK => fail!("has {found} numbers, more than any shape needs"),
            _ => Ok(Setting::Numbers(numbers)),
        }
    }

    fn read_number(&self, json: &Json) -> Result<f64> {
        let whole = matches!(self.ty, AttrType::Int | AttrType::Ints);
        let number = match (json.as_f64(), json.as_str()) {
            _ if self.gaps && json.is_null() => f64::NAN,
            (Some(number), _) if !whole => number,
            (Some(number), _) if number == libm::trunc(number) => number.clamp(-LARGEST_INTEGER, LARGEST_INTEGER),
            (_, Some("inf")) if !whole => f64::INFINITY,
            (_, Some("-inf")) if !whole => f64::NEG_INFINITY,
            (_, Some("nan")) if !whole && self.min.is_none() => f64::NAN,
            _ => return Err(self.mismatch(json)),
        };
        let shown = |limit: f64| if limit == libm::trunc(limit) { Json::from(limit as i64) } else { Json::from(limit) };
        match (self.min, self.max) {
            (Some(min), _) if number < min => fail!("must be at least {}, not {json}", shown(min)),
            (_, Some(max)) if number > max => fail!("must be at most {}, not {json}", shown(max)),
            _ => Ok(number),
        }
    }

    fn read_tensor(&self, json: &Json) -> Result<Setting> {
        let (mut sizes, mut level) = (Vec::new(), vec![json]);
        while let Some(Json::Array(first)) = level.first() {
            let rows = level.iter().map(|row| row.as_array().filter(|row| row.len() == first.len()));
            let Some(rows) = rows.collect::<Option<Vec<_>>>() else { fail!("has rows of unequal length") };
            sizes.push(first.len());
            level = rows.into_iter().flatten().collect();
        }
        let numbers =
            level.iter().map(|item| item.as_bool().map_or_else(|| self.read_number(item), |flag| Ok(flag.into())));
        Ok(Setting::Tensor(Shape::of(&sizes), numbers.collect::<Result<_>>()?))
    }

    fn mismatch(&self, json: &Json) -> crate::Error {
        let number = if matches!(self.ty, AttrType::Int | AttrType::Ints) { "whole number" } else { "number" };
        let mut allowed: Vec<String> = match (self.ty, self.length) {
            (AttrType::Bool, _) => vec!["true or false".into()],
            (AttrType::Choice, _) => Vec::new(),
            (AttrType::Tensor, _) => vec!["a number or nested lists of numbers".into()],
            (AttrType::Int | AttrType::Float, _) | (_, Some(1)) => vec![format!("a {number}")],
            (_, Some(length)) => vec![format!("a {number} or a list of {length}")],
            (_, None) => vec![format!("a list of {number}s")],
        };
        allowed.extend(self.choices.iter().map(|word| format!("\"{word}\"")));
        error!("must be {}, not {}", allowed.join(" or "), Brief(json))
    }
}
