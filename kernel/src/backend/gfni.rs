//! x86-64 with AVX-512's byte permutations, GFNI and the 512-bit carry-less multiply: Ice Lake, Zen 4 and later.

use std::arch::x86_64::*;
use std::array;

use super::vpclmul::{self, Vpclmul};
use crate::digest::{Carryless, Transpose, WeighPlanes, Weights};

#[derive(Clone, Copy)]
pub(super) struct Gfni(Vpclmul);

pub(super) fn detected() -> bool {
    vpclmul::detected()
        && is_x86_feature_detected!("avx512vbmi")
        && is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("avx512vpopcntdq")
        && is_x86_feature_detected!("gfni")
}

impl Gfni {
    #[inline]
    #[target_feature(enable = "avx512vbmi,avx512vbmi2,gfni,bmi2,vpclmulqdq")]
    pub(super) fn new() -> Self {
        Self(Vpclmul::new())
    }
}

impl Transpose for Gfni {
    type Sums = [__m512i; 2];

    #[inline(always)]
    fn narrow(self) -> impl Carryless {
        self.0
    }

    #[inline(always)]
    fn no_sums(self) -> Self::Sums {
        bytemuck::Zeroable::zeroed()
    }

    #[inline(always)]
    fn add_planes(self, [low, high]: Self::Sums, labels: [u8; 64], mask: u64, edge: u64, factor: u64) -> Self::Sums {
        // SAFETY: `self` proves that the CPU has VBMI, VBMI2, GFNI and VPCLMULQDQ.
        unsafe {
            let (planes, factor) = (planes(labels, mask, edge), _mm512_set1_epi64(factor as i64));
            [
                _mm512_xor_si512(low, _mm512_clmulepi64_epi128::<0x00>(planes, factor)),
                _mm512_xor_si512(high, _mm512_clmulepi64_epi128::<0x01>(planes, factor)),
            ]
        }
    }

    #[inline(always)]
    fn weigh(self, sums: Self::Sums, weights: &Weights) -> [u64; 4] {
        // SAFETY: `self` proves that the CPU has AVX-512 and VPCLMULQDQ.
        unsafe {
            let mut total = _mm512_setzero_si512();
            for (sums, weights) in sums.into_iter().zip(bytemuck::cast::<_, Self::Sums>(*weights)) {
                total = _mm512_xor_si512(total, _mm512_clmulepi64_epi128::<0x00>(sums, weights));
                total = _mm512_xor_si512(total, _mm512_clmulepi64_epi128::<0x11>(sums, weights));
            }
            bytemuck::cast(_mm256_xor_si256(_mm512_castsi512_si256(total), _mm512_extracti64x4_epi64::<1>(total)))
        }
    }
}

impl WeighPlanes for Gfni {
    type Sum = __m512i;

    #[inline(always)]
    fn no_sum(self) -> __m512i {
        bytemuck::Zeroable::zeroed()
    }

    #[inline(always)]
    fn add_weighed(self, sum: __m512i, labels: [u8; 64], mask: u64, weights: &[u32; 8]) -> __m512i {
        // SAFETY: `self` proves that the CPU has VBMI, VBMI2, GFNI and VPCLMULQDQ.
        unsafe {
            let by_plane = array::from_fn::<_, 64, _>(|byte| (byte % 8 * 8 + byte / 8) as u8);
            let listed = _mm512_maskz_compress_epi8(mask, bytemuck::cast(labels));
            let planes = _mm512_permutexvar_epi8(bytemuck::cast(by_plane), plane_bytes(listed));
            let weights = _mm512_cvtepu32_epi64(bytemuck::cast(*weights));
            let even = _mm512_clmulepi64_epi128::<0x00>(planes, weights);
            _mm512_xor_si512(sum, _mm512_xor_si512(even, _mm512_clmulepi64_epi128::<0x11>(planes, weights)))
        }
    }

    #[inline(always)]
    fn total(self, sum: __m512i) -> u128 {
        // SAFETY: `self` proves that the CPU has AVX-512.
        self.0.total(unsafe { _mm256_xor_si256(_mm512_castsi512_si256(sum), _mm512_extracti64x4_epi64::<1>(sum)) })
    }
}

/// Planes 0 to 3 in the even words. The odd words hold planes 4 and 5, and `edge` twice.
#[inline]
#[target_feature(enable = "avx512vbmi,avx512vbmi2,gfni")]
fn planes(labels: [u8; 64], mask: u64, edge: u64) -> __m512i {
    // Filling with zeros would do, but on Zen 4 that form waits for the old value of its target register.
    let listed = _mm512_mask_compress_epi8(_mm512_set1_epi8(i8::MIN), mask, bytemuck::cast(labels));
    let by_plane = array::from_fn::<_, 64, _>(|byte| (byte % 8 * 8 + byte / 16 + byte / 8 % 2 * 4) as u8);
    let (edge, is_plane) = (_mm512_set1_epi64(edge as i64), 0x00FF_00FF_FFFF_FFFF);
    _mm512_mask_permutexvar_epi8(edge, is_plane, bytemuck::cast(by_plane), plane_bytes(listed))
}

/// Transposes each word as a matrix of 8 by 8 bits: its byte `b` then has bit `b` of each of its eight bytes.
#[inline]
#[target_feature(enable = "avx512bw,gfni")]
fn plane_bytes(listed: __m512i) -> __m512i {
    // The instruction takes a matrix's rows from the last.
    let reversed = _mm512_shuffle_epi8(listed, bytemuck::cast(array::from_fn::<_, 64, _>(|byte| byte as u8 ^ 7)));
    let unit = _mm512_set1_epi64(i64::from_le_bytes(array::from_fn(|bit| 1 << bit)));
    _mm512_gf2p8affine_epi64_epi8::<0>(unit, reversed)
}
