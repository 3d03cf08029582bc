//! The engine's half of `ts/training/trainer.ts`: one training session at a time, and the data files it has needed.

use crate::{Threads, guarded, now, to_js};
use gradloom_data::Files;
use gradloom_graph::{Error, error};
use gradloom_train::trainer::{Example, Session};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Default)]
pub struct Trainer {
    files: Files,
    session: Option<Session>,
}

#[wasm_bindgen]
impl Trainer {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Trainer {
        Trainer::default()
    }

    /// The data files that must be added before `example` is loaded.
    pub fn paths(example: &str) -> Result<Vec<String>, JsValue> {
        attempt(|| Ok(Example::parse(example)?.paths().into_iter().map(String::from).collect()))
    }

    #[wasm_bindgen(js_name = addFile)]
    pub fn add_file(&mut self, path: &str, bytes: Vec<u8>) {
        self.files.insert(path, bytes);
    }

    /// Starts a paused session, and returns the number of epochs that the example suggests.
    pub fn load(&mut self, example: &str, seed: Option<u64>, previews: bool) -> Result<f64, JsValue> {
        self.unload();
        attempt(|| {
            let mut example = Example::parse(example)?;
            example.training.seed = seed.unwrap_or(example.training.seed);
            example.result = example.result.filter(|_| previews);
            let epochs = example.training.epochs;
            self.session = Some(Session::new(example, &self.files, now, &Threads)?);
            Ok(epochs)
        })
    }

    pub fn unload(&mut self) {
        self.session = None;
    }

    pub fn train(&mut self, epochs: f64) -> Result<(), JsValue> {
        self.steer(|session| session.train(epochs))
    }

    pub fn pause(&mut self) -> Result<(), JsValue> {
        self.steer(Session::pause)
    }

    pub fn step(&mut self) -> Result<(), JsValue> {
        self.steer(Session::step)
    }

    pub fn reset(&mut self) -> Result<(), JsValue> {
        self.steer(Session::reset)?.map_err(to_js_error)
    }

    #[wasm_bindgen(js_name = setOptimizer)]
    pub fn set_optimizer(&mut self, json: &str) -> Result<(), JsValue> {
        self.steer(|session| session.set_optimizer(json))?.map_err(to_js_error)
    }

    #[wasm_bindgen(js_name = isBusy)]
    pub fn is_busy(&self) -> bool {
        self.session.as_ref().is_some_and(Session::is_busy)
    }

    pub fn advance(&mut self) -> Result<(), JsValue> {
        self.steer(|session| session.advance(&Threads))?.map_err(to_js_error)
    }

    #[wasm_bindgen(js_name = validateAll)]
    pub fn validate_all(&mut self) -> Result<(), JsValue> {
        self.steer(|session| session.validate_all(&Threads))?.map_err(to_js_error)
    }

    pub fn profile(&mut self) -> Result<JsValue, JsValue> {
        Ok(to_js(&self.steer(Session::profile)?.map_err(to_js_error)?)?)
    }

    /// What has happened since the last call, as a JSON array.
    #[wasm_bindgen(js_name = takeEvents)]
    pub fn take_events(&mut self) -> Result<String, JsError> {
        Ok(serde_json::to_string(&self.session.as_mut().map(Session::take_events).unwrap_or_default())?)
    }
}

impl Trainer {
    /// A panic or trap ends the session, which it has left half changed.
    fn steer<T>(&mut self, work: impl FnOnce(&mut Session) -> T) -> Result<T, JsValue> {
        let session = self.session.as_mut().ok_or_else(|| to_js_error(error!("no model is loaded")))?;
        guarded(|| work(session)).inspect_err(|_| self.unload()).map_err(to_js_error)
    }
}

fn attempt<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, JsValue> {
    guarded(work).flatten().map_err(to_js_error)
}

/// An `Error` whose message names the place, and whose `cause` is `[node, message]`.
fn to_js_error(error: Error) -> JsValue {
    let thrown = js_sys::Error::new(&error.to_string());
    thrown.set_cause(&js_sys::Array::of2(&error.node.into(), &error.message.into()));
    thrown.into()
}
