//! The live result: what the model makes of data right now.

mod boundary;

use std::rc::Rc;

use yew::prelude::*;

use super::widgets::Bitmap;
use crate::model::Document;
use crate::protocol::{Image, Preview, Sample};
use crate::state::State;

pub fn panel(state: &State, base: &str) -> Html {
    let document = state.draft().map(|draft| &*draft.document);
    let body = match &state.run.preview {
        Some(preview) => html! { <Picture preview={preview.clone()} /> },
        None => placeholder(state),
    };
    html! {
        <section class="panel result" aria-label="Result">
            <header><h2>{"Result"}</h2>{document.and_then(|document| credit(document, base))}</header>
            <p class="summary">{document.and_then(Document::description)}</p>
            {body}
        </section>
    }
}

fn placeholder(state: &State) -> Html {
    let content = match state.run.download {
        _ if state.is_blocked() => html! { "The result appears once the model can run." },
        Some((done, total)) if done < total => html! {
            <label>{"Loading the data"}<progress value={done.to_string()} max={total.to_string()} /></label>
        },
        _ => Html::default(),
    };
    html! { <div class="placeholder">{content}</div> }
}

fn credit(document: &Document, base: &str) -> Option<Html> {
    let credit = document.credit()?;
    let licence = match credit.notice {
        // The leading "./" keeps a document's link under the base, whatever scheme it spells.
        Some(notice) => html! { <a href={format!("{base}./{notice}")} target="_blank">{credit.licence}</a> },
        None => credit.licence.into(),
    };
    Some(html! { <p class="credit">{format!("{} · {} · ", credit.name, credit.maker)}{licence}</p> })
}

#[derive(PartialEq, Properties)]
struct PictureProps {
    preview: Rc<Preview>,
}

#[component]
fn Picture(PictureProps { preview }: &PictureProps) -> Html {
    match &**preview {
        Preview::Boundary(plane) => boundary::picture(plane),
        Preview::Images { width, images } => html! {
            <>
                <ul class="images">{for images.iter().map(|image| tile(image, *width))}</ul>
                <p class="hint">{image_score(images)}</p>
            </>
        },
        Preview::Samples { samples } => html! {
            <>
                <ul class="samples">{for samples.iter().map(sample)}</ul>
                <p class="hint">{"Written by the model just now. ✦ marks those that are not in the data."}</p>
            </>
        },
        Preview::Unavailable { message } => html! { <div class="placeholder">{message}</div> },
    }
}

fn image_score(images: &[Image]) -> String {
    let right = images.iter().filter(|image| image.prediction == image.label).count();
    format!("{right} of {} right. Under each image: the model’s guess, and how sure it is.", images.len())
}

fn tile(Image { pixels, label, prediction, confidence }: &Image, width: u32) -> Html {
    let rgba: Vec<u8> = pixels.iter().flat_map(|ink| [0, 0, 0, *ink]).collect();
    let wrong = prediction != label;
    let title = format!("Predicted {prediction} with {:.0}% confidence; the label is {label}", confidence * 100.0);
    html! {
        <li class={classes!(wrong.then_some("wrong"))} {title}>
            <Bitmap {width} {rgba} />
            <span><b>{prediction}</b>{wrong.then_some(" ✕")}</span>
            <i style={format!("width: {:.0}%", confidence * 100.0)} />
        </li>
    }
}

fn sample(Sample { text, novel }: &Sample) -> Html {
    html! {
        <li>
            <span>{text}</span>
            if *novel {
                <small role="img" aria-label="not in the data">{"✦"}</small>
            }
        </li>
    }
}
