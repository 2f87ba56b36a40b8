//! AArch64 with NEON and the CRC instructions.

use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;

use super::{Isa, Job};
use crate::Algorithm;
use crate::digest::{Condense, CrcOfBytes, Method, Polynomial};

#[derive(Clone, Copy)]
struct Neon(());

pub(super) fn detected() -> bool {
    is_aarch64_feature_detected!("neon") && is_aarch64_feature_detected!("crc")
}

#[target_feature(enable = "neon,crc")]
pub(super) fn run<J: Job>(job: J) -> J::Output {
    job.run(Neon(()))
}

impl Isa for Neon {
    #[inline(always)]
    fn lengths_mask(self, lengths: &[i64; 64]) -> u64 {
        // SAFETY: `self` proves that the CPU has NEON.
        unsafe { lengths_mask(lengths) }
    }

    #[inline(always)]
    fn sizes_mask(self, sizes: &[u8; 64]) -> u64 {
        // SAFETY: `self` proves that the CPU has NEON.
        unsafe { non_zero(bytemuck::cast(*sizes)) }
    }

    #[inline(always)]
    fn offsets_mask(self, offsets: &[[u8; 8]; 65]) -> Option<u64> {
        // SAFETY: `self` proves that the CPU has NEON.
        unsafe { offsets_mask(offsets) }
    }

    #[inline(always)]
    fn crc_method(self) -> impl Method {
        Condense(self)
    }
}

impl CrcOfBytes for Neon {
    #[inline(always)]
    fn crc(self, polynomial: &Polynomial, bytes: &[[u8; 8]]) -> u32 {
        let (mut register, castagnoli) = (0, polynomial.algorithm == Algorithm::Crc32c);
        for &eight in bytes {
            let eight = u64::from_le_bytes(eight);
            // SAFETY: `self` proves that the CPU has the CRC instructions.
            register = unsafe { if castagnoli { __crc32cd(register, eight) } else { __crc32d(register, eight) } };
        }
        register
    }
}

#[inline]
#[target_feature(enable = "neon")]
fn lengths_mask(lengths: &[i64; 64]) -> u64 {
    let pairs = lengths.as_chunks::<2>().0;
    non_zero(narrow(|i| bytemuck::cast(pairs[i])))
}

#[inline]
#[target_feature(enable = "neon")]
fn offsets_mask(offsets: &[[u8; 8]; 65]) -> Option<u64> {
    let load = |first: usize| {
        vreinterpretq_s64_u8(vrev64q_u8(bytemuck::pod_read_unaligned(offsets[first..first + 2].as_flattened())))
    };
    // A difference can only overflow if an offset is negative, so the signs of both tell all.
    let mut signs = load(0);
    let lengths = narrow(|i| {
        let (starts, ends) = (load(2 * i), load(2 * i + 1));
        let lengths = vsubq_s64(ends, starts);
        signs = vorrq_s64(signs, vorrq_s64(ends, lengths));
        vreinterpretq_u32_s64(lengths)
    });
    (vgetq_lane_s64::<0>(signs) | vgetq_lane_s64::<1>(signs) >= 0).then_some(non_zero(lengths))
}

/// Narrows 64 words to bytes. The larger of a value's two halves is 0 only if the value is.
#[inline]
#[target_feature(enable = "neon")]
fn narrow(mut pair: impl FnMut(usize) -> uint32x4_t) -> [uint8x16_t; 4] {
    let mut bytes = [vdupq_n_u8(0); 4];
    for (i, bytes) in bytes.iter_mut().enumerate() {
        let mut fours = [vdupq_n_u16(0); 4];
        for (j, four) in fours.iter_mut().enumerate() {
            *four = vreinterpretq_u16_u32(vpmaxq_u32(pair(8 * i + 2 * j), pair(8 * i + 2 * j + 1)));
        }
        let (low, high) = (vpmaxq_u16(fours[0], fours[1]), vpmaxq_u16(fours[2], fours[3]));
        *bytes = vpmaxq_u8(vreinterpretq_u8_u16(low), vreinterpretq_u8_u16(high));
    }
    bytes
}

/// NEON has no instruction that gathers a bit from each byte, so each byte gets its bit's value, and they are added up.
#[inline]
#[target_feature(enable = "neon")]
fn non_zero([a, b, c, d]: [uint8x16_t; 4]) -> u64 {
    let values = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
    let bits = |bytes| vandq_u8(vtstq_u8(bytes, bytes), values);
    let fours = vpaddq_u8(vpaddq_u8(bits(a), bits(b)), vpaddq_u8(bits(c), bits(d)));
    vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
}
