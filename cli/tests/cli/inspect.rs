use std::fs;

use crate::{Folder, ODD_FEW, ODD_FEW_CRC32, Run, data, index};

const INDEX: &str = "30/shuffle_0_0_0.index";
const DATA: &str = "0c/shuffle_0_0_0.data";
const ALGORITHMS: [&str; 3] = ["ADLER32", "CRC32", "CRC32C"];

/// A map's files as Spark wrote them. Its partitions have 60, 0, 64, 64 and 64 bytes.
fn map_output(algorithm: &str) -> Folder {
    let (folder, top) = (Folder::new(), data().join("map-outputs").join(algorithm));
    for entry in walkdir::WalkDir::new(&top).min_depth(2) {
        let path = entry.unwrap().into_path();
        folder.write(path.strip_prefix(&top).unwrap().to_str().unwrap(), fs::read(&path).unwrap());
    }
    folder
}

fn inspect_after(algorithm: &str, file: &str, damage: impl FnOnce(&mut Vec<u8>)) -> Run {
    let folder = map_output(algorithm);
    let mut bytes = fs::read(folder.path(file)).unwrap();
    damage(&mut bytes);
    folder.write(file, bytes);
    folder.run(&["inspect", INDEX])
}

#[test]
fn sparks_own_files_pass_under_each_algorithm() {
    for algorithm in ALGORITHMS {
        map_output(algorithm)
            .run(&["inspect", INDEX])
            .prints(0, &format!("\", {algorithm}\n"))
            .prints(0, "sealed: no\n")
            .prints(0, "        1            60             0\n        2            60            64\n")
            .prints(0, "no partition is bad");
    }
}

#[test]
fn a_flipped_bit_is_traced_to_its_partition() {
    for algorithm in ALGORITHMS {
        inspect_after(algorithm, DATA, |bytes| bytes[124] ^= 1).prints(1, "checksum").prints(1, "bad partitions: 3\n");
    }
}

#[test]
fn a_data_file_of_another_length_is_found() {
    inspect_after("CRC32", DATA, |bytes| bytes.truncate(187)).prints(1, "bad partitions: 3, 4\n");
    inspect_after("CRC32", DATA, Vec::clear).prints(1, "bad partitions: 0, 2, 3, 4\n");
    inspect_after("CRC32", DATA, |bytes| bytes.push(0)).prints(1, "the data file goes on after it");
}

#[test]
fn damaged_offsets_are_found() {
    let run = inspect_after("CRC32", INDEX, |bytes| *bytes = index(&[0, 60, 60, i64::MIN, 188, 252]));
    run.prints(1, "out of order").prints(1, "bad partitions: 2, 3\n");
    inspect_after("CRC32", INDEX, |bytes| bytes.truncate(40)).ends(2, "").says("the index has 4 partitions");
}

#[test]
fn the_data_file_may_be_on_another_disk() {
    let folder = map_output("CRC32");
    folder.write(format!("other/{DATA}"), fs::read(folder.path(DATA)).unwrap());
    fs::remove_file(folder.path(DATA)).unwrap();
    folder.run(&["inspect", INDEX]).prints(2, "data: not found").says("--folder");
    folder.run(&["inspect", "--folder", "other", INDEX]).prints(0, "no partition is bad");
}

#[test]
fn without_a_checksum_file_lengths_are_still_checked() {
    let folder = Folder::new();
    folder.write("good.data", [0; 29]);
    folder.run(&["inspect", "good.index"]).prints(1, "only lengths are checked").prints(1, "bad partitions: 3\n");
}

#[test]
fn the_index_of_a_merged_partition_is_not_taken_for_a_maps() {
    const MERGED: &str = "shuffleMerged_app-1_0_0_7.index";
    let folder = Folder::new();
    folder.write(MERGED, index(ODD_FEW));
    for command in ["sum", "inspect"] {
        folder.run(&[command, MERGED]).ends(2, "").says("push-based shuffle");
    }
    folder.run(&["sum", "."]).ends(0, &format!("{ODD_FEW_CRC32}  ./good.index\n")).says("skipped: not a map's index");
    // Release 0.1 put such files into its lists.
    folder.verify(format!("{ODD_FEW_CRC32}  {MERGED}\n")).ends(0, &format!("{MERGED}: OK\n"));
}
