//! What a session reports. `web/api/ts/protocol.ts` describes the fields.

use alloc::{string::String, vec::Vec};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Loaded { train_rows: usize, held_out_rows: usize, steps_per_epoch: usize },
    Progress { step: u64, epoch: f64, seconds: f64, train_loss: f32, train_accuracy: f64 },
    Validation { step: u64, rows: usize, val_loss: f32, val_accuracy: f64 },
    Preview { step: u64, preview: Preview },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Preview {
    Boundary { size: usize, extent: f32, classes: Vec<usize>, confidence: Vec<f32>, points: Vec<Point> },
    Images { width: usize, height: usize, images: Vec<Image> },
    Samples { samples: Vec<Sample> },
    Unavailable { message: String },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Point {
    pub x: f32,
    pub y: f32,
    pub label: i32,
    pub held_out: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Image {
    pub pixels: Vec<u8>,
    pub label: i32,
    pub prediction: usize,
    pub confidence: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sample {
    pub text: String,
    pub novel: bool,
}
