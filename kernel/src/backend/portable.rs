//! Plain Rust, for any CPU.

use super::{Isa, Job};
use crate::Algorithm;
use crate::digest::{Condense, CrcOfBytes, Method, Polynomial};

#[derive(Clone, Copy, Debug)]
pub(super) struct Portable;

#[inline(never)]
pub(super) fn run<J: Job>(job: J) -> J::Output {
    job.run(Portable)
}

impl Isa for Portable {
    #[inline(always)]
    fn lengths_mask(self, lengths: &[i64; 64]) -> u64 {
        lengths.iter().rfold(0, |mask, &length| mask << 1 | u64::from(length != 0))
    }

    #[inline(always)]
    fn sizes_mask(self, sizes: &[u8; 64]) -> u64 {
        const LOW: u64 = 0x7F7F_7F7F_7F7F_7F7F;
        sizes.as_chunks().0.iter().rfold(0, |mask, &eight| {
            // The carry sets the top bit of each byte that is not 0, and the product moves those eight side by side.
            let eight = u64::from_le_bytes(eight);
            let tops = (((eight & LOW) + LOW) | eight) & !LOW;
            mask << 8 | tops.wrapping_mul(0x0002_0408_1020_4081) >> 56
        })
    }

    #[inline(always)]
    fn offsets_mask(self, offsets: &[[u8; 8]; 65]) -> Option<u64> {
        let (mut mask, mut decreases) = (0, false);
        for pair in offsets.windows(2).rev() {
            let (start, end) = (i64::from_be_bytes(pair[0]), i64::from_be_bytes(pair[1]));
            mask = mask << 1 | u64::from(end != start);
            decreases |= end < start;
        }
        (!decreases).then_some(mask)
    }

    #[inline(always)]
    fn crc_method(self) -> impl Method {
        Condense(self)
    }
}

impl CrcOfBytes for Portable {
    #[inline(always)]
    fn crc(self, polynomial: &Polynomial, bytes: &[[u8; 8]]) -> u32 {
        if polynomial.algorithm != Algorithm::Crc32 {
            return bytes.iter().fold(0, |register, &eight| polynomial.after(register, u64::from_le_bytes(eight)));
        }
        let mut hasher = crc32fast::Hasher::new_with_initial(u32::MAX);
        hasher.update(bytes.as_flattened());
        !hasher.finalize()
    }
}
