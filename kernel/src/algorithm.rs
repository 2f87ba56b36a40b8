use std::fmt;
use std::str::FromStr;

use crate::Error;

/// The hash that is applied to the indices of the non-empty partitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// The IEEE CRC, as `java.util.zip.CRC32`.
    #[default]
    Crc32 = 0,
    /// Adler-32, as `java.util.zip.Adler32`.
    ///
    /// It is weak on this input: partitions {1, 5, 7} and {2, 3, 8} have the same value. Choose it only to match
    /// checksums that were made with it.
    Adler32 = 1,
    /// The Castagnoli CRC, as `java.util.zip.CRC32C`.
    Crc32c = 2,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: &[Self] = &[Self::Crc32, Self::Adler32, Self::Crc32c];

    /// The number that stands for this algorithm in the C ABI and in stamps.
    #[doc(hidden)]
    pub const fn id(self) -> u32 {
        self as u32
    }

    /// The inverse of [`id`](Self::id).
    #[doc(hidden)]
    #[inline]
    pub fn from_id(id: u32) -> Result<Self, Error> {
        match Self::ALL.iter().find(|algorithm| algorithm.id() == id) {
            Some(&algorithm) => Ok(algorithm),
            None => Err(Error::UnknownAlgorithm(id.to_string())),
        }
    }

    const fn name(self) -> &'static str {
        match self {
            Self::Crc32 => "CRC32",
            Self::Adler32 => "ADLER32",
            Self::Crc32c => "CRC32C",
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Algorithm {
    type Err = Error;

    /// Parses a name in any letter case.
    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.iter().find(|algorithm| algorithm.name().eq_ignore_ascii_case(name));
        known.copied().ok_or_else(|| Error::UnknownAlgorithm(name.to_owned()))
    }
}
