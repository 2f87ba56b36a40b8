//! x86-64 with the 128-bit carry-less multiply, which every CPU with AVX2 has.

use std::arch::x86_64::*;

use crate::digest::Products;

#[derive(Clone, Copy)]
pub(super) struct Pclmul(());

impl Pclmul {
    #[inline]
    #[target_feature(enable = "pclmulqdq")]
    pub(super) fn new() -> Self {
        Self(())
    }
}

impl Products for Pclmul {
    type Sum = __m128i;

    #[inline(always)]
    fn no_sum(self) -> __m128i {
        bytemuck::Zeroable::zeroed()
    }

    #[inline(always)]
    fn add_product(self, sum: __m128i, a: u32, b: u32) -> __m128i {
        // SAFETY: `self` proves that the CPU has PCLMULQDQ.
        unsafe {
            _mm_xor_si128(sum, _mm_clmulepi64_si128::<0>(_mm_cvtsi32_si128(a as i32), _mm_cvtsi32_si128(b as i32)))
        }
    }

    #[inline(always)]
    fn total(self, sum: __m128i) -> u64 {
        bytemuck::cast::<_, [u64; 2]>(sum)[0]
    }
}
