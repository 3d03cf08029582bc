//! A model's behaviour from call to call.

use crate::plans::{conv_net, language_model};
use crate::support::*;
use gradloom_graph::{OpCall, Serial, Strategy, Tensor, run_op};
use serde_json::{Value as Json, json};

fn with_feed(feeds: &Named, name: &str, tensor: Option<Tensor>) -> Named {
    let others = feeds.iter().filter(|(other, _)| other != name).cloned();
    others.chain(tensor.map(|tensor| (name.into(), tensor))).collect()
}

fn document(inputs: Json, nodes: &[Json], outputs: Json) -> Json {
    let optimizer = json!({"op": "sgd", "attrs": {"lr": 1}});
    json!({"format": 1, "inputs": inputs, "nodes": nodes, "outputs": outputs, "loss": "loss", "optimizer": optimizer})
}

#[case]
fn a_failed_step_names_its_cause_and_changes_nothing() {
    let (document, feeds) = conv_net();
    let mut bad_label = vec![0; 30];
    bad_label[29] = 5;
    let mistakes = [
        ("y", Some(Tensor::i32(&[30], bad_label)), "node \"loss\" (cross_entropy): the label 5 is out of range"),
        ("y", Some(Tensor::i32(&[30], vec![-1; 30])), "the label -1 is out of range"),
        ("y", None, "input \"y\": it is missing"),
        ("y", Some(floats(0, &[30])), "input \"y\": it is declared as i32, but was given f32"),
        ("y", Some(labels(0, &[29], 5)), "makes \"batch\" 29, but that is 30 in the input \"x\""),
        ("x", Some(floats(0, &[30, 3, 12])), "declared with the shape [batch, 3, 12, 12], but was given [30, 3, 12]"),
        ("x", Some(Tensor::f32(&[30, 3, 12, 12], vec![0.0])), "needs 12960 values, but the data has 1"),
        ("x", Some(Tensor::f32(&[30, 3, 12, 12], vec![f32::NAN; 12960])), "the loss \"loss\": it is NaN"),
        ("z", Some(floats(0, &[1])), "feed \"z\": the model has no such input"),
    ];
    let (mut disturbed, mut calm) = (model(&document), model(&document));
    for (name, tensor, cause) in mistakes {
        let error = disturbed.step(&with_feed(&feeds, name, tensor), &Threads(2)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(disturbed.step(&feeds, &Threads(2)), calm.step(&feeds, &Serial));
    }
    assert_eq!(disturbed.weights(), calm.weights());
}

#[case]
fn a_failure_inside_a_shard_is_reported() {
    let nodes = [
        node("ratio", "div", json!(["x", "x"]), json!({"rounding_mode": "floor"})),
        node("loss", "constant", json!([]), json!({"value": 0})),
    ];
    let mut model =
        model(&document(json!([{"name": "x", "dtype": "i32", "shape": ["batch"]}]), &nodes, json!(["ratio"])));
    model.set_strategy(Strategy::Shards(2));
    let mut predict = |last| model.predict(&named([("x", Tensor::i32(&[5], vec![3, 3, 3, 3, last]))]), &Threads(2));
    assert_eq!(predict(0).unwrap_err().to_string(), "node \"ratio\" (div): it divides a whole number by zero");
    assert_eq!(predict(7).unwrap()[0].1, Tensor::i32(&[5], vec![1; 5]));
}

#[case]
fn prediction_needs_no_labels_and_ignores_those_it_gets() {
    let (document, feeds) = conv_net();
    let mut model = model(&document);
    let bare = model.predict(&with_feed(&feeds, "y", None), &Serial).unwrap();
    assert_eq!(model.predict(&with_feed(&feeds, "y", Some(floats(0, &[2]))), &Serial).unwrap(), bare);
    let empty = model.predict(&named([("x", floats(0, &[0, 3, 12, 12]))]), &Serial).unwrap();
    assert_eq!(empty[0].1.shape, [0, 5]);
}

#[case]
fn batch_and_sequence_length_change_between_calls() {
    let mut model = model(&language_model().0);
    let tokens = labels(0, &[1, 40], 9);
    let whole = model.predict(&named([("x", tokens.clone())]), &Serial).unwrap().remove(0).1;
    for length in (1..40).chain(1..4) {
        let prefix = numbers(&tokens)[..length].iter().map(|&token| token as i32).collect::<Vec<_>>();
        let got = model.predict(&named([("x", Tensor::i32(&[3, length], prefix.repeat(3)))]), &Serial).unwrap();
        let want = Tensor::f32(&[3, length, 9], whole.as_f32().unwrap()[..length * 9].repeat(3));
        assert_close(&got[0].1, &want, 1e-6, 1e-6, "a prefix's outputs");
    }
}

#[case]
fn an_embedding_can_share_a_later_layers_weight() {
    let build = |embedding: Json, output: Json, extra: &[Json]| {
        let nodes = [
            node("embed", "embedding", json!(["x", embedding]), json!({"num_embeddings": 5, "embedding_dim": 3})),
            node("out", "linear", json!(["embed", output]), json!({"out_features": 5, "bias": false})),
            node("loss", "cross_entropy", json!(["out", "x"]), json!({})),
        ];
        model(&document(
            json!([{"name": "x", "dtype": "i32", "shape": ["batch"]}]),
            &[&nodes, extra].concat(),
            json!([]),
        ))
    };
    let (start, feeds) = (floats(0, &[5, 3]), named([("x", labels(0, &[8], 5))]));
    let step = |mut model: gradloom_train::Model| {
        model
            .set_weights(&model.weights().into_iter().map(|(name, _)| (name, start.clone())).collect::<Named>())
            .unwrap();
        model.step(&feeds, &Serial).unwrap();
        model.weights()
    };
    let apart = step(build(Json::Null, Json::Null, &[]));
    let moves = numbers(&apart[0].1).into_iter().zip(numbers(&apart[1].1)).zip(numbers(&start));
    let both = Tensor::f32(&[5, 3], moves.map(|((a, b), start)| (a + b - start) as f32).collect());
    let table = [node("table", "parameter", json!([]), json!({"shape": [5, 3]}))];
    for (tied, name) in [
        (build(json!("out.weight"), Json::Null, &[]), "out.weight"),
        (build(Json::Null, json!("embed.weight"), &[]), "embed.weight"),
        (build(json!("table"), json!("table"), &table), "table"),
    ] {
        let weights = step(tied);
        assert_eq!(weights.len(), 1);
        assert_close(find(&weights, name), &both, 1e-6, 1e-6, name);
    }
}

#[case]
fn padding_never_changes_a_result() {
    for op in ["rnn", "gru", "lstm"] {
        let inputs = if op == "lstm" { json!(["x", null, null, "lengths"]) } else { json!(["x", null, "lengths"]) };
        let nodes = [
            node("rnn", op, inputs, json!({"hidden_size": 5, "num_layers": 2, "bidirectional": true, "dropout": 0.4})),
            node("steps", "sum", json!(["rnn"]), json!({})),
            node("states", "sum", json!(["rnn:1"]), json!({})),
            node("loss", "add", json!(["steps", "states"]), json!({})),
        ];
        let inputs = json!([{"name": "x", "dtype": "f32", "shape": ["batch", "time", 1]}, {"name": "lengths", "dtype": "i32", "shape": ["batch"]}]);
        let stepped = |steps: usize, fill: f32, lengths: [i32; 3]| {
            let value = |index: usize| {
                if index % steps < lengths[index / steps] as usize {
                    (index % steps + index / steps) as f32 / 4.0
                } else {
                    fill
                }
            };
            let x = Tensor::f32(&[3, steps, 1], (0..3 * steps).map(value).collect());
            let mut model = model(&document(inputs.clone(), &nodes, json!([])));
            model
                .step(&named([("x", x), ("lengths", Tensor::i32(&[3], lengths.into()))]), &Serial)
                .map(|_| model.weights())
        };
        for ((name, got), (_, want)) in
            stepped(7, f32::NAN, [3, 0, 2]).unwrap().iter().zip(stepped(3, 0.0, [3, 0, 2]).unwrap())
        {
            assert_close(got, &want, 1e-5, 1e-6, name);
        }
        assert!(
            stepped(3, 0.0, [3, 4, 2])
                .unwrap_err()
                .to_string()
                .contains("a length is 4, but the sequences have 3 steps")
        );
    }
}

#[case]
fn running_statistics_move_in_steps_alone() {
    let nodes = [
        node("norm", "batch_norm", json!(["x"]), json!({"momentum": null})),
        node("aside", "batch_norm", json!(["x"]), json!({})),
        node("loss", "mean", json!(["norm"]), json!({})),
    ];
    let mut model =
        model(&document(json!([{"name": "x", "dtype": "f32", "shape": ["batch", 1]}]), &nodes, json!(["norm"])));
    let batch = |values: &[f32]| named([("x", Tensor::f32(&[values.len(), 1], values.to_vec()))]);
    model.step(&batch(&[1.0, 3.0]), &Serial).unwrap();
    model.predict(&batch(&[50.0]), &Serial).unwrap();
    assert!(
        model.step(&batch(&[9.0]), &Serial).unwrap_err().to_string().contains("more than one value for each channel")
    );
    model.step(&batch(&[4.0, 8.0]), &Serial).unwrap();
    let value = |name| numbers(find(&model.weights(), name))[0];
    assert_eq!(["norm.running_mean", "norm.running_var", "aside.running_mean"].map(value), [4.0, 5.0, 0.0]);
}

#[case]
fn dropout_keeps_its_share_and_its_mask() {
    let ones = Tensor::f32(&[100, 100], vec![1.0; 10_000]);
    let run = |p: f64, training, seed| {
        let (inputs, attrs) = (vec![Some(ones.clone())], json!({"p": p}).to_string());
        let call = OpCall { op: "dropout".into(), attrs, output_grads: Some(inputs.clone()), inputs, training, seed };
        let result = run_op(call, &Serial).unwrap();
        assert_eq!(result.input_grads.unwrap()[0].as_ref(), Some(&result.outputs[0]));
        numbers(&result.outputs[0])
    };
    let dropped = run(0.75, true, 1);
    assert!(dropped.iter().all(|&value| value == 0.0 || value == 4.0));
    assert!((2350..2650).contains(&dropped.iter().filter(|&&value| value > 0.0).count()));
    assert!(dropped == run(0.75, true, 1) && dropped != run(0.75, true, 2));
    assert!(run(0.75, false, 1) == numbers(&ones) && run(1.0, true, 1) == [0.0; 10_000]);

    let (mut document, feeds) = conv_net();
    document["optimizer"]["attrs"]["lr"] = json!(0);
    let mut model = model(&document);
    assert_ne!(model.step(&feeds, &Serial), model.step(&feeds, &Serial), "each step has its own mask");
}

#[case]
fn sources_and_outputs_of_every_kind() {
    let nodes = [
        node("table", "constant", json!([]), json!({"value": [1, 2], "dtype": "i32", "shape": [2, 2]})),
        node("frozen", "parameter", json!([]), json!({"shape": [2], "init": "ones", "trainable": false})),
        node("free", "parameter", json!([]), json!({"shape": [2], "init": "zeros"})),
        node("unused", "parameter", json!([]), json!({"shape": [1], "init": "ones", "scale": 3})),
        node("loss", "mse_loss", json!(["free", "frozen"]), json!({})),
    ];
    let mut document = document(
        json!([{"name": "x", "dtype": "u8", "shape": [1]}]),
        &nodes,
        json!(["x", "table", "free", "frozen", "unused"]),
    );
    document["optimizer"]["attrs"]["weight_decay"] = json!(0.5);
    let mut model = model(&document);
    assert_eq!(model.step(&[], &Serial), Ok(1.0));
    let outputs = model.predict(&named([("x", Tensor::zeros(gradloom_graph::DType::U8, &[1]))]), &Serial).unwrap();
    let values: Vec<_> = outputs.iter().map(|(_, tensor)| numbers(tensor)).collect();
    assert_eq!(json!(values), json!([[0.0], [1.0, 2.0, 1.0, 2.0], [1.0, 1.0], [1.0, 1.0], [3.0]]));
}

#[case]
fn weights_start_as_in_pytorch_and_are_set_all_or_not_at_all() {
    let (document, _) = language_model();
    let mut model = model(&document);
    let start = model.weights();
    let spread = |name| {
        let values = numbers(find(&start, name));
        let deviation = (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt();
        (deviation, values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs())))
    };
    let bound = 1.0 / 24f64.sqrt();
    assert!((spread("n0.weight").0 - 1.0).abs() < 0.25);
    assert!(
        (spread("n1.weight_hh_l0").0 * 3f64.sqrt() / bound - 1.0).abs() < 0.05 && spread("n1.weight_hh_l0").1 <= bound
    );
    assert_ne!(try_model(&document, 2).unwrap().weights(), start);

    for (name, cause) in
        [("n2.weight", "of shape [9, 24], but was given f32 of shape [9]"), ("n9.bias", "no weight of that name")]
    {
        let error = model.set_weights(&named([("n2.bias", floats(0, &[9])), (name, floats(0, &[9]))])).unwrap_err();
        assert!(error.node == name && error.message.contains(cause), "{error}");
        assert_eq!(model.weights(), start);
    }
}

