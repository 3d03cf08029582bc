//! The selected card's form, generated from its operator's schema.

use std::rc::Rc;

use yew::prelude::*;

use super::field::Field;
use super::widgets::{Select, flag, icon, icons, reveal, warning};
use super::{Editor, format};
use crate::model::{Attribute, Attrs, Edit, Input, Kind, Node, Operator};
use crate::state::Action;

#[component]
pub(super) fn Form(editor: &Editor) -> Html {
    let Editor { document, selected, .. } = editor;
    let settings = document.settings(selected);
    let body = match settings.and_then(|(op, attrs)| Some((editor.catalogue.get(op)?, attrs))) {
        Some((operator, attrs)) => operator_form(editor, operator, attrs),
        None => document.input(selected.name()).map(input_facts).unwrap_or_default(),
    };
    // Half-typed text and open folds belong to one card, and go with it.
    let key = format!("{} {}", selected.name(), settings.map_or("", |(op, _)| op));
    let layer = document.position(selected.name()).filter(|position| *position < document.layer_count());
    // On a phone the form is out of sight of the card that was tapped.
    let panel = use_node_ref();
    let opened = use_mut_ref(|| false);
    use_effect_with(selected.clone(), {
        let panel = panel.clone();
        move |_| _ = panel.cast().filter(|_| opened.replace(true)).map(reveal)
    });
    html! {
        <section class="panel form" aria-label="Settings" ref={panel}>
            <header>
                <h2>{selected.title()}</h2>
                <p>{settings.map_or("input", |(op, _)| op)}</p>
                if let Some(position) = layer {
                    {layer_buttons(editor, position)}
                }
            </header>
            <div class="scroll"><div {key}>{body}</div></div>
            if let Some(problem) = editor.problem(selected) {
                <footer>{warning(problem)}</footer>
            }
        </section>
    }
}

fn layer_buttons(editor: &Editor, position: usize) -> Html {
    let node = editor.selected.name();
    let button = |label: &'static str, outline, edit: Option<Edit>| {
        let disabled = flag(edit.is_none());
        let onclick = edit.map(|edit| editor.on_click(Action::Edit(edit)));
        html! { <button class="quiet square" aria-label={label} title={label} aria-disabled={disabled} {onclick}>{icon(outline)}</button> }
    };
    let move_to = |to| Edit::Move { node: node.into(), to };
    let below = Some(position + 1).filter(|below| *below < editor.document.layer_count());
    html! {
        <>
            {button("Move up", icons::UP, position.checked_sub(1).map(move_to))}
            {button("Move down", icons::DOWN, below.map(move_to))}
            {button("Remove", icons::REMOVE, Some(Edit::Remove { node: node.into() }))}
        </>
    }
}

fn input_facts(input: &Input) -> Html {
    let shape = format::shape(&input.shape);
    html! { <p class="summary">{format!("The data feeds this input: {} values, shaped {shape}.", input.dtype)}</p> }
}

fn operator_form(editor: &Editor, operator: &Operator, attrs: &Attrs) -> Html {
    let field = |attribute: &Rc<Attribute>| {
        let (card, name) = (editor.selected.clone(), attribute.name.clone());
        let set = move |value| Action::Edit(Edit::Set { card: card.clone(), attribute: name.clone(), value });
        let value = attrs.get(&attribute.name).cloned();
        html! { <Field attribute={attribute.clone()} {value} onchange={editor.dispatch.reform(set)} /> }
    };
    let fields = |advanced| operator.attrs.iter().filter(move |attribute| attribute.advanced == advanced).map(field);
    let ports = editor.document.node(editor.selected.name()).map_or(vec![], |node| ports(editor, operator, node));
    let port_fields =
        |advanced| ports.iter().filter(move |(rare, _)| *rare == advanced).map(|(_, field)| field.clone());
    let folded: Vec<_> = fields(true).chain(port_fields(true)).collect();
    html! {
        <>
            <p class="summary">{&operator.summary}</p>
            if operator.kind != Kind::Layer {
                {alternatives(editor, operator)}
            }
            <div>{for fields(false)}</div>
            <div>{for port_fields(false)}</div>
            if !folded.is_empty() {
                <details>
                    <summary>{format!("Advanced ({})", folded.len())}</summary>
                    {for folded}
                </details>
            }
        </>
    }
}

/// A model has one loss and one optimiser, so these are swapped rather than added.
fn alternatives(editor: &Editor, operator: &Operator) -> Html {
    let options: Vec<_> =
        editor.catalogue.of_kind(operator.kind).map(|other| (other.name.clone(), other.name.clone())).collect();
    let onchange = editor.dispatch.reform(|op| Action::Edit(Edit::Add { op }));
    html! {
        <div class="field">
            <label><span>{"method"}</span><Select label="method" {options} value={operator.name.clone()} {onchange} /></label>
        </div>
    }
}

/// A choice of source for each data port, and whether it is a rare one. A variadic port offers one more than it has.
fn ports(editor: &Editor, operator: &Operator, node: &Node) -> Vec<(bool, Html)> {
    let Editor { document, catalogue, .. } = editor;
    let sources = document.sources_before(document.position(&node.name).unwrap_or(0), catalogue);
    let mut fields = vec![];
    for port in operator.data_ports() {
        let count = if port.variadic { node.inputs.len().saturating_sub(fields.len()) + 1 } else { 1 };
        for number in 1..=count {
            let index = fields.len();
            let label = if port.variadic { format!("{} {number}", port.name) } else { port.name.clone() };
            let value = node.inputs.get(index).cloned().flatten().unwrap_or_default();
            let mut options = sources.clone();
            if port.optional || value.is_empty() || (port.variadic && number + 1 == count) {
                options.insert(0, (String::new(), "nothing".into()));
            }
            if options.iter().all(|(wire, _)| *wire != value) {
                options.push((value.clone(), value.clone()));
            }
            let name = node.name.clone();
            let onchange = editor.dispatch.reform(move |wire: String| {
                Action::Edit(Edit::Wire { node: name.clone(), port: index, source: (!wire.is_empty()).then_some(wire) })
            });
            let field = html! {
                <div class="field" key={index}>
                    <label>
                        <span>{&label}<small>{" from"}</small></span>
                        <Select label={format!("{label} from")} {options} {value} {onchange} />
                    </label>
                    if number == count {
                        <p class="hint">{&port.about}</p>
                    }
                </div>
            };
            fields.push((port.optional && index >= operator.usual_inputs(), field));
        }
    }
    fields
}
