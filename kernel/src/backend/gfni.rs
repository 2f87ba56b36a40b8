//! x86-64 with AVX-512's byte permutations, GFNI and the 512-bit carry-less multiply: Ice Lake, Zen 4 and later.

use std::arch::x86_64::*;
use std::array;

use super::vpclmul::{self, Vpclmul};
use crate::digest::{Carryless, Transpose, Weights};

#[derive(Clone, Copy)]
pub(super) struct Gfni(Vpclmul);

pub(super) fn detected() -> bool {
    vpclmul::detected()
        && is_x86_feature_detected!("avx512vbmi")
        && is_x86_feature_detected!("avx512vbmi2")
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

/// Planes 0 to 3 in the even words. The odd words hold planes 4 and 5, and `edge` twice.
#[inline]
#[target_feature(enable = "avx512vbmi,avx512vbmi2,gfni")]
fn planes(labels: [u8; 64], mask: u64, edge: u64) -> __m512i {
    // Filling with zeros would do, but on Zen 4 that form waits for the old value of its target register.
    let listed = _mm512_mask_compress_epi8(_mm512_set1_epi8(i8::MIN), mask, bytemuck::cast(labels));
    // Each word is transposed as a matrix of 8 by 8 bits, whose rows the instruction takes from the last.
    let reversed = _mm512_shuffle_epi8(listed, bytemuck::cast(array::from_fn::<_, 64, _>(|byte| byte as u8 ^ 7)));
    let unit = _mm512_set1_epi64(i64::from_le_bytes(array::from_fn(|bit| 1 << bit)));
    let plane_bytes = _mm512_gf2p8affine_epi64_epi8::<0>(unit, reversed);
    let by_plane = array::from_fn::<_, 64, _>(|byte| (byte % 8 * 8 + byte / 16 + byte / 8 % 2 * 4) as u8);
    let is_plane = 0x00FF_00FF_FFFF_FFFF;
    _mm512_mask_permutexvar_epi8(_mm512_set1_epi64(edge as i64), is_plane, bytemuck::cast(by_plane), plane_bytes)
}
