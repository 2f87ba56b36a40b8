//! Any bytes as a `sum` list, and as a file name in one.
#![no_main]

// The command has no library target, so that its internals are nobody's API.
#[path = "../../../../cli/src/list.rs"]
mod list;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use list::{Entries, Entry};

fn assert_round_trip(entry: Entry) {
    let mut line = Vec::new();
    entry.write(&mut line).unwrap();
    assert_eq!(line.iter().filter(|&byte| b"\r\n".contains(byte)).count(), 1);
    let read: Vec<_> = Entries::new(&line[..]).map(Result::unwrap).collect();
    // Paths compare by component, which would hide a lost slash.
    let [read] = &read[..] else { panic!("{} entries came back", read.len()) };
    assert_eq!((read.checksum, read.path.as_os_str()), (entry.checksum, entry.path.as_os_str()));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    Entries::new(input).flatten().for_each(assert_round_trip);
    if (1..=4096).contains(&input.len()) && !input.contains(&0) {
        let checksum = input.first_chunk().copied().map(u32::from_le_bytes);
        assert_round_trip(Entry { checksum, path: OsStr::from_bytes(input).into() });
    }
});
