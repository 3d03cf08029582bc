use super::{event::Preview, *};
use alloc::{format, string::ToString, vec, vec::Vec};
use core::cell::Cell;
use gradloom_data::Files;
use gradloom_graph::Serial;
use serde_json::{Value, json};

extern crate std;

/// A millisecond passes at each reading, which a session takes once for each step or piece of a measurement.
fn ticking() -> f64 {
    std::thread_local!(static NOW: Cell<f64> = const { Cell::new(0.0) });
    NOW.replace(NOW.get() + 1.0)
}

fn example(data: Value, result: &str, inputs: [Value; 3], layers: &[(&str, Value)]) -> Value {
    let [dtype, features, targets] = inputs;
    let name = |layer: usize| if layer == 0 { "x".to_string() } else { format!("layer{layer}") };
    let layer = |(index, (op, attrs)): (usize, &(&str, Value))| json!({"name": name(index + 1), "op": op, "inputs": [name(index)], "attrs": attrs});
    let loss = json!({"name": "error", "op": "cross_entropy", "inputs": [name(layers.len()), "y"]});
    json!({
        "format": 1, "data": data, "result": result,
        "training": {"batch_size": 8, "validation_share": 0.25, "seed": 3},
        "inputs": [{"name": "x", "dtype": dtype, "shape": features}, {"name": "y", "dtype": "i32", "shape": targets}],
        "nodes": layers.iter().enumerate().map(layer).chain([loss]).collect::<Vec<_>>(),
        "outputs": [name(layers.len())], "loss": "error", "optimizer": {"op": "adam", "attrs": {"lr": 0.05}},
    })
}

fn linear(width: usize) -> (&'static str, Value) {
    ("linear", json!({"out_features": width}))
}

/// Four straight arms, on the axes: class 0 to the right, then anticlockwise.
fn cross(layers: &[(&str, Value)]) -> Value {
    let data = json!({"kind": "spiral", "points": 400, "classes": 4, "turns": 0});
    example(data, "boundary", [json!("f32"), json!(["batch", 2]), json!(["batch"])], layers)
}

/// A table of next letters, which is enough to learn the file "words".
fn words(classes: usize) -> Value {
    let inputs = [json!("i32"), json!(["batch", "time"]), json!(["batch", "time"])];
    let table = ("embedding", json!({"num_embeddings": 7, "embedding_dim": classes}));
    example(json!({"kind": "lines", "files": ["words"]}), "samples", inputs, &[table])
}

fn load(example: &Value) -> Result<Session> {
    let mut files = Files::default();
    files.insert("words", "abcde\nf\n".repeat(30).into_bytes());
    // 120 images of two pixels, of which the label's is lit.
    let pixels = [255, 0, 0, 255].repeat(60);
    files.insert("images", [&[0, 0, 8, 3, 0, 0, 0, 120, 0, 0, 0, 1, 0, 0, 0, 2], &pixels[..]].concat());
    files.insert("labels", [&[0, 0, 8, 1, 0, 0, 0, 120], &[0, 1].repeat(60)[..]].concat());
    Session::new(Example::parse(&example.to_string())?, &files, ticking, &Serial)
}

fn settle(session: &mut Session) -> Vec<Event> {
    while session.is_busy() {
        session.advance(&Serial).unwrap();
    }
    session.take_events()
}

fn train(example: &Value, epochs: f64) -> Vec<Event> {
    let mut session = load(example).unwrap();
    session.train(epochs);
    settle(&mut session)
}

fn last_validation(events: &[Event]) -> (u64, f32, f64) {
    let figures = events.iter().rev().find_map(|event| match *event {
        Event::Validation { step, val_loss, val_accuracy, .. } => Some((step, val_loss, val_accuracy)),
        _ => None,
    });
    figures.unwrap()
}

fn last_preview(events: &[Event]) -> &Preview {
    let mut previews = events.iter().filter_map(|event| match event {
        Event::Preview { preview, .. } => Some(preview),
        _ => None,
    });
    previews.next_back().unwrap()
}

#[test]
fn the_boundary_is_drawn_from_the_top_left() {
    let events = train(&cross(&[linear(4)]), 10.0);
    let (step, _, accuracy) = last_validation(&events);
    assert_eq!((step, accuracy), (375, 1.0));
    let Preview::Boundary { size, classes, points, .. } = last_preview(&events) else { panic!() };
    let at = |row: usize, column: usize| classes[row * size + column];
    assert_eq!([at(size / 2, size - 1), at(0, size / 2), at(size / 2, 0), at(size - 1, size / 2)], [0, 1, 2, 3]);
    assert_eq!((points.len(), points.iter().filter(|point| point.held_out).count()), (400, 100));
}

#[test]
fn images_are_shown_with_their_own_labels_and_predictions() {
    let data = json!({"kind": "images", "classes": 2, "files": [{"images": "images", "labels": "labels"}]});
    let inputs = [json!("f32"), json!(["batch", 1, 1, 2]), json!(["batch"])];
    let events = train(&example(data, "images", inputs, &[("flatten", json!({})), linear(2)]), 10.0);
    let Preview::Images { width: 2, height: 1, images } = last_preview(&events) else { panic!() };
    assert_eq!(images.len(), 24);
    for image in images {
        assert_eq!((image.pixels[image.prediction], image.label as usize), (255, image.prediction));
        assert!(image.confidence > 0.9);
    }
}

#[test]
fn samples_come_to_be_lines_of_the_data_even_with_spare_classes() {
    let Preview::Samples { samples: before } = last_preview(&settle(&mut load(&words(40)).unwrap())).clone() else {
        panic!()
    };
    assert!(before.iter().any(|sample| sample.novel) && before.iter().all(|sample| !sample.text.is_empty()));
    let events = train(&words(40), 300.0);
    let Preview::Samples { samples } = last_preview(&events) else { panic!() };
    assert!(samples.iter().all(|sample| !sample.novel));
    assert!(["abcde", "f"].iter().all(|word| samples.iter().any(|sample| sample.text == *word)));
}

