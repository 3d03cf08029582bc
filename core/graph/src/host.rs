//! All that the core asks of the program around it.

pub trait Host: Sync {
    /// How many tasks can run at once. It changes the speed, never a result.
    fn threads(&self) -> usize;

    /// Calls `task` once for each index below `tasks`, on any threads, and returns when all are done.
    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync));
}

/// Runs everything on the calling thread.
pub struct Serial;

impl Host for Serial {
    fn threads(&self) -> usize {
        1
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..tasks).for_each(task);
    }
}
