//! Back ends: the primitives of each instruction set, and the choice among them.

mod portable;

use std::sync::OnceLock;

use crate::Error;
use crate::digest::{Digest, Polynomial};

/// The primitives of an instruction set. A value of such a type proves that the CPU has it.
pub(crate) trait Isa: Copy {
    /// Sets bit `i` if `lengths[i]` is not 0.
    fn lengths_mask(self, lengths: &[i64; 64]) -> u64;

    /// Sets bit `i` if `sizes[i]` is not 0.
    fn sizes_mask(self, sizes: &[u8; 64]) -> u64;

    /// Sets bit `i` if big-endian offset `i + 1` differs from offset `i`. Returns `None` if the offsets decrease, and
    /// may do so if one is negative.
    fn offsets_mask(self, offsets: &[[u8; 8]; 65]) -> Option<u64>;

    /// The best CRC digest for this instruction set, resumed from a checksum.
    fn crc(self, polynomial: &'static Polynomial, so_far: Option<u32>) -> impl Digest;
}

/// Work that is compiled once for each instruction set. Mark `run`, and all that it calls, `#[inline(always)]`.
pub(crate) trait Job {
    type Output;

    fn run(self, isa: impl Isa) -> Self::Output;
}

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Backend(());

impl Backend {
    /// The back end in use.
    pub fn selected() -> Result<Self, Error> {
        static SELECTED: OnceLock<Result<Backend, Error>> = OnceLock::new();
        SELECTED
            .get_or_init(|| match std::env::var_os("SHUFFLE_SEAL_BACKEND") {
                Some(name) if !name.is_empty() && !name.eq_ignore_ascii_case("portable") => {
                    Err(Error::UnusableBackend {
                        name: name.to_string_lossy().into_owned(),
                        reason: "is unknown",
                        available: "portable".to_owned(),
                    })
                }
                _ => Ok(Self(())),
            })
            .clone()
    }

    /// The back ends that this CPU can run, the best first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self(())].into_iter()
    }

    /// The name that `SHUFFLE_SEAL_BACKEND` takes.
    pub fn name(self) -> &'static str {
        "portable"
    }

    #[inline]
    pub(crate) fn run<J: Job>(self, job: J) -> J::Output {
        job.run(portable::Portable)
    }
}
