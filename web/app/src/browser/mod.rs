//! The app's two ways out of the page: fetching files and talking to workers.

mod worker;

use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Response, Window};

pub use worker::Worker;

pub fn window() -> Window {
    web_sys::window().expect("the app runs in a page")
}

pub async fn fetch_text(url: String) -> Result<String, String> {
    let failed = |error| format!("{url}: {}", describe(error));
    let response: Response = JsFuture::from(window().fetch_with_str(&url)).await.map_err(failed)?.unchecked_into();
    if !response.ok() {
        return Err(format!("{url}: the server answered {}", response.status()));
    }
    let text = JsFuture::from(response.text().map_err(failed)?).await.map_err(failed)?;
    Ok(text.as_string().unwrap_or_default())
}

/// The message of an exception or an error event.
fn describe(error: JsValue) -> String {
    let message = js_sys::Reflect::get(&error, &"message".into()).ok().and_then(|message| message.as_string());
    message.unwrap_or_else(|| "its script did not load".into())
}
