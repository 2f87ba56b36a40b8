//! The checksum of which partitions hold data.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use shuffle_seal::{Algorithm, Backend, Error, MAX_PARTITIONS, Source};

use crate::pointer;
use crate::result::{Failure, guard, shuffle_seal_result};

/// The IEEE CRC, as `java.util.zip.CRC32`. Choose this algorithm unless you must match another.
pub const SHUFFLE_SEAL_CRC32: u32 = 0;
/// Adler-32, as `java.util.zip.Adler32`. Weak on this input: partitions {1, 5, 7} and {2, 3, 8} have the same value.
pub const SHUFFLE_SEAL_ADLER32: u32 = 1;
/// The Castagnoli CRC, as `java.util.zip.CRC32C`.
pub const SHUFFLE_SEAL_CRC32C: u32 = 2;

/// The most partitions that an input may have.
pub const SHUFFLE_SEAL_MAX_PARTITIONS: usize = 16_777_216;

// cbindgen copies only literals into the header.
const _: () = assert!(
    SHUFFLE_SEAL_CRC32 == Algorithm::Crc32.id()
        && SHUFFLE_SEAL_ADLER32 == Algorithm::Adler32.id()
        && SHUFFLE_SEAL_CRC32C == Algorithm::Crc32c.id()
        && SHUFFLE_SEAL_MAX_PARTITIONS == MAX_PARTITIONS
);

/// A hash of the indices of the non-empty partitions.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct shuffle_seal_checksum {
    /// The hash. Unless `present`, it is written as 0 and ignored when read.
    pub value: u32,
    /// False when every partition is empty. That is verified like any other checksum.
    pub present: bool,
}

impl From<Option<u32>> for shuffle_seal_checksum {
    fn from(checksum: Option<u32>) -> Self {
        Self { value: checksum.unwrap_or(0), present: checksum.is_some() }
    }
}

impl From<shuffle_seal_checksum> for Option<u32> {
    fn from(checksum: shuffle_seal_checksum) -> Self {
        checksum.present.then_some(checksum.value)
    }
}

/// An array with one element per partition. The limit comes first, so that a wild count never becomes a slice.
///
/// # Safety
/// As for [`pointer::slice`].
unsafe fn partitions<'a, T>(name: &str, array: *const T, count: usize) -> Result<&'a [T], Failure> {
    if count > MAX_PARTITIONS {
        return Err(Error::TooManyPartitions(count).into());
    }
    // SAFETY: this function's contract.
    unsafe { pointer::slice(name, array, count) }
}

/// # Safety
/// As for [`pointer::out`].
unsafe fn compute(algorithm: u32, source: Source, out: *mut shuffle_seal_checksum) -> Result<(), Failure> {
    // SAFETY: this function's contract.
    let out = unsafe { pointer::out("out", out) }?;
    out.write(shuffle_seal::compute(source, Algorithm::from_id(algorithm)?)?.into());
    Ok(())
}

fn verify(algorithm: u32, source: Source, expected: shuffle_seal_checksum) -> Result<(), Failure> {
    Ok(shuffle_seal::verify(source, Algorithm::from_id(algorithm)?, expected.into())?)
}

/// Computes the checksum of a mapper's partition lengths. A partition is non-empty when its length is not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_of_lengths(
    algorithm: u32,
    lengths: *const i64,
    count: usize,
    out: *mut shuffle_seal_checksum,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| unsafe { compute(algorithm, Source::Lengths(partitions("lengths", lengths, count)?), out) })
}

/// Computes the checksum of a `CompressedMapStatus`'s sizes. A partition is non-empty when its byte is not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_of_compressed_sizes(
    algorithm: u32,
    sizes: *const u8,
    count: usize,
    out: *mut shuffle_seal_checksum,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| unsafe { compute(algorithm, Source::CompressedSizes(partitions("sizes", sizes, count)?), out) })
}

