//! Copies elements that lie at any strides into row-major order: the kernel behind permuting and broadcasting.

use alloc::vec::Vec;
use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// The size of each axis of the result and its stride in the source, outermost first.
pub struct Walk {
    axes: Vec<(usize, usize)>,
    /// Whether it moves four bytes at a time, or one.
    words: bool,
}

impl Walk {
    pub fn permute(sizes: &[usize], order: &[usize], element_bytes: usize) -> Walk {
        let strides = strides(sizes);
        Walk::new(order.iter().map(|&axis| (sizes[axis], strides[axis])).collect(), element_bytes)
    }

    pub fn broadcast(from: &[usize], to: &[usize], element_bytes: usize) -> Walk {
        let (strides, added) = (strides(from), to.len() - from.len());
        let stride = |axis: usize| axis.checked_sub(added).filter(|&own| from[own] != 1).map_or(0, |own| strides[own]);
        Walk::new(to.iter().enumerate().map(|(axis, &size)| (size, stride(axis))).collect(), element_bytes)
    }

    /// Drops axes of size 1, and merges neighbours that are one run in the source.
    fn new(axes: Vec<(usize, usize)>, element_bytes: usize) -> Walk {
        let units = element_bytes.div_ceil(4);
        let mut merged: Vec<(usize, usize)> = Vec::new();
        for (size, stride) in axes.into_iter().map(|(size, stride)| (size, stride * units)).chain([(units, 1)]) {
            match merged.last_mut() {
                _ if size == 1 => {}
                Some(outer) if outer.1 == size * stride => *outer = (outer.0 * size, stride),
                _ => merged.push((size, stride)),
            }
        }
        Walk { axes: merged, words: element_bytes >= 4 }
    }

    pub fn copy(&self, from: &[u8], to: &mut [u8]) {
        match (to.is_empty(), self.words) {
            (true, _) => {}
            (_, true) => gather::<u32>(&self.axes, cast_slice(from), cast_slice_mut(to)),
            (_, false) => gather(&self.axes, from, to),
        }
    }
}

fn strides(sizes: &[usize]) -> Vec<usize> {
    (0..sizes.len()).map(|axis| sizes[axis + 1..].iter().product()).collect()
}

fn gather<T: Pod>(axes: &[(usize, usize)], from: &[T], to: &mut [T]) {
    match *axes {
        [] | [(_, 1)] => to.copy_from_slice(&from[..to.len()]),
        [(_, 0)] => to.fill(from[0]),
        [(_, stride)] => to.iter_mut().zip(from.iter().step_by(stride)).for_each(|(to, from)| *to = *from),
        [(rows, 1), (cols, stride)] if stride == rows && size_of::<T>() == 4 => {
            gradloom_kernels::transpose(cast_slice(&from[..to.len()]), cols, rows, cast_slice_mut(to));
        }
        [(size, stride), ref inner @ ..] => {
            for (index, part) in to.chunks_exact_mut(to.len() / size).enumerate() {
                gather(inner, &from[index * stride..], part);
            }
        }
    }
}
