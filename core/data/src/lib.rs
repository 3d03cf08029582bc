//! Data to batches: generated points, labelled images and lines of text, split, shuffled and written into tensors.

#![no_std]

extern crate alloc;

mod batch;
mod batches;
mod idx;
mod images;
mod lines;
mod points;
mod settings;
mod shuffle;
mod source;

pub use batch::{Batch, Dataset, IGNORED};
pub use batches::{Batches, HeldOut};
pub use images::Images;
pub use lines::Lines;
pub use points::{Points, Spiral};
pub use settings::Settings;
pub use source::{Data, Files, Source};
