//! `shuffle-seal verify`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use shuffle_seal::{Algorithm, Error, Source};

use crate::index_file::{self, is_stdin};
use crate::list::{self, Entries, Entry};
use crate::outcome::{Outcome, complain_about, trouble_with};

pub fn run(list: &Path, algorithm: Algorithm, quiet: bool, out: &mut impl Write) -> io::Result<Outcome> {
    let input = match open(list) {
        Ok(input) => input,
        Err(error) => return Ok(trouble_with(list, error)),
    };
    let (mut entries, mut failures, mut worst) = (0u64, 0u64, Outcome::Fine);
    for entry in Entries::new(input) {
        let outcome = match entry {
            Err(error) => trouble_with(list, error),
            Ok(entry) if is_stdin(list) && is_stdin(&entry.path) => {
                trouble_with(&entry.path, "standard input cannot hold both the list and an index")
            }
            Ok(entry) => {
                let outcome = check(&entry, algorithm);
                if outcome != Outcome::Fine && matches_once_trimmed(&entry, algorithm) {
                    complain_about(&entry.path, "the line fails only for the white space at its end: remove that");
                }
                match outcome {
                    Outcome::Fine if quiet => {}
                    Outcome::Fine => list::write_line(out, "", &entry.path, ": OK")?,
                    Outcome::Mismatch => list::write_line(out, "", &entry.path, ": FAILED")?,
                    Outcome::Trouble => list::write_line(out, "", &entry.path, ": FAILED open or read")?,
                }
                outcome
            }
        };
        entries += 1;
        failures += u64::from(outcome != Outcome::Fine);
        worst = worst.max(outcome);
    }
    if entries == 0 {
        return Ok(trouble_with(list, "the list has no entries, so nothing was verified"));
    }
    if failures > 0 {
        complain_about(list, format_args!("{failures} of {entries} entries failed"));
    }
    Ok(worst)
}

fn open(list: &Path) -> io::Result<Box<dyn BufRead>> {
    Ok(if is_stdin(list) { Box::new(io::stdin().lock()) } else { Box::new(BufReader::new(File::open(list)?)) })
}

fn matches_once_trimmed(entry: &Entry, algorithm: Algorithm) -> bool {
    let name = entry.path.as_os_str().as_bytes();
    let trimmed = Path::new(OsStr::from_bytes(name.trim_ascii_end()));
    name.last().is_some_and(u8::is_ascii_whitespace)
        && !is_stdin(trimmed)
        && index_file::read(trimmed)
            .is_ok_and(|bytes| shuffle_seal::verify(Source::Index(&bytes), algorithm, entry.checksum).is_ok())
}

fn check(entry: &Entry, algorithm: Algorithm) -> Outcome {
    let bytes = match index_file::read(&entry.path) {
        Ok(bytes) => bytes,
        Err(error) => return trouble_with(&entry.path, error),
    };
    let verify = |algorithm| shuffle_seal::verify(Source::Index(&bytes), algorithm, entry.checksum);
    match verify(algorithm) {
        Ok(()) => Outcome::Fine,
        Err(mismatch @ Error::Mismatch { .. }) => {
            // A list does not name its algorithm, and a forgotten flag should not pass for damage.
            let other = Algorithm::ALL.iter().find(|&&other| other != algorithm && verify(other).is_ok());
            let hint = other.map(|other| format!("; it does match with --algorithm {other}")).unwrap_or_default();
            complain_about(&entry.path, format_args!("{mismatch}{hint}"));
            Outcome::Mismatch
        }
        Err(error) => trouble_with(&entry.path, error),
    }
}
