//! A host's storage in memory, as a file system or as an object store, that can stop working at any step.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use shuffle_seal_retry::{FileSystem, HostError, ObjectStore, Reaper};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    FileSystem,
    ObjectStore,
}

pub const KINDS: [Kind; 2] = [Kind::FileSystem, Kind::ObjectStore];

type Hook = Arc<dyn Fn(&str) -> Result<(), HostError> + Send + Sync>;

#[derive(Default)]
pub struct State {
    /// The paths of the files. Folders are implied.
    pub files: BTreeSet<String>,
    /// How many more changes take effect, if they are limited. Deleting one file is one change.
    pub changes_left: Option<usize>,
    /// Runs before each delete.
    pub before_delete: Option<Hook>,
}

#[derive(Clone, Default)]
pub struct Storage(Arc<Mutex<State>>);

impl Storage {
    pub fn with(files: &[&str]) -> Self {
        let storage = Self::default();
        storage.state().files.extend(files.iter().map(|&path| path.to_owned()));
        storage
    }

    pub fn open(&self, kind: Kind) -> Reaper {
        match kind {
            Kind::FileSystem => Reaper::on_file_system(self.clone()).unwrap(),
            Kind::ObjectStore => Reaper::on_object_store(self.clone()).unwrap(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn files(&self, prefix: &str) -> Vec<String> {
        self.state().files.iter().filter(|path| path.starts_with(prefix)).cloned().collect()
    }

    fn change(&self, apply: impl FnOnce(&mut BTreeSet<String>)) -> Result<(), HostError> {
        let mut state = self.state();
        state.changes_left = state.changes_left.map(|left| left.checked_sub(1).ok_or("killed")).transpose()?;
        apply(&mut state.files);
        Ok(())
    }
}

impl FileSystem for Storage {
    fn rename(&self, from: &str, to: &str) -> Result<(), HostError> {
        let moved = |path: &String| path.strip_prefix(&format!("{from}/")).map(|rest| format!("{to}/{rest}"));
        self.change(|files| *files = files.iter().map(|path| moved(path).unwrap_or(path.clone())).collect())
    }

    fn delete(&self, path: &str) -> Result<(), HostError> {
        self.delete_prefix(&format!("{path}/"))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, HostError> {
        let below = ObjectStore::list(self, &format!("{folder}/"))?;
        let names: BTreeSet<_> = below.iter().map(|rest| rest.split('/').next().unwrap().to_owned()).collect();
        Ok(names.into_iter().collect())
    }
}

impl ObjectStore for Storage {
    fn put(&self, key: &str) -> Result<(), HostError> {
        self.change(|files| _ = files.insert(key.to_owned()))
    }

    fn delete(&self, key: &str) -> Result<(), HostError> {
        self.change(|files| _ = files.remove(key))
    }

    fn delete_prefix(&self, prefix: &str) -> Result<(), HostError> {
        let hook = self.state().before_delete.clone();
        hook.map_or(Ok(()), |hook| hook(prefix))?;
        self.files(prefix).iter().try_for_each(|key| ObjectStore::delete(self, key))
    }

    fn list(&self, prefix: &str) -> Result<Vec<String>, HostError> {
        Ok(self.files(prefix).iter().map(|key| key[prefix.len()..].to_owned()).collect())
    }
}

/// Writes files below `root`, each holding its own path.
pub fn write_files(root: &Path, paths: &[impl AsRef<str>]) {
    for path in paths.iter().map(AsRef::as_ref) {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), path).unwrap();
    }
}

/// The sorted paths of all below `root` that is not a folder.
pub fn files_below(root: &Path) -> Vec<String> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(root).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            paths.extend(files_below(&entry.path()).iter().map(|rest| format!("{name}/{rest}")));
        } else {
            paths.push(name);
        }
    }
    paths.sort();
    paths
}
