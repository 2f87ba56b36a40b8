use std::path::{Component, Path};

use crate::{Error, ErrorKind};

/// The reaper's own folders, in the root. The name carries the version of the format of what is in them.
pub(super) const TRASH: &str = ".shuffle-seal-trash-v1";
pub(super) const TOMBSTONES: &str = ".shuffle-seal-tombstones-v1";
/// Covers those of other versions too.
const RESERVED_PREFIX: &str = ".shuffle-seal-";

/// A path that is, by its text, strictly below the root and outside the reaper's own folders.
#[derive(Debug)]
pub(super) struct Target(String);

impl Target {
    pub(super) fn parse(path: &str) -> Result<Self, Error> {
        if path.contains('\0') {
            return Err(Error::new(ErrorKind::InvalidArgument, format!("path {path:?} contains a NUL character")));
        }
        let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if path.starts_with('/') {
            Err(refuse(path, "it is absolute; give it relative to the root"))
        } else if parts.is_empty() {
            Err(refuse(path, "it is the root itself"))
        } else if let Some(part) = parts.iter().find(|part| !is_name(part)) {
            Err(refuse(path, &format!("{part:?} may lead outside the root")))
        } else if parts[0].to_ascii_lowercase().starts_with(RESERVED_PREFIX) {
            Err(refuse(path, "it belongs to the reaper"))
        } else {
            Ok(Self(parts.join("/")))
        }
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

/// Whether `text` names one child of a folder, on this platform too.
fn is_name(text: &str) -> bool {
    Path::new(text).components().eq([Component::Normal(text.as_ref())])
}

/// The path of an entry in one of the reaper's folders. A host's listing may hold anything, so the name is checked.
pub(super) fn entry_path(folder: &str, entry: &str) -> Result<String, Error> {
    if is_name(entry) {
        Ok(format!("{folder}/{entry}"))
    } else {
        Err(refuse(entry, &format!("the listing of {folder} must hold bare names")))
    }
}

pub(super) fn refuse(path: &str, reason: &str) -> Error {
    Error::new(ErrorKind::OutsideRoot, format!("refusing to delete {path:?}: {reason}"))
}
