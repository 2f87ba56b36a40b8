//! Sealing, on the side that writes.

use std::mem;

use crc_fast::Digest;

use super::trailer::new_digest;
use super::{MAX_PAYLOAD_LEN, Place, TRAILER_LEN, Trailer};
use crate::Error;

/// Returns the trailer to write after `payload`.
///
/// # Errors
///
/// [`Error::PayloadTooLong`] from 2^40 bytes on.
pub fn seal(place: Place, payload: &[u8]) -> Result<[u8; TRAILER_LEN], Error> {
    let mut sealer = Sealer::new();
    sealer.update(payload);
    sealer.finish(place)
}

/// Seals a batch in place. `blocks` has each block's place and the length of its payload. In `batch`, each payload is
/// followed by a gap of [`TRAILER_LEN`] bytes, which gets its trailer.
///
/// # Errors
///
/// [`Error::PayloadTooLong`], or [`Error::BatchSize`] unless the payloads and gaps fill `batch` exactly. After an
/// error, `batch` is as it was.
pub fn seal_batch(blocks: &[(Place, usize)], batch: &mut [u8]) -> Result<(), Error> {
    let expected = blocks.iter().try_fold(0u64, |sum, &(_, len)| match len as u64 {
        len if len > MAX_PAYLOAD_LEN => Err(Error::PayloadTooLong(len)),
        len => Ok(sum.saturating_add(len + TRAILER_LEN as u64)),
    })?;
    if expected != batch.len() as u64 {
        return Err(Error::BatchSize { expected, found: batch.len() });
    }
    let mut start = 0;
    for &(place, len) in blocks {
        let (payload, gap) = batch[start..][..len + TRAILER_LEN].split_at_mut(len);
        gap.copy_from_slice(&seal(place, payload)?);
        start += len + TRAILER_LEN;
    }
    Ok(())
}

/// Seals one block after another, each from pieces of any size. It keeps no bytes and allocates nothing.
#[derive(Clone, Debug)]
pub struct Sealer {
    digest: Digest,
    payload_len: u64,
}

impl Sealer {
    /// Starts with an empty payload.
    pub fn new() -> Self {
        Self { digest: new_digest(), payload_len: 0 }
    }

    /// Takes in the next piece of the payload.
    pub fn update(&mut self, piece: &[u8]) {
        self.digest.update(piece);
        self.payload_len = self.payload_len.saturating_add(piece.len() as u64);
    }

    /// Returns the trailer to write after the pieces so far. The next block starts here, also after an error.
    ///
    /// # Errors
    ///
    /// [`Error::PayloadTooLong`] from 2^40 bytes on.
    pub fn finish(&mut self, place: Place) -> Result<[u8; TRAILER_LEN], Error> {
        let Self { digest, payload_len } = mem::take(self);
        Ok(Trailer::new(place, payload_len, digest)?.to_bytes())
    }
}

impl Default for Sealer {
    fn default() -> Self {
        Self::new()
    }
}
