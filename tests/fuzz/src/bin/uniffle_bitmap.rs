//! Any bytes as a bitmap of block ids.
#![no_main]

use shuffle_seal_retry::{ErrorKind, bitmap};

const MOST_IDS: usize = 20_000;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match (bitmap::count(bytes), bitmap::read(bytes, MOST_IDS)) {
        (Ok(count), Ok(ids)) => {
            assert_eq!(ids.len() as u64, count);
            assert!(ids.is_sorted_by(|a, b| a < b));
            assert_eq!(bitmap::read(&bitmap::write(&ids).unwrap(), MOST_IDS).unwrap(), ids);
        }
        (Ok(count), Err(error)) => assert!(count > MOST_IDS as u64 && error.kind() == ErrorKind::TooLarge),
        (Err(error), ids) => assert!(error.kind() == ErrorKind::Malformed && ids.is_err()),
    }
});
