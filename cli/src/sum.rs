//! `shuffle-seal sum`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shuffle_seal::{Algorithm, Source};
use walkdir::{DirEntry, WalkDir};

use crate::index_file;
use crate::list::Entry;
use crate::outcome::{Outcome, complain_about, trouble_with};

pub fn run(paths: &[PathBuf], algorithm: Algorithm, out: &mut impl Write) -> io::Result<Outcome> {
    let mut worst = Outcome::Fine;
    for path in paths {
        let is_folder = !index_file::is_stdin(path) && path.is_dir();
        worst = worst.max(if is_folder { sum_folder(path, algorithm, out)? } else { sum_file(path, algorithm, out)? });
    }
    Ok(worst)
}

/// Like `find`, this does not descend through symbolic links, so no arrangement of them makes it loop.
fn sum_folder(folder: &Path, algorithm: Algorithm, out: &mut impl Write) -> io::Result<Outcome> {
    let mut worst = None;
    for found in WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let outcome = match found {
            Ok(entry) if is_index(&entry) && index_file::is_merged(entry.path()) => {
                complain_about(entry.path(), format_args!("skipped: {}", index_file::Error::Merged));
                continue;
            }
            Ok(entry) if is_index(&entry) => sum_file(entry.path(), algorithm, out)?,
            Ok(_) => continue,
            Err(error) => match error.io_error() {
                Some(cause) => trouble_with(error.path().unwrap_or(folder), cause),
                None => trouble_with(folder, error),
            },
        };
        worst = worst.max(Some(outcome));
    }
    Ok(worst.unwrap_or_else(|| trouble_with(folder, "no .index file of a map in this folder")))
}

fn is_index(entry: &DirEntry) -> bool {
    !entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().ends_with(b".index")
}

fn sum_file(path: &Path, algorithm: Algorithm, out: &mut impl Write) -> io::Result<Outcome> {
    match index_file::read_map(path).and_then(|bytes| Ok(shuffle_seal::compute(Source::Index(&bytes), algorithm)?)) {
        Ok(checksum) => Entry { checksum, path: path.to_owned() }.write(out).map(|()| Outcome::Fine),
        Err(error) => Ok(trouble_with(path, error)),
    }
}
