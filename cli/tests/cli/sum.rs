use std::fs;
use std::os::unix::fs::symlink;

use crate::{Folder, ODD_FEW, ODD_FEW_CRC32, Run, data, index};

#[test]
fn files_written_by_spark_have_their_known_checksums() {
    let table = fs::read_to_string(data().join("spark/expected.tsv")).unwrap();
    let mut rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    rows.sort_by_key(|row| format!("{}.index", row[0]));
    assert_eq!(rows.len(), 10);
    for (column, flags) in [(4, &[][..]), (5, &["--algorithm", "crc32c"]), (6, &["-a", "Adler32"])] {
        let expected: String = rows.iter().map(|row| format!("{}  spark/{}.index\n", row[column], row[0])).collect();
        Run::of(Folder::new().command(&["sum", "spark"]).args(flags).current_dir(data())).ends(0, &expected);
    }
}

#[test]
fn a_search_takes_index_files_in_order_and_a_named_file_may_have_any_name() {
    let folder = Folder::new();
    for name in ["top/b/2.index", "top/a.index/1.index", "top/a.data", "top/c.index.tmp"] {
        folder.write(name, index(&[0, 0]));
    }
    folder
        .run(&["sum", "top", "top/c.index.tmp"])
        .ends(0, "none  top/a.index/1.index\nnone  top/b/2.index\nnone  top/c.index.tmp\n");
}

#[test]
fn a_search_reads_linked_files_but_does_not_circle_through_linked_folders() {
    let folder = Folder::new();
    fs::create_dir(folder.path("top")).unwrap();
    symlink("../good.index", folder.path("top/link.index")).unwrap();
    symlink("..", folder.path("top/up")).unwrap();
    symlink("top", folder.path("named")).unwrap();
    folder.run(&["sum", "named"]).ends(0, &format!("{ODD_FEW_CRC32}  named/link.index\n"));
}

#[test]
fn a_dash_is_standard_input() {
    let folder = Folder::new();
    let line = format!("{ODD_FEW_CRC32}  -\n");
    folder.run_with_stdin(&["sum", "-"], "good.index").ends(0, &line);
    folder.write("list", line);
    folder.run_with_stdin(&["verify", "list"], "good.index").ends(0, "-: OK\n");
    folder.run_with_stdin(&["verify", "-"], "list").ends(2, "").says("both the list and an index");

    folder.write("-", index(ODD_FEW));
    folder.write("list", folder.run(&["sum", "./-"]).stdout);
    folder.run_with_stdin(&["verify", "-"], "list").ends(0, "./-: OK\n");
}

#[test]
fn cpu_names_the_forced_back_end_among_the_available() {
    let run = Run::of(Folder::new().command(&["cpu"]).env("SHUFFLE_SEAL_BACKEND", "portable"));
    let stdout = String::from_utf8(run.stdout).unwrap();
    let available = stdout.strip_prefix("in use: portable\navailable: ").expect(&stdout);
    assert!(available.split_whitespace().any(|name| name == "portable"), "{stdout}");
    assert_eq!(run.status, 0);
}
