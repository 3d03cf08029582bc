use gradloom_kernels::pool::{Average, Axis, Pool, Window};

use crate::conv::{random_axis, sources};
use crate::support::{Random, assert_close, assert_exact, cases, garbage, test};

fn random_pool(random: &mut Random) -> Pool {
    let window = Window { batch: random.int(0..=3), height: random_axis(random), width: random_axis(random) };
    Pool { window, channels: random.pick(&[0, 1, 2, 3, 4, 7, 8, 13, 16]) }
}

fn input_len(pool: &Pool) -> usize {
    pool.window.batch * pool.window.height.input * pool.window.width.input * pool.channels
}

/// For each element of the output: its row, its column, and the indices of the inputs that `along` selects.
fn windows(pool: &Pool, along: impl Fn(Axis, usize) -> Vec<usize>) -> Vec<(usize, usize, Vec<usize>)> {
    let Pool { window: Window { batch, height, width }, channels } = *pool;
    let window = |index: usize| {
        let (channel, pixel) = (index % channels, index / channels);
        let (col, line) = (pixel % width.output, pixel / width.output);
        let (row, sample) = (line % height.output, line / height.output);
        let at = |r: usize, c: usize| ((sample * height.input + r) * width.input + c) * channels + channel;
        let inputs = along(height, row).into_iter().flat_map(|r| along(width, col).into_iter().map(move |c| at(r, c)));
        (row, col, inputs.collect())
    };
    (0..batch * height.output * width.output * channels).map(window).collect()
}

fn sliding(axis: Axis, output: usize) -> Vec<usize> {
    sources(axis, output).into_iter().map(|(_, input)| input).collect()
}

#[test]
fn max_pooling_picks_the_first_maximum_or_nan() {
    for mut random in cases(600) {
        let mut pool = random_pool(&mut random);
        // The window that halves an image has a kernel of its own.
        if random.int(0..=2) == 0 {
            let halving = |input| Axis { input, output: input / 2, kernel: 2, stride: 2, dilation: 1, padding: 0 };
            (pool.window.height, pool.window.width) = (halving(random.int(1..=7)), halving(random.int(1..=7)));
        }
        let mut x = random.integers(input_len(&pool));
        for value in &mut x {
            *value = [f32::NAN, f32::NEG_INFINITY, f32::INFINITY].get(random.int(0..=40)).copied().unwrap_or(*value);
        }
        let first_maximum = |inputs: &[usize]| {
            let max = inputs.iter().map(|&i| x[i]).fold(f32::NEG_INFINITY, f32::max);
            inputs.iter().find(|&&i| x[i].is_nan()).or(inputs.iter().find(|&&i| x[i] == max)).copied()
        };
        let winners: Vec<_> = windows(&pool, sliding).iter().map(|(_, _, inputs)| first_maximum(inputs)).collect();

        let mut y = garbage(winners.len());
        pool.max(&x, &mut y);
        let expected: Vec<f64> = winners.iter().map(|i| i.map_or(f64::NEG_INFINITY, |i| x[i].into())).collect();
        assert_exact(&y, &expected, pool);

        let (mut indices, pixels) = (vec![i32::MIN; y.len()], pool.window.height.input * pool.window.width.input);
        pool.max_indices(&x, &mut indices);
        let expected: Vec<i32> =
            winners.iter().map(|i| i.map_or(-1, |i| (i / pool.channels % pixels) as i32)).collect();
        assert_eq!(indices, expected, "{pool:?}");

        let (dy, mut dx, mut expected) = (random.integers(y.len()), garbage(x.len()), vec![0.0; x.len()]);
        pool.max_gradient(&x, &dy, &mut dx);
        winners.iter().zip(dy).for_each(|(i, dy)| i.iter().for_each(|&i| expected[i] += f64::from(dy)));
        assert_exact(&dx, &expected, pool);
    }
}

#[test]
fn averages_match_naive_ones() {
    for mut random in cases(600) {
        let mut pool = random_pool(&mut random);
        let kind = random.pick(&[Average::Inside, Average::Padded, Average::Divisor(3.0), Average::Adaptive]);
        (pool.window.height.dilation, pool.window.width.dilation) = (1, 1);
        let adaptive = |axis: Axis, o: usize| {
            (o * axis.input / axis.output..((o + 1) * axis.input).div_ceil(axis.output)).collect()
        };
        let windows = if kind == Average::Adaptive { windows(&pool, adaptive) } else { windows(&pool, sliding) };
        let padded =
            |axis: Axis, o: usize| axis.kernel.min((axis.input + 2 * axis.padding).saturating_sub(o * axis.stride));

        let (x, dy) = (random.floats(input_len(&pool)), random.floats(windows.len()));
        let (mut expected_y, mut expected_dx) = (vec![0.0; dy.len()], vec![0.0; x.len()]);
        for (index, (row, col, inputs)) in windows.into_iter().enumerate() {
            let divisor = match kind {
                Average::Inside | Average::Adaptive => inputs.len() as f64,
                Average::Padded => (padded(pool.window.height, row) * padded(pool.window.width, col)) as f64,
                Average::Divisor(divisor) => divisor.into(),
            };
            for input in inputs {
                expected_y[index] += f64::from(x[input]) / divisor;
                expected_dx[input] += f64::from(dy[index]) / divisor;
            }
        }
        let (mut y, mut dx) = (garbage(dy.len()), garbage(x.len()));
        pool.average(kind, &x, &mut y);
        pool.average_gradient(kind, &dy, &mut dx);
        assert_close(&y, &expected_y, 1e-6, (pool, kind));
        assert_close(&dx, &expected_dx, 1e-6, (pool, kind));
    }
}

#[test]
fn a_window_that_ceil_mode_adds_is_divided_by_its_part_within_the_padding() {
    let width = Axis { input: 4, output: 3, kernel: 3, stride: 2, dilation: 1, padding: 1 };
    let (pool, mut y) = (Pool { window: Window { batch: 1, height: Axis::UNIT, width }, channels: 1 }, [0.0; 3]);
    pool.average(Average::Padded, &[1.0, 2.0, 3.0, 4.0], &mut y);
    assert_eq!(y, [1.0, 3.0, 2.0]);
}