#[case]
fn a_batch_that_would_not_fit_is_refused_before_it_runs() {
    let layers: Vec<_> = (0..8)
        .flat_map(|_| [("linear", json!({"out_features": 4096})), ("linear", json!({"out_features": 2}))])
        .collect();
    let mut model = model(&classifier(("f32", json!(["batch", 2])), json!(["batch"]), &layers));
    let batch = |rows| named([("x", floats(0, &[rows, 2])), ("y", labels(0, &[rows], 2))]);
    let error = model.step(&batch(20_000), &Serial).unwrap_err();
    assert!(error.node.starts_with('n') && error.message.contains("the limit is 1024 MiB"), "{error}");
    assert!(model.step(&batch(2), &Serial).is_ok());
}

#[case]
fn a_profile_accounts_for_every_node_and_leaves_the_model_as_it_was() {
    let (document, feeds) = conv_net();
    let (mut profiled, mut calm) = (model(&document), model(&document));
    // Every reading of this clock takes a millisecond, so a time counts the instructions that ran.
    let now = std::cell::Cell::new(0.0);
    let profile = profiled.profile(&feeds, &|| now.replace(now.get() + 1.0)).unwrap();
    let names: Vec<_> = profile.nodes.iter().map(|row| row.node.as_str()).collect();
    assert_eq!(
        names,
        ["n0", "n1", "n3", "n4", "n6", "loss", "optimizer"],
        "the pooling does the relu, and flatten is free"
    );
    // The first layer needs no gradient for its input, so it has two products and the last has three.
    let (conv, linear) = (2.0 * 30.0 * 144.0 * 8.0 * 27.0, 2.0 * 30.0 * 288.0 * 5.0);
    assert_eq!(
        [profile.nodes[0].flops, profile.nodes[4].flops, profile.flops],
        [2.0 * conv, 3.0 * linear, 2.0 * conv + 3.0 * linear]
    );
    assert_eq!(profile.nodes.iter().map(|row| row.ms).sum::<f64>(), profile.ms);
    assert!(profile.nodes[..6].iter().all(|row| 0.0 < row.backward_ms && row.backward_ms < row.ms && row.bytes > 0.0));
    assert_eq!(profiled.step(&feeds, &Serial), calm.step(&feeds, &Serial));
    assert_eq!(profiled.weights(), calm.weights());
}

