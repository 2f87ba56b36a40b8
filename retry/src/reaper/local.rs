//! A trash folder on a local file system.
//!
//! Nothing is synced to disk. A rename survives the death of the process; after a power cut the server has new gates,
//! whose first advance purges again.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind::*};
use std::path::{Path, PathBuf};

use super::Method;
use super::path::{TRASH, Target, refuse};
use crate::{Error, ErrorKind};

pub(super) struct LocalTrash {
    root: PathBuf,
}

impl LocalTrash {
    pub(super) fn open(root: &Path) -> Result<Self, Error> {
        Ok(Self { root: fs::canonicalize(root).map_err(|e| failed("open the root", root, e))? })
    }

    /// Looked at before each use, since a cleaner may have removed the folder, or put a link in its place.
    fn trash(&self) -> Result<PathBuf, Error> {
        let trash = self.root.join(TRASH);
        match inspect(&trash)? {
            Some(found) if found.is_dir() => {}
            Some(_) => return Err(refuse(TRASH, "the trash is a link or a file, not a folder")),
            None => match fs::create_dir(&trash) {
                Err(e) if e.kind() != AlreadyExists => return Err(failed("create", &trash, e)),
                _ => {}
            },
        }
        Ok(trash)
    }
}

impl Method for LocalTrash {
    fn entries(&self) -> Result<Vec<String>, Error> {
        let trash = self.trash()?;
        let list =
            || fs::read_dir(&trash)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect();
        io::Result::map_err(list(), |e| failed("list", &trash, e))
    }

    fn condemn(&self, target: &Target, unique: String) -> Result<Option<String>, Error> {
        let mut path = self.root.clone();
        for part in target.as_str().split('/') {
            path.push(part);
            match inspect(&path)? {
                None => return Ok(None),
                Some(found) if found.is_symlink() => {
                    return Err(refuse(target.as_str(), &format!("{part:?} is a symbolic link")));
                }
                Some(_) => {}
            }
        }
        match fs::rename(&path, self.trash()?.join(&unique)) {
            Ok(()) => Ok(Some(unique)),
            // Another purge came first, unless it is the trash that has vanished.
            Err(e) if e.kind() == NotFound && self.root.join(TRASH).is_dir() => Ok(None),
            Err(e) => Err(failed("move to the trash", &path, e)),
        }
    }

    fn delete(&self, entry: &str) -> Result<(), Error> {
        let path = self.trash()?.join(entry);
        // Neither call follows a symbolic link.
        let result = match inspect(&path)? {
            Some(found) if found.is_dir() => fs::remove_dir_all(&path),
            Some(_) => fs::remove_file(&path),
            None => Ok(()),
        };
        match result {
            Err(e) if e.kind() != NotFound => Err(failed("delete", &path, e)),
            _ => Ok(()),
        }
    }
}

/// What is at `path`, if anything, without following a final link.
fn inspect(path: &Path) -> Result<Option<Metadata>, Error> {
    match fs::symlink_metadata(path) {
        Ok(found) => Ok(Some(found)),
        Err(e) if matches!(e.kind(), NotFound | NotADirectory) => Ok(None),
        Err(e) => Err(failed("inspect", path, e)),
    }
}

fn failed(action: &str, path: &Path, cause: io::Error) -> Error {
    Error::caused(ErrorKind::Io, format_args!("{action} {path:?}"), cause)
}
