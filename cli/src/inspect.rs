//! `shuffle-seal inspect`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use shuffle_seal_audit::{MapOutput, Sealing};

use crate::index_file;
use crate::outcome::{Outcome, trouble_with};

pub fn run(paths: &[PathBuf], folders: &[PathBuf], out: &mut impl Write) -> io::Result<Outcome> {
    let mut worst = Outcome::Fine;
    for path in paths {
        worst = worst.max(match index_file::read_map(path).map(|index| MapOutput::inspect(path, &index, folders)) {
            Ok(Ok(output)) => show(path, &output, BufWriter::new(&mut *out))?,
            Ok(Err(error)) => trouble_with(path, error),
            Err(error) => trouble_with(path, error),
        });
    }
    Ok(worst)
}

fn show(path: &Path, output: &MapOutput, mut out: impl Write) -> io::Result<Outcome> {
    writeln!(out, "index: {path:?}")?;
    match &output.data {
        Some((path, bytes)) => writeln!(out, "data: {path:?}, {bytes} bytes")?,
        None => writeln!(out, "data: not found")?,
    }
    match &output.checksums {
        Some((path, algorithm)) => writeln!(out, "checksums: {path:?}, {algorithm}")?,
        None if output.sealing.is_sealed() => writeln!(out, "checksums: not found")?,
        None => writeln!(out, "checksums: not found, so only lengths are checked")?,
    }
    let sealed = match output.sealing {
        Sealing::Sealed => "yes",
        Sealing::SealedWithoutIds => {
            "yes, but the file's name has no ids, so map tags are only compared with each other"
        }
        Sealing::Unsealed => "no",
        Sealing::Unknown => "unknown, as there is no block to read",
    };
    writeln!(out, "sealed: {sealed}")?;
    writeln!(out, "partition        offset        length")?;
    let mut bad = Vec::new();
    for (number, partition) in output.partitions().enumerate() {
        let fault = partition.fault.map(|fault| format!("  BAD: {fault}")).unwrap_or_default();
        writeln!(out, "{number:>9} {:>13} {:>13}{fault}", partition.offset, partition.length)?;
        bad.extend(partition.fault.map(|_| number));
    }
    if !bad.is_empty() {
        writeln!(out, "bad partitions: {}", bad.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))?;
    } else if !output.lacks_data() {
        writeln!(out, "no partition is bad")?;
    }
    out.flush()?;
    if output.lacks_data() {
        return Ok(trouble_with(
            path,
            "its .data file was not found; name the executor's other blockmgr folders with --folder",
        ));
    }
    Ok(if bad.is_empty() { Outcome::Fine } else { Outcome::Mismatch })
}
