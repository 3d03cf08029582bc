//! The model as a column of cards, from its inputs down to the loss and the optimiser.

use web_sys::Element;
use yew::prelude::*;

use super::widgets::{flag, reveal, warning};
use super::{Editor, format};
use crate::model::{Card, Document, Edit, Node, display};
use crate::state::Action;

/// Skip connections take turns among this many tracks beside the cards.
const TRACKS: usize = 3;

#[component]
pub(super) fn Cards(editor: &Editor) -> Html {
    let Editor { document, report, .. } = editor;
    let dragged = use_state(|| None);
    let column = use_node_ref();
    use_effect_with(editor.selected.clone(), {
        let column = column.clone();
        move |_| _ = reveal_selection(&column)
    });
    let total: f64 = report.parameters.values().fold(0.0, |total, count| total + count);
    let complete = !report.shapes.is_empty() && report.problems.is_empty();
    html! {
        <section class="panel model" aria-label="Model">
            <header>
                <h2>{"Model"}</h2>
                <button class="quiet" aria-disabled={flag(!editor.can_undo)} onclick={editor.on_click(Action::Undo)}>{"Undo"}</button>
                <button class="quiet" aria-disabled={flag(!editor.is_edited)} title="Go back to the example as it came" onclick={editor.on_click(Action::Restore)}>
                    {"Restore"}
                </button>
            </header>
            <div class="scroll" ref={column}>
                <div class="inputs">
                    for input in &document.inputs {
                        {card(editor, Card::Input(input.name.clone()), "input", format::shape(&input.shape))}
                    }
                </div>
                <div class="flow">
                    {for document.nodes.iter().enumerate().map(|(position, node)| row(editor, position, node, &dragged))}
                    {for skips(document).enumerate().map(skip)}
                </div>
                {card(editor, Card::Optimizer, &document.optimizer.op, settings(editor, &Card::Optimizer))}
            </div>
            <footer>
                <span>{"In all"}</span>
                <b>{if complete { format::counted(total, "parameter") } else { "?".into() }}</b>
            </footer>
        </section>
    }
}

/// Scrolls the column, if it is one that scrolls: on a phone that would move the whole page instead.
fn reveal_selection(column: &NodeRef) -> Option<()> {
    let column = column.cast::<Element>().filter(|column| column.scroll_height() > column.client_height())?;
    column.query_selector(".selected").ok()?.map(reveal)
}

/// The wires that pass over a card, as the positions of their ends.
fn skips(document: &Document) -> impl Iterator<Item = (usize, usize)> {
    let wires = document.nodes.iter().enumerate().flat_map(move |(to, node)| {
        node.inputs.iter().flatten().filter_map(move |wire| Some((document.producer(wire)?, to)))
    });
    wires.filter(|(from, to)| from + 1 < *to)
}

fn skip((index, (from, to)): (usize, (usize, usize))) -> Html {
    html! { <i key={format!(" {index}")} class="skip" style={format!("grid-row: {} / {}; --track: {}", from + 1, to + 1, index % TRACKS)} /> }
}

fn row(editor: &Editor, position: usize, node: &Node, dragged: &UseStateHandle<Option<String>>) -> Html {
    let document = &editor.document;
    let above = position.checked_sub(1);
    let follows = |wire: &String| document.producer(wire) == above;
    let sources: Vec<_> = node.inputs.iter().flatten().map(String::as_str).collect();
    let plain = matches!(&node.inputs[..], [Some(wire)] if follows(wire) && !wire.contains(':'))
        && (above.is_some() || document.inputs.first().map(|input| &input.name) == node.source());
    let operator = if plain { node.op.clone() } else { format!("{}({})", node.op, sources.join(", ")) };
    let shape = editor.report.shapes.get(&node.name).map_or("?".into(), |shape| format::shape(shape));

    let movable = position < document.layer_count();
    let ondragstart = {
        let (dragged, name) = (dragged.clone(), node.name.clone());
        move |event: DragEvent| {
            // Firefox starts no drag without data.
            _ = event.data_transfer().map(|transfer| transfer.set_data("application/x-gradloom-node", &name));
            dragged.set(Some(name.clone()));
        }
    };
    let ondragend = {
        let dragged = dragged.clone();
        move |_| dragged.set(None)
    };
    let drop = (**dragged).clone().filter(|_| movable).map(|node| Action::Edit(Edit::Move { node, to: position }));
    let ondragover = drop.is_some().then_some(|event: DragEvent| event.prevent_default());
    let ondrop = drop.map(|action| editor.dispatch.reform(move |_| action.clone()));
    let class = classes!(
        "row",
        node.inputs.iter().flatten().any(follows).then_some("wired"),
        (dragged.as_ref() == Some(&node.name)).then_some("dragged"),
    );
    html! {
        <div key={node.name.as_str()} {class} style={format!("grid-row: {}", position + 1)} draggable={flag(movable)} {ondragstart} {ondragend} {ondragover} {ondrop}>
            {card(editor, Card::Node(node.name.clone()), &operator, shape)}
        </div>
    }
}

/// The attributes that the document sets, in the schema's order.
fn settings(editor: &Editor, card: &Card) -> String {
    let Some((op, attrs)) = editor.document.settings(card) else { return String::new() };
    let schema = editor.catalogue.get(op).into_iter().flat_map(|operator| &operator.attrs);
    let set =
        schema.filter_map(|attribute| Some(format!("{} {}", attribute.name, display(attrs.get(&attribute.name)?))));
    set.collect::<Vec<_>>().join(", ")
}

fn card(editor: &Editor, card: Card, operator: &str, detail: String) -> Html {
    let selected = editor.selected == card;
    let problem = editor.problem(&card);
    let parameters = editor.report.parameters.get(card.name()).filter(|count| **count > 0.0);
    let class = classes!("card", selected.then_some("selected"), problem.map(|_| "faulty"));
    html! {
        <div {class} data-card={card.name().to_owned()}>
            <button aria-pressed={flag(selected)} onclick={editor.on_click(Action::Select(card.clone()))}>
                <span class="line"><b>{card.title()}</b><span class="shape">{detail}</span></span>
                <span class="line minor">
                    <span>{operator}</span>
                    <span>{parameters.map(|count| format::counted(*count, "parameter"))}</span>
                </span>
            </button>
            if let Some(problem) = problem {
                {warning(problem)}
            }
        </div>
    }
}
