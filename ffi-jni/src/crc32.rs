//! The native method of `SealChain.java`: the IEEE CRC32 of plain bytes.

use crate::edge::{Array, Env, Native, Throw, natives};

pub(crate) const NATIVES: &[Native] = natives![nativeCrc32 => crc32(bytes: Array<u8>, length: i32) -> i32];

/// Java keeps the pin short, by the size of its buffer.
fn crc32(env: &mut Env, bytes: Array<u8>, length: i32) -> Result<i32, Throw> {
    Ok(crc32fast::hash(&env.critical().pin(bytes)?[..length as usize]) as i32)
}
