//! A trash folder on the host's file system.

use super::Method;
use super::path::{TRASH, Target, entry_path};
use crate::{Error, ErrorKind, HostError};

/// A file system with an atomic rename, such as HDFS. Paths are relative to a root that the host chooses, and the host
/// must not follow a link out of it. Calls come from several threads at once.
pub trait FileSystem: Send + Sync {
    /// Renames a file or folder, creating the parent of `to` if need be. Succeeds if `from` does not exist.
    fn rename(&self, from: &str, to: &str) -> Result<(), HostError>;

    /// Deletes a file, or a folder with all in it. Succeeds if it does not exist.
    fn delete(&self, path: &str) -> Result<(), HostError>;

    /// The bare names of a folder's children; none if it does not exist.
    fn list(&self, folder: &str) -> Result<Vec<String>, HostError>;
}

pub(super) struct HostTrash<F>(pub(super) F);

impl<F: FileSystem> Method for HostTrash<F> {
    fn entries(&self) -> Result<Vec<String>, Error> {
        self.0.list(TRASH).map_err(host_failed("list", TRASH))
    }

    fn condemn(&self, target: &Target, unique: String) -> Result<Option<String>, Error> {
        let from = target.as_str();
        self.0.rename(from, &entry_path(TRASH, &unique)?).map_err(host_failed("move to the trash", from))?;
        Ok(Some(unique))
    }

    fn delete(&self, entry: &str) -> Result<(), Error> {
        let path = entry_path(TRASH, entry)?;
        self.0.delete(&path).map_err(host_failed("delete", &path))
    }
}

pub(super) fn host_failed(action: &str, path: &str) -> impl FnOnce(HostError) -> Error {
    move |cause| Error::caused(ErrorKind::CallbackFailed, format_args!("{action} {path:?}"), cause)
}
