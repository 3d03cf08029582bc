//! The core's host: a clock, a rayon pool in the threaded builds, and the calling thread alone in the others.

#[cfg(not(target_feature = "atomics"))]
pub use gradloom_graph::Serial as Threads;
#[cfg(target_feature = "atomics")]
pub use pool::Threads;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    pub fn now() -> f64;
}

#[cfg(target_feature = "atomics")]
mod pool {
    use super::now;
    use crate::guard::trap_of;
    use gradloom_graph::Host;
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicUsize, Ordering};
    // Links its exports, with which pool.ts starts the pool.
    use wasm_bindgen_rayon as _;

    /// How long a thread looks for work before it sleeps. Waking one takes about 0.1 ms, a tenth of a small step, and
    /// the gaps within a step and between steps are shorter than this.
    const SPIN_MS: f64 = 0.5;

    /// Has `threads` of the pool's threads take tasks without sleeping, until none has come for [`SPIN_MS`].
    fn keep_awake(threads: usize) {
        static AWAKE: AtomicUsize = AtomicUsize::new(0);
        for _ in AWAKE.load(Ordering::Relaxed)..threads {
            AWAKE.fetch_add(1, Ordering::Relaxed);
            rayon::spawn(|| {
                let mut since = now();
                while now() - since < SPIN_MS {
                    if rayon::yield_now() == Some(rayon::Yield::Executed) {
                        since = now();
                    }
                }
                AWAKE.fetch_sub(1, Ordering::Relaxed);
            });
        }
    }

    /// The pool's threads and the calling one, which works rather than waits.
    pub struct Threads;

    // SAFETY: the counter hands each index out once, and the scope ends only when all its tasks have.
    unsafe impl Host for Threads {
        fn threads(&self) -> usize {
            rayon::current_num_threads() + 1
        }

        fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
            if tasks <= 1 {
                return (0..tasks).for_each(task);
            }
            let next = AtomicUsize::new(0);
            let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < tasks);
            // A trap that escaped a pool thread would leave the scope waiting for ever.
            let first_trap = OnceLock::new();
            let work = || {
                if let Some(cause) = trap_of(&mut || std::iter::from_fn(claim).for_each(task)) {
                    first_trap.get_or_init(|| cause);
                }
            };
            let helpers = self.threads().min(tasks) - 1;
            let finished = AtomicUsize::new(0);
            rayon::in_place_scope(|scope| {
                for _ in 0..helpers {
                    scope.spawn(|_| {
                        work();
                        finished.fetch_add(1, Ordering::Relaxed);
                    });
                }
                keep_awake(helpers);
                work();
                // The scope would sleep until the last task ends, and wake late.
                let since = now();
                while finished.load(Ordering::Relaxed) < helpers && now() - since < SPIN_MS {
                    std::hint::spin_loop();
                }
            });
            if let Some(cause) = first_trap.into_inner() {
                panic!("a task failed: {cause}");
            }
        }
    }
}
