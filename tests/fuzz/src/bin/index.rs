//! Any bytes as an `.index` file.
#![no_main]

use shuffle_seal::Source;
use shuffle_seal_fuzz::{agreed_checksum, algorithm};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let _ = agreed_checksum(Source::Index(file), algorithm((file.len() / 8) as u8));
});
