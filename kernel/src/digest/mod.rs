//! Digests turn masks into a checksum, without ever forming the indices. They know no source.
//!
//! `docs/checksum.md` derives the algebra.

mod adler32;
mod condense;
mod crc;
#[cfg(target_arch = "x86_64")]
mod planes;
mod polynomial;
mod ring;
#[cfg(target_arch = "x86_64")]
mod transpose;

pub(crate) use adler32::Adler32;
pub(crate) use condense::{Condense, CrcOfBytes};
pub(crate) use crc::{Crc, Method};
#[cfg(target_arch = "x86_64")]
pub(crate) use planes::{Carryless, Planes};
pub(crate) use polynomial::{CASTAGNOLI, IEEE, Polynomial};
#[cfg(target_arch = "x86_64")]
pub(crate) use transpose::{Transpose, Transposed, Weights};

use crate::masks::Sink;

pub(crate) trait Digest: Sink {
    /// The checksum of all that was taken. Another digest can resume from it.
    fn finish(self) -> Option<u32>;
}
