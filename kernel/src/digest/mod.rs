//! Digests turn masks into a checksum, without ever forming the indices. They know no source.
//!
//! `docs/checksum.md` works an example through each method. A module uses only those above it in this list:
//!
//! - `ring` is the arithmetic, and `polynomial` has the tables that every CRC method needs.
//! - `method` says what a method must do with a window. `condense`, `planes` and `transpose` do it, each with tables of
//!   its own, and `crc` strings the windows together.
//! - `short` is for an input of one group, where starting and ending a window would cost more than its masks.
//!   `byte_tables` and `short_planes` are its methods.
//! - `adler32` stands alone.

mod adler32;
#[cfg(target_arch = "x86_64")]
mod byte_tables;
mod condense;
mod crc;
mod method;
#[cfg(target_arch = "x86_64")]
mod planes;
mod polynomial;
mod ring;
mod short;
#[cfg(target_arch = "x86_64")]
mod short_planes;
#[cfg(target_arch = "x86_64")]
mod transpose;

pub(crate) use adler32::Adler32;
pub(crate) use condense::{Condense, CrcOfBytes};
pub(crate) use crc::Crc;
pub(crate) use method::Method;
pub(crate) use polynomial::Polynomial;
pub(crate) use short::{ShortMethod, short_crc};
#[cfg(target_arch = "x86_64")]
pub(crate) use {
    byte_tables::{ByteTables, Products},
    planes::{Carryless, Planes},
    short_planes::{ShortPlanes, WeighPlanes},
    transpose::{Transpose, Transposed, Weights},
};
