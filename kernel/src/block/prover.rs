//! Proofs of bytes that come piece by piece.

use std::vec;

use crc_fast::Digest;

use super::trailer::new_digest;
use super::{Fault, Place, ProofError, TRAILER_LEN, Trailer};

/// Proves one block or a batch from pieces that are cut anywhere. It keeps no payload.
///
/// A trailer comes last, so the prover must be told each block's sealed length, which includes the trailer. It judges
/// each block as [`prove`](super::prove) would, as soon as its last byte is there. The first fault is final: every
/// later call returns it again.
///
/// ```
/// use shuffle_seal::block::{self, Place, Prover};
///
/// let place = Place::new(3, 159, 14);
/// let sealed = [&b"123456789"[..], &block::seal(place, b"123456789")?].concat();
///
/// let mut prover = Prover::new(place, 25);
/// for piece in sealed.chunks(7) {
///     prover.update(piece)?;
/// }
/// prover.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Prover {
    current: Option<Arriving>,
    later: vec::IntoIter<(Place, u64)>,
    offset: u64,
    failure: Option<ProofError>,
}

impl Prover {
    /// Expects one block of this sealed length.
    pub fn new(place: Place, sealed_len: u64) -> Self {
        Self { current: Some(Arriving::new((place, sealed_len))), ..Self::batch([]) }
    }

    /// Expects these blocks in this order, each with its sealed length. Leave out empty blocks, which have no trailer.
    pub fn batch(blocks: impl IntoIterator<Item = (Place, u64)>) -> Self {
        let mut later = Vec::from_iter(blocks).into_iter();
        Self { current: later.next().map(Arriving::new), later, offset: 0, failure: None }
    }

    /// Takes in the next piece.
    ///
    /// # Errors
    ///
    /// The fault of a block that ends in this piece, or [`Fault::ExtraBlock`] for any byte after the last block.
    pub fn update(&mut self, piece: &[u8]) -> Result<(), ProofError> {
        if self.failure.is_none() {
            self.failure = self.advance(piece).err();
        }
        self.failure.map_or(Ok(()), Err)
    }

    /// Says that no more bytes will come. Only this call's success proves that every block was there.
    ///
    /// # Errors
    ///
    /// An earlier fault, or [`Fault::WrongLength`] if the bytes stop inside a block, or [`Fault::MissingBlock`] if
    /// they stop before one.
    pub fn finish(&mut self) -> Result<(), ProofError> {
        // A block whose sealed length is 0 is complete without any piece.
        self.update(&[])?;
        self.failure = self.current.as_ref().map(|block| {
            let fault = if block.received == 0 { Fault::MissingBlock } else { Fault::WrongLength };
            ProofError::new(fault, self.offset, None, Some(block.place))
        });
        self.failure.map_or(Ok(()), Err)
    }

    fn advance(&mut self, mut piece: &[u8]) -> Result<(), ProofError> {
        while let Some(block) = &mut self.current {
            let taken = block.take(piece);
            piece = &piece[taken..];
            self.offset += taken as u64;
            if block.received < block.sealed_len {
                return Ok(());
            }
            block.judge().map_err(|fault| ProofError::new(fault, self.offset, block.trailer(), Some(block.place)))?;
            self.current = self.later.next().map(Arriving::new);
        }
        if piece.is_empty() { Ok(()) } else { Err(ProofError::new(Fault::ExtraBlock, self.offset, None, None)) }
    }
}

/// The block whose bytes are coming now.
#[derive(Clone, Debug)]
struct Arriving {
    place: Place,
    sealed_len: u64,
    received: u64,
    digest: Digest,
    tail: [u8; TRAILER_LEN],
    tail_len: usize,
}

impl Arriving {
    fn new((place, sealed_len): (Place, u64)) -> Self {
        Self { place, sealed_len, received: 0, digest: new_digest(), tail: [0; TRAILER_LEN], tail_len: 0 }
    }

    fn payload_len(&self) -> u64 {
        self.sealed_len.saturating_sub(TRAILER_LEN as u64)
    }

    /// Takes the bytes at the start of `piece` that belong to this block, and returns their number.
    fn take(&mut self, piece: &[u8]) -> usize {
        let before = |end: u64| end.saturating_sub(self.received).min(piece.len() as u64) as usize;
        let (payload, tail) = piece[..before(self.sealed_len)].split_at(before(self.payload_len()));
        self.digest.update(payload);
        self.tail[self.tail_len..][..tail.len()].copy_from_slice(tail);
        self.tail_len += tail.len();
        let taken = payload.len() + tail.len();
        self.received += taken as u64;
        taken
    }

    fn trailer(&self) -> Option<Trailer> {
        Trailer::read(&self.tail[..self.tail_len])
    }

    fn judge(&self) -> Result<(), Fault> {
        match self.trailer() {
            None => Err(Fault::NoTrailer),
            Some(trailer) if trailer.payload_len != self.payload_len() => Err(Fault::WrongLength),
            Some(trailer) if trailer.crc != trailer.crc_after(self.digest) => Err(Fault::Damaged),
            Some(trailer) => trailer.check_place(self.place),
        }
    }
}
