//! Training and validation curves over the steps of a run.

use std::rc::Rc;

use yew::prelude::*;

use super::axis::Axis;
use crate::state::{Curves, Series};

/// The horizontal axis is never shorter, so that the first steps do not fill the chart.
const MIN_STEPS: f64 = 20.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Loss,
    Accuracy,
}

#[derive(PartialEq, Properties)]
pub struct ChartProps {
    pub quantity: Quantity,
    pub curves: Rc<Curves>,
}

#[component]
pub fn Chart(ChartProps { quantity, curves }: &ChartProps) -> Html {
    let points = || curves.training.points().iter().chain(curves.validation.points());
    let greatest = points().map(|(_, value)| *value).reduce(f64::max);
    // A loss that levels off far above zero gets the room, but small changes are never blown up.
    let least = points().map(|(_, value)| *value).fold(greatest.unwrap_or(0.0) / 2.0, f64::min);
    let steps = Axis::covering(0.0, points().map(|(step, _)| *step).fold(MIN_STEPS, f64::max), 1.0);
    let (title, unit, scale, values) = match quantity {
        Quantity::Loss => ("Loss", "", 1.0, Axis::covering(least, greatest.unwrap_or(1.0), 0.001)),
        Quantity::Accuracy => ("Accuracy", "%", 100.0, Axis::percentages()),
    };
    let place = |(step, value): &(f64, f64)| {
        format!("{:.2},{:.2} ", steps.percent(*step), 100.0 - values.percent(value * scale))
    };
    let curve = |class: &'static str, series: &Series| {
        html! {
            <g {class}>
                <polyline points={series.points().iter().map(place).collect::<String>()} />
                <path class="latest" d={series.points().last().map(|latest| format!("M{}h0", place(latest)))} />
            </g>
        }
    };
    html! {
        <figure class="chart">
            <figcaption>{title}</figcaption>
            <div class="plot" role="img" aria-label={format!("{title} by step, in training and validation")}>
                for (percent, caption) in values.ticks() {
                    <div class="level" style={format!("bottom: {percent:.2}%")}><span>{caption}{unit}</span></div>
                }
                for (percent, caption) in steps.ticks() {
                    <span class="tick" style={format!("left: {percent:.2}%")}>{caption}</span>
                }
                <span class="axis-name">{"step"}</span>
                <svg viewBox="0 0 100 100" preserveAspectRatio="none">
                    {curve("training", &curves.training)}
                    {curve("validation", &curves.validation)}
                </svg>
            </div>
        </figure>
    }
}
