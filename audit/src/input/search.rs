//! Finds the files below the paths that were given.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::layout;
use crate::finding::{Note, Problem};

#[derive(Clone, Copy)]
pub struct Found {
    /// It was named itself, so it is expected to be a log.
    pub named: bool,
    pub bytes: u64,
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn note(path: &Path, problem: Problem, is_trouble: bool) -> Note {
    Note { file: path.to_string_lossy().into_owned(), problem, is_trouble }
}

/// Each file once, however many paths lead to it. Links to folders are not entered, so none can make this loop.
pub fn files(paths: &[PathBuf]) -> (Vec<(PathBuf, Found)>, Vec<Note>) {
    let (mut files, mut notes, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for top in paths {
        if is_stdin(top) {
            files.extend(seen.insert(top.clone()).then(|| (top.clone(), Found { named: true, bytes: 0 })));
            continue;
        }
        for entry in WalkDir::new(top).sort_by_file_name() {
            let (named, path) = match entry {
                Ok(entry) => (entry.depth() == 0, entry.into_path()),
                Err(error) => {
                    let path = error.path().unwrap_or(top).to_owned();
                    let cause = error.into_io_error().unwrap_or_else(|| io::Error::other("the links form a loop"));
                    notes.push(note(&path, cause.into(), true));
                    continue;
                }
            };
            // Look before opening: to open a FIFO is to wait for a writer.
            match fs::metadata(&path) {
                Ok(metadata) if metadata.is_dir() || layout::is_companion(&path) => {}
                Ok(metadata) if !metadata.is_file() => notes.push(note(&path, Problem::NotRegular, named)),
                Ok(_) if !seen.insert(fs::canonicalize(&path).unwrap_or_else(|_| path.clone())) => {}
                Ok(metadata) => files.push((path, Found { named, bytes: metadata.len() })),
                Err(error) => notes.push(note(&path, error.into(), true)),
            }
        }
    }
    (files, notes)
}
