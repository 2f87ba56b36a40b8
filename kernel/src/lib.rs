//! A checksum of which shuffle partitions hold data, for about the price of reading the array.
//!
//! A Spark reducer skips every block whose size reads 0 in the map task's status, so a damaged status loses rows
//! without any error. This checksum makes that visible: take the indices of the non-empty partitions in ascending
//! order, write each as a big-endian `u32`, and hash those bytes. With no such partition the checksum is `None`.
//!
//! The mapper, the driver and the shuffle service each hold that set in another shape, and every [`Source`] gives
//! the same value:
//!
//! ```
//! use shuffle_seal::{Algorithm, Error, Source, compute, verify};
//!
//! let checksum = compute(Source::Lengths(&[0, 4096, 0, 17, 0]), Algorithm::Crc32)?;
//! assert_eq!(checksum, Some(0xc14b_a763));
//!
//! verify(Source::CompressedSizes(&[0, 88, 0, 30, 0]), Algorithm::Crc32, checksum)?;
//!
//! let damaged = verify(Source::CompressedSizes(&[0, 88, 0, 0, 0]), Algorithm::Crc32, checksum);
//! assert!(matches!(damaged, Err(Error::Mismatch { .. })));
//! # Ok::<(), Error>(())
//! ```
//!
//! Inside, a source turns its input into 64-bit masks, and a digest turns masks into the checksum. Both are written
//! once, over the few primitives of a [`Backend`], which is chosen at run time. Computing a checksum allocates nothing.
//!
//! [`stamp`] protects a map's whole status, and [`block`] the bytes that a reducer fetches by it.

#![deny(unsafe_code)]

mod algorithm;
#[allow(unsafe_code)]
mod backend;
mod batch;
pub mod block;
mod checksum;
mod digest;
mod error;
mod masks;
#[doc(hidden)]
pub mod reference;
mod source;
pub mod stamp;
#[doc(hidden)]
pub mod tally;

pub use algorithm::Algorithm;
pub use backend::Backend;
pub use batch::compute_each;
#[doc(hidden)]
pub use checksum::Stepwise;
pub use checksum::{compute, verify};
pub use error::{Error, IndexError};
pub use source::Source;

/// The most partitions that an input may have. It is Spark's own ceiling for serialized shuffle.
pub const MAX_PARTITIONS: usize = 1 << 24;