#[test]
fn validation_does_not_depend_on_how_the_rows_are_batched() {
    let [(_, whole, accuracy), (_, pieces, same)] = [15, 2].map(|batch_size| {
        let mut example = words(7);
        example["training"]["batch_size"] = json!(batch_size);
        last_validation(&settle(&mut load(&example).unwrap()))
    });
    assert!((whole - pieces).abs() < 1e-5, "{whole} and {pieces}");
    assert_eq!(accuracy, same);
}

#[test]
fn measuring_pausing_and_resetting_never_change_the_run() {
    let noisy = cross(&[linear(8), ("batch_norm", json!({})), ("dropout", json!({"p": 0.3})), linear(4)]);
    let straight = last_validation(&train(&noisy, 0.8));
    assert_eq!(straight.0, 30);
    let mut session = load(&noisy).unwrap();
    session.train(0.3);
    settle(&mut session);
    session.reset().unwrap();
    let one_by_one = (0..30).map(|_| {
        session.step();
        last_validation(&settle(&mut session))
    });
    assert_eq!(one_by_one.collect::<Vec<_>>()[29], straight);
}

#[test]
fn a_validation_that_training_interrupts_still_sees_one_set_of_weights() {
    let mut example = cross(&[linear(4)]);
    example["data"]["points"] = json!(4000);
    let untrained = last_validation(&settle(&mut load(&example).unwrap()));
    let mut session = load(&example).unwrap();
    session.advance(&Serial).unwrap();
    assert!(matches!(session.take_events()[..], [Event::Loaded { .. }]));
    session.train(0.1);
    assert_eq!(last_validation(&settle(&mut session)[..1]), untrained);
}

#[test]
fn measuring_is_frequent_at_first_and_then_takes_a_small_share_of_the_time() {
    let mut example = cross(&[linear(4)]);
    example["data"]["points"] = json!(4000);
    let events = train(&example, 200.0);
    let previewed = |wanted| events.iter().any(|event| matches!(event, Event::Preview { step, .. } if *step == wanted));
    assert!([0, 16, 32, 64].into_iter().all(previewed));
    let mut progress = events.iter().filter_map(|event| match *event {
        Event::Progress { step: step @ 5000.., seconds, .. } => Some((step, seconds)),
        _ => None,
    });
    let (early, late) = (progress.next().unwrap(), progress.next_back().unwrap());
    let training_share = (late.0 - early.0) as f64 / (1000.0 * (late.1 - early.1));
    assert!((0.91..0.95).contains(&training_share), "{training_share}");
    assert!((events.len() as f64) < 12.0 * late.1, "{} events in {} seconds", events.len(), late.1);
}

#[test]
fn a_pause_reports_the_last_step_and_leaves_nothing_to_do() {
    let mut session = load(&words(7)).unwrap();
    session.train(f64::INFINITY);
    (0..5).for_each(|_| session.advance(&Serial).unwrap());
    session.take_events();
    session.pause();
    let events = settle(&mut session);
    let [Event::Progress { step, .. }, Event::Validation { .. }, Event::Preview { step: shown, .. }] = events[..]
    else {
        panic!("{events:?}")
    };
    assert_eq!([last_validation(&events).0, shown], [step; 2]);
    (0..2).for_each(|_| session.step());
    assert_eq!(last_validation(&settle(&mut session)).0, step + 2);
}

#[test]
fn divergence_stops_training_and_a_reset_keeps_the_new_optimizer() {
    let mut example = cross(&[linear(8), linear(8), linear(4)]);
    example["optimizer"] = json!({"op": "sgd", "attrs": {"lr": 1e6}});
    let mut session = load(&example).unwrap();
    session.train(f64::INFINITY);
    let error = (0..1000).find_map(|_| session.advance(&Serial).err()).unwrap();
    assert!(!error.node.is_empty() && !session.is_busy(), "{error}");
    session.set_optimizer(r#"{"op": "adam", "attrs": {"lr": 0.01}}"#).unwrap();
    session.reset().unwrap();
    session.train(10.0);
    assert_eq!(last_validation(&settle(&mut session)).2, 1.0);
}

#[test]
fn an_example_that_cannot_train_is_refused_at_load() {
    let with = |pointer: &str, value: Value| {
        let mut example = cross(&[linear(4)]);
        *example.pointer_mut(pointer).unwrap() = value;
        example
    };
    let mut summed = words(7);
    let sum = json!({"name": "total", "op": "sum", "inputs": ["layer1"], "attrs": {"dim": vec![1]}});
    summed["nodes"].as_array_mut().unwrap().push(sum);
    summed["outputs"] = json!(["total"]);
    for (example, node, cause) in [
        (cross(&[linear(3)]), "layer1", "the data has 4 classes, but this output scores only 3"),
        (summed, "total", "the shape [8, 7], but the data needs [8, 8, 7]"),
        (with("/outputs", json!([])), "outputs", "needs an output"),
        (with("/inputs/1/shape", json!([8])), "y", "must be a name"),
        (with("/result", json!("samples")), "result", "can show \"boundary\", not \"samples\""),
        (with("/training/batch_size", json!(301)), "training", "training rows, 300"),
        (with("/training/seed", json!(-1)), "training", "seed must be a whole number"),
        (with("/data", Value::Null), "data", "expected an object"),
    ] {
        let error = load(&example).err().unwrap();
        assert!(error.node == node && error.message.contains(cause), "{error}");
    }
}
