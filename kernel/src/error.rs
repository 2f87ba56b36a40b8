use crate::MAX_PARTITIONS;

/// Why a checksum could not be computed or did not verify, or why a block could not be sealed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is well-formed, but its non-empty partitions are not those that were checksummed.
    #[error("checksum mismatch: expected {}, found {}", shown(.expected), shown(.actual))]
    Mismatch {
        /// The checksum that the caller gave.
        expected: Option<u32>,
        /// The checksum of the input.
        actual: Option<u32>,
    },
    /// No algorithm has this name or id.
    #[error("unknown algorithm {0:?}: expected CRC32, ADLER32 or CRC32C")]
    UnknownAlgorithm(String),
    /// The back end that was asked for is unknown, needs another CPU, or failed its known-answer check.
    #[error("back end {name:?} {reason}; set SHUFFLE_SEAL_BACKEND to one of {available}, or unset it")]
    #[non_exhaustive]
    UnusableBackend {
        /// The name that was asked for.
        name: String,
        /// What is wrong with it.
        reason: &'static str,
        /// The names that would work here.
        available: String,
    },
    /// The input has this many partitions, which is more than [`MAX_PARTITIONS`].
    #[error("{0} partitions are more than the limit of {MAX_PARTITIONS}")]
    TooManyPartitions(usize),
    /// The bytes are not an `.index` file.
    #[error(transparent)]
    Index(#[from] IndexError),
    /// The bytes are not a Roaring bitmap in the portable 32-bit format.
    #[error("malformed Roaring bitmap at byte {offset}: {reason}")]
    #[non_exhaustive]
    Bitmap {
        /// Where the faulty part starts.
        offset: usize,
        /// What is wrong there.
        reason: &'static str,
    },
    /// A block's payload has this many bytes, which is more than [`crate::block::MAX_PAYLOAD_LEN`].
    #[error("a payload of {0} bytes is too long to seal: expected fewer than 2^40")]
    PayloadTooLong(u64),
    /// A buffer does not have the size of the batch that is to be sealed in it.
    #[error("the buffer has {found} bytes: expected {expected}, for the payloads and 16 bytes after each")]
    #[non_exhaustive]
    BatchSize {
        /// The size of the payloads and their trailers.
        expected: u64,
        /// The size of the buffer.
        found: usize,
    },
}

/// What is wrong with an `.index` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IndexError {
    /// It has no bytes.
    #[error("the index is empty: expected at least one 8-byte offset")]
    Empty,
    /// It has this many bytes, which is not a whole number of offsets.
    #[error("the index has {0} bytes, which is not a multiple of 8")]
    Ragged(usize),
    /// Its first offset is this, not 0.
    #[error("the index starts at offset {0}: expected 0")]
    NonZeroStart(i64),
    /// An offset is below the one before it.
    #[error("the index decreases at entry {entry}: offset {offset} follows {previous}")]
    Decreasing {
        /// The position of the offset, counted from 0.
        entry: usize,
        /// Its value.
        offset: i64,
        /// The value before it.
        previous: i64,
    },
}

fn shown(checksum: &Option<u32>) -> String {
    checksum.map_or_else(|| "none".to_owned(), |value| format!("{value:08x}"))
}
