//! The native method of `BlockCrc.java`: the CRC-32C of a block's bytes, for Java 8, which has none.

use crc_fast::{CrcAlgorithm, Digest};

use crate::edge::{Array, Env, Native, Natural, Throw, natives};

pub(crate) const NATIVES: &[Native] =
    natives![nativeAppend => append(crc: i32, bytes: Array<u8>, offset: Natural, length: Natural) -> i32];

/// Goes on from the CRC of the bytes before these. Java keeps the pin short, by the length that it passes.
fn append(env: &mut Env, crc: i32, bytes: Array<u8>, offset: Natural, length: Natural) -> Result<i32, Throw> {
    let mut digest = Digest::new_with_init_state(CrcAlgorithm::Crc32Iscsi, (!crc.cast_unsigned()).into());
    digest.update(&env.critical().pin(bytes)?[offset.0 as usize..][..length.0 as usize]);
    Ok(digest.finalize() as i32)
}
