//! Uniffle's bitmaps and index records. BlockFormatsTest.java compares the bitmaps with the real Java library's.

use shuffle_seal_retry::*;

use crate::assert_fails;

/// The 32-bit Roaring bitmap {5}.
const FIVE: &str = "3a3000000100000000000000100000000500";

fn hex(text: &str) -> Vec<u8> {
    let digits = text.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn a_bitmap_has_javas_bytes() {
    let stored = hex(&format!("00 00000001 00000003 {FIVE}"));
    assert_eq!(bitmap::write(&[3 << 32 | 5; 2]).unwrap(), stored);
    assert_eq!(bitmap::read(&stored, 1).unwrap(), [3 << 32 | 5]);
    assert_eq!(bitmap::write(&[]).unwrap(), [0; 5]);
    assert_eq!(bitmap::read(&[], 0).unwrap(), []);
    assert_fails(bitmap::write(&[-1]), ErrorKind::InvalidArgument, "negative");
}

#[test]
fn a_malformed_bitmap_is_refused_with_the_reason() {
    for (text, reason) in [
        ("02 00000000".to_owned(), "first byte is 2"),
        ("00 ffffffff".to_owned(), "bucket count -1"),
        ("00 00000000 00".to_owned(), "1 bytes follow"),
        ("00 00000001 00000000 0000000000000000".to_owned(), "cookie"),
        (format!("00 00000001 80000000 {FIVE}"), "bucket key"),
        (format!("00 00000002 00000003 {FIVE} 00000003 {FIVE}"), "repeated or out of order"),
    ] {
        assert_fails(bitmap::read(&hex(&text), 9), ErrorKind::Malformed, reason);
    }
    let whole = bitmap::write(&[1, 2, 1 << 20, 1 << 40]).unwrap();
    for length in 1..whole.len() {
        assert_fails(bitmap::count(&whole[..length]), ErrorKind::Malformed, "cut short");
    }
}

#[test]
fn a_damaged_bitmap_is_refused_or_is_still_a_sorted_set() {
    let whole = bitmap::write(&[1, 2, 3, 1 << 20, 1 << 21, 1 << 40]).unwrap();
    for bit in 0..whole.len() * 8 {
        let mut damaged = whole.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        if let Ok(ids) = bitmap::read(&damaged, 100) {
            assert!(ids.is_sorted_by(|a, b| a < b) && ids.iter().all(|&id| id >= 0), "bit {bit} gives {ids:?}");
        }
    }
}

#[test]
fn a_small_bitmap_that_claims_a_huge_size_takes_little_memory() {
    // 1,024 containers that are each one full run.
    let descriptions: String = (0..1024_u16).map(|key| format!("{:04x}ffff", key.swap_bytes())).collect();
    let runs =
        format!("3b30ff03 {} {descriptions} {} {}", "ff".repeat(128), "00".repeat(4096), "01000000ffff".repeat(1024));
    for (text, kind, words) in [
        ("00 7fffffff".to_owned(), ErrorKind::Malformed, "cut short"),
        ("00 00000001 00000000 3a300000 ffffff7f".to_owned(), ErrorKind::Malformed, "bitmap"),
        ("00 00000001 00000000 3b30ffff".to_owned(), ErrorKind::Malformed, "cut short"),
        ("00 00000001 00000000 3a300000 00000100".to_owned(), ErrorKind::Malformed, "cut short"),
        ("00 00000001 00000000 3b300000 01 0000ffff ffff".to_owned(), ErrorKind::Malformed, "cut short"),
        (format!("00 00000001 00000000 {runs}"), ErrorKind::TooLarge, "67108864 block ids"),
    ] {
        let bytes = hex(&text);
        let memory = allocation_counter::measure(|| assert_fails(bitmap::read(&bytes, 1 << 20), kind, words));
        assert!(memory.bytes_max < 300_000, "{memory:?} for {}", &text[..text.len().min(50)]);
    }
}

#[test]
fn an_index_record_is_forty_big_endian_bytes() {
    let stored = hex("0000000100000002 00000003 00000004 fffffffffffffffb 0600000000000007 0000000000000008");
    let record = IndexRecord {
        offset: 1 << 32 | 2,
        length: 3,
        uncompressed_length: 4,
        crc: -5,
        block_id: 6 << 56 | 7,
        task_attempt_id: 8,
    };
    assert_eq!(record.to_bytes().unwrap(), stored[..]);
    let growing = [&stored[..], &stored[..39]].concat();
    assert_eq!(IndexRecord::read_all(&growing).map(Result::unwrap).collect::<Vec<_>>(), [record]);
    assert_fails(IndexRecord { length: -1, ..record }.to_bytes(), ErrorKind::InvalidArgument, "negative length");

    for (at, field) in [(0, "offset"), (8, "length"), (12, "uncompressed"), (24, "block id"), (32, "task")] {
        let mut index = stored.repeat(2);
        index[IndexRecord::SIZE + at] = 0x80;
        let result: Result<Vec<_>, _> = IndexRecord::read_all(&index).collect();
        assert_fails(result, ErrorKind::Malformed, &format!("record 1 has a negative {field}"));
    }
}

#[test]
fn a_merged_blocks_record_has_task_attempt_id_minus_one() {
    let mut stored = hex("0000000000000000 00000003 00000003 ffffffffffffffff 0000000000000001 ffffffffffffffff");
    let record = IndexRecord::read_all(&stored).next().unwrap().unwrap();
    assert_eq!(record.task_attempt_id, -1);
    assert_eq!(record.to_bytes().unwrap(), stored[..]);
    assert_fails(IndexRecord { task_attempt_id: -2, ..record }.to_bytes(), ErrorKind::InvalidArgument, "id: -2");
    let filter = TaskFilter::new(BlockLayout::default(), &[0, 1, (1 << 21) - 1]).unwrap();
    assert_eq!(filter.retain_index(&mut stored), 0);
}
