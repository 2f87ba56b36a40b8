//! The reaper.

use shuffle_seal_retry::{FileSystem, HostError, ObjectStore, Reaper};

use super::callback::Argument::Text;
use super::callback::Callback;
use super::types::{Pair, Strings};
use crate::edge::{Env, Handle, Owned, Throw};

impl FileSystem for Callback {
    fn rename(&self, from: &str, to: &str) -> Result<(), HostError> {
        self.call(c"rename", &[Text(from), Text(to)])
    }

    fn delete(&self, path: &str) -> Result<(), HostError> {
        self.call(c"delete", &[Text(path)])
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, HostError> {
        self.call(c"list", &[Text(folder)]).map(|Strings(names)| names)
    }
}

impl ObjectStore for Callback {
    fn put(&self, key: &str) -> Result<(), HostError> {
        self.call(c"put", &[Text(key)])
    }

    fn delete(&self, key: &str) -> Result<(), HostError> {
        self.call(c"delete", &[Text(key)])
    }

    fn delete_prefix(&self, prefix: &str) -> Result<(), HostError> {
        self.call(c"deletePrefix", &[Text(prefix)])
    }

    fn list(&self, prefix: &str) -> Result<Vec<String>, HostError> {
        self.call(c"list", &[Text(prefix)]).map(|Strings(names)| names)
    }
}

pub(super) fn open(_: &mut Env, root: String) -> Result<Owned<Reaper>, Throw> {
    Ok(Owned(Reaper::open(root)?))
}

pub(super) fn on_file_system(_: &mut Env, file_system: Callback) -> Result<Owned<Reaper>, Throw> {
    Ok(Owned(Reaper::on_file_system(file_system)?))
}

pub(super) fn on_object_store(_: &mut Env, store: Callback) -> Result<Owned<Reaper>, Throw> {
    Ok(Owned(Reaper::on_object_store(store)?))
}

pub(super) fn purge(_: &mut Env, reaper: Handle<Reaper>, path: String) -> Result<(), Throw> {
    Ok(reaper.0.purge(&path)?)
}

pub(super) fn drain(_: &mut Env, reaper: Handle<Reaper>) -> Result<(), Throw> {
    Ok(reaper.0.drain()?)
}

/// The two counts, and the last failure.
pub(super) fn status(_: &mut Env, reaper: Handle<Reaper>) -> Result<Pair<Vec<i64>, Option<String>>, Throw> {
    let status = reaper.0.status();
    Ok(Pair(vec![status.pending.cast_signed(), status.failures.cast_signed()], status.last_failure))
}
