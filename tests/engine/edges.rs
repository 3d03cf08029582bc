//! Every operator in the registry on inputs and attributes at and past their edges: a result whose shape `check`
//! foretold, or an error that names the node. Never a panic.

use crate::support::*;
use gradloom_graph::random::Key;
use gradloom_graph::schema::{Attr, AttrType, Operator};
use gradloom_graph::{DType, Dim, Serial, Tensor, check, ops};
use serde_json::{Value as Json, json};

/// Returns whether the operator ran.
fn try_call(operator: &Operator, attrs: &Json, tensors: Vec<Tensor>) -> bool {
    let (document, feeds) = around(operator, attrs, tensors);
    let report = check(&document.to_string());
    let elements = |shape: &Vec<Dim>| shape.iter().map(|dim| dim.known().unwrap() as f64).product::<f64>();
    if report.problems.is_empty() && report.shapes.values().any(|shape| elements(shape) > 1e5) {
        return false;
    }
    let outcome = try_model(&document, 0).and_then(|mut model| Ok((model.predict(&feeds, &Serial)?, model)));
    match outcome {
        Ok((outputs, mut model)) => {
            let foretold: Vec<_> = report.shapes["it"].iter().map(|dim| dim.known().unwrap()).collect();
            assert_eq!(outputs[0].1.shape, foretold, "{document}");
            if let Err(error) = model.step(&feeds, &Serial) {
                assert!(error.node == "it" || error.message.contains("not finite"), "{error}\n{document}");
            }
            true
        }
        Err(error) => {
            assert!(error.node == "it" || error.message.contains("the limit is"), "{error}\n{document}");
            false
        }
    }
}

fn odd_value(attr: &Attr, key: Key) -> Json {
    let pick = |stream: u64, options: &[Json]| options[key.bits(stream) as usize % options.len()].clone();
    let whole = [-3, -1, 0, 0, 1, 1, 2, 2, 3, 4, 7, 1 << 24, 1 << 31, i64::MAX, i64::MIN].map(|number| json!(number));
    let real = [json!(0), json!(-1.5), json!(0.3), json!(1), json!(1e30), json!("inf"), json!("-inf")];
    let list = |options: &[Json]| (0..key.bits(1) % 5).map(|index| pick(10 + u64::from(index), options)).collect();
    match (attr.ty, key.bits(0) % 8) {
        (_, 0) => pick(2, &[Json::Null, json!("word"), json!({}), json!([[1], [2, 3]]), json!(true)]),
        (AttrType::Choice, _) | (_, 1) if !attr.choices.is_empty() => {
            json!(attr.choices[key.bits(2) as usize % attr.choices.len()])
        }
        (AttrType::Bool, choice) => json!(choice % 2 == 0),
        (AttrType::Ints, 2..=4) => list(&whole),
        (AttrType::Floats | AttrType::Tensor, 2..=4) => list(&real),
        (AttrType::Int | AttrType::Ints, _) => pick(2, &whole),
        _ => pick(2, &real),
    }
}

fn odd_tensor(mut shape: Vec<usize>, mut dtype: DType, key: Key) -> Tensor {
    let axis = key.bits(1) as usize % shape.len().max(1);
    match key.bits(0) % 10 {
        0 if !shape.is_empty() => shape[axis] = 0,
        1 if !shape.is_empty() => shape[axis] = 1,
        2 if !shape.is_empty() => drop(shape.remove(axis)),
        3 => shape.insert(axis, 2),
        4 => dtype = DType::ALL[key.bits(2) as usize % 5],
        5 if key.bits(2).is_multiple_of(3) => shape.clear(),
        _ => {}
    }
    random(key, dtype, &shape, if key.bits(3).is_multiple_of(6) { [-9.0, 99.0] } else { [0.0, 3.0] })
}

#[case]
fn odd_calls_run_or_are_refused_by_name() {
    for operator in node_operators() {
        assert!(
            try_call(operator, &example_attrs(operator), example_inputs(operator)),
            "{}'s example fails",
            operator.name
        );
        for seed in seeds(120) {
            let key = Key::new(seed).named(operator.name);
            let mut attrs = example_attrs(operator);
            for attr in operator.attrs.iter().filter(|attr| key.named(attr.name).uniform(99) < 0.25) {
                attrs[attr.name] = odd_value(attr, key.named(attr.name));
            }
            // Half the time every input changes alike, so that their shapes still agree.
            let inputs = (0..)
                .zip(operator.example.inputs)
                .map(|(index, input)| odd_tensor(input.shape.to_vec(), input.dtype, key.with(index * (seed % 2))));
            try_call(operator, &attrs, inputs.collect());
        }
    }
}

#[case]
fn every_declaration_is_complete() {
    for operator in ops::all() {
        assert_eq!(ops::all().filter(|other| other.name == operator.name).count(), 1, "{}", operator.name);
        assert!(operator.summary.ends_with('.') && !operator.formula.is_empty(), "{}", operator.name);
        assert!(operator.inputs.iter().chain(operator.outputs).all(|port| !port.about.is_empty()), "{}", operator.name);
        for attr in operator.attrs {
            let what = format!("{}.{}", operator.name, attr.name);
            assert!(attr.about.ends_with('.'), "{what}");
            assert!(attr.default_json().is_some() || example_attrs(operator).get(attr.name).is_some(), "{what}");
            let [low, high] = attr.slider.unwrap_or([attr.min.unwrap_or(0.0), attr.max.unwrap_or(f64::MAX)]);
            assert!(
                attr.min.is_none_or(|min| min <= low) && low < high && attr.max.is_none_or(|max| high <= max),
                "{what}"
            );
        }
    }
}
