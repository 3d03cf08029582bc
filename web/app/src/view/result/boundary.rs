//! The decision boundary over the plane, with the data's points on top.

use yew::prelude::*;

use crate::protocol::Boundary;
use crate::view::widgets::Bitmap;

/// Colours from Okabe and Ito's colour-blind-safe palette, each with a marker drawn from a point's centre. The
/// first two are the ends of the diverging scale.
const CLASSES: [([u8; 3], &str); 4] = [
    ([0, 114, 178], "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"),
    ([230, 159, 0], "m0-5l5 9h-10z"),
    ([0, 158, 115], "m-3.5-3.5h7v7h-7z"),
    ([204, 121, 167], "m0-5l5 5l-5 5l-5-5z"),
];
const SUREST_OPACITY: f64 = 110.0;
const HALF_WIDTH: f64 = 250.0;

fn style(class: usize) -> ([u8; 3], &'static str) {
    CLASSES[class % CLASSES.len()]
}

fn marks(class: usize, held_out: bool, outline: String) -> Html {
    let ([red, green, blue], _) = style(class);
    let style = format!("color: rgb({red} {green} {blue})");
    html! { <path class={if held_out { "held-out" } else { "trained-on" }} {style} d={outline} /> }
}

/// The plane fades to the background where the model can only guess.
fn shading(plane: &Boundary, class_count: usize) -> Vec<u8> {
    let chance = 1.0 / class_count as f64;
    let pixel = |(class, confidence): (&usize, &f64)| {
        let ([red, green, blue], _) = style(*class);
        [red, green, blue, (SUREST_OPACITY * (confidence - chance) / (1.0 - chance)) as u8]
    };
    plane.classes.iter().zip(&plane.confidence).flat_map(pixel).collect()
}

fn points(plane: &Boundary, class: usize, held_out: bool) -> Html {
    let scale = HALF_WIDTH / plane.extent;
    let chosen = plane.points.iter().filter(|point| point.label == class && point.held_out == held_out);
    let outline = chosen.map(|point| format!("M{:.1} {:.1}{}", point.x * scale, -point.y * scale, style(class).1));
    marks(class, held_out, outline.collect())
}

fn key(class: usize, held_out: bool, caption: String) -> Html {
    let mark = marks(class, held_out, format!("M0 0{}", style(class).1));
    html! { <li><svg viewBox="-6 -6 12 12" aria-hidden="true">{mark}</svg>{caption}</li> }
}

pub fn picture(plane: &Boundary) -> Html {
    let class_count = plane.points.iter().map(|point| point.label + 1).fold(2, usize::max);
    html! {
        <div class="boundary">
            <div class="plane" role="img" aria-label="The class that the model predicts at each place, and the data’s points">
                <Bitmap width={plane.size} rgba={shading(plane, class_count)} />
                <svg viewBox={format!("-{HALF_WIDTH} -{HALF_WIDTH} {0} {0}", 2.0 * HALF_WIDTH)}>
                    for class in 0..class_count {
                        {points(plane, class, false)}
                        {points(plane, class, true)}
                    }
                </svg>
            </div>
            <ul class="legend">
                {for (0..class_count).map(|class| key(class, false, format!("class {class}")))}
                {key(0, true, "held out".into())}
                <li class="hint">{"The shading is the model’s guess: the stronger, the surer."}</li>
            </ul>
        </div>
    }
}
