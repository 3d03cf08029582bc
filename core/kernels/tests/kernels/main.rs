//! Seeded property tests of each kernel against a naive one in `f64`. They run natively and on WebAssembly.

mod conv;
mod elementwise;
mod gemm;
mod math;
mod norm;
mod optim;
mod pool;
mod recurrent;
#[cfg(not(target_feature = "relaxed-simd"))]
mod same_bits;
mod softmax;
mod support;
