use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use roaring::{MultiOps, RoaringTreemap};

use crate::sync::atomic::{AtomicU64, Ordering};
use crate::sync::{Mutex, RwLock, unpoisoned};
use crate::{BlockLayout, Epoch, Error, ErrorKind, HostError, bitmap};

/// Set beside the epoch until that epoch's purge has succeeded. No epoch equals a state with this bit.
const CLOSED: u64 = 1 << Epoch::BITS;

/// A server's fence around one shuffle. It is closed until the first [`advance`](Self::advance).
#[derive(Debug)]
pub struct Gate {
    /// The newest epoch that `advance` has seen, and [`CLOSED`]. It moves to another epoch only under `results`.
    state: AtomicU64,
    /// Held throughout an advance, so that a purge never overlaps a later epoch.
    advancing: Mutex<()>,
    /// The reported block ids of the current epoch, by partition.
    results: RwLock<BTreeMap<u32, RoaringTreemap>>,
    layout: BlockLayout,
    incarnation: u64,
}

impl Gate {
    /// A closed gate with a random incarnation id.
    pub fn new(layout: BlockLayout) -> Result<Self, Error> {
        Ok(Self {
            state: AtomicU64::new(CLOSED),
            advancing: Mutex::new(()),
            results: RwLock::new(BTreeMap::new()),
            layout,
            incarnation: getrandom::u64().map_err(|e| Error::caused(ErrorKind::Io, "draw an incarnation id", e))?,
        })
    }

    /// Moves to `epoch`: shuts out older epochs, forgets their results, calls `purge` to remove their data, and only
    /// then admits the new epoch. Returns the incarnation id, which goes into the assignment.
    ///
    /// A late or repeated call does nothing. The first call on a gate always purges, since the server may have
    /// restarted over old data. `purge` must not call `advance` on the same gate.
    ///
    /// # Errors
    /// [`ErrorKind::CallbackFailed`] if `purge` fails. The gate stays closed until a repeat succeeds.
    pub fn advance(&self, epoch: Epoch, purge: impl FnOnce() -> Result<(), HostError>) -> Result<u64, Error> {
        let _advancing = unpoisoned(self.advancing.lock());
        let state = self.state.load(Ordering::Acquire);
        if epoch < state as Epoch || state == u64::from(epoch) {
            return Ok(self.incarnation);
        }
        let mut results = unpoisoned(self.results.write());
        self.state.store(u64::from(epoch) | CLOSED, Ordering::Release);
        let forgotten = mem::take(&mut *results);
        drop(results);
        drop(forgotten);

        purge().map_err(|e| Error::caused(ErrorKind::CallbackFailed, format_args!("purge for epoch {epoch}"), e))?;
        self.state.store(epoch.into(), Ordering::Release);
        Ok(self.incarnation)
    }

    /// Says whether a write of `epoch` may go ahead, with one atomic load.
    ///
    /// A write admitted just before an advance can land after its purge; readers drop such blocks with a
    /// [`TaskFilter`](crate::TaskFilter).
    ///
    /// # Errors
    /// [`ErrorKind::StaleEpoch`] or [`ErrorKind::FutureEpoch`].
    #[inline]
    pub fn admit_write(&self, epoch: Epoch) -> Result<(), Error> {
        let state = self.state.load(Ordering::Acquire);
        if state == u64::from(epoch) { Ok(()) } else { Err(refusal(epoch, state)) }
    }

    /// Records the blocks that a map has finished writing: all of them, or on an error none.
    ///
    /// # Errors
    /// As [`get_result`](Self::get_result), or [`ErrorKind::InvalidArgument`] for a negative id.
    pub fn add_result(&self, epoch: Epoch, incarnation: u64, block_ids: &[i64]) -> Result<(), Error> {
        let partitions = block_ids.iter().map(|&id| Ok(self.layout.split(id)?.partition));
        let partitions = partitions.collect::<Result<Vec<_>, Error>>()?;
        let mut results = unpoisoned(self.results.write());
        self.check(epoch, incarnation)?;
        for (partition, id) in partitions.into_iter().zip(block_ids) {
            results.entry(partition).or_default().insert(id.cast_unsigned());
        }
        Ok(())
    }

    /// The recorded blocks of a range of partitions, as a serialized [`bitmap`].
    ///
    /// # Errors
    /// [`ErrorKind::Restarted`] if `incarnation`, from the assignment, is not this gate's; otherwise
    /// [`ErrorKind::StaleEpoch`] or [`ErrorKind::FutureEpoch`]. A read that cannot be answered is never empty.
    pub fn get_result(&self, epoch: Epoch, incarnation: u64, partitions: Range<u32>) -> Result<Vec<u8>, Error> {
        if partitions.start > partitions.end {
            let message = format!("partition range {partitions:?} ends before it starts");
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let results = unpoisoned(self.results.read());
        self.check(epoch, incarnation)?;
        let blocks = results.range(partitions).map(|(_, blocks)| blocks).union();
        drop(results);
        Ok(bitmap::serialize(&blocks))
    }

    fn check(&self, epoch: Epoch, incarnation: u64) -> Result<(), Error> {
        if incarnation != self.incarnation {
            return Err(Error::new(
                ErrorKind::Restarted,
                format!(
                    "the assignment names incarnation {incarnation:016x}, but this is {:016x}: \
                     the server has restarted and lost its results; report a failure",
                    self.incarnation
                ),
            ));
        }
        self.admit_write(epoch)
    }
}

#[cold]
fn refusal(epoch: Epoch, state: u64) -> Error {
    let current = state as Epoch;
    if epoch < current {
        Error::new(ErrorKind::StaleEpoch, format!("epoch {epoch} is over: this server is at epoch {current}"))
    } else if state & CLOSED == 0 {
        Error::new(ErrorKind::FutureEpoch, format!("epoch {epoch} has not begun: this server is at epoch {current}"))
    } else {
        let message = format!("epoch {epoch} has not begun: this server has just started, or has not finished a purge");
        Error::new(ErrorKind::FutureEpoch, message)
    }
}
