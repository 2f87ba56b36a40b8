//! Turns a sorted list of partitions into masks, on any CPU.
//!
//! Setting a bit for each takes a load, a shift and a store, and the next has to wait for them. Setting a byte takes one
//! store that nothing waits for, and a back end packs 64 bytes into a mask at once.

use std::hint::black_box;

use super::Isa;
use crate::masks::{WINDOW, WINDOW_MASKS};

/// No vector load straddles a cache line.
#[repr(align(64))]
struct Bytes([u8; WINDOW]);

#[inline(always)]
pub(super) fn by_bytes(isa: impl Isa, places: &[[u8; 2]]) -> [u64; WINDOW_MASKS] {
    let Bytes(bytes) = &mut Bytes([0; WINDOW]);
    let (fours, rest) = places.as_chunks::<4>();
    for &four in fours {
        // The compiler would otherwise load vectors, and take longer to get each place out of them.
        let four = black_box(u64::from_le_bytes(bytemuck::cast(four)));
        (0..4).for_each(|number| bytes[(four >> (16 * number)) as usize % WINDOW] = 1);
    }
    rest.iter().for_each(|&place| bytes[usize::from(u16::from_le_bytes(place)) % WINDOW] = 1);

    let mut masks = [0; WINDOW_MASKS];
    for (mask, bytes) in masks.iter_mut().zip(bytes.as_chunks().0) {
        *mask = isa.sizes_mask(bytes);
    }
    masks
}
