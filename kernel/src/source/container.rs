//! The three kinds of Roaring container, each a set of 16-bit values.

use std::ops::Range;

use crate::masks::{BLOCK, BLOCK_MASKS};

/// A container's bytes, or what is left of them once some blocks have been taken.
#[derive(Clone, Copy)]
pub(crate) enum Container<'a> {
    /// Ascending values.
    Array(&'a [[u8; 2]]),
    /// One bit for each of the 65,536 values.
    Bits(&'a [[u8; 8]]),
    /// Ascending pairs of a first value and a length less one.
    Runs(&'a [[u8; 4]]),
}

impl Container<'_> {
    /// Checks the order of the values, and their number.
    #[inline(always)]
    pub(super) fn check(self, cardinality: usize) -> Result<(), &'static str> {
        // None of these loops leaves early, so that they vectorize.
        let mut found = 0;
        match self {
            Self::Array(values) => {
                let mut ascending = true;
                for (before, after) in values.iter().zip(&values[1..]) {
                    ascending &= u16::from_le_bytes(*before) < u16::from_le_bytes(*after);
                }
                return if ascending { Ok(()) } else { Err("the values of an array container do not ascend") };
            }
            Self::Bits(words) => {
                for &word in words {
                    found += u64::from_le_bytes(word).count_ones() as usize;
                }
            }
            Self::Runs(runs) => {
                let (mut ascending, mut end) = (true, 0);
                for run in runs.iter().map(run) {
                    ascending &= end <= run.start;
                    found += run.len();
                    end = run.end;
                }
                if !ascending || end > 1 << 16 {
                    return Err("the runs of a container overlap or pass its end");
                }
            }
        }
        if found == cardinality { Ok(()) } else { Err("a container does not hold as many values as the header says") }
    }

    /// Every value, the slow way.
    pub(crate) fn values(self) -> Vec<usize> {
        match self {
            Self::Array(values) => values.iter().map(value).collect(),
            Self::Bits(words) => {
                (0..1 << 16).filter(|bit| words.as_flattened()[bit / 8] >> (bit % 8) & 1 == 1).collect()
            }
            Self::Runs(runs) => runs.iter().flat_map(run).collect(),
        }
    }

    /// The next values from `from` on: no value lies between `from` and the range, and the range holds nothing else.
    #[inline(always)]
    pub(super) fn peek(self, from: usize) -> Option<Range<usize>> {
        match self {
            Self::Array(values) => values.first().map(|first| value(first)..value(first)),
            Self::Bits(_) => Some(from..from),
            Self::Runs(runs) => runs.first().map(run),
        }
    }

    /// Removes the values of the block that starts at `first`, and returns them as masks. Lower blocks that hold values
    /// must have been taken, unless the next run covers them.
    #[inline(always)]
    pub(super) fn take_block(&mut self, first: usize) -> [u64; BLOCK_MASKS] {
        let mut masks = [0; BLOCK_MASKS];
        let end = first + BLOCK;
        match self {
            Self::Array(values) => {
                // The mask grows in a register, since reloading it for each value would chain the stores.
                let (mut slot, mut mask) = (0, 0);
                while let [next, rest @ ..] = *values
                    && value(next) < end
                {
                    let next = value(next) % BLOCK;
                    mask = std::hint::select_unpredictable(next / 64 == slot, mask, 0) | 1 << (next % 64);
                    slot = next / 64;
                    masks[slot] = mask;
                    *values = rest;
                }
            }
            Self::Bits(words) => {
                for (mask, &word) in masks.iter_mut().zip(&words[first / 64..]) {
                    *mask = u64::from_le_bytes(word);
                }
            }
            Self::Runs(runs) => {
                while let [next, rest @ ..] = *runs
                    && let next = run(next)
                    && next.start < end
                {
                    set_bits(&mut masks, next.start.saturating_sub(first)..next.end.min(end).saturating_sub(first));
                    if next.end > end {
                        break;
                    }
                    *runs = rest;
                }
            }
        }
        masks
    }
}

#[inline(always)]
fn set_bits(masks: &mut [u64; BLOCK_MASKS], bits: Range<usize>) {
    let mut at = bits.start;
    while at < bits.end {
        let count = (64 - at % 64).min(bits.end - at);
        masks[at / 64] |= u64::MAX >> (64 - count) << (at % 64);
        at += count;
    }
}

#[inline(always)]
fn value(bytes: &[u8; 2]) -> usize {
    u16::from_le_bytes(*bytes).into()
}

#[inline(always)]
fn run(&[a, b, c, d]: &[u8; 4]) -> Range<usize> {
    let start = value(&[a, b]);
    start..start + value(&[c, d]) + 1
}
