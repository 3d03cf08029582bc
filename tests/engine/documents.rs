//! What `check` says of documents, right and wrong.

use crate::support::*;
use gradloom_graph::{Report, check};
use serde_json::{Value as Json, json};

fn digits() -> Json {
    let layers = [
        ("conv2d", json!({"out_channels": 8, "kernel_size": 5})),
        ("max_pool2d", json!({"kernel_size": 2})),
        ("flatten", json!({})),
        ("linear", json!({"out_features": 10})),
    ];
    classifier(("f32", json!(["batch", 1, 28, 28])), json!(["batch"]), &layers)
}

fn shape(report: &Report, name: &str) -> Json {
    json!(report.shapes.get(name))
}

fn edited(pointer: &str, value: Json) -> Json {
    let mut document = digits();
    let (parent, field) = pointer.rsplit_once('/').unwrap();
    match document.pointer_mut(parent).unwrap() {
        Json::Array(items) => items[field.parse::<usize>().unwrap()] = value,
        object => object[field] = value,
    }
    document
}

#[case]
fn shapes_keep_their_names_and_parameters_are_counted() {
    let report = check(&digits().to_string());
    assert!(report.problems.is_empty());
    assert_eq!(shape(&report, "n0"), json!(["batch", 8, 24, 24]));
    assert_eq!(shape(&report, "n2"), json!(["batch", 1152]));
    assert_eq!(shape(&report, "n3.weight"), json!([10, 1152]));
    assert_eq!(shape(&report, "loss"), json!([]));
    assert_eq!(json!(report.parameters), json!({"n0": 208, "n1": 0, "n2": 0, "n3": 11530, "loss": 0}));
}

#[case]
fn named_sizes_pass_through_sequences_and_reshapes() {
    let nodes = [
        node("rnn", "lstm", json!(["x"]), json!({"hidden_size": 6, "num_layers": 2, "bidirectional": true})),
        node("last", "select", json!(["rnn"]), json!({"dim": 1, "index": -1})),
        node("image", "reshape", json!(["last"]), json!({"shape": [-1, 3, 4]})),
        node("rows", "reshape", json!(["rnn"]), json!({"shape": [-1, 12]})),
    ];
    let inputs = json!([{"name": "x", "dtype": "f32", "shape": ["batch", "time", 3]}]);
    let report = check(&json!({"format": 1, "inputs": inputs, "nodes": nodes}).to_string());
    assert_eq!(shape(&report, "rnn"), json!(["batch", "time", 12]));
    assert_eq!(shape(&report, "rnn:2"), json!([4, "batch", 6]));
    assert_eq!(shape(&report, "rnn.weight_ih_l1_reverse"), json!([24, 12]));
    assert_eq!(shape(&report, "image"), json!(["batch", 3, 4]));
    assert_eq!(shape(&report, "rows"), json!([null, 12]));
}

