#![no_std]
extern crate alloc;
mod error;
mod host;
mod tensor;
pub use error::{Error, Result};
pub use host::{Host, Serial};
pub use tensor::{DType, Data, Tensor};
