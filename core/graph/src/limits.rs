//! The sizes past which a model is refused before any work starts.

use crate::error::{Result, fail};

pub const NODES: usize = 5_000;
pub const RANK: usize = 16;
/// Bytes of weights, optimiser state and planned memory together.
pub const MEMORY: u64 = 1 << 30;

pub fn check_memory(what: &str, bytes: u64) -> Result<()> {
    if bytes > MEMORY {
        fail!("{what} would need {} MiB of memory, and the limit is {} MiB", bytes.div_ceil(1 << 20), MEMORY >> 20);
    }
    Ok(())
}
