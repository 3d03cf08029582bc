//! The playground's panels. They render the state and dispatch actions, and hold only what is being typed or dragged.

mod axis;
mod cards;
mod chart;
mod field;
mod form;
mod format;
mod palette;
mod result;
mod toolbar;
mod widgets;

use std::rc::Rc;

use yew::prelude::*;

use crate::model::{Card, Catalogue, Document};
use crate::protocol::{Problem, Report};
use crate::state::{Action, State};
use cards::Cards;
use chart::{Chart, Quantity};
use form::Form;
use palette::Palette;

/// What the three editing panels show. Training does not change it, so they rest while the curves move.
#[derive(Clone, PartialEq, Properties)]
struct Editor {
    catalogue: Rc<Catalogue>,
    document: Rc<Document>,
    report: Rc<Report>,
    problems: Rc<[Problem]>,
    selected: Card,
    can_undo: bool,
    is_edited: bool,
    dispatch: Callback<Action>,
}

impl Editor {
    fn of(state: &State, dispatch: &Callback<Action>) -> Option<Self> {
        let draft = state.draft()?;
        Some(Editor {
            catalogue: state.catalogue.clone()?,
            document: draft.document.clone(),
            report: state.report.clone(),
            problems: state.problems().into_iter().chain(state.run.failure.clone()).collect(),
            selected: draft.selected.clone(),
            can_undo: draft.can_undo(),
            is_edited: draft.is_edited(),
            dispatch: dispatch.clone(),
        })
    }

    fn problem(&self, card: &Card) -> Option<&str> {
        self.problems.iter().find(|problem| problem.node == card.name()).map(|problem| problem.message.as_str())
    }

    fn on_click(&self, action: Action) -> Callback<MouseEvent> {
        widgets::on_click(&self.dispatch, action)
    }
}

pub fn playground(state: &State, base: &str, dispatch: &Callback<Action>) -> Html {
    let editor = match Editor::of(state, dispatch) {
        Some(editor) => {
            html! { <key={state.visits}><Palette ..editor.clone() /><Cards ..editor.clone() /><Form ..editor /></> }
        }
        None => html! { <div class="panel unopened" /> },
    };
    html! {
        <div class="gradloom">
            {toolbar::toolbar(state, dispatch)}
            <div class="panels">
                {editor}
                {result::panel(state, base)}
                <section class="panel curves" aria-label="Curves">
                    <Chart quantity={Quantity::Loss} curves={state.run.loss.clone()} />
                    <Chart quantity={Quantity::Accuracy} curves={state.run.accuracy.clone()} />
                    <ul class="legend">
                        <li><i class="line training" />{"training"}</li>
                        <li><i class="line validation" />{"validation"}</li>
                    </ul>
                </section>
            </div>
        </div>
    }
}
