//! Turns a sorted list of partitions into masks with GFNI, in a time that does not depend on their number.
//!
//! Seen as a matrix of 8 by 8 bits, the mask of one partition is an outer product: of a vector that picks its byte, and
//! one that picks its bit. Adding up eight outer products is a matrix product, and one instruction does eight of those.

use std::arch::x86_64::*;
use std::array;

use crate::masks::{WINDOW, WINDOW_MASKS};

/// With fewer places, a store for each is faster.
pub(super) const FEWEST_PLACES: usize = 128;

#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi,gfni,popcnt")]
pub(super) fn masks(places: &[[u8; 2]]) -> [u64; WINDOW_MASKS] {
    let first = usize::from(u16::from_le_bytes(places[0])) / WINDOW * WINDOW;
    let mut masks = [0; WINDOW_MASKS];
    // Where a mask's places start is known only once those before are counted. Working from both ends halves that wait.
    let (mut start, mut end) = (0, places.len());
    for low in 0..WINDOW_MASKS / 2 {
        let high = WINDOW_MASKS - 1 - low;
        let (mask, count) = mask_among(places, start.min(places.len() - 64), first + 64 * low);
        (masks[low], start) = (mask, start + count);
        let (mask, count) = mask_among(places, end.saturating_sub(64), first + 64 * high);
        (masks[high], end) = (mask, end - count);
    }
    debug_assert_eq!(start, end, "the places ascend within one window");
    masks
}

/// Of the 64 places from `at`, the mask and the number of those that lie in the 64 partitions from `first`.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi,gfni,popcnt")]
fn mask_among(places: &[[u8; 2]], at: usize, first: usize) -> (u64, usize) {
    let [a, b]: [__m512i; 2] = bytemuck::pod_read_unaligned(places[at..at + 64].as_flattened());
    // A place before `first` is negative, and stays so when it is narrowed to a byte. The order is of no account.
    let first = _mm512_set1_epi16(first as i16);
    let positions = _mm512_packs_epi16(_mm512_sub_epi16(a, first), _mm512_sub_epi16(b, first));
    let is_inside = _mm512_cmplt_epu8_mask(positions, _mm512_set1_epi8(64));

    let picks = |pick: fn(usize) -> u8| bytemuck::cast::<[u8; 64], __m512i>(array::from_fn(pick));
    let bytes = _mm512_maskz_permutexvar_epi8(is_inside, positions, picks(|position| 1 << (position / 8)));
    // The instruction takes its second matrix's rows from the last.
    let bits = _mm512_permutexvar_epi8(positions, picks(|position| 0x80 >> (position % 8)));
    let unit = picks(|row| 1 << (row % 8));
    let [bytes, bits] =
        [_mm512_gf2p8affine_epi64_epi8::<0>(unit, bytes), _mm512_gf2p8affine_epi64_epi8::<0>(unit, bits)];
    let mask = _mm512_reduce_or_epi64(_mm512_gf2p8affine_epi64_epi8::<0>(bytes, bits));
    (mask as u64, is_inside.count_ones() as usize)
}
