use region::Protection;
use shuffle_seal::{Algorithm, Backend, Source, compute, reference};

use crate::inputs::{Shapes, assert_everywhere, mixed};

/// Checks a copy of the source's bytes, at the place that `choose` picks for their length.
fn assert_placed<'a>(source: Source<'_>, choose: impl FnOnce(usize) -> &'a mut [u8], case: &str) {
    let place = |bytes: &[u8]| -> &'a [u8] {
        let place = choose(bytes.len());
        place.copy_from_slice(bytes);
        place
    };
    let placed = match source {
        Source::Lengths(lengths) => Source::Lengths(bytemuck::cast_slice(place(bytemuck::cast_slice(lengths)))),
        Source::CompressedSizes(sizes) => Source::CompressedSizes(place(sizes)),
        Source::Index(file) => Source::Index(place(file)),
        Source::EmptyBlocks { roaring, partitions } => Source::EmptyBlocks { roaring: place(roaring), partitions },
        _ => unreachable!(),
    };
    for algorithm in [Algorithm::Crc32, Algorithm::Adler32] {
        assert_everywhere(placed, algorithm, reference::compute(source, algorithm).unwrap(), case);
    }
}

#[test]
fn nothing_is_read_outside_an_input_that_touches_a_guard_page() {
    let (page, usable) = (region::page::size(), 1 << 17);
    let mut pages = region::alloc(usable + 2 * page, Protection::NONE).unwrap();
    // SAFETY: the range lies inside the allocation, which outlives the slice and is used in no other way.
    let memory = unsafe {
        let start = pages.as_mut_ptr::<u8>().add(page);
        region::protect(start, usable, Protection::READ_WRITE).unwrap();
        std::slice::from_raw_parts_mut(start, usable)
    };
    for partitions in (0..=130).chain([2047, 2048, 2049, 9001]) {
        for has_data in [mixed(partitions), vec![true; partitions]] {
            for (shape, source) in Shapes::of(&has_data).sources() {
                let case = format!("{partitions}, {shape}");
                assert_placed(source, |length| &mut memory[usable - length..], &case);
                assert_placed(source, |length| &mut memory[..length], &case);
            }
        }
    }
}

#[test]
fn an_input_may_start_at_any_alignment() {
    let shapes = Shapes::of(&mixed(333));
    let mut words = [u64::MAX; 512];
    let memory: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
    for (shape, source) in shapes.sources() {
        for start in (0..64).step_by(if matches!(source, Source::Lengths(_)) { 8 } else { 1 }) {
            assert_placed(source, |length| &mut memory[start..start + length], &format!("{shape} at {start}"));
        }
    }
}

#[test]
fn the_search_for_a_full_range_misses_no_empty_partition_at_any_alignment() {
    let mut words = [u64::MAX; 2200];
    let memory: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
    let everywhere = (0..=300).map(|empty| (300, empty));
    let at_a_windows_end = (2040..2056).flat_map(|empty| [(2050, empty), (2110, empty), (2120, empty)]);
    for (partitions, empty) in everywhere.chain(at_a_windows_end) {
        let shapes = Shapes::of(&(0..partitions).map(|partition| partition != empty).collect::<Vec<_>>());
        for (shape, source) in shapes.sources().into_iter().take(3) {
            for start in (0..64).step_by(8) {
                let case = format!("{empty} of {partitions}, {shape} at {start}");
                assert_placed(source, |length| &mut memory[start..start + length], &case);
            }
        }
    }
}

#[test]
fn a_checksum_allocates_nothing() {
    let shapes = Shapes::of(&mixed(70_000));
    Backend::selected().unwrap();
    let counted = allocation_counter::measure(|| {
        for (_, source) in shapes.sources() {
            for &algorithm in Algorithm::ALL {
                compute(source, algorithm).unwrap();
                Backend::variants().for_each(|backend| assert!(backend.compute(source, algorithm).is_ok()));
            }
        }
    });
    assert_eq!(counted.count_total, 0);
    let of_reference =
        allocation_counter::measure(|| drop(reference::compute(shapes.sources()[0].1, Algorithm::Crc32)));
    assert_ne!(of_reference.count_total, 0, "the counter sees nothing");
}
