//! Two-phase deletion.

mod local;
mod path;
mod tombstones;
mod trash;
mod worker;

use std::path::Path;
use std::sync::Arc;

use local::LocalTrash;
use path::Target;
pub use tombstones::ObjectStore;
use tombstones::Tombstones;
pub use trash::FileSystem;
use trash::HostTrash;
pub use worker::ReaperStatus;
use worker::Worker;

use crate::{Error, ErrorKind};

/// A way to condemn data now and delete it later. An *entry* is the durable record of one purge: all that a reaper
/// needs to finish it, also in another process.
trait Method: Send + Sync {
    /// The entries that earlier reapers left.
    fn entries(&self) -> Result<Vec<String>, Error>;
    /// Phase one. `unique` is a name that was never used. Returns the entry, or none if there was nothing to purge.
    fn condemn(&self, target: &Target, unique: String) -> Result<Option<String>, Error>;
    /// Phase two. The entry goes last, so that this can be cut short and repeated.
    fn delete(&self, entry: &str) -> Result<(), Error>;
}

/// Deletes in two phases: [`purge`](Self::purge) takes data out of sight at once, and a background thread deletes it.
///
/// Opening a reaper resumes what an earlier one left. Dropping it waits only for the delete in progress.
pub struct Reaper {
    method: Arc<dyn Method>,
    worker: Worker,
}

impl Reaper {
    /// A reaper for an existing local folder. It keeps a trash folder there, so all below `root` must be one file
    /// system.
    pub fn open(root: impl AsRef<Path>) -> Result<Self, Error> {
        Self::start(LocalTrash::open(root.as_ref())?)
    }

    /// A reaper for a file system with an atomic rename, such as HDFS.
    pub fn on_file_system(file_system: impl FileSystem + 'static) -> Result<Self, Error> {
        Self::start(HostTrash(file_system))
    }

    /// A reaper for an object store. Its phase one writes a tombstone and moves nothing, so each epoch needs a prefix
    /// of its own, and a purged prefix must never be used again.
    pub fn on_object_store(store: impl ObjectStore + 'static) -> Result<Self, Error> {
        Self::start(Tombstones(store))
    }

    fn start(method: impl Method + 'static) -> Result<Self, Error> {
        let method = Arc::new(method);
        let worker = Worker::start(method.clone(), method.entries()?)?;
        Ok(Self { method, worker })
    }

    /// Phase one, for a path below the root with `/` between its parts. Purging what is already gone succeeds.
    ///
    /// # Errors
    /// [`ErrorKind::OutsideRoot`] for the root, the reaper's own folders, and a path that is absolute or has `..` or a
    /// local symbolic link in it. [`ErrorKind::Io`] or [`ErrorKind::CallbackFailed`] if the storage fails.
    pub fn purge(&self, relative_path: &str) -> Result<(), Error> {
        let target = Target::parse(relative_path)?;
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|e| Error::caused(ErrorKind::Io, "draw a unique name", e))?;
        if let Some(entry) = self.method.condemn(&target, format!("{:032x}", u128::from_be_bytes(random)))? {
            self.worker.enqueue(entry);
        }
        Ok(())
    }

    /// Waits for phase two of every purge so far.
    ///
    /// # Errors
    /// The cause, if a delete fails three more times. It is still retried in the background.
    pub fn drain(&self) -> Result<(), Error> {
        self.worker.drain()
    }

    /// How phase two is going.
    pub fn status(&self) -> ReaperStatus {
        self.worker.status()
    }
}
