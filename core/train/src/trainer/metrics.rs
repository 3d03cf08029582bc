//! Loss and accuracy from class scores, counted per target so that batches of any size add up.

use core::{iter::Sum, ops::Add};
use gradloom_data::IGNORED;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    loss_sum: f64,
    correct: usize,
    targets: usize,
}

impl Tally {
    /// `loss` is the batch's mean, and `scores` has a row for each of `targets`.
    pub fn of_batch(loss: f32, scores: &[f32], targets: &[i32]) -> Tally {
        let mut tally = Tally::default();
        for (row, &target) in scores.chunks_exact(scores.len() / targets.len()).zip(targets) {
            if target != IGNORED {
                tally.targets += 1;
                tally.correct += usize::from(likeliest(row) == target as usize);
            }
        }
        Tally { loss_sum: f64::from(loss) * tally.targets as f64, ..tally }
    }

    pub fn loss(self) -> f32 {
        (self.loss_sum / self.targets as f64) as f32
    }

    pub fn accuracy(self) -> f64 {
        self.correct as f64 / self.targets as f64
    }
}

impl Add for Tally {
    type Output = Tally;

    fn add(self, other: Tally) -> Tally {
        Tally {
            loss_sum: self.loss_sum + other.loss_sum,
            correct: self.correct + other.correct,
            targets: self.targets + other.targets,
        }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Tally>>(tallies: I) -> Tally {
        tallies.fold(Tally::default(), Tally::add)
    }
}

/// The first class with the highest score.
pub fn likeliest(scores: &[f32]) -> usize {
    (1..scores.len()).fold(0, |best, class| if scores[class] > scores[best] { class } else { best })
}

/// Each class's probability relative to the likeliest: a softmax before its division.
pub fn odds(scores: &[f32]) -> impl Iterator<Item = f32> + Clone {
    let highest = scores[likeliest(scores)];
    scores.iter().map(move |score| libm::expf(score - highest))
}

/// The likeliest class and its probability.
pub fn classify(scores: &[f32]) -> (usize, f32) {
    (likeliest(scores), 1.0 / odds(scores).sum::<f32>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_weigh_as_much_as_their_counted_targets() {
        let padded = Tally::of_batch(5.0, &[0.0, 1.0, 1.0, 0.0, 1.0, 0.0], &[1, IGNORED, IGNORED]);
        let full = Tally::of_batch(1.0, &[0.0, 1.0, 1.0, 0.0, 1.0, 0.0], &[0, 0, 1]);
        assert_eq!(((padded + full).loss(), (padded + full).accuracy()), (2.0, 0.5));
    }

    #[test]
    fn confidence_survives_huge_scores() {
        assert_eq!(classify(&[-1e30, 1e30, 1e30]), (1, 0.5));
    }
}