#[case]
fn only_nodes_that_lead_to_the_loss_write_shared_state() {
    let shared = json!(["b", "trained.weight", "trained.bias", "trained.running_mean", "trained.running_var"]);
    let mut nodes = [
        node("shown", "batch_norm", shared, json!({})),
        node("trained", "batch_norm", json!(["a"]), json!({"momentum": 0.5})),
        node("loss", "mean", json!(["trained"]), json!({})),
    ];
    for _ in 0..2 {
        let inputs = ["a", "b"].map(|name| json!({"name": name, "dtype": "f32", "shape": ["batch", 1]}));
        let mut model = model(&document(json!(inputs), &nodes, json!(["shown"])));
        model.step(&named([("a", Tensor::f32(&[2, 1], vec![10.0, 12.0]))]), &Serial).unwrap();
        assert_eq!(numbers(find(&model.weights(), "trained.running_mean")), [5.5]);
        nodes.swap(0, 1);
    }
}

#[case]
fn a_call_is_stopped_only_by_nodes_that_it_needs() {
    let nodes = [
        node("side", "select", json!(["x"]), json!({"dim": 0, "index": 9})),
        node("main", "reshape", json!(["x"]), json!({"shape": [-1, 4]})),
        node("loss", "mean", json!(["main"]), json!({})),
    ];
    let mut model = model(&document(json!([{"name": "x", "dtype": "f32", "shape": ["n"]}]), &nodes, json!(["side"])));
    let feeds = |length| named([("x", floats(0, &[length]))]);
    assert_eq!(model.step(&feeds(3), &Serial).unwrap_err().node, "main");
    assert!(model.step(&feeds(4), &Serial).is_ok());
    assert_eq!(model.predict(&feeds(4), &Serial).unwrap_err().node, "side");
}

#[case]
fn a_model_that_would_diverge_can_be_profiled() {
    let nodes = [
        node("y", "linear", json!(["x"]), json!({"out_features": 1})),
        node("loss", "mse_loss", json!(["y", "x"]), json!({})),
    ];
    let mut model = model(&document(json!([{"name": "x", "dtype": "f32", "shape": [1, 1]}]), &nodes, json!([])));
    let now = std::cell::Cell::new(0.0);
    assert!(model.profile(&named([("x", Tensor::f32(&[1, 1], vec![1e5]))]), &|| now.replace(now.get() + 0.25)).is_ok());
}
