use std::fs;

use crate::{Folder, ODD_FEW, ODD_FEW_CRC32, data, index};

#[test]
fn every_byte_survives_at_the_start_and_end_of_a_name() {
    let folder = Folder::new();
    // macOS refuses names that are not UTF-8.
    let last = if cfg!(target_os = "macos") { 0x7f } else { 0xff };
    let names: Vec<_> = (1..=last).filter(|&byte| byte != b'/').map(|byte| vec![byte, b'n', byte]).collect();
    let mut sum = folder.command(&["sum", "--"]);
    for name in &names {
        folder.write(name, index(ODD_FEW));
        sum.arg(folder.path(name).file_name().unwrap());
    }
    let verified = folder.verify(sum.output().unwrap().stdout);
    assert_eq!(verified.status, 0, "{}", verified.stderr);
    assert_eq!(
        verified.stdout.split(|&byte| byte == b'\n').filter(|line| line.ends_with(b": OK")).count(),
        names.len()
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_list_stored_by_release_0_1_still_verifies_and_is_still_what_sum_writes() {
    let names: [&[u8]; 6] = [b" space", b"#hash", b"back\\n", b"caf\xc3\xa9", b"latin-\xe9", b"line\r\nbreak"];
    let folder = Folder::new();
    for name in names {
        folder.write([b"maps/", name, b".index"].concat(), index(ODD_FEW));
    }
    folder.write("maps/none.index", index(&[0, 0]));
    let stored = fs::read(data().join("lists/v1.sum")).unwrap();
    assert_eq!(folder.run(&["sum", "maps"]).stdout, stored);
    folder.write("list", stored);
    folder.run(&["verify", "--quiet", "list"]).ends(0, "");
}

#[test]
fn a_list_reads_the_same_however_it_was_saved() {
    let folder = Folder::new();
    folder.write("none.index", index(&[0]));
    for list in [
        "c14ba763  good.index\nnone  none.index",
        "c14ba763  good.index\r\nnone  none.index\r\n",
        "c14ba763  good.index\rnone  none.index\r",
        "C14BA763  good.index\nNONE  none.index\n",
        "\u{feff}c14ba763  good.index\n\u{feff}none  none.index\n",
        "\n# stage 3\n  c14ba763  good.index\n \t\r\n\nnone  none.index\n\n",
        "c14ba763 good.index\nnone\tnone.index\n",
    ] {
        folder.verify(list).ends(0, "good.index: OK\nnone.index: OK\n");
    }
}

#[test]
fn an_emptied_or_filled_partition_is_a_mismatch_but_a_resized_one_is_not() {
    let folder = Folder::new();
    folder.write("emptied", index(&[0, 0, 0, 0, 30, 30]));
    folder.write("resized", index(&[0, 0, 11, 11, 30, 30]));
    folder
        .verify("c14ba763  emptied\nnone  good.index\nc14ba763  resized\n")
        .ends(1, "emptied: FAILED\ngood.index: FAILED\nresized: OK\n")
        .says("\"good.index\": checksum mismatch: expected none, found c14ba763")
        .says("2 of 3 entries failed");
    folder.run(&["verify", "-q", "list"]).ends(1, "emptied: FAILED\ngood.index: FAILED\n");
}

#[test]
fn a_forgotten_algorithm_is_pointed_out() {
    let folder = Folder::new();
    folder.verify("a7692ed2  good.index\n").ends(1, "good.index: FAILED\n").says("match with --algorithm CRC32C");
    folder.run(&["verify", "--algorithm", "CRC32C", "list"]).ends(0, "good.index: OK\n");
}

#[test]
fn a_stray_space_after_a_name_is_pointed_out() {
    let run = Folder::new().verify("c14ba763  good.index \n");
    run.ends(2, "good.index : FAILED open or read\n").says("white space at the end");
    run.says("the line fails only for the white space at its end");

    let run = Folder::new().verify("00000000  good.index \n");
    assert!(!run.stderr.contains("fails only"), "{}", run.stderr);
}

#[test]
fn a_malformed_line_is_named_and_the_others_are_still_done() {
    let folder = Folder::new();
    for (line, reason) in [
        ("c14ba76  good.index", "8 hex digits"),
        ("0c14ba763  good.index", "8 hex digits"),
        ("+14ba763  good.index", "8 hex digits"),
        ("c14ba763", "a path"),
        ("c14ba763  ", "a path"),
        ("\\c14ba763  good\\tindex", "escape"),
        ("\\c14ba763  good.index\\", "escape"),
    ] {
        let run = folder.verify(format!("\r\n{line}\r\n{ODD_FEW_CRC32}  good.index\r\n"));
        run.ends(2, "good.index: OK\n").says("\"list\": line 2: ").says(reason);
    }
}

#[test]
fn an_unreadable_file_outranks_a_mismatch() {
    let run = Folder::new().verify("none  gone.index\nnone  good.index\n");
    run.ends(2, "gone.index: FAILED open or read\ngood.index: FAILED\n").says("\"gone.index\": No such file");
}

#[test]
fn what_is_not_a_list_never_passes() {
    let folder = Folder::new();
    let utf16: Vec<_> = "\u{feff}c14ba763  good.index\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    folder.verify("").ends(2, "").says("no entries");
    folder.verify("\n# nothing\r\n").ends(2, "").says("no entries");
    folder.verify(utf16).ends(2, "").says("UTF-16");
    folder.verify("x".repeat(100_000)).ends(2, "").says("line 1: too long");
    folder.run(&["verify", "/dev/zero"]).ends(2, "").says("not a list");
    folder.run(&["verify", "."]).ends(2, "").says("Is a directory");
    folder.run(&["verify", "gone"]).ends(2, "").says("\"gone\": No such file");
}
