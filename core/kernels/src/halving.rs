//! Max pooling's commonest window, two by two with a stride of two, on images of any size. Its windows do not
//! overlap, so the gradient writes each input once and nothing has to be clipped.

use crate::pool::{Axis, Pool};
use crate::simd::{F32x4, LANES};

type Vector = [f32; LANES];

#[derive(Clone, Copy)]
pub struct Halving {
    pool: Pool,
    /// The vectors in a pixel.
    depth: usize,
}

impl Halving {
    /// `None` for any other pooling, and for channels that do not fill whole vectors.
    pub fn of(pool: Pool) -> Option<Self> {
        let Pool { window, channels } = pool;
        let halves =
            |axis: Axis| axis == Axis { output: axis.input / 2, kernel: 2, stride: 2, dilation: 1, padding: 0, ..axis };
        let applies = halves(window.height) && halves(window.width) && channels.is_multiple_of(LANES);
        applies.then_some(Self { pool, depth: channels / LANES })
    }

    pub fn max(self, x: &[f32], y: &mut [f32]) {
        self.check(x, y);
        let (x, y) = (x.as_ptr().cast::<Vector>(), y.as_mut_ptr().cast::<Vector>());
        self.for_each_window(
            #[inline(always)]
            |inputs, output| {
                // SAFETY: the walk stays inside images of the lengths just checked.
                unsafe { largest(inputs.map(|at| F32x4::load(&*x.add(at)))).store(&mut *y.add(output)) }
            },
        );
    }

    pub fn gradient(self, x: &[f32], dy: &[f32], dx: &mut [f32]) {
        self.check(x, dy);
        self.check(dx, dy);
        let window = self.pool.window;
        if window.height.input % 2 == 1 || window.width.input % 2 == 1 {
            dx.fill(0.0);
        }
        let (x, dy, dx) = (x.as_ptr().cast::<Vector>(), dy.as_ptr().cast::<Vector>(), dx.as_mut_ptr().cast::<Vector>());
        self.for_each_window(
            #[inline(always)]
            |inputs, output| {
                // SAFETY: as in `max`.
                unsafe {
                    let (values, mut unsent) =
                        (inputs.map(|at| F32x4::load(&*x.add(at))), F32x4::load(&*dy.add(output)));
                    let best = largest(values);
                    for tap in 0..3 {
                        let found = values[tap].eq(best) | values[tap].is_nan();
                        found.keep(unsent).store(&mut *dx.add(inputs[tap]));
                        unsent = found.clear(unsent);
                    }
                    unsent.store(&mut *dx.add(inputs[3]));
                }
            },
        );
    }

    fn check(self, x: &[f32], y: &[f32]) {
        let Pool { window, channels } = self.pool;
        assert!(x.len() == window.input_len(channels) && y.len() == window.output_len(channels));
    }

    /// Visits each vector of the output with the four under its window, all by index.
    #[inline(always)]
    fn for_each_window(self, mut visit: impl FnMut([usize; 4], usize)) {
        let (Pool { window, .. }, depth) = (self.pool, self.depth);
        let (row, output_row) = (window.width.input * depth, window.width.output * depth);
        for line in 0..window.batch * window.height.output {
            let top = (line / window.height.output * window.height.input + line % window.height.output * 2) * row;
            for channel in 0..depth {
                for col in 0..window.width.output {
                    let at = top + 2 * col * depth + channel;
                    visit([at, at + depth, at + row, at + row + depth], line * output_row + col * depth + channel);
                }
            }
        }
    }
}

#[inline(always)]
fn largest([a, b, c, d]: [F32x4; 4]) -> F32x4 {
    a.larger(b).larger(c.larger(d))
}
