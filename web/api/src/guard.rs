//! Turns panics and traps into errors.
//!
//! WebAssembly cannot catch a trap, but JavaScript can, so guarded work is called through JavaScript.

use gradloom_graph::{Result, error};
use std::cell::Cell;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(inline_js = "export function attempt(work) { try { work(); } catch (error) { return String(error); } }")]
extern "C" {
    fn attempt(work: &mut dyn FnMut()) -> Option<String>;
}

thread_local! {
    /// Why this thread is about to trap. The trap itself says only "unreachable".
    static CAUSE: Cell<Option<String>> = const { Cell::new(None) };
}

#[wasm_bindgen(js_name = recordPanics)]
pub fn record_panics() {
    std::panic::set_hook(Box::new(|panic| CAUSE.set(Some(panic.to_string()))));
}

/// Runs `work`, and returns the cause if it traps. No destructor runs then, and what it was changing is half changed.
pub fn trap_of(mut work: &mut dyn FnMut()) -> Option<String> {
    attempt(&mut work).map(|trap| CAUSE.take().unwrap_or(trap))
}

/// The result of `work`, or an error if it panics or traps.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T> {
    let (mut work, mut result) = (Some(work), None);
    let cause = trap_of(&mut || result = work.take().map(|work| work()));
    result.ok_or_else(|| error!("internal error in the engine: {}", cause.unwrap_or_default()))
}
