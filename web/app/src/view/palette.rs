//! The searchable list of operators.

use yew::prelude::*;

use super::Editor;
use super::widgets::typed_text;
use crate::model::{Edit, Kind, Operator};
use crate::state::Action;

fn add(operator: &Operator) -> Action {
    Action::Edit(Edit::Add { op: operator.name.clone() })
}

#[component]
pub(super) fn Palette(editor: &Editor) -> Html {
    let query = use_state(String::new);
    let searching = !query.trim().is_empty();
    let found = editor.catalogue.search(&query);
    let oninput = {
        let query = query.clone();
        move |event| query.set(typed_text(&event))
    };
    let onkeydown = {
        let (dispatch, best) = (editor.dispatch.clone(), found.first().filter(|_| searching).map(|best| add(best)));
        move |event: KeyboardEvent| {
            if let Some(action) = best.clone().filter(|_| event.key() == "Enter") {
                dispatch.emit(action);
            }
        }
    };
    let place = editor.document.insertion_point(&editor.selected);
    html! {
        <section class="panel palette" aria-label="Palette">
            <header>
                <h2>{"Add"}</h2>
                if let Some(place) = place {
                    <p>{"after "}<b>{place}</b></p>
                }
            </header>
            <input type="search" aria-label="Search operators" placeholder="Search operators" value={(*query).clone()} {oninput} {onkeydown} />
            <div class="scroll">
                if found.is_empty() {
                    <p class="hint">{format!("No operator matches “{}”.", *query)}</p>
                } else if searching {
                    <ul class="found">{for found.iter().map(|operator| entry(editor, operator, true))}</ul>
                } else {
                    for category in found.chunk_by(|one, next| one.category == next.category) {
                        <h3>{&category[0].category}</h3>
                        <ul>{for category.iter().map(|operator| entry(editor, operator, false))}</ul>
                    }
                }
            </div>
        </section>
    }
}

fn entry(editor: &Editor, operator: &Operator, with_summary: bool) -> Html {
    let verb = if operator.kind == Kind::Layer { "Add" } else { "Use" };
    html! {
        <li>
            <button aria-label={format!("{verb} {}", operator.name)} title={operator.summary.clone()} onclick={editor.on_click(add(operator))}>
                {&operator.name}
                if with_summary {
                    <small>{&operator.summary}</small>
                }
            </button>
        </li>
    }
}
