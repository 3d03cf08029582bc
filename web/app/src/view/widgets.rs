//! Small parts that several panels use.

use wasm_bindgen::{Clamped, JsCast};
use web_sys::{
    CanvasRenderingContext2d, Element, HtmlCanvasElement, HtmlInputElement, HtmlSelectElement, ImageData,
    ScrollIntoViewOptions, ScrollLogicalPosition,
};
use yew::prelude::*;

use crate::state::Action;

/// Outlines on a 16 by 16 grid.
pub mod icons {
    pub const PLAY: &str = "M4.5 2.8v10.4L13 8z";
    pub const PAUSE: &str = "M4 3h2v10H4zM10 3h2v10h-2z";
    pub const STEP: &str = "M3.5 3.5v9L10 8zM12.5 3.5v9";
    pub const RESET: &str = "M2.8 2.8v3.4h3.4M3.1 6A5.2 5.2 0 1 1 3 9.6";
    pub const UP: &str = "M8 13V3M4 7l4-4 4 4";
    pub const DOWN: &str = "M8 3v10M4 9l4 4 4-4";
    pub const REMOVE: &str = "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9";
    pub const WARNING: &str = "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1";
}

pub fn icon(outline: &'static str) -> Html {
    html! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d={outline} /></svg> }
}

pub fn warning(message: &str) -> Html {
    html! { <p class="warning">{icon(icons::WARNING)}<span>{message}</span></p> }
}

pub fn on_click(dispatch: &Callback<Action>, action: Action) -> Callback<MouseEvent> {
    dispatch.reform(move |_| action.clone())
}

/// For `aria-` states, which are words rather than present or absent.
pub fn flag(state: bool) -> &'static str {
    if state { "true" } else { "false" }
}

/// Scrolls as little as will bring `element` into view.
pub fn reveal(element: Element) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

pub fn typed_text(event: &InputEvent) -> String {
    event.target_unchecked_into::<HtmlInputElement>().value()
}

#[derive(PartialEq, Properties)]
pub struct SelectProps {
    pub label: AttrValue,
    /// Values and their captions.
    pub options: Vec<(String, String)>,
    pub value: String,
    pub onchange: Callback<String>,
}

#[component]
pub fn Select(props: &SelectProps) -> Html {
    let select = use_node_ref();
    // Once the visitor has chosen an option, the browser ignores its `selected` attribute.
    use_effect({
        let (select, value) = (select.clone(), props.value.clone());
        move || {
            if let Some(select) = select.cast::<HtmlSelectElement>() {
                select.set_value(&value);
            }
        }
    });
    let onchange = props.onchange.reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value());
    html! {
        <select ref={select} aria-label={&props.label} {onchange}>
            for (value, caption) in &props.options {
                <option value={value.clone()}>{caption}</option>
            }
        </select>
    }
}

#[derive(Clone, PartialEq, Properties)]
pub struct BitmapProps {
    pub width: u32,
    pub rgba: Vec<u8>,
}

#[component]
pub fn Bitmap(props: &BitmapProps) -> Html {
    let canvas = use_node_ref();
    use_effect({
        let (canvas, bitmap) = (canvas.clone(), props.clone());
        move || _ = paint(&canvas, &bitmap)
    });
    html! { <canvas ref={canvas} aria-hidden="true" /> }
}

fn paint(canvas: &NodeRef, BitmapProps { width, rgba }: &BitmapProps) -> Option<()> {
    let canvas = canvas.cast::<HtmlCanvasElement>()?;
    let image = ImageData::new_with_u8_clamped_array(Clamped(rgba), *width).ok()?;
    canvas.set_width(image.width());
    canvas.set_height(image.height());
    let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
    context.put_image_data(&image, 0.0, 0.0).ok()
}
