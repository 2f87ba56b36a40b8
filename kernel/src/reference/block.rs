//! The specification of sealed blocks. A place is a shuffle id, a map id and a partition.

use std::ops::Range;

use crate::block::Fault;

/// Returns the payload, followed by its trailer.
pub fn seal(place: (i32, i64, i32), payload: &[u8]) -> Vec<u8> {
    let mut block = [payload, &name(place), &(payload.len() as u64).to_be_bytes()[3..]].concat();
    block.extend(crc32c(&block));
    block
}

/// Proves one block.
pub fn prove(place: (i32, i64, i32), block: &[u8]) -> Result<(), Fault> {
    if payload_len(block)? != block.len() as u64 - 16 {
        return Err(Fault::WrongLength);
    }
    prove_batch(&[place], block, true).map(drop)
}

/// Proves a batch, and returns the range of each place's payload.
pub fn prove_batch(places: &[(i32, i64, i32)], mut batch: &[u8], in_order: bool) -> Result<Vec<Range<usize>>, Fault> {
    let names: Vec<_> = places.iter().copied().map(name).collect();
    let mut payloads = vec![None; places.len()];
    while !batch.is_empty() {
        let len = payload_len(batch)?;
        let end = batch.len() - 16;
        if len > end as u64 {
            return Err(Fault::WrongLength);
        }
        let start = end - len as usize;
        if crc32c(&batch[start..end + 12]) != batch[end + 12..] {
            return Err(Fault::Damaged);
        }

        let found = &batch[end..end + 7];
        let last = payloads.iter().rposition(Option::is_none).ok_or(Fault::ExtraBlock)?;
        let allowed = if in_order { last..last + 1 } else { 0..places.len() };
        match allowed.clone().rfind(|&at| payloads[at].is_none() && names[at] == found) {
            Some(at) => payloads[at] = Some(start..end),
            None if allowed.clone().any(|at| names[at] == found) => return Err(Fault::ExtraBlock),
            None if allowed.clone().any(|at| names[at][..4] == found[..4]) => return Err(Fault::OtherPartition),
            None => return Err(Fault::OtherMap),
        }
        batch = &batch[..start];
    }
    payloads.into_iter().collect::<Option<_>>().ok_or(Fault::MissingBlock)
}

/// Returns a trailer's first 7 bytes: the version mark, the map tag and the partition.
fn name((shuffle_id, map_id, partition): (i32, i64, i32)) -> Vec<u8> {
    let tag = (i128::from(map_id) + i128::from(shuffle_id) * 0x9E37_79B1).rem_euclid(1 << 28) as u32;
    [&(0x9000_0000 + tag).to_be_bytes()[..], &partition.to_be_bytes()[1..]].concat()
}

/// Reads the length from the trailer that `bytes` end in.
fn payload_len(bytes: &[u8]) -> Result<u64, Fault> {
    match bytes.last_chunk::<16>() {
        Some(trailer) if trailer[0] >> 4 == 9 => {
            Ok(trailer[7..12].iter().fold(0, |len, &byte| len * 256 + u64::from(byte)))
        }
        _ => Err(Fault::NoTrailer),
    }
}

fn crc32c(bytes: &[u8]) -> [u8; 4] {
    super::crc(0x82F6_3B78, bytes).to_be_bytes()
}
