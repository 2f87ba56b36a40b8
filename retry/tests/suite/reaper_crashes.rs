//! A reaper killed at every point.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use shuffle_seal_retry::Reaper;

use crate::storage::{KINDS, Kind, Storage, files_below, write_files};

const OLD: [&str; 4] = ["app/0/0-0/old.data", "app/0/0-0/old.index", "app/0/1-1/old.data", "app/0/1-1/old.index"];
const NEW: &str = "app/0/0-0/new.data";

/// Each reaper is killed too, after the same number of changes, until one finishes.
#[test]
fn host_storage_survives_a_kill_after_every_change() {
    for kind in KINDS {
        let new = if kind == Kind::FileSystem { NEW } else { "app/1/0-0/new.data" };
        for changes in 0..OLD.len() + 3 {
            let storage = Storage::with(&OLD);
            storage.state().changes_left = Some(changes);
            let reaper = storage.open(kind);
            if reaper.purge("app/0").is_err() {
                assert_eq!((changes, storage.files("")), (0, OLD.map(String::from).to_vec()));
                continue;
            }
            storage.state().files.insert(new.to_owned());
            let mut finished = reaper.drain().is_ok();
            drop(reaper);
            assert!(changes > OLD.len() || !finished, "the kill came too late to test anything");
            for _ in 0..=OLD.len() {
                let marked = kind == Kind::ObjectStore && !storage.files(".shuffle-seal-tombstones-v1/").is_empty();
                assert!(marked || storage.files("app/") == [new], "{kind:?} shows old data after {changes} changes");
                storage.state().changes_left = Some(changes);
                finished = storage.open(kind).drain().is_ok();
            }
            assert!(finished);
            assert_eq!(storage.files(""), [new]);
        }
    }
}

const VICTIM_ROOT: &str = "SHUFFLE_SEAL_TEST_VICTIM_ROOT";

/// The disk changes only in system calls, so a SIGKILL on entering each of them covers every point.
#[test]
#[ignore = "needs strace: make check-retry-kills"]
fn a_local_reaper_survives_a_kill_at_every_system_call() {
    if let Some(root) = env::var_os(VICTIM_ROOT) {
        return victim(Path::new(&root));
    }
    let (mut untouched, mut half_deleted) = (0, 0);
    for call in ["mkdir", "mkdirat", "rename", "renameat", "renameat2", "unlink", "unlinkat", "rmdir"] {
        for nth in 1.. {
            let root = tempfile::tempdir().unwrap();
            write_files(root.path(), &OLD);
            let run = Command::new("strace")
                .args([
                    "-f",
                    "-qq",
                    "-e",
                    &format!("trace=?{call}"),
                    "-e",
                    &format!("inject=?{call}:signal=KILL:when={nth}"),
                ])
                .arg(env::current_exe().unwrap())
                .args(["--ignored", "--nocapture", "a_local_reaper_survives_a_kill_at_every_system_call"])
                .env(VICTIM_ROOT, root.path())
                .output()
                .expect("strace is installed");
            assert!(matches!(run.status.code(), None | Some(0)), "{run:?}");
            let said = |words| String::from_utf8_lossy(&run.stdout).contains(words);

            let (trash, visible): (Vec<_>, Vec<_>) =
                files_below(root.path()).into_iter().partition(|path| path.starts_with('.'));
            if said("wrote new data") {
                assert_eq!(visible, [NEW], "at {call} {nth}");
                assert_eq!(fs::read_to_string(root.path().join(NEW)).unwrap(), NEW);
            } else if visible == OLD {
                assert!(!said("purged"), "at {call} {nth}");
                untouched += 1;
            } else {
                assert!(visible.iter().all(|path| path == NEW), "{visible:?} at {call} {nth}");
            }
            half_deleted += usize::from((1..OLD.len()).contains(&trash.len()));

            Reaper::open(root.path()).unwrap().drain().unwrap();
            assert_eq!(files_below(root.path()), visible, "at {call} {nth}");
            assert_eq!(fs::read_dir(root.path().join(".shuffle-seal-trash-v1")).unwrap().count(), 0);
            if run.status.success() {
                break;
            }
        }
    }
    assert!(untouched >= 2 && half_deleted >= OLD.len() - 1, "{untouched} and {half_deleted} kills hit their mark");
}

fn victim(root: &Path) {
    let reaper = Reaper::open(root).unwrap();
    reaper.purge("app/0").unwrap();
    println!("purged");
    write_files(root, &[NEW]);
    println!("wrote new data");
    reaper.drain().unwrap();
}
