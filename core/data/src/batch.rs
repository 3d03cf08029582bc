//! A batch of features and targets, and what can fill one.

use alloc::{string::String, vec::Vec};
use gradloom_graph::{DType, Data, Tensor};

/// The target at a padded position: `cross_entropy`'s default `ignore_index`.
pub const IGNORED: i32 = -100;

/// Numbered rows, each with features and one or more target classes.
pub trait Dataset {
    fn rows(&self) -> usize;

    /// Every target is below this.
    fn classes(&self) -> usize;

    /// Overwrites `batch` with the given rows.
    fn fill(&self, rows: &[usize], batch: &mut Batch);
}

/// Two named tensors that keep their memory from one filling to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    feeds: [(String, Tensor); 2],
}

impl Batch {
    pub fn new(features: &str, targets: &str) -> Batch {
        Batch { feeds: [features, targets].map(|name| (name.into(), Tensor::zeros(DType::I32, &[0]))) }
    }

    /// The features, then the targets.
    pub fn feeds(&self) -> &[(String, Tensor); 2] {
        &self.feeds
    }

    pub fn targets(&self) -> &[i32] {
        match &self.feeds[1].1.data {
            Data::I32(targets) => targets,
            _ => unreachable!("targets are only ever written as i32"),
        }
    }

    /// Gives the features this shape and type, for the caller to overwrite.
    pub fn float_features(&mut self, shape: &[usize]) -> &mut [f32] {
        match reshape(&mut self.feeds[0].1, DType::F32, shape) {
            Data::F32(values) => resize(values, shape),
            _ => unreachable!("reshape sets the type"),
        }
    }

    /// Gives the features this shape and type, for the caller to overwrite.
    pub fn token_features(&mut self, shape: &[usize]) -> &mut [i32] {
        integers(&mut self.feeds[0].1, shape)
    }

    /// Gives the targets this shape, for the caller to overwrite.
    pub fn targets_mut(&mut self, shape: &[usize]) -> &mut [i32] {
        integers(&mut self.feeds[1].1, shape)
    }
}

fn integers<'a>(tensor: &'a mut Tensor, shape: &[usize]) -> &'a mut [i32] {
    match reshape(tensor, DType::I32, shape) {
        Data::I32(values) => resize(values, shape),
        _ => unreachable!("reshape sets the type"),
    }
}

fn reshape<'a>(tensor: &'a mut Tensor, dtype: DType, shape: &[usize]) -> &'a mut Data {
    if tensor.dtype() != dtype {
        *tensor = Tensor::zeros(dtype, shape);
    }
    tensor.shape.clear();
    tensor.shape.extend_from_slice(shape);
    &mut tensor.data
}

fn resize<'a, T: Copy + Default>(values: &'a mut Vec<T>, shape: &[usize]) -> &'a mut [T] {
    values.resize(shape.iter().product(), T::default());
    values
}
