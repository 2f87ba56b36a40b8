use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::{fs, thread};

use shuffle_seal_retry::*;
use tempfile::tempdir;

use crate::storage::{KINDS, Kind, Storage, files_below, write_files};
use crate::{PATIENCE, Pause, assert_fails};

const TRASH: &str = ".shuffle-seal-trash-v1";

#[test]
fn a_purged_folder_is_gone_at_once_and_its_name_can_be_used_again() {
    let root = tempdir().unwrap();
    let reaper = Reaper::open(root.path()).unwrap();
    write_files(root.path(), &["app/10/kept", "app/file"]);
    for path in ["app/1", "./app//1/", "app/./1"] {
        write_files(root.path(), &["app/1/0-0/old"]);
        reaper.purge(path).unwrap();
        assert!(!root.path().join("app/1").exists());
    }
    reaper.purge("app/file").unwrap();
    write_files(root.path(), &["app/1/0-0/new"]);
    reaper.drain().unwrap();
    assert_eq!(files_below(root.path()), ["app/1/0-0/new", "app/10/kept"]);
    assert_eq!(reaper.status(), ReaperStatus::default());
}

#[test]
fn purging_what_is_already_gone_succeeds() {
    let root = tempdir().unwrap();
    write_files(root.path(), &["app/1/data", "file"]);
    let reaper = Reaper::open(root.path()).unwrap();
    thread::scope(|scope| {
        for path in ["app/1", "app/1", "app/1", "never/there", "file/below"] {
            scope.spawn(|| reaper.purge(path).unwrap());
        }
    });
    reaper.drain().unwrap();
    assert_eq!(files_below(root.path()), ["file"]);
}

#[test]
fn the_root_and_what_is_outside_it_are_refused() {
    let parent = tempdir().unwrap();
    let files = ["outside/data", "root/app/data"];
    write_files(parent.path(), &files);
    let absolute = parent.path().join("outside");
    let storage = Storage::with(&files);
    let local = Reaper::open(parent.path().join("root")).unwrap();
    for reaper in [local, storage.open(Kind::FileSystem), storage.open(Kind::ObjectStore)] {
        for (path, reason) in [
            ("", "the root itself"),
            ("./.", "the root itself"),
            ("..", "outside the root"),
            ("app/..", "outside the root"),
            ("app/../../outside", "outside the root"),
            (absolute.to_str().unwrap(), "absolute"),
            (TRASH, "belongs to the reaper"),
            ("./.Shuffle-Seal-Tombstones-v1/x", "belongs to the reaper"),
        ] {
            assert_fails(reaper.purge(path), ErrorKind::OutsideRoot, reason);
        }
        assert_fails(reaper.purge("app\0x"), ErrorKind::InvalidArgument, "NUL");
        reaper.drain().unwrap();
    }
    assert_eq!(files_below(parent.path()), files);
    assert_eq!(storage.files(""), files);
}

#[cfg(unix)]
#[test]
fn symbolic_links_are_never_followed() {
    let parent = tempdir().unwrap();
    let path = |relative: &str| parent.path().join(relative);
    let link = |from: &str, to: &str| std::os::unix::fs::symlink(path(to), path(from)).unwrap();
    write_files(parent.path(), &["outside/1/data", "root/app/1/data", "root/app/2/data"]);
    fs::create_dir(path("root").join(TRASH)).unwrap();
    link("alias", "root");
    for from in ["root/link", "root/app/1/link", &format!("root/{TRASH}/link")] {
        link(from, "outside");
    }
    let reaper = Reaper::open(path("alias")).unwrap();
    assert_fails(reaper.purge("link"), ErrorKind::OutsideRoot, "symbolic link");
    assert_fails(reaper.purge("link/1"), ErrorKind::OutsideRoot, "symbolic link");
    reaper.purge("app/1").unwrap();
    reaper.drain().unwrap();

    fs::remove_dir(path("root").join(TRASH)).unwrap();
    link(&format!("root/{TRASH}"), "outside");
    assert_fails(reaper.purge("app/2"), ErrorKind::OutsideRoot, "the trash is a link");
    assert_fails(Reaper::open(path("root")).map(drop), ErrorKind::OutsideRoot, "the trash is a link");
    assert_eq!(files_below(&path("outside")), ["1/data"]);
    assert_eq!(files_below(&path("root/app")), ["2/data"]);
}

#[test]
fn a_removed_trash_folder_does_not_make_data_look_gone() {
    let root = tempdir().unwrap();
    write_files(root.path(), &["app/1/data"]);
    let reaper = Reaper::open(root.path()).unwrap();
    fs::remove_dir(root.path().join(TRASH)).unwrap();
    reaper.purge("app/1").unwrap();
    assert!(!root.path().join("app/1").exists());
}

#[test]
fn the_root_must_be_an_existing_folder() {
    let parent = tempdir().unwrap();
    write_files(parent.path(), &["file"]);
    for name in ["missing", "file"] {
        assert_fails(Reaper::open(parent.path().join(name)).map(drop), ErrorKind::Io, name);
    }
}

