//! A chart axis with round ticks.

use super::format;

const MAX_INTERVALS: f64 = 4.0;

pub struct Axis {
    low: f64,
    high: f64,
    interval: f64,
}

impl Axis {
    /// The tightest axis that holds `low` and `high`, with ticks at least `finest` apart.
    pub fn covering(low: f64, high: f64, finest: f64) -> Self {
        let least = ((high - low) / MAX_INTERVALS).max(finest);
        let magnitude = 10f64.powf(least.log10().floor());
        let round = [1.0, 2.0, 5.0].map(|factor| factor * magnitude);
        let interval = round.into_iter().find(|interval| *interval >= least).unwrap_or(10.0 * magnitude);
        let low = (low / interval).floor() * interval;
        Axis { low, high: ((high / interval).ceil() * interval).max(low + interval), interval }
    }

    pub fn percentages() -> Self {
        Axis { low: 0.0, high: 100.0, interval: 25.0 }
    }

    /// How far along the axis `value` lies, from 0 to 100.
    pub fn percent(&self, value: f64) -> f64 {
        100.0 * (value - self.low) / (self.high - self.low)
    }

    /// Each tick's place, as by [`Self::percent`], and its caption.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let count = ((self.high - self.low) / self.interval).round() as u32;
        let values = (0..=count).map(|index| self.low + f64::from(index) * self.interval);
        values.map(|value| (self.percent(value), self.caption(value)))
    }

    fn caption(&self, value: f64) -> String {
        match value {
            0.0 => "0".into(),
            ..1e8 if self.interval >= 1000.0 => format!("{:.0}k", value / 1000.0),
            _ => format::brief(value, (-self.interval.log10().floor()).max(0.0) as usize),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn captions(low: f64, high: f64, finest: f64) -> Vec<String> {
        Axis::covering(low, high, finest).ticks().map(|(_, caption)| caption).collect()
    }

    #[test]
    fn ticks_are_round_and_cover_the_range() {
        assert_eq!(captions(2.02, 3.4, 0.01), ["2.0", "2.5", "3.0", "3.5"]);
        assert_eq!(captions(0.0, 5200.0, 1.0), ["0", "2k", "4k", "6k"]);
    }

    #[test]
    fn a_single_value_still_gets_an_axis() {
        assert_eq!(captions(0.0, 0.0, 1.0), ["0", "1"]);
    }
}
