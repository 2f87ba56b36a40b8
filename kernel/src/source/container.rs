//! The three kinds of Roaring container, each a set of 16-bit values.

use std::ops::Range;

use super::crowded_runs;
use crate::backend::Isa;
use crate::masks::{WINDOW, WINDOW_MASKS};

/// With more values or runs than this in a window, a back end's way has earned its fixed cost.
const FEW_VALUES: usize = 32;
const FEW_RUNS: usize = 24;

/// A container's bytes, or what is left of them once some windows have been taken.
#[derive(Clone, Copy)]
pub(super) enum Container<'a> {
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
                // In 32 bits, so that a vector holds a run in each lane. The sum matters only if the runs ascend.
                let parts = |run: &[u8; 4]| (u32::from_le_bytes(*run) & 0xFFFF, u32::from_le_bytes(*run) >> 16);
                let (mut overlaps, mut lengths) = (0, 0u32);
                for (run, next) in runs.iter().zip(runs.get(1..).unwrap_or_default()) {
                    let ((start, length), (next, _)) = (parts(run), parts(next));
                    overlaps |= u32::from(start + length >= next);
                    lengths = lengths.wrapping_add(length + 1);
                }
                let last = runs.last().map_or(0..0, run);
                found = lengths as usize + last.len();
                if overlaps != 0 || last.end > 1 << 16 {
                    return Err("the runs of a container overlap or pass its end");
                }
            }
        }
        if found == cardinality { Ok(()) } else { Err("a container does not hold as many values as the header says") }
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

    /// Removes the values of the window that starts at `first`, and returns them as masks. Lower windows that hold values
    /// must have been taken, unless the next run covers them.
    #[inline(always)]
    pub(super) fn take_window(&mut self, isa: impl Isa, first: usize) -> [u64; WINDOW_MASKS] {
        debug_assert!(first.is_multiple_of(WINDOW));
        let mut masks = [0; WINDOW_MASKS];
        let end = first + WINDOW;
        match self {
            Self::Array(values) if values.get(FEW_VALUES).is_some_and(|it| value(it) < end) => {
                debug_assert!(value(&values[0]) >= first);
                let (taken, rest) = values.split_at(count_leading(values, |it| value(it) < end));
                (masks, *values) = (isa.places_masks(taken), rest);
            }
            Self::Array(values) => {
                // The mask grows in a register, since reloading it for each value would chain the stores.
                let (mut slot, mut mask) = (0, 0);
                while let [next, rest @ ..] = *values
                    && value(next) < end
                {
                    let next = value(next) % WINDOW;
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
                if let Some(masks) = take_many_runs(isa, runs, first) {
                    return masks;
                }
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

/// The masks of the window from `first`, if it has many runs. Those that end in it are then removed.
#[inline(always)]
fn take_many_runs(isa: impl Isa, runs: &mut &[[u8; 4]], first: usize) -> Option<[u64; WINDOW_MASKS]> {
    let end = first + WINDOW;
    runs.get(FEW_RUNS).filter(|it| run(it).start < end)?;
    // A long run stays while the windows that it covers are skipped, so the first may have ended just before this one.
    let (from, to) = (usize::from(run(&runs[0]).end <= first), count_leading(runs, |it| run(it).start < end));
    let masks = crowded_runs::masks(isa, &runs[from..to], first)?;
    *runs = &runs[to - usize::from(run(&runs[to - 1]).end > end)..];
    Some(masks)
}

/// No item may pass after one that fails. Often all pass, which spares the search.
#[inline(always)]
fn count_leading<T>(items: &[T], passes: impl Fn(&T) -> bool) -> usize {
    if items.last().is_some_and(&passes) { items.len() } else { items.partition_point(passes) }
}

#[inline(always)]
fn set_bits(masks: &mut [u64; WINDOW_MASKS], bits: Range<usize>) {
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
