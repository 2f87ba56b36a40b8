//! x86-64 with AVX2.

use std::arch::x86_64::*;

use super::sse42::{self, Sse42};
use super::vpclmul::Vpclmul;
use super::{Isa, Job};
use crate::digest::{Condense, Method, Planes};

#[derive(Clone, Copy)]
struct Avx2<M>(M);

pub(super) fn detected() -> bool {
    sse42::detected()
        && is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
pub(super) fn run<J: Job>(job: J) -> J::Output {
    job.run(Avx2(Condense(Sse42::new())))
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,vpclmulqdq")]
pub(super) fn run_with_planes<J: Job>(job: J) -> J::Output {
    job.run(Avx2(Planes(Vpclmul::new())))
}

impl<M: Method> Isa for Avx2<M> {
    #[inline(always)]
    fn lengths_mask(self, lengths: &[i64; 64]) -> u64 {
        // SAFETY: `self` proves that the CPU has AVX2.
        unsafe { lengths_mask(lengths) }
    }

    #[inline(always)]
    fn sizes_mask(self, sizes: &[u8; 64]) -> u64 {
        // SAFETY: `self` proves that the CPU has AVX2.
        unsafe { non_zero(bytemuck::cast(*sizes)) }
    }

    #[inline(always)]
    fn offsets_mask(self, offsets: &[[u8; 8]; 65]) -> Option<u64> {
        // SAFETY: `self` proves that the CPU has AVX2.
        unsafe { offsets_mask(offsets) }
    }

    #[inline(always)]
    fn crc_method(self) -> impl Method {
        self.0
    }
}

/// Asks for the 512 bytes that will be read two masks from now. The digest's work fills the CPU's window, so that it
/// would not start those loads early by itself.
#[inline]
#[target_feature(enable = "sse")]
fn prefetch<T>(entries: &[T]) {
    for line in 0..8 {
        _mm_prefetch::<_MM_HINT_T0>(entries.as_ptr().cast::<i8>().wrapping_add(1024 + 64 * line));
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn lengths_mask(lengths: &[i64; 64]) -> u64 {
    prefetch(lengths);
    let fours = lengths.as_chunks::<4>().0;
    non_zero(narrow(|i| bytemuck::cast(fours[i])))
}

#[inline]
#[target_feature(enable = "avx2")]
fn offsets_mask(offsets: &[[u8; 8]; 65]) -> Option<u64> {
    prefetch(offsets);
    let swap = _mm256_broadcastsi128_si256(_mm_set_epi64x(0x0809_0A0B_0C0D_0E0F, 0x0001_0203_0405_0607));
    let load = |first: usize| {
        _mm256_shuffle_epi8(bytemuck::pod_read_unaligned(offsets[first..first + 4].as_flattened()), swap)
    };
    // A difference can only overflow if an offset is negative, so the signs of both tell all.
    let mut signs = load(0);
    let lengths = narrow(|i| {
        let (starts, ends) = (load(4 * i), load(4 * i + 1));
        signs = _mm256_or_si256(signs, ends);
        _mm256_sub_epi64(ends, starts)
    });
    let negative =
        _mm256_movemask_pd(_mm256_castsi256_pd(signs)) | _mm256_movemask_epi8(_mm256_or_si256(lengths[0], lengths[1]));
    (negative == 0).then_some(non_zero(lengths))
}

/// Narrows 64 words to bytes. Saturation keeps each value's sign, and keeps it from becoming 0.
#[inline]
#[target_feature(enable = "avx2")]
fn narrow(mut four: impl FnMut(usize) -> __m256i) -> [__m256i; 2] {
    // Packing works within each 128-bit half, which leaves pairs of bytes out of order.
    let in_order = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15));
    let mut bytes = [_mm256_setzero_si256(); 2];
    for (i, bytes) in bytes.iter_mut().enumerate() {
        let mut eights = [_mm256_setzero_si256(); 4];
        for (j, eight) in eights.iter_mut().enumerate() {
            *eight = _mm256_packs_epi32(four(8 * i + 2 * j), four(8 * i + 2 * j + 1));
        }
        let packed =
            _mm256_packs_epi16(_mm256_packs_epi32(eights[0], eights[1]), _mm256_packs_epi32(eights[2], eights[3]));
        *bytes = _mm256_shuffle_epi8(_mm256_permute4x64_epi64::<0b11_01_10_00>(packed), in_order);
    }
    bytes
}

#[inline]
#[target_feature(enable = "avx2")]
fn non_zero([low, high]: [__m256i; 2]) -> u64 {
    let zero = |bytes| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256())) as u32);
    !(zero(low) | zero(high) << 32)
}
