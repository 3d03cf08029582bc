//! The IDX format of MNIST: two zero bytes, a type, a rank, big-endian sizes, then the values.

use gradloom_graph::{Result, fail};

const UNSIGNED_BYTE: u8 = 8;

/// The sizes of an array of bytes of rank `RANK`, and the offset of its first value.
pub fn read_header<const RANK: usize>(bytes: &[u8]) -> Result<([usize; RANK], usize)> {
    let &[0, 0, kind, rank, ..] = bytes else { fail!("this is not an IDX file: it must begin with two zero bytes") };
    if kind != UNSIGNED_BYTE {
        fail!("the IDX value type is {kind}, but only unsigned bytes (type {UNSIGNED_BYTE}) are read");
    }
    if usize::from(rank) != RANK {
        fail!("the IDX array has rank {rank}, not {RANK}");
    }
    let start = 4 + 4 * RANK;
    let Some(header) = bytes.get(4..start) else { fail!("the file ends inside its IDX header") };
    let sizes = core::array::from_fn(|axis| u32::from_be_bytes(header.as_chunks().0[axis]) as usize);
    let needed = sizes.iter().fold(1u64, |product, &size| product.saturating_mul(size as u64));
    let found = bytes.len() - start;
    if needed != found as u64 {
        fail!("the IDX header gives the shape {sizes:?}, which needs {needed} bytes, but {found} follow it");
    }
    Ok((sizes, start))
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use alloc::vec::Vec;

    pub fn idx(sizes: &[u32], values: &[u8]) -> Vec<u8> {
        let header = [0, 0, UNSIGNED_BYTE, sizes.len() as u8].into_iter();
        header.chain(sizes.iter().flat_map(|size| size.to_be_bytes())).chain(values.iter().copied()).collect()
    }

    #[test]
    fn a_file_cut_short_anywhere_is_refused() {
        let file = idx(&[2, 1, 3], &[1, 2, 3, 4, 5, 6]);
        assert_eq!(read_header(&file), Ok(([2, 1, 3], 16)));
        assert!((0..file.len()).all(|len| read_header::<3>(&file[..len]).is_err()));
    }

    #[test]
    fn damage_is_named() {
        let message = |bytes: &[u8]| read_header::<3>(bytes).unwrap_err().message;
        assert!(message(b"<!doctype html>").contains("not an IDX file"));
        assert!(message(&[0, 0, 13, 3]).contains("type is 13"));
        assert!(message(&idx(&[1], &[7])).contains("rank 1, not 3"));
        assert!(message(&idx(&[u32::MAX; 3], &[])).contains("but 0 follow"));
    }
}
