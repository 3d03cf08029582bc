//! A curve's history, thinned to a fixed bound.

const MAX_POINTS: usize = 256;

/// Keeps every `2^halvings`-th measurement, and always the latest.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    points: Vec<(f64, f64)>,
    halvings: u32,
    measured: u64,
}

impl Series {
    pub fn push(&mut self, step: f64, value: f64) {
        if !value.is_finite() || self.points.last().is_some_and(|(last, _)| *last >= step) {
            return;
        }
        let latest_is_kept = self.measured.saturating_sub(1).is_multiple_of(1 << self.halvings);
        if !latest_is_kept {
            self.points.pop();
        }
        if self.points.len() == MAX_POINTS {
            self.points = self.points.iter().copied().step_by(2).collect();
            self.halvings += 1;
        }
        self.points.push((step, value));
        self.measured += 1;
    }

    /// Steps and values, in order.
    pub fn points(&self) -> &[(f64, f64)] {
        &self.points
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_stays_bounded_and_evenly_covered() {
        let mut series = Series::default();
        for step in (0..10_000).map(f64::from) {
            series.push(step, -step);
            assert!(series.points().len() <= MAX_POINTS);
            assert_eq!(series.points().last(), Some(&(step, -step)));
        }
        let (_, kept) = series.points().split_last().unwrap();
        assert_eq!(kept[0].0, 0.0);
        assert!(kept.windows(2).all(|pair| pair[1].0 - pair[0].0 == 64.0));
    }

    #[test]
    fn repeated_steps_and_non_finite_values_are_left_out() {
        let mut series = Series::default();
        for (step, value) in [(1.0, 0.5), (1.0, 0.5), (2.0, f64::NAN)] {
            series.push(step, value);
        }
        assert_eq!(series.points(), [(1.0, 0.5)]);
    }
}
