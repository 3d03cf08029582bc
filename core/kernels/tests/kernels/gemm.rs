use gradloom_kernels::gemm::{self, Matrix, Start};

use crate::support::{Random, assert_exact, cases, garbage, packed, test};

/// A matrix of small integers in a random layout, with NaN in its gaps.
#[derive(Debug)]
struct Operand {
    data: Vec<f32>,
    rows: usize,
    cols: usize,
    strides: (usize, usize),
}

impl Operand {
    fn new(random: &mut Random, rows: usize, cols: usize) -> Self {
        let strides = random.pick(&[(cols, 1), (1, rows), (cols + 3, 1), (1, rows + 2), (2 * cols, 2), (0, 1), (1, 0)]);
        let len = if rows * cols == 0 { 0 } else { (rows - 1) * strides.0 + (cols - 1) * strides.1 + 1 };
        let mut data = garbage(len);
        for (index, value) in random.integers(rows * cols).into_iter().enumerate() {
            data[index / cols * strides.0 + index % cols * strides.1] = value;
        }
        Self { data, rows, cols, strides }
    }

    fn at(&self, row: usize, col: usize) -> f64 {
        self.data[row * self.strides.0 + col * self.strides.1].into()
    }

    fn view(&self) -> Matrix<'_> {
        Matrix::strided(&self.data, self.rows, self.cols, self.strides.0, self.strides.1)
    }
}

#[test]
fn multiply_matches_the_naive_product() {
    for mut random in cases(1500) {
        let (m, k, n) = (random.int(0..=38), random.int(0..=21), random.int(0..=75));
        let (a, b) = (Operand::new(&mut random, m, k), Operand::new(&mut random, k, n));
        let (bias, old) = (random.integers(n), random.integers(m * n));
        let start = random.pick(&[Start::Zero, Start::Bias(&bias), Start::Accumulate]);
        let mut c = if matches!(start, Start::Accumulate) { old.clone() } else { garbage(m * n) };
        gemm::multiply(a.view(), &packed(b.view(), k, n), n, start, &mut c);

        let initial = |i: usize| match start {
            Start::Zero => 0.0,
            Start::Bias(_) => bias[i % n],
            Start::Accumulate => old[i],
        };
        let product = |i: usize| (0..k).map(|p| a.at(i / n, p) * b.at(p, i % n)).sum::<f64>();
        let expected: Vec<f64> = (0..m * n).map(|i| f64::from(initial(i)) + product(i)).collect();
        assert_exact(&c, &expected, (m, k, n, a.strides, b.strides, start));
    }
}

#[test]
fn transposed_product_matches_the_naive_one() {
    for mut random in cases(300) {
        let (k, m, n) = (random.pick(&[0, 1, 4, 7, 16, 256, 257, 600]), random.int(0..=37), random.int(0..=21));
        let (a, b) = (Operand::new(&mut random, k, m), Operand::new(&mut random, k, n));
        let (mut c, mut scratch) = (garbage(m * n), garbage(gemm::transposed_scratch_len(k, n)));
        gemm::transposed_product(a.view(), b.view(), 0..m, &mut c, &mut scratch);
        let expected: Vec<f64> = (0..m * n).map(|i| (0..k).map(|p| a.at(p, i / n) * b.at(p, i % n)).sum()).collect();
        assert_exact(&c, &expected, (k, m, n, a.strides, b.strides));
    }
}

#[test]
fn products_of_many_blocks_match() {
    let (m, k, n) = (261, 1030, 67);
    let mut random = Random::new(0);
    let (a, b, bias) = (random.integers(k * m), random.integers(k * n), random.integers(n));
    let mut expected = vec![0.0; m * n];
    for (a, b) in a.chunks(m).zip(b.chunks(n)) {
        for (row, a) in expected.chunks_mut(n).zip(a) {
            row.iter_mut().zip(b).for_each(|(sum, b)| *sum += f64::from(a * b));
        }
    }
    let (a, b, mut c) = (Matrix::new(&a, k, m), Matrix::new(&b, k, n), garbage(m * n));
    gemm::transposed_product(a, b, 0..m, &mut c, &mut garbage(gemm::transposed_scratch_len(k, n)));
    assert_exact(&c, &expected, "transposed_product");

    gemm::multiply(a.transposed(), &packed(b, k, n), n, Start::Bias(&bias), &mut c);
    expected.iter_mut().zip(bias.iter().cycle()).for_each(|(sum, bias)| *sum += f64::from(*bias));
    assert_exact(&c, &expected, "multiply");
}

#[test]
fn splitting_rows_changes_no_bit() {
    let (m, k, n) = (39, 300, 43);
    let mut random = Random::new(0);
    let (a, b) = (random.floats(k * m), random.floats(k * n));
    let (a, b) = (Matrix::new(&a, k, m), Matrix::new(&b, k, n));
    let (b_packed, mut scratch) = (packed(b, k, n), garbage(gemm::transposed_scratch_len(k, n)));
    let mut products = |split: usize| {
        let (mut plain, mut transposed) = (garbage(m * n), garbage(m * n));
        for rows in [0..split, split..m] {
            let part = rows.start * n..rows.end * n;
            gemm::multiply(a.transposed().row_range(rows.clone()), &b_packed, n, Start::Zero, &mut plain[part.clone()]);
            gemm::transposed_product(a, b, rows, &mut transposed[part], &mut scratch);
        }
        (plain, transposed)
    };
    let whole = products(0);
    assert!((1..m).all(|split| products(split) == whole));
}

#[test]
#[should_panic(expected = "assertion failed")]
fn a_matrix_must_fit_its_slice() {
    Matrix::strided(&[0.0; 7], 2, 3, 5, 1);
}

#[test]
#[should_panic(expected = "assertion failed")]
fn an_overflowing_size_does_not_fit() {
    Matrix::new(&[], usize::MAX / 2 + 1, 2);
}
