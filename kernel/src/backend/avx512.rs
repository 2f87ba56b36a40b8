//! x86-64 with AVX-512, whose comparisons yield mask bits directly.

use std::arch::x86_64::*;

use super::sse42::Sse42;
use super::vpclmul::Vpclmul;
use super::{Isa, Job, avx2};
use crate::digest::{Condense, Method, Planes};

#[derive(Clone, Copy)]
struct Avx512<M>(M);

pub(super) fn detected() -> bool {
    // To the compiler, AVX-512 implies FMA and F16C.
    avx2::detected()
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("f16c")
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,popcnt")]
pub(super) fn run<J: Job>(job: J) -> J::Output {
    job.run(Avx512(Condense(Sse42::new())))
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,popcnt,vpclmulqdq")]
pub(super) fn run_with_planes<J: Job>(job: J) -> J::Output {
    job.run(Avx512(Planes(Vpclmul::new())))
}

impl<M: Method> Isa for Avx512<M> {
    #[inline(always)]
    fn lengths_mask(self, lengths: &[i64; 64]) -> u64 {
        // SAFETY: `self` proves that the CPU has AVX-512.
        unsafe { lengths_mask(lengths) }
    }

    #[inline(always)]
    fn sizes_mask(self, sizes: &[u8; 64]) -> u64 {
        let sizes = bytemuck::cast(*sizes);
        // SAFETY: `self` proves that the CPU has AVX-512.
        unsafe { _mm512_test_epi8_mask(sizes, sizes) }
    }

    #[inline(always)]
    fn offsets_mask(self, offsets: &[[u8; 8]; 65]) -> Option<u64> {
        // SAFETY: `self` proves that the CPU has AVX-512.
        unsafe { offsets_mask(offsets) }
    }

    #[inline(always)]
    fn crc_method(self) -> impl Method {
        self.0
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn lengths_mask(lengths: &[i64; 64]) -> u64 {
    let eights = lengths.as_chunks::<8>().0;
    non_zero(|i| bytemuck::cast(eights[i]))
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn offsets_mask(offsets: &[[u8; 8]; 65]) -> Option<u64> {
    let swap = _mm512_broadcast_i32x4(_mm_set_epi64x(0x0809_0A0B_0C0D_0E0F, 0x0001_0203_0405_0607));
    let load = |first: usize| {
        _mm512_shuffle_epi8(bytemuck::pod_read_unaligned(offsets[first..first + 8].as_flattened()), swap)
    };
    // A difference can only overflow if an offset is negative, so the signs of both tell all.
    let mut signs = load(0);
    let mask = non_zero(|i| {
        let (starts, ends) = (load(8 * i), load(8 * i + 1));
        let lengths = _mm512_sub_epi64(ends, starts);
        signs = _mm512_or_si512(signs, _mm512_or_si512(ends, lengths));
        lengths
    });
    (_mm512_cmplt_epi64_mask(signs, _mm512_setzero_si512()) == 0).then_some(mask)
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn non_zero(mut eight: impl FnMut(usize) -> __m512i) -> u64 {
    let mut sixteens = [0; 4];
    for (i, sixteen) in sixteens.iter_mut().enumerate() {
        let (low, high) = (eight(2 * i), eight(2 * i + 1));
        let (low, high) = (_mm512_test_epi64_mask(low, low), _mm512_test_epi64_mask(high, high));
        *sixteen = _mm512_kunpackb(high.into(), low.into()).into();
    }
    _mm512_kunpackd(_mm512_kunpackw(sixteens[3], sixteens[2]).into(), _mm512_kunpackw(sixteens[1], sixteens[0]).into())
}