#[case]
fn each_mistake_is_one_problem_that_names_its_place_and_cause() {
    let mistakes = [
        ("/nodes/0/inputs", json!(["n1"]), "n0", "cycle n0 -> n1 -> n0"),
        ("/nodes/1/inputs", json!(["n1"]), "n1", "cycle n1 -> n1"),
        ("/nodes/1/inputs", json!(["nowhere"]), "n1", "\"nowhere\" does not exist"),
        ("/nodes/1/inputs", json!(["n0:1"]), "n1", "last output is number 0"),
        ("/nodes/1/inputs", json!(["n0.scale"]), "n1", "no parameter \"scale\""),
        ("/nodes/1/inputs", json!([]), "n1", "nothing is connected to its port \"input\""),
        ("/nodes/1/inputs", json!(["n0", "n0"]), "n1", "takes at most 1"),
        ("/nodes/1/inputs", json!(["y"]), "n1", "must be f32, but is i32"),
        ("/nodes/1/inputs", json!("n0"), "n1", "expected a list"),
        ("/nodes/1/op", json!("MaxPool2d"), "n1", "did you mean \"max_pool2d\""),
        ("/nodes/2/op", json!("adam"), "n2", "is an optimiser"),
        ("/nodes/1/atrs", json!({}), "n1", "unknown field \"atrs\""),
        ("/nodes/0/attrs/kernelsize", json!(3), "n0", "did you mean \"kernel_size\""),
        ("/nodes/0/attrs/out_channels", json!(0), "n0", "out_channels must be at least 1, not 0"),
        ("/nodes/0/attrs/out_channels", json!(2.5), "n0", "must be a whole number, not 2.5"),
        ("/nodes/0/attrs/kernel_size", json!([1, 2, 3]), "n0", "a whole number or a list of 2"),
        ("/nodes/0/attrs/kernel_size", json!(29), "n0", "spans 29 positions, but the input has only 28"),
        ("/nodes/0/attrs/in_channels", json!(1), "n0", "inferred, so leave it out"),
        ("/nodes/0/attrs/groups", json!(3), "n0", "must divide"),
        ("/nodes/0/attrs/padding_mode", json!("wrap"), "n0", "\"zeros\" or \"reflect\""),
        ("/nodes/0/attrs", json!({"kernel_size": 3}), "n0", "out_channels is required"),
        ("/nodes/3/attrs/out_features", json!(1 << 24), "n3", "the limit is 1024 MiB"),
        ("/nodes/3/attrs/out_features", json!(100_000), "n3", "optimiser state would need"),
        ("/nodes/3/inputs", json!(["n2", "n0.weight"]), "n3", "must have the shape [10, 1152], but has [8, 1, 5, 5]"),
        ("/nodes/3/inputs", json!(["n1"]), "loss", "needs labels of shape [batch, 8, 12], but gets [batch]"),
        ("/inputs/0/shape", json!(["batch", 1, "side", "side"]), "n3", "must have a fixed size"),
        ("/inputs/0/shape", json!(["batch", -1]), "x", "not -1"),
        ("/inputs/0/dtype", json!("f64"), "x", "unknown dtype"),
        ("/outputs/0", json!("gone"), "outputs", "\"gone\" does not exist"),
        ("/loss", json!("n3"), "n3", "a loss must be one f32 number"),
        ("/optimizer/attrs/lr", json!(-1), "optimizer", "lr must be at least 0"),
        ("/optimizer", json!({"op": "relu"}), "optimizer", "not an optimiser"),
        ("/optimizer", json!({"op": "sgd", "attrs": {"nesterov": true}}), "optimizer", "needs a momentum"),
        ("/clip_norm", json!(0), "clip_norm", "above 0"),
        ("/format", json!(2), "document", "format 2 is unknown"),
        ("/nodes/2", json!(7), "nodes", "node 3: expected an object"),
    ];
    for (pointer, value, node, cause) in mistakes {
        let document = edited(pointer, value);
        let problems = check(&document.to_string()).problems;
        assert!(
            problems.len() == 1 && problems[0].node == node && problems[0].message.contains(cause),
            "{pointer}: {problems:?}"
        );
        let error = try_model(&document, 0).err().unwrap().to_string();
        assert!(error.contains(node) && error.contains(cause), "{error}");
    }
}

#[case]
fn whole_numbers_may_be_spelt_with_a_point() {
    for (pointer, number) in [("/format", 1.0), ("/inputs/0/shape/2", 28.0), ("/nodes/0/attrs/kernel_size", 5.0)] {
        assert_eq!(json!(check(&edited(pointer, json!(number)).to_string())), json!(check(&digits().to_string())));
    }
}

#[case]
fn a_half_edited_graph_shows_what_it_can() {
    let mut document = edited("/nodes/1/attrs/kernel_size", json!(99));
    document["nodes"][3]["attrs"]["bias"] = json!("yes");
    document["nodes"].as_array_mut().unwrap().push(node("branch", "relu", json!(["n0"]), json!({})));
    let report = check(&document.to_string());
    assert_eq!(report.problems.iter().map(|problem| problem.node.as_str()).collect::<Vec<_>>(), ["n3", "n1"]);
    assert_eq!(shape(&report, "branch"), json!(["batch", 8, 24, 24]));
    assert_eq!(shape(&report, "n2"), Json::Null);
}

#[case]
fn an_exact_name_wins_and_a_repeated_one_is_refused() {
    let mut nodes = vec![
        node("reader", "add", json!(["rnn:1", "rnn.bias_ih_l0"]), json!({})),
        node("rnn", "gru", json!(["x"]), json!({"hidden_size": 2})),
        node("rnn:1", "constant", json!([]), json!({"value": [[1], [2]]})),
    ];
    let report = |nodes: &[Json]| {
        let inputs = json!([{"name": "x", "dtype": "f32", "shape": ["batch", 4, 3]}]);
        check(&json!({"format": 1, "inputs": inputs, "nodes": nodes}).to_string())
    };
    assert_eq!((shape(&report(&nodes), "reader"), shape(&report(&nodes), "rnn:1")), (json!([2, 6]), json!([2, 1])));
    nodes.push(node("x", "relu", json!(["rnn"]), json!({})));
    assert!(report(&nodes).problems[0].message.contains("used twice"));
}

#[case]
fn the_longest_chain_is_accepted_in_any_order_and_a_longer_one_is_not() {
    let chain = |length: usize| {
        let mut document =
            classifier(("f32", json!(["batch", 2])), json!(["batch"]), &vec![("tanh", json!({})); length - 1]);
        document["nodes"].as_array_mut().unwrap().reverse();
        check(&document.to_string()).problems
    };
    assert!(chain(5000).is_empty());
    assert!(chain(5001)[0].message.contains("the limit is 5000"));
    assert!(check(&"[".repeat(100_000)).problems[0].message.contains("not valid JSON"));
}
