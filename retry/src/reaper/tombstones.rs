//! Tombstones in the host's object store.
//!
//! A tombstone is an empty object whose name says all, so that it cannot be half written: 32 hex digits, `-`, and the
//! purged path with `%` written as `%25` and `/` as `%2F`.

use super::Method;
use super::path::{TOMBSTONES, Target, entry_path};
use super::trash::host_failed;
use crate::{Error, ErrorKind, HostError};

/// A store without a cheap rename, such as S3. Keys are relative to a root that the host chooses, and each prefix ends
/// in `/`. Calls come from several threads at once.
pub trait ObjectStore: Send + Sync {
    /// Durably creates an empty object.
    fn put(&self, key: &str) -> Result<(), HostError>;

    /// Deletes one object. Succeeds if it does not exist.
    fn delete(&self, key: &str) -> Result<(), HostError>;

    /// Deletes every object whose key starts with `prefix`.
    fn delete_prefix(&self, prefix: &str) -> Result<(), HostError>;

    /// The keys that start with `prefix`, without it.
    fn list(&self, prefix: &str) -> Result<Vec<String>, HostError>;
}

pub(super) struct Tombstones<S>(pub(super) S);

impl<S: ObjectStore> Method for Tombstones<S> {
    fn entries(&self) -> Result<Vec<String>, Error> {
        let prefix = format!("{TOMBSTONES}/");
        let mut names = self.0.list(&prefix).map_err(host_failed("list", &prefix))?;
        // Some tools mark a folder with an object named as the prefix itself.
        names.retain(|name| !name.is_empty());
        Ok(names)
    }

    fn condemn(&self, target: &Target, unique: String) -> Result<Option<String>, Error> {
        let name = tombstone_name(&unique, target);
        self.0.put(&entry_path(TOMBSTONES, &name)?).map_err(host_failed("write a tombstone for", target.as_str()))?;
        Ok(Some(name))
    }

    fn delete(&self, entry: &str) -> Result<(), Error> {
        let key = entry_path(TOMBSTONES, entry)?;
        let Some(target) = target_of(entry) else {
            return Err(Error::new(ErrorKind::Malformed, format!("{key:?} is not a valid tombstone; remove it")));
        };
        let prefix = format!("{}/", target.as_str());
        self.0.delete_prefix(&prefix).map_err(host_failed("delete", &prefix))?;
        self.0.delete(&key).map_err(host_failed("delete", &key))
    }
}

fn tombstone_name(unique: &str, target: &Target) -> String {
    format!("{unique}-{}", target.as_str().replace('%', "%25").replace('/', "%2F"))
}

/// Accepts only a name that a reaper could have written: a stray object must not cause a delete.
fn target_of(name: &str) -> Option<Target> {
    let (unique, escaped) = name.split_once('-')?;
    let target = Target::parse(&escaped.replace("%2F", "/").replace("%25", "%")).ok()?;
    let well_formed = unique.len() == 32 && unique.bytes().all(|digit| digit.is_ascii_hexdigit());
    (well_formed && tombstone_name(unique, &target) == name).then_some(target)
}