#[test]
fn a_slow_delete_holds_up_no_purge() {
    for kind in KINDS {
        let storage = Storage::with(&["1/data", "2/data"]);
        let reaper = storage.open(kind);
        let (delete, enter) = Pause::new();
        let enter = Mutex::new(Some(enter));
        storage.state().before_delete = Some(Arc::new(move |_| {
            enter.lock().unwrap().take().into_iter().for_each(|enter| enter());
            Ok(())
        }));
        reaper.purge("1").unwrap();
        delete.wait();
        reaper.purge("2").unwrap();
        assert_eq!(reaper.status().pending, 2);
        drop(delete);
        reaper.drain().unwrap();
        assert!(storage.files("").is_empty());
    }
}

#[test]
fn a_failed_delete_is_retried_unasked_and_reported() {
    for kind in KINDS {
        let storage = Storage::with(&["app/1/data"]);
        let (attempts, (succeeding, success)) = (AtomicU32::new(0), mpsc::channel());
        storage.state().before_delete = Some(Arc::new(move |_| match attempts.fetch_add(1, Ordering::Relaxed) {
            0 => panic!("a bug in the host"),
            1 => Err("throttled".into()),
            _ => Ok(succeeding.send(())?),
        }));
        let reaper = storage.open(kind);
        reaper.purge("app/1").unwrap();
        success.recv_timeout(PATIENCE).unwrap();
        reaper.drain().unwrap();
        let status = reaper.status();
        assert_eq!((status.pending, status.failures), (0, 2));
        assert!(status.last_failure.unwrap().ends_with("throttled"));
        assert!(storage.files("").is_empty());
    }
}

#[test]
fn a_delete_that_keeps_failing_fails_a_drain_but_not_the_other_deletes() {
    let storage = Storage::with(&["1/data", "2/data"]);
    storage.state().before_delete = Some(Arc::new(|prefix| if prefix == "1/" { Err("denied".into()) } else { Ok(()) }));
    let reaper = storage.open(Kind::ObjectStore);
    reaper.purge("1").unwrap();
    reaper.purge("2").unwrap();
    assert_fails(reaper.drain(), ErrorKind::CallbackFailed, "cannot delete \"1/\": denied");
    assert_eq!((reaper.status().pending, storage.files("2").len()), (1, 0));
    storage.state().before_delete = None;
    reaper.drain().unwrap();
    assert!(storage.files("").is_empty());
}

#[test]
fn a_stray_object_among_the_tombstones_deletes_nothing() {
    let unique = "0".repeat(32);
    for name in ["app".to_owned(), "my-app".to_owned(), format!("{unique}-"), format!("{unique}-app%2F..%2Fapp")] {
        let files = [&format!(".shuffle-seal-tombstones-v1/{name}"), "app/data"];
        let storage = Storage::with(&files);
        assert_fails(storage.open(Kind::ObjectStore).drain(), ErrorKind::Malformed, "not a valid tombstone");
        assert_eq!(storage.files(""), files);
    }
}

#[test]
fn a_listing_that_leads_out_of_the_trash_deletes_nothing() {
    let storage = Storage::with(&[&format!("{TRASH}/../app/data")]);
    assert_fails(storage.open(Kind::FileSystem).drain(), ErrorKind::OutsideRoot, "bare names");
    assert_eq!(storage.files("").len(), 1);
}

/// The files of a stored fixture, and those that must be left after a drain. A fixture never changes.
fn fixture(text: &str) -> (Vec<&str>, Vec<&str>) {
    let rows = || text.lines().skip(1).map(|line| line.split_once('\t').unwrap());
    (rows().map(|row| row.1).collect(), rows().filter(|row| row.0 == "kept").map(|row| row.1).collect())
}

#[test]
fn stored_trash_of_version_1_is_finished() {
    let (files, kept) = fixture(include_str!("../../../tests/data/reaper/trash-v1.tsv"));
    let root = tempdir().unwrap();
    write_files(root.path(), &files);
    Reaper::open(root.path()).unwrap().drain().unwrap();
    assert_eq!(files_below(root.path()), kept);

    let storage = Storage::with(&files);
    storage.open(Kind::FileSystem).drain().unwrap();
    assert_eq!(storage.files(""), kept);
}

#[test]
fn stored_tombstones_of_version_1_are_finished_and_are_what_a_purge_writes() {
    let (files, kept) = fixture(include_str!("../../../tests/data/reaper/tombstones-v1.tsv"));
    let storage = Storage::with(&files);
    storage.open(Kind::ObjectStore).drain().unwrap();
    assert_eq!(storage.files(""), kept);

    storage.state().before_delete = Some(Arc::new(|_| Err("not yet".into())));
    storage.open(Kind::ObjectStore).purge("100%2F é/0").unwrap();
    let without_unique = |key: &str| format!("{}{}", &key[..28], &key[60..]);
    assert_eq!(without_unique(&storage.files(".")[0]), without_unique(files[0]));
}
