//! Proofs of bytes that are all in one buffer.

use std::collections::HashMap;
use std::ops::Range;

use super::trailer::new_digest;
use super::{Fault, Place, ProofError, TRAILER_LEN, Trailer};

/// Proves that `block` is the one that was sealed for `place`, and returns its payload.
///
/// # Errors
///
/// The first that applies of [`Fault::NoTrailer`], [`Fault::WrongLength`], [`Fault::Damaged`], [`Fault::OtherMap`]
/// and [`Fault::OtherPartition`].
pub fn prove(place: Place, block: &[u8]) -> Result<&[u8], ProofError> {
    let refuse = |fault| refusal(fault, block, Some(place));
    if Trailer::read(block).is_some_and(|trailer| trailer.payload_len != (block.len() - TRAILER_LEN) as u64) {
        return Err(refuse(Fault::WrongLength));
    }
    let (trailer, payload) = last_block(block).map_err(refuse)?;
    trailer.check_place(place).map_err(refuse)?;
    Ok(&block[payload])
}

/// Proves that `batch` is the blocks of `places`, back to back and in that order, as in Spark's batch fetch. Returns
/// the range of each place's payload. Leave out the places of empty blocks, which have no trailer.
///
/// # Errors
///
/// The first [`Fault`] on the way back from the end of the batch.
pub fn prove_in_order(places: &[Place], batch: &[u8]) -> Result<Vec<Range<usize>>, ProofError> {
    let mut payloads = vec![0..0; places.len()];
    let mut rest = batch;
    for (&place, slot) in places.iter().zip(&mut payloads).rev() {
        let refuse = |fault| refusal(fault, rest, Some(place));
        if rest.is_empty() {
            return Err(refuse(Fault::MissingBlock));
        }
        let (trailer, payload) = last_block(rest).map_err(refuse)?;
        trailer.check_place(place).map_err(refuse)?;
        rest = &rest[..payload.start];
        *slot = payload;
    }
    require_nothing_left(rest)?;
    Ok(payloads)
}

/// As [`prove_in_order`], but the blocks may be in any order, as in a merged chunk of push-based shuffle. The ranges
/// are in the order of `places`. A place that is listed twice needs two blocks.
///
/// # Errors
///
/// The first [`Fault`] on the way back from the end of the batch.
pub fn prove_in_any_order(places: &[Place], batch: &[u8]) -> Result<Vec<Range<usize>>, ProofError> {
    // Different places can look alike in a trailer, so each key has a list of positions in `places`.
    let mut unmatched: HashMap<_, Vec<usize>> = HashMap::with_capacity(places.len());
    for (position, place) in places.iter().enumerate() {
        unmatched.entry(place.stored()).or_default().push(position);
    }
    let mut payloads = vec![0..0; places.len()];
    let mut rest = batch;
    for _ in places {
        if rest.is_empty() {
            let missing = unmatched.values().flatten().max().map(|&position| places[position]);
            return Err(refusal(Fault::MissingBlock, rest, missing));
        }
        let (trailer, payload) = last_block(rest).map_err(|fault| refusal(fault, rest, None))?;
        let Some(positions) = unmatched.get_mut(&(trailer.map_tag, trailer.partition)) else {
            let same_map = places.iter().copied().find(|place| place.map_tag() == trailer.map_tag);
            return Err(refusal(same_map.map_or(Fault::OtherMap, |_| Fault::OtherPartition), rest, same_map));
        };
        let position = positions.pop().ok_or_else(|| refusal(Fault::ExtraBlock, rest, None))?;
        rest = &rest[..payload.start];
        payloads[position] = payload;
    }
    require_nothing_left(rest)?;
    Ok(payloads)
}

/// Checks all that needs no place of the block that `bytes` end in, and returns its trailer and its payload's range.
fn last_block(bytes: &[u8]) -> Result<(Trailer, Range<usize>), Fault> {
    let trailer = Trailer::read(bytes).ok_or(Fault::NoTrailer)?;
    let end = bytes.len() - TRAILER_LEN;
    let start = (end as u64).checked_sub(trailer.payload_len).ok_or(Fault::WrongLength)? as usize;
    let mut digest = new_digest();
    digest.update(&bytes[start..end]);
    if trailer.crc_after(digest) != trailer.crc {
        return Err(Fault::Damaged);
    }
    Ok((trailer, start..end))
}

/// Bytes that no place accounts for are an extra block only if they end in an intact one. Otherwise they are damage.
fn require_nothing_left(rest: &[u8]) -> Result<(), ProofError> {
    if rest.is_empty() {
        return Ok(());
    }
    Err(refusal(last_block(rest).err().unwrap_or(Fault::ExtraBlock), rest, None))
}

fn refusal(fault: Fault, bytes: &[u8], expected: Option<Place>) -> ProofError {
    ProofError::new(fault, bytes.len() as u64, Trailer::read(bytes), expected)
}
