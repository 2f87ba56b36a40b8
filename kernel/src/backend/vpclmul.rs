//! x86-64 with the 256-bit carry-less multiply: bit planes on AVX2, and the end of a window on AVX-512.

use std::arch::x86_64::*;

use crate::digest::Carryless;

#[derive(Clone, Copy)]
pub(super) struct Vpclmul(());

pub(super) fn detected() -> bool {
    is_x86_feature_detected!("pclmulqdq") && is_x86_feature_detected!("vpclmulqdq")
}

impl Vpclmul {
    #[inline]
    #[target_feature(enable = "avx2,bmi2,vpclmulqdq")]
    pub(super) fn new() -> Self {
        Self(())
    }
}

impl Carryless for Vpclmul {
    type Words = __m256i;

    #[inline(always)]
    fn load(self, words: [u64; 4]) -> __m256i {
        bytemuck::cast(words)
    }

    #[inline(always)]
    fn dot(self, sums: __m256i, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` proves that the CPU has AVX2 and VPCLMULQDQ.
        unsafe {
            let (even, odd) = (_mm256_clmulepi64_epi128::<0x00>(a, b), _mm256_clmulepi64_epi128::<0x11>(a, b));
            _mm256_xor_si256(sums, _mm256_xor_si256(even, odd))
        }
    }

    #[inline(always)]
    fn total(self, sums: __m256i) -> u128 {
        // SAFETY: `self` proves that the CPU has AVX2.
        bytemuck::cast(unsafe { _mm_xor_si128(_mm256_castsi256_si128(sums), _mm256_extracti128_si256::<1>(sums)) })
    }

    #[inline(always)]
    fn multiply(self, a: u32, b: u32) -> u64 {
        // SAFETY: `self` proves that the CPU has VPCLMULQDQ, and so PCLMULQDQ.
        unsafe {
            let product = _mm_clmulepi64_si128::<0>(_mm_cvtsi32_si128(a as i32), _mm_cvtsi32_si128(b as i32));
            _mm_cvtsi128_si64(product) as u64
        }
    }

    #[inline(always)]
    fn extract(self, value: u64, mask: u64) -> u64 {
        // SAFETY: `self` proves that the CPU has BMI2.
        unsafe { _pext_u64(value, mask) }
    }
}
