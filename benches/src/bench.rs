//! The criterion benchmarks. `benches/report` reads their results by these names.

use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode};
use shuffle_seal::Algorithm::{Adler32, Crc32, Crc32c};
use shuffle_seal::{Backend, Source, compute};
use shuffle_seal_benches::baselines::{GATHERED, gather, read};
use shuffle_seal_benches::grid::{DENSITIES, MapOutput, PARTITIONS, rotation, serialize};

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(400))
        .sample_size(50)
        .nresamples(2_000)
        .configure_from_args();
    for partitions in PARTITIONS {
        for density in DENSITIES {
            grid_cell(&mut criterion, partitions, density);
        }
    }
    cached(&mut criterion);
    back_ends(&mut criterion);
    few_empty_runs(&mut criterion);
}

/// Times one call, on each input in turn.
fn measure<I, O>(group: &mut BenchmarkGroup<'_, WallTime>, name: &str, inputs: &[I], mut call: impl FnMut(&I) -> O) {
    let mut turns = inputs.iter().cycle();
    group.sampling_mode(SamplingMode::Flat);
    group.bench_function(name, |bencher| bencher.iter(|| turns.next().map(|input| call(black_box(input)))));
}

/// Ours between the two baselines, so that what is compared is also close in time.
fn with_baselines(group: &mut BenchmarkGroup<'_, WallTime>, outputs: &[MapOutput]) {
    let mut indices = [[0; 4]; GATHERED];
    for output in outputs {
        assert_eq!(Ok(gather(&output.lengths, &mut indices)), compute(Source::Lengths(&output.lengths), Crc32));
    }
    measure(group, "gather", outputs, |output| gather(&output.lengths, &mut indices));
    measure(group, "read", outputs, |output| read(&output.lengths));
    measure(group, "crc32", outputs, |output| compute(Source::Lengths(&output.lengths), Crc32));
}

fn grid_cell(criterion: &mut Criterion, partitions: usize, density: &str) {
    let outputs = &rotation(partitions, density);
    let group = &mut criterion.benchmark_group(format!("grid {partitions} {density}"));
    with_baselines(group, outputs);
    measure(group, "crc32c", outputs, |output| compute(Source::Lengths(&output.lengths), Crc32c));
    measure(group, "adler32", outputs, |output| compute(Source::Lengths(&output.lengths), Adler32));
    measure(group, "sizes", outputs, |output| compute(Source::CompressedSizes(&output.sizes), Crc32));
    measure(group, "index", outputs, |output| compute(Source::Index(&output.index), Crc32));
    measure(group, "bitmap", outputs, |output| {
        compute(Source::EmptyBlocks { roaring: &output.empty_blocks, partitions }, Crc32)
    });
}

/// One input that stays in the first-level cache, where reading costs least and the digest shows most.
fn cached(criterion: &mut Criterion) {
    for density in ["50", "100"] {
        with_baselines(
            &mut criterion.benchmark_group(format!("cached 2000 {density}")),
            &rotation(2_000, density)[..1],
        );
    }
}

fn back_ends(criterion: &mut Criterion) {
    let outputs = &rotation(20_000, "50");
    let group = &mut criterion.benchmark_group("back-ends");
    with_baselines(group, outputs);
    for backend in Backend::variants() {
        measure(group, &format!("{backend:?}"), outputs, |output| {
            backend.compute(Source::Lengths(&output.lengths), Crc32)
        });
    }
}

fn few_empty_runs(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(1);
    for partitions in [20_000, 200_000, 2_000_000, 16_000_000] {
        let group = &mut criterion.benchmark_group(format!("runs {partitions}"));
        for runs in [0, 1, 10, 100] {
            let mut run = |_| {
                let start = random.u32(..partitions as u32 - 20);
                start..start + 20
            };
            let bitmaps: Vec<_> = (0..64).map(|_| serialize((0..runs).flat_map(&mut run))).collect();
            measure(group, &runs.to_string(), &bitmaps, |roaring| {
                compute(Source::EmptyBlocks { roaring, partitions }, Crc32)
            });
        }
    }
}
