//! The native methods of `NativeChecksum.java`.

use std::ops::ControlFlow;

use shuffle_seal::{Algorithm, Backend, Source, Stepwise};

use crate::edge::{Array, DirectBuffer, Element, Env, Native, Throw, Unmeasured, natives};

pub(crate) const NATIVES: &[Native] = natives![
    ofLengths => of_lengths(lengths: Unmeasured<i64>, count: i32, algorithm: i32) -> i64,
    ofBytes => of_bytes(source: i32, bytes: Array<u8>, offset: i32, length: i32, partitions: i32, algorithm: i32) -> i64,
    ofDirect => of_direct(source: i32, buffer: DirectBuffer, offset: i32, length: i32, partitions: i32, algorithm: i32) -> i64,
    ofRows => of_rows(sizes: Array<u8>, rows: i32, width: i32, algorithm: i32) -> Vec<i64>,
];

fn of_lengths(env: &mut Env, lengths: Unmeasured<i64>, count: i32, algorithm: i32) -> Result<i64, Throw> {
    // SAFETY: The method is private, and its one caller passes the array's own length.
    let lengths = unsafe { lengths.with_length(count) };
    in_short_pins(env, lengths, algorithm, |lengths| Ok(Source::Lengths(lengths)))
}

fn of_bytes(
    env: &mut Env,
    source: i32,
    bytes: Array<u8>,
    offset: i32,
    length: i32,
    partitions: i32,
    algorithm: i32,
) -> Result<i64, Throw> {
    in_short_pins(env, bytes, algorithm, |bytes| byte_source(source, bytes, offset, length, partitions))
}

fn of_direct(
    _: &mut Env,
    source: i32,
    buffer: DirectBuffer,
    offset: i32,
    length: i32,
    partitions: i32,
    algorithm: i32,
) -> Result<i64, Throw> {
    let source = byte_source(source, buffer.0, offset, length, partitions)?;
    Ok(packed(shuffle_seal::compute(source, Algorithm::from_id(algorithm as u32)?)?))
}

/// The kernel's batch call, for statuses that lie side by side. Java keeps the pin short, by the number of rows.
fn of_rows(env: &mut Env, sizes: Array<u8>, rows: i32, width: i32, algorithm: i32) -> Result<Vec<i64>, Throw> {
    let algorithm = Algorithm::from_id(algorithm as u32)?;
    let mut checksums = vec![0; rows as usize];
    let sizes = env.critical().pin(sizes)?;
    let statuses = sizes.chunks_exact(width as usize).take(checksums.len());
    for (out, checksum) in checksums.iter_mut().zip(shuffle_seal::compute_each(statuses, algorithm)) {
        *out = packed(checksum?);
    }
    Ok(checksums)
}

/// Pins the array afresh for each bounded step, so that a waiting garbage collection can run in between.
#[inline]
fn in_short_pins<T: Element>(
    env: &mut Env,
    array: Array<T>,
    algorithm: i32,
    source: impl Fn(&[T]) -> Result<Source, Throw>,
) -> Result<i64, Throw> {
    let mut checksum = Stepwise::new(Backend::selected()?, Algorithm::from_id(algorithm as u32)?);
    loop {
        let pinned = env.critical().pin(array)?;
        if let ControlFlow::Break(value) = checksum.step(&source(&pinned)?)? {
            return Ok(packed(value));
        }
    }
}

/// `source` is an ordinal of `Source.java`. Java has checked the range, so a bad one is a bug, and panics.
#[inline]
fn byte_source(source: i32, bytes: &[u8], offset: i32, length: i32, partitions: i32) -> Result<Source<'_>, Throw> {
    let bytes = &bytes[offset as usize..][..length as usize];
    match source {
        0 => Ok(Source::CompressedSizes(bytes)),
        1 => Ok(Source::EmptyBlocks { roaring: bytes, partitions: partitions as usize }),
        2 => Ok(Source::Index(bytes)),
        _ => Err(Throw::illegal_argument(format_args!("unknown source {source}"))),
    }
}

/// As `Packed.java` reads it.
fn packed(checksum: Option<u32>) -> i64 {
    checksum.map_or(-1, i64::from)
}
