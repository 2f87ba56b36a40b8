//! `inspect` on sealed maps. The kernel's reference seals the blocks.

use shuffle_seal::reference::block::seal;

use crate::{Folder, Run, index};

const NAME: &str = "shuffle_3_159_0";
const NO_IDS: &str = "copy";

/// Partition 1 is empty, and partition 2 is longer than the command's buffer.
fn blocks() -> Vec<Vec<u8>> {
    vec![seal((3, 159, 0), b"first"), Vec::new(), seal((3, 159, 2), &[7; 70_000]), seal((3, 159, 3), b"last")]
}

fn files(name: &str, blocks: &[Vec<u8>]) -> Folder {
    let offsets = Vec::from_iter((0..=blocks.len()).map(|count| blocks[..count].concat().len() as i64));
    let folder = Folder::new();
    folder.write(format!("{name}.index"), index(&offsets));
    folder.write(format!("{name}.data"), blocks.concat());
    folder
}

fn inspect_after(name: &str, change: impl FnOnce(&mut Vec<Vec<u8>>)) -> Run {
    let mut blocks = blocks();
    change(&mut blocks);
    files(name, &blocks).run(&["inspect", &format!("{name}.index")])
}

#[test]
fn a_sealed_map_passes_without_a_checksum_file() {
    inspect_after(NAME, |_| ()).prints(0, "checksums: not found\nsealed: yes\n").prints(0, "no partition is bad");
}

#[test]
fn damage_is_traced_to_its_partition() {
    for name in [NAME, NO_IDS] {
        let run = inspect_after(name, |blocks| blocks[2][69_000] ^= 1);
        run.prints(1, "trailer's CRC").prints(1, "bad partitions: 2\n");
        let run = inspect_after(name, |blocks| blocks[0].insert(0, 0));
        run.prints(1, "not as long").prints(1, "bad partitions: 0\n");
        let run = inspect_after(name, |blocks| blocks[0].fill(0));
        run.prints(1, "does not end in a trailer").prints(1, "bad partitions: 0\n");
        inspect_after(name, |blocks| blocks[1].push(0)).prints(1, "bad partitions: 1\n");
    }
}

#[test]
fn intact_blocks_in_the_wrong_place_are_found() {
    for name in [NAME, NO_IDS] {
        let run = inspect_after(name, |blocks| blocks.swap(0, 3));
        run.prints(1, "another partition").prints(1, "bad partitions: 0, 3\n");
        let run = inspect_after(name, |blocks| blocks[0] = seal((3, 160, 0), b"first"));
        run.prints(1, "another map").prints(1, "bad partitions: 0\n");
    }
    for name in ["shuffle_3_160_0", "shuffle_4_159_0"] {
        inspect_after(name, |_| ()).prints(1, "another map").prints(1, "bad partitions: 0, 2, 3\n");
    }
}

#[test]
fn without_ids_only_intact_blocks_decide_the_tag() {
    inspect_after(NO_IDS, |_| ()).prints(0, "sealed: yes, but the file's name has no ids");
    let run = inspect_after(NO_IDS, |blocks| {
        blocks.truncate(3);
        blocks[0][5 + 3] ^= 1;
    });
    run.prints(1, "bad partitions: 0\n");
}

#[test]
fn the_map_tag_shows_a_sealed_map_whose_lengths_are_all_wrong() {
    let lengthen = |blocks: &mut Vec<Vec<u8>>| [0, 2, 3].into_iter().for_each(|at| blocks[at].insert(0, 0));
    inspect_after(NAME, lengthen).prints(1, "sealed: yes\n").prints(1, "bad partitions: 0, 2, 3\n");
    inspect_after(NO_IDS, lengthen).prints(0, "sealed: no\n");
}

#[test]
fn a_map_without_rows_is_not_called_unsealed() {
    inspect_after(NAME, |blocks| blocks.iter_mut().for_each(Vec::clear)).prints(0, "sealed: unknown");
}

#[test]
fn a_cut_data_file_is_proven_as_far_as_it_goes() {
    let mut data = blocks().concat();
    data[0] ^= 1;
    let folder = files(NAME, &blocks());
    folder.write(format!("{NAME}.data"), &data[..data.len() - 1]);
    folder.run(&["inspect", &format!("{NAME}.index")]).prints(1, "bad partitions: 0, 3\n");
}

#[test]
fn sparks_checksums_cover_the_trailers_and_are_still_compared() {
    let adler32 = |block: &Vec<u8>| {
        let (a, b) = block.iter().map(|&byte| i64::from(byte)).fold((1, 0), |(a, b), byte| (a + byte, b + a + byte));
        (b % 65_521) << 16 | (a % 65_521)
    };
    let mut checksums = Vec::from_iter(blocks().iter().map(adler32));
    let folder = files(NAME, &blocks());
    let inspect = |checksums: &[i64]| {
        folder.write(format!("{NAME}.checksum.ADLER32"), index(checksums));
        folder.run(&["inspect", &format!("{NAME}.index")])
    };
    inspect(&checksums).prints(0, "ADLER32\nsealed: yes\n");
    checksums[2] ^= 1;
    inspect(&checksums).prints(1, "Spark's checksum").prints(1, "bad partitions: 2\n");
}
