//! Any bytes as a Uniffle index file, read and then filtered.
#![no_main]

use shuffle_seal_retry::{BlockLayout, IndexRecord, TaskFilter};

libfuzzer_sys::fuzz_target!(|index: &[u8]| {
    let (records, partial) = index.as_chunks::<{ IndexRecord::SIZE }>();
    assert_eq!(IndexRecord::read_all(index).len(), records.len());
    for (record, bytes) in IndexRecord::read_all(index).zip(records) {
        if let Ok(record) = record {
            assert_eq!(&record.to_bytes().unwrap(), bytes);
        }
    }

    // The partial record at the end doubles as the wanted task ids.
    let wanted: Vec<_> = partial.as_chunks().0.iter().map(|&id| u64::from(u32::from_be_bytes(id))).collect();
    let Ok(filter) = TaskFilter::new(BlockLayout::default(), &wanted) else { return };
    let is_wanted = |record: &&[u8; 40]| wanted.contains(&u64::from_be_bytes(*record.last_chunk().unwrap()));
    let expected: Vec<u8> = records.iter().filter(is_wanted).flatten().copied().collect();
    let mut filtered = index.to_vec();
    let kept = filter.retain_index(&mut filtered);
    assert_eq!(filtered[..kept], expected);
});
