//! The training controls, the line that says what is going on, and the live figures.

use yew::prelude::*;

use super::format;
use super::widgets::{flag, icon, icons, on_click, warning};
use crate::protocol::Problem;
use crate::state::{Action, State};

pub fn toolbar(state: &State, dispatch: &Callback<Action>) -> Html {
    let blocked = state.is_blocked();
    let (caption, outline, action) =
        if state.run.training { ("Pause", icons::PAUSE, Action::Pause) } else { ("Train", icons::PLAY, Action::Train) };
    html! {
        <div class="toolbar">
            <div class="controls">
                // Not `disabled`, which would take the keyboard's focus away.
                <button class="primary" aria-disabled={flag(blocked && !state.run.training)} onclick={on_click(dispatch, action)}>
                    {icon(outline)}{caption}
                </button>
                <button aria-disabled={flag(blocked)} title="Learn from one batch" onclick={on_click(dispatch, Action::Step)}>
                    {icon(icons::STEP)}{"Step"}
                </button>
                <button title="Forget what was learned" onclick={on_click(dispatch, Action::Reset)}>
                    {icon(icons::RESET)}{"Reset"}
                </button>
            </div>
            <div class="status" role="status">{status(state, dispatch)}</div>
            {metrics(state)}
        </div>
    }
}

fn in_words(Problem { node, message }: &Problem) -> String {
    if node.is_empty() { message.clone() } else { format!("{node}: {message}") }
}

fn status(state: &State, dispatch: &Callback<Action>) -> Html {
    let run = &state.run;
    if let Some(failure) = &run.failure {
        // Loading a model that does not fit its data again would change nothing.
        if !run.loaded && state.draft().is_some_and(|draft| draft.document.node(&failure.node).is_some()) {
            return warning(&format!("Cannot train yet. {}", in_words(failure)));
        }
        let (lead, remedy) = if run.loaded { ("Training stopped. ", "Start over") } else { ("", "Try again") };
        return html! {
            <>
                {warning(&format!("{lead}{}", in_words(failure)))}
                <button onclick={on_click(dispatch, Action::Retry)}>{remedy}</button>
            </>
        };
    }
    if let Some(problem) = state.problems().first() {
        let lead = if run.training { "Training goes on with the last settings." } else { "Cannot train yet." };
        return warning(&format!("{lead} {}", in_words(problem)));
    }
    let activity = match (run.loaded, run.training) {
        (false, true) => "Training starts as soon as the data is in.",
        (false, false) => "Getting ready…",
        (true, true) => "Learning. You can change the optimiser as it runs.",
        (true, false) if run.progress.step > 0.0 => "Paused. Changing a layer starts the run afresh.",
        (true, false) => "Ready. Press Train, or change the model first.",
    };
    let one_thread = state.engine.as_ref().and_then(|engine| engine.one_thread_reason.as_ref());
    html! {
        <p>
            {activity}
            if let Some(reason) = one_thread {
                <small>{"Running on one thread. "}{reason}</small>
            }
        </p>
    }
}

fn metrics(state: &State) -> Html {
    let (progress, validation) = (&state.run.progress, state.run.validation.as_ref());
    let accuracy = validation.map(|validation| validation.val_accuracy);
    let rows = validation.map(|validation| format!("Measured on {} held-out examples", format::count(validation.rows)));
    html! {
        <dl class="metrics" title={rows}>
            {metric("step", "Step", Some(progress.step), format::count)}
            {metric("epoch", "Epoch", Some(progress.epoch), |epoch| format::brief(epoch, 1))}
            {metric("val_loss", "Validation loss", validation.and_then(|validation| validation.val_loss), |loss| format::brief(loss, 3))}
            {metric("val_accuracy", "Validation accuracy", accuracy, |accuracy| format!("{:.1}%", accuracy * 100.0))}
            {metric("threads", "Threads", state.engine.as_ref().map(|engine| engine.threads.into()), format::count)}
        </dl>
    }
}

fn metric(name: &'static str, caption: &'static str, value: Option<f64>, show: fn(f64) -> String) -> Html {
    html! {
        <div>
            <dt>{caption}</dt>
            <dd data-metric={name} data-value={value.map(|value| value.to_string())}>{value.map_or("–".into(), show)}</dd>
        </div>
    }
}
