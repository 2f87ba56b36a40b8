use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::{Folder, ODD_FEW_CRC32, Run, index};

const BYTES_AT_THE_LIMIT: u64 = 8 * ((1 << 24) + 1);

/// `bad.index` is reported by name, whether named, found or listed, and the file after it is still done.
#[track_caller]
fn assert_refused(folder: &Folder, reason: &str) {
    let named = folder.run(&["sum", "bad.index", "good.index"]);
    let found = folder.run(&["sum", "."]);
    let listed = folder.verify(format!("none  bad.index\n{ODD_FEW_CRC32}  good.index\n"));
    named.ends(2, &format!("{ODD_FEW_CRC32}  good.index\n"));
    found.ends(2, &format!("{ODD_FEW_CRC32}  ./good.index\n"));
    listed.ends(2, "bad.index: FAILED open or read\ngood.index: OK\n");
    for run in [named, found, listed] {
        run.says("bad.index\": ").says(reason);
    }
}

#[test]
fn a_malformed_index_is_refused() {
    for (bytes, reason) in [
        (vec![], "is empty"),
        (vec![0; 12], "not a multiple of 8"),
        (index(&[5, 6]), "starts at offset 5"),
        (index(&[0, 9, 4]), "decreases at entry 2"),
    ] {
        let folder = Folder::new();
        folder.write("bad.index", bytes);
        assert_refused(&folder, reason);
    }
}

#[test]
fn the_largest_index_is_read_and_a_larger_one_is_refused() {
    let folder = Folder::new();
    let sparse = File::create(folder.path("bad.index")).unwrap();
    sparse.set_len(BYTES_AT_THE_LIMIT).unwrap();
    folder.run(&["sum", "bad.index"]).ends(0, "none  bad.index\n");
    for length in [BYTES_AT_THE_LIMIT + 8, 1 << 40] {
        sparse.set_len(length).unwrap();
        assert_refused(&folder, "limit of 16777216 partitions");
    }
    folder.run_with_stdin(&["sum", "-"], "/dev/zero").ends(2, "").says("limit of 16777216 partitions");
}

#[test]
fn a_fifo_is_refused_without_waiting_for_a_writer() {
    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg(folder.path("bad.index")).status().unwrap().success());
    assert_refused(&folder, "not a regular file");
}

#[test]
fn a_link_to_itself_or_to_nothing_is_refused() {
    for (target, reason) in [("bad.index", "symbolic links"), ("gone", "No such file")] {
        let folder = Folder::new();
        symlink(target, folder.path("bad.index")).unwrap();
        assert_refused(&folder, reason);
    }
}

#[test]
fn a_folder_without_index_files_is_not_a_success() {
    let folder = Folder::new();
    fs::create_dir(folder.path("bare")).unwrap();
    folder.run(&["sum", "bare"]).ends(2, "").says("\"bare\": no .index file");
}

#[test]
fn control_characters_in_a_name_do_not_reach_a_message() {
    Folder::new().run(&["sum", "a\n\x1b[2J"]).ends(2, "").says(r#""a\n\u{1b}[2J": No such file"#);
}

#[test]
fn an_unknown_algorithm_or_back_end_is_refused() {
    let folder = Folder::new();
    folder.run(&["sum", "-a", "md5", "good.index"]).ends(2, "").says("CRC32, ADLER32 or CRC32C");
    for arguments in [&["sum", "good.index"][..], &["cpu"]] {
        Run::of(folder.command(arguments).env("SHUFFLE_SEAL_BACKEND", "mmx")).ends(2, "").says("\"mmx\"");
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    // More output than a pipe holds: a sibling test's child may have the reading end open for an instant.
    let run = Run::of(folder.command(&["sum"]).args(["good.index"; 10_000]).stdout(writer));
    assert_eq!((run.status, &*run.stderr), (2, ""));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    Run::of(Folder::new().command(&["sum", "good.index"]).stdout(full)).ends(2, "").says("No space left");
}
