//! The checksum that Spark stores for each partition in a `.checksum` file.

use crc_fast::{CrcAlgorithm, Digest};
use shuffle_seal::Algorithm;

/// The checksum of a partition's bytes so far.
pub(super) enum SparkChecksum {
    Adler32(adler2::Adler32),
    Crc(Box<Digest>),
}

impl SparkChecksum {
    pub(super) fn new(algorithm: Algorithm) -> Self {
        match algorithm {
            Algorithm::Adler32 => Self::Adler32(adler2::Adler32::new()),
            Algorithm::Crc32c => Self::Crc(Box::new(Digest::new(CrcAlgorithm::Crc32Iscsi))),
            _ => Self::Crc(Box::new(Digest::new(CrcAlgorithm::Crc32IsoHdlc))),
        }
    }

    pub(super) fn update(&mut self, piece: &[u8]) {
        match self {
            Self::Adler32(adler) => adler.write_slice(piece),
            Self::Crc(crc) => crc.update(piece),
        }
    }

    /// Compares with an entry of the file, which is a Java `long`.
    pub(super) fn matches(&self, stored: [u8; 8]) -> bool {
        let found = match self {
            Self::Adler32(adler) => adler.checksum().into(),
            Self::Crc(crc) => crc.finalize(),
        };
        found == u64::from_be_bytes(stored)
    }
}
