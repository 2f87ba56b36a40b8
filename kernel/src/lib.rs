//! A checksum of which shuffle partitions hold data.

mod algorithm;
mod error;

pub use algorithm::Algorithm;
pub use error::{Error, IndexError};

/// The most partitions that an input may have. It is Spark's own ceiling for serialized shuffle.
pub const MAX_PARTITIONS: usize = 1 << 24;
