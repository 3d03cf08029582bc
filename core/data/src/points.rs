//! Labelled points in the plane.

use crate::{Batch, Dataset};
use alloc::vec::Vec;
use core::f32::consts::TAU;
use gradloom_graph::random::Key;

pub struct Points {
    pub positions: Vec<[f32; 2]>,
    pub labels: Vec<i32>,
    classes: usize,
}

/// One arm a class, winding from near the origin out to the unit circle.
#[derive(Clone, Copy, Debug)]
pub struct Spiral {
    pub points: usize,
    pub classes: usize,
    pub turns: f32,
    /// The standard deviation of each coordinate around its arm.
    pub noise: f32,
}

impl Spiral {
    /// Arms that met at the origin could not be told apart there.
    const INNER_RADIUS: f32 = 0.15;

    pub fn generate(self, seed: u64) -> Points {
        let position = |point: usize| {
            let key = Key::new(seed).named("spiral").with(point as u64);
            let along = key.uniform(0);
            let radius = Self::INNER_RADIUS + (1.0 - Self::INNER_RADIUS) * along;
            let angle = TAU * (self.turns * along + (point % self.classes) as f32 / self.classes as f32);
            let noise = |axis| self.noise * key.named("noise").normal(axis);
            [radius * libm::cosf(angle) + noise(0), radius * libm::sinf(angle) + noise(1)]
        };
        Points {
            positions: (0..self.points).map(position).collect(),
            labels: (0..self.points).map(|point| (point % self.classes) as i32).collect(),
            classes: self.classes,
        }
    }
}

impl Dataset for Points {
    fn rows(&self) -> usize {
        self.labels.len()
    }

    fn classes(&self) -> usize {
        self.classes
    }

    fn fill(&self, rows: &[usize], batch: &mut Batch) {
        for (position, &row) in batch.float_features(&[rows.len(), 2]).chunks_exact_mut(2).zip(rows) {
            position.copy_from_slice(&self.positions[row]);
        }
        for (target, &row) in batch.targets_mut(&[rows.len()]).iter_mut().zip(rows) {
            *target = self.labels[row];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noiseless_points_lie_on_their_own_arm() {
        let spiral = Spiral { points: 90, classes: 3, turns: 2.0, noise: 0.0 };
        let points = spiral.generate(4);
        for (&[x, y], &label) in points.positions.iter().zip(&points.labels) {
            let along = (libm::hypotf(x, y) - Spiral::INNER_RADIUS) / (1.0 - Spiral::INNER_RADIUS);
            let turns_off = libm::atan2f(y, x) / TAU - 2.0 * along - label as f32 / 3.0;
            assert!((turns_off - libm::roundf(turns_off)).abs() < 1e-4);
        }
        assert_eq!(points.positions, spiral.generate(4).positions);
        assert_ne!(points.positions, spiral.generate(5).positions);
    }
}
