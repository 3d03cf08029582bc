//! A random order that can be read at any position without being stored.

use gradloom_graph::random::Key;

const ROUNDS: u64 = 6;

/// The item at `position` in the order of `0..len` that `key` chooses.
///
/// A Feistel network permutes the numbers below the next power of four. Applying it again until the result is below
/// `len` leaves a permutation of `0..len`, and takes fewer than four tries on average.
pub fn shuffled(key: Key, len: usize, position: usize) -> usize {
    assert!(position < len);
    let half_bits = len.next_power_of_two().ilog2().div_ceil(2);
    let mask = (1u64 << half_bits) - 1;
    let mut item = position as u64;
    loop {
        let (mut left, mut right) = (item >> half_bits, item & mask);
        for round in 0..ROUNDS {
            (left, right) = (right, left ^ (u64::from(key.bits(right * ROUNDS + round)) & mask));
        }
        item = (left << half_bits) | right;
        if item < len as u64 {
            return item as usize;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec::Vec;

    #[test]
    fn every_item_comes_once() {
        for len in (1..70).chain([255, 256, 257, 1000, 4097]) {
            let mut order: Vec<usize> =
                (0..len).map(|position| shuffled(Key::new(len as u64), len, position)).collect();
            order.sort_unstable();
            assert!(order.into_iter().eq(0..len), "length {len}");
        }
    }

    #[test]
    fn sorted_rows_come_out_mixed() {
        for seed in 0..20 {
            let low = (0..1000).filter(|&position| shuffled(Key::new(seed), 60_000, position) < 30_000).count();
            assert!((430..570).contains(&low), "seed {seed}: {low} of 1000 come from the first half");
        }
    }
}
