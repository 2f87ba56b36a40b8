//! Turns a window with many runs into masks, without a branch for each.
//!
//! A run has two flips: the bits change at its start and after its end. A back end makes masks of the flips, and each
//! bit of the result is the exclusive or of the flips up to it.

use crate::backend::Isa;
use crate::masks::{WINDOW, WINDOW_MASKS};

/// Takes at least two runs that reach into the window from `first`. Gives up if one starts where another ends: the
/// format allows that, but writers join them.
#[inline(always)]
pub(super) fn masks(isa: impl Isa, runs: &[[u8; 4]], first: usize) -> Option<[u64; WINDOW_MASKS]> {
    // Clearing room for the most runs that a window can have takes a tenth of the time of a usual one.
    let (mut usual, mut most);
    let flips = if runs.len() <= WINDOW / 8 {
        usual = [[0; 4]; WINDOW / 8];
        &mut usual[..runs.len()]
    } else {
        most = [[0; 4]; WINDOW / 2];
        most.get_mut(..runs.len())?
    };
    // The start is in a run's low half, and the length less one in its high half, which becomes the end.
    let flips_of = |run: u32| run.wrapping_add(run << 16).wrapping_add(1 << 16);
    let mut least_gap = u32::MAX;
    for ((flips, &run), &next) in flips.iter_mut().zip(runs).zip(&runs[1..]) {
        let both = flips_of(u32::from_le_bytes(run));
        least_gap = least_gap.min((u32::from_le_bytes(next) & 0xFFFF) - (both >> 16));
        *flips = both.to_le_bytes();
    }
    flips[runs.len() - 1] = flips_of(u32::from_le_bytes(runs[runs.len() - 1])).to_le_bytes();
    if least_gap == 0 {
        return None;
    }

    // Only the outer two flips can lie outside the window. The end of a container has wrapped around to 0.
    let flips = flips.as_flattened().as_chunks().0;
    let is_outside = |flip: [u8; 2]| usize::from(u16::from_le_bytes(flip)) / WINDOW != first / WINDOW;
    let (is_open, last) = (is_outside(flips[0]), flips[flips.len() - 1]);
    let goes_on = is_outside(last) || last == [0; 2];
    let mut masks = isa.places_masks(&flips[usize::from(is_open)..flips.len() - usize::from(goes_on)]);

    for mask in &mut masks {
        *mask = [1, 2, 4, 8, 16, 32].into_iter().fold(*mask, |mask, by| mask ^ mask << by);
    }
    let mut before = if is_open { u64::MAX } else { 0 };
    for mask in &mut masks {
        (*mask, before) = (*mask ^ before, before ^ (*mask as i64 >> 63) as u64);
    }
    Some(masks)
}