/// As `shuffle_seal_of_compressed_sizes` for each of `status_count` statuses, which all have `count` sizes. `out` has
/// room for a checksum of each. For statuses that are not in a cache, this is faster than a loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_of_each_compressed_sizes(
    algorithm: u32,
    statuses: *const *const u8,
    status_count: usize,
    count: usize,
    out: *mut shuffle_seal_checksum,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract, with the lengths given above.
    guard(|| unsafe {
        let algorithm = Algorithm::from_id(algorithm)?;
        let out = pointer::slice_mut("out", out.cast::<MaybeUninit<shuffle_seal_checksum>>(), status_count)?;
        let statuses = pointer::slice("statuses", statuses, status_count)?;
        let statuses = statuses.iter().map(|&sizes| partitions("statuses[]", sizes, count));
        statuses.clone().try_for_each(|sizes| sizes.map(drop))?;
        for (slot, checksum) in
            out.iter_mut().zip(shuffle_seal::compute_each(statuses.filter_map(Result::ok), algorithm))
        {
            slot.write(checksum?.into());
        }
        Ok(())
    })
}

/// Computes the checksum of a `HighlyCompressedMapStatus`, from its bitmap of empty blocks.
///
/// `roaring` holds `len` bytes in Roaring's portable 32-bit format, or the result is `SHUFFLE_SEAL_MALFORMED`. A
/// partition below `partitions` is non-empty when it is not in the bitmap. Larger values in the bitmap are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_of_empty_blocks(
    algorithm: u32,
    roaring: *const u8,
    len: usize,
    partitions: usize,
    out: *mut shuffle_seal_checksum,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| unsafe {
        compute(algorithm, Source::EmptyBlocks { roaring: pointer::slice("roaring", roaring, len)?, partitions }, out)
    })
}

/// Computes the checksum of the contents of a Spark `.index` file.
///
/// `file` holds `len` bytes, at any alignment: big-endian 64-bit offsets that start at 0 and never decrease, or the
/// result is `SHUFFLE_SEAL_MALFORMED`. A partition is non-empty when the next offset differs from its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_of_index(
    algorithm: u32,
    file: *const u8,
    len: usize,
    out: *mut shuffle_seal_checksum,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| unsafe { compute(algorithm, Source::Index(pointer::slice("file", file, len)?), out) })
}

/// Returns `SHUFFLE_SEAL_MISMATCH` unless `shuffle_seal_of_lengths` would give `expected`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_verify_lengths(
    algorithm: u32,
    lengths: *const i64,
    count: usize,
    expected: shuffle_seal_checksum,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| verify(algorithm, Source::Lengths(unsafe { partitions("lengths", lengths, count) }?), expected))
}

/// Returns `SHUFFLE_SEAL_MISMATCH` unless `shuffle_seal_of_compressed_sizes` would give `expected`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_verify_compressed_sizes(
    algorithm: u32,
    sizes: *const u8,
    count: usize,
    expected: shuffle_seal_checksum,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| verify(algorithm, Source::CompressedSizes(unsafe { partitions("sizes", sizes, count) }?), expected))
}

/// Returns `SHUFFLE_SEAL_MISMATCH` unless `shuffle_seal_of_empty_blocks` would give `expected`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_verify_empty_blocks(
    algorithm: u32,
    roaring: *const u8,
    len: usize,
    partitions: usize,
    expected: shuffle_seal_checksum,
) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: the header's pointer contract.
        let roaring = unsafe { pointer::slice("roaring", roaring, len) }?;
        verify(algorithm, Source::EmptyBlocks { roaring, partitions }, expected)
    })
}

/// Returns `SHUFFLE_SEAL_MISMATCH` unless `shuffle_seal_of_index` would give `expected`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_verify_index(
    algorithm: u32,
    file: *const u8,
    len: usize,
    expected: shuffle_seal_checksum,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    guard(|| verify(algorithm, Source::Index(unsafe { pointer::slice("file", file, len) }?), expected))
}

/// The name of the back end in use, such as "avx2", as a static string.
///
/// Null if the one forced by the environment variable SHUFFLE_SEAL_BACKEND is unusable; `shuffle_seal_last_error`
/// then says why.
#[unsafe(no_mangle)]
pub extern "C" fn shuffle_seal_backend() -> *const c_char {
    static NAME: OnceLock<CString> = OnceLock::new();
    let mut name = std::ptr::null();
    guard(|| {
        let backend = Backend::selected()?;
        name = NAME.get_or_init(|| CString::new(backend.name()).unwrap_or_default()).as_ptr();
        Ok(())
    });
    name
}

/// The library's release, such as "0.1.0", as a static string.
#[unsafe(no_mangle)]
pub extern "C" fn shuffle_seal_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
