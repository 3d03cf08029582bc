//! Conversion between dtypes, and of whole numbers into checked indices.

use crate::error::{Result, fail};
use crate::{DType, Graph, Type, Value};
use bytemuck::{cast_slice, cast_slice_mut};

/// Converts whole numbers. Into a narrower type they wrap, as in PyTorch.
pub fn cast(g: &mut Graph, x: Value, to: DType) -> Value {
    let from = g.dtype(x);
    if from == to {
        return x;
    }
    let ty = Type::new(to, g.shape(x));
    g.emit().rows(x).typed_output(ty).run(move |io| {
        let (source, target) = (io.input::<u8>(0), io.output::<u8>(0));
        for index in 0..source.len() / from.size() {
            let whole = read(source, from, index);
            write(target, to, index, whole as f64, whole);
        }
        Ok(())
    })
}

/// Whole numbers as i32, each checked to lie in `0..count` or to be `exempt`, which becomes -1.
/// `explain` words the error, from the number and the count.
pub fn indices(
    g: &mut Graph,
    x: Value,
    count: usize,
    exempt: Option<i64>,
    explain: fn(i64, usize) -> crate::Error,
) -> Value {
    let (from, ty) = (g.dtype(x), Type::new(DType::I32, g.shape(x)));
    // Not by rows: a loss counts its labels before the shards start, so that they need not meet halfway.
    g.emit().whole(x).typed_output(ty).run(move |io| {
        let source = io.input::<u8>(0);
        for (at, index) in io.output::<i32>(0).iter_mut().enumerate() {
            *index = match read(source, from, at) {
                number if Some(number) == exempt => -1,
                number if (0..count as i64).contains(&number) => number as i32,
                number => return Err(explain(number, count)),
            };
        }
        Ok(())
    })
}

#[inline]
fn read(bytes: &[u8], dtype: DType, index: usize) -> i64 {
    match dtype {
        DType::F32 => cast_slice::<u8, f32>(bytes)[index] as i64,
        DType::I32 => cast_slice::<u8, i32>(bytes)[index].into(),
        DType::I64 => cast_slice::<u8, i64>(bytes)[index],
        DType::U8 => bytes[index].into(),
        DType::Bool => (bytes[index] != 0).into(),
    }
}

#[inline]
fn write(bytes: &mut [u8], dtype: DType, index: usize, number: f64, whole: i64) {
    match dtype {
        DType::F32 => cast_slice_mut(bytes)[index] = number as f32,
        DType::I32 => cast_slice_mut(bytes)[index] = whole as i32,
        DType::I64 => cast_slice_mut(bytes)[index] = whole,
        DType::U8 => bytes[index] = whole as u8,
        DType::Bool => bytes[index] = (whole != 0).into(),
    }
}

/// A tensor of numbers that a user wrote, each of which the dtype must hold.
pub fn literal(dtype: DType, sizes: &[usize], numbers: &[f64]) -> Result<crate::Tensor> {
    let mut tensor = crate::Tensor::zeros(dtype, sizes);
    for (index, &number) in numbers.iter().enumerate() {
        write(tensor.bytes_mut(), dtype, index, number, number as i64);
        if dtype != DType::F32 && read(tensor.bytes(), dtype, index) as f64 != number {
            fail!("{dtype} cannot hold the value {}", serde_json::Value::from(number));
        }
    }
    Ok(tensor)
}
