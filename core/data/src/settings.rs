//! Reads a JSON object of settings, with errors that name the field and what it may be.

use alloc::{format, string::String, vec::Vec};
use core::ops::RangeInclusive;
use gradloom_graph::{Error, Result, error, fail};
use serde_json::{Map, Value};

pub struct Settings<'a>(&'a Map<String, Value>);

impl<'a> Settings<'a> {
    pub fn new(value: &'a Value) -> Result<Settings<'a>> {
        value.as_object().map(Settings).ok_or_else(|| error!("expected an object, not {}", describe(value)))
    }

    /// Refuses other fields, so that a misspelt one is not silently left at its default.
    pub fn only(&self, fields: &[&str]) -> Result<()> {
        match self.0.keys().find(|field| !fields.contains(&field.as_str())) {
            Some(field) => fail!("unknown field \"{field}\": the fields are {}", fields.join(", ")),
            None => Ok(()),
        }
    }

    pub fn has(&self, field: &str) -> bool {
        self.0.contains_key(field)
    }

    pub fn number(&self, field: &str, range: RangeInclusive<f64>, default: f64) -> Result<f64> {
        let Some(value) = self.0.get(field) else { return Ok(default) };
        let number = value.as_f64().filter(|number| range.contains(number));
        number.ok_or_else(|| self.wrong(field, &format!("a number from {} to {}", range.start(), range.end())))
    }

    pub fn integer(&self, field: &str, range: RangeInclusive<u64>, default: u64) -> Result<u64> {
        let Some(value) = self.0.get(field) else { return Ok(default) };
        let whole = value.as_f64().filter(|&number| number as u64 as f64 == number).map(|number| number as u64);
        let integer = whole.filter(|integer| range.contains(integer));
        integer.ok_or_else(|| self.wrong(field, &format!("a whole number from {} to {}", range.start(), range.end())))
    }

    pub fn text(&self, field: &str) -> Result<&'a str> {
        self.0.get(field).and_then(Value::as_str).ok_or_else(|| self.wrong(field, "a string"))
    }

    /// Reads each item of a list that has at least one.
    pub fn list<T>(&self, field: &str, read: impl Fn(&'a Value) -> Result<T>) -> Result<Vec<T>> {
        let items = self.0.get(field).and_then(Value::as_array).filter(|items| !items.is_empty());
        let items = items.ok_or_else(|| self.wrong(field, "a list of one or more items"))?.iter().enumerate();
        items.map(|(index, item)| read(item).map_err(|cause| error!("{field}[{index}]: {cause}"))).collect()
    }

    fn wrong(&self, field: &str, expected: &str) -> Error {
        match self.0.get(field) {
            Some(value) => error!("{field} must be {expected}, not {}", describe(value)),
            None => error!("{field} is missing: it must be {expected}"),
        }
    }
}

fn describe(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(_) => "an object".into(),
        _ => format!("{value}"),
    }
}
