//! A CRC the direct way: write the indices out, and hash those bytes. It works on every CPU.

use std::ops::Range;

use super::polynomial::word;
use super::{Digest, Polynomial, spans};
use crate::masks::{BLOCK, Sink};

/// A back end's way to hash bytes.
pub(crate) trait CrcOfBytes: Copy {
    /// The CRC register after these words.
    fn update(self, polynomial: &Polynomial, register: u32, words: &[[u8; 4]]) -> u32;
}

pub(crate) struct Gather<C> {
    hash: C,
    polynomial: &'static Polynomial,
    register: u32,
    any: bool,
}

/// For each byte of a mask, the words of its set bits.
static WORDS: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0usize;
    while byte < 256 {
        let (mut rest, mut rank) = (byte, 0);
        while rest != 0 {
            table[byte][rank] = word(rest.trailing_zeros() as usize);
            (rest, rank) = (rest & (rest - 1), rank + 1);
        }
        byte += 1;
    }
    table
};

/// Up to this many indices in a mask, finding them one by one beats the table.
const SPARSE: u32 = 4;

impl<C: CrcOfBytes> Gather<C> {
    #[inline(always)]
    pub(crate) fn resume(hash: C, polynomial: &'static Polynomial, so_far: Option<u32>) -> Self {
        Self { hash, polynomial, register: !so_far.unwrap_or(0), any: so_far.is_some() }
    }
}

impl<C: CrcOfBytes> Sink for Gather<C> {
    #[inline(always)]
    fn block(&mut self, first: usize, masks: &[u64]) {
        // Every write has a fixed length and may overshoot, which spares a branch per index.
        let mut words = [[0; 4]; BLOCK + 64];
        let mut count = 0;
        for (i, &mask) in masks.iter().enumerate() {
            let (first, out) = (first + 64 * i, &mut words[count..count + 64]);
            if mask.count_ones() <= SPARSE {
                let mut rest = mask;
                for out in &mut out[..SPARSE as usize] {
                    *out = word(first + rest.trailing_zeros() as usize).to_le_bytes();
                    rest &= rest.wrapping_sub(1);
                }
            } else {
                let mut at = 0;
                for (place, byte) in mask.to_le_bytes().into_iter().enumerate() {
                    let high = word(first) | word(8 * place);
                    for (out, low) in out[at..at + 8].iter_mut().zip(WORDS[usize::from(byte)]) {
                        *out = (high | low).to_le_bytes();
                    }
                    at += byte.count_ones() as usize;
                }
            }
            count += mask.count_ones() as usize;
        }
        self.register = self.hash.update(self.polynomial, self.register, &words[..count]);
        self.any |= count > 0;
    }

    #[inline(always)]
    fn full(&mut self, partitions: Range<usize>) {
        for (first, level) in spans(partitions) {
            self.register = self.polynomial.after_span(self.register, first, level);
        }
        self.any = true;
    }
}

impl<C: CrcOfBytes> Digest for Gather<C> {
    #[inline(always)]
    fn finish(self) -> Option<u32> {
        self.any.then_some(!self.register)
    }
}
