//! Sealed blocks against the stored vectors, which every release must accept, and against bad arguments.

use shuffle_seal::block::{self, Fault, Place, Prover, Trailer};
use shuffle_seal::{Error, reference};

const PLACE: Place = Place::new(3, 159, 14);
/// The payload `123456789`, sealed for `PLACE`. It is a row of trailers.tsv.
const SEALED: &[u8] = b"123456789\x9a\xa6\x6d\xb2\0\0\x0e\0\0\0\0\x09\x21\x8a\xcd\x64";

fn rows(table: &str) -> impl Iterator<Item = [&str; 5]> {
    table.lines().filter(|row| !row.starts_with('#')).map(|row| Vec::from_iter(row.split('\t')).try_into().unwrap())
}

fn table(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../tests/data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len() / 2).map(|at| u8::from_str_radix(&hex[2 * at..][..2], 16).unwrap()).collect()
}

fn parse(ids: &[&str]) -> ((i32, i64, i32), Place) {
    let ids = (ids[0].parse().unwrap(), ids[1].parse().unwrap(), ids[2].parse().unwrap());
    (ids, Place::new(ids.0, ids.1, ids.2))
}

#[test]
fn stored_trailers_are_made_and_accepted() {
    let table = table("trailers.tsv");
    assert_eq!(rows(&table).count(), 28);
    for row in rows(&table) {
        let ((ids, place), payload, trailer) = (parse(&row), bytes(row[3]), bytes(row[4]));
        let sealed = [&payload[..], &trailer].concat();
        assert_eq!(block::seal(place, &payload).unwrap()[..], trailer, "{place}");
        assert_eq!(block::prove(place, &sealed), Ok(&payload[..]), "{place}");
        assert_eq!(reference::block::seal(ids, &payload), sealed, "{place}");
    }
}

#[test]
fn stored_bad_blocks_have_their_faults() {
    let table = table("bad-blocks.tsv");
    assert_eq!(rows(&table).count(), 77);
    for [name, mode, places, hex, expected] in rows(&table) {
        let (ids, places): (Vec<_>, Vec<_>) =
            places.split(',').map(|place| parse(&Vec::from_iter(place.split(':')))).unzip();
        let bytes = bytes(hex);
        let expected = match expected {
            "ok" => None,
            "no_trailer" => Some(Fault::NoTrailer),
            "wrong_length" => Some(Fault::WrongLength),
            "damaged" => Some(Fault::Damaged),
            "other_map" => Some(Fault::OtherMap),
            "other_partition" => Some(Fault::OtherPartition),
            "extra_block" => Some(Fault::ExtraBlock),
            "missing_block" => Some(Fault::MissingBlock),
            _ => panic!("{name} expects the unknown fault {expected}"),
        };
        let (found, by_reference) = match mode {
            "one" => (block::prove(places[0], &bytes).err(), reference::block::prove(ids[0], &bytes).err()),
            "ordered" => {
                (block::prove_in_order(&places, &bytes).err(), reference::block::prove_batch(&ids, &bytes, true).err())
            }
            _ => (
                block::prove_in_any_order(&places, &bytes).err(),
                reference::block::prove_batch(&ids, &bytes, false).err(),
            ),
        };
        assert_eq!((found.map(|error| error.fault), by_reference), (expected, expected), "{name}");
    }
}

#[test]
fn fields_are_read_without_the_payload() {
    let Trailer { map_tag, partition, payload_len, crc, .. } = Trailer::read(&SEALED[9..]).unwrap();
    assert_eq!((map_tag, partition, payload_len, crc), (0xaa6_6db2, 14, 9, 0x218a_cd64));
    assert_eq!(Trailer::read(&SEALED[10..]), None);
}

#[test]
fn an_error_says_what_was_found_and_expected() {
    let other = Place::new(3, 160, 14);
    assert_eq!(
        block::prove(other, SEALED).unwrap_err().to_string(),
        "the block is intact, but of another map, at byte 25; found map tag aa66db2, partition 14 and payload \
         length 9; expected shuffle_3_160_14, whose map tag is aa66db3"
    );
    assert_eq!(block::prove_in_any_order(&[other, PLACE], SEALED).unwrap_err().expected, Some(other));
}

#[test]
fn a_batch_that_does_not_fit_its_buffer_is_left_alone() {
    let mut buffer = [7; 40];
    for second in [3, 5] {
        let error = block::seal_batch(&[(PLACE, 4), (PLACE, second)], &mut buffer).unwrap_err();
        assert!(matches!(error, Error::BatchSize { expected, found: 40, .. } if expected == 36 + second as u64));
    }
    let error = block::seal_batch(&[(PLACE, 4), (PLACE, usize::MAX)], &mut buffer);
    assert_eq!(error, Err(Error::PayloadTooLong(u64::MAX)));
    assert_eq!(buffer, [7; 40]);
}

#[test]
fn a_prover_refuses_too_few_bytes_and_too_many() {
    let fault = |lens: &[u64], bytes: &[u8]| {
        let mut prover = Prover::batch(lens.iter().map(|&len| (PLACE, len)));
        prover.update(bytes).and_then(|()| prover.finish()).err().map(|error| (error.fault, error.offset))
    };
    assert_eq!(fault(&[], b""), None);
    assert_eq!(fault(&[25], &SEALED[..24]), Some((Fault::WrongLength, 24)));
    assert_eq!(fault(&[u64::MAX], SEALED), Some((Fault::WrongLength, 25)));
    assert_eq!(fault(&[25, 25], SEALED), Some((Fault::MissingBlock, 25)));
    assert_eq!(fault(&[25, 0], SEALED), Some((Fault::NoTrailer, 25)));
    assert_eq!(fault(&[25], &[SEALED, b"x"].concat()), Some((Fault::ExtraBlock, 25)));
    assert_eq!(Prover::new(PLACE, 0).finish().unwrap_err().fault, Fault::NoTrailer);
}

#[test]
fn a_provers_first_fault_is_final() {
    let mut prover = Prover::new(PLACE, 25);
    prover.update(&SEALED[..20]).unwrap();
    let error = prover.finish().unwrap_err();
    assert_eq!(prover.update(&SEALED[20..]), Err(error));
    assert_eq!(prover.finish(), Err(error));
}
