//! From paths to findings: files, folders, zips and standard input, on all cores.

mod blocks;
mod codec;
mod file;
mod layout;
mod lines;
mod search;

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;

use zip::ZipArchive;

use self::layout::Log;
use self::search::{Found, is_stdin, note};
use crate::finding::{Finding, Problem};
use crate::rules::Auditor;

/// Room to parse a plan at the limit of nesting. Only what is used of it takes memory.
const STACK_BYTES: usize = 64 << 20;
const PROGRESS_STEP: u64 = 1 << 20;

/// Judges the event logs at these paths: files, folders, zips, or `-` for standard input.
///
/// Logs are read side by side, one on each core, and the sink is called from those threads in turn. Whatever is wrong
/// with an input becomes a [`Finding::Note`].
///
/// # Errors
///
/// If the sink fails, which ends the audit, or if no thread can be started.
pub fn audit(paths: &[PathBuf], sink: impl FnMut(Finding) -> io::Result<()> + Send) -> io::Result<()> {
    let (files, notes) = search::files(paths);
    let run = Run::new(sink, files.iter().map(|(_, found)| found.bytes).sum());
    notes.into_iter().try_for_each(|note| run.emit(Finding::Note(note)))?;

    let logs = layout::logs(files);
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(logs.len());
    let queue = Mutex::new(logs.into_iter());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || std::iter::from_fn(next).try_for_each(|log| run.log_on_disk(&log));
    thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let workers: Vec<_> = (0..threads).map(start).collect::<io::Result<_>>()?;
        workers.into_iter().try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;

    if !run.has_result.load(Relaxed) {
        paths.iter().try_for_each(|path| run.emit(Finding::Note(note(path, Problem::NoLogs, true))))?;
    }
    Ok(())
}

/// Judges one log, in any codec, on this thread. For tests and fuzzing.
pub fn audit_stream(input: impl Read) -> Vec<Finding> {
    let mut findings = Vec::new();
    let sink = |finding| {
        findings.push(finding);
        Ok(())
    };
    let log = Log { path: "-".into(), parts: vec![("-".into(), ())], missing: None };
    let mut input = Some(input);
    let run = Run::new(sink, 0);
    let done = run.log(&log, |path, (), auditor| input.take().map_or(Ok(()), |it| run.part(path, true, it, auditor)));
    done.expect("this sink cannot fail");
    findings
}

struct Run<S> {
    sink: Mutex<S>,
    done: AtomicU64,
    total: u64,
    /// An application has been judged, or the reason why not has been given.
    has_result: AtomicBool,
}

/// Reports how much has been read through it.
struct Metered<'a, R, S>(R, &'a Run<S>);

impl<R: Read, S: FnMut(Finding) -> io::Result<()>> Read for Metered<'_, R, S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(input, run) = self;
        let count = input.read(buffer)?;
        let done = run.done.fetch_add(count as u64, Relaxed) + count as u64;
        if done % PROGRESS_STEP < count as u64 {
            // If the sink has failed, it does so again with the next finding, and is not taken for this file's fault.
            let _ = run.emit(Finding::Progress { done, total: run.total });
        }
        Ok(count)
    }
}

impl<R: Seek, S> Seek for Metered<'_, R, S> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

impl<S: FnMut(Finding) -> io::Result<()>> Run<S> {
    fn new(sink: S, total: u64) -> Self {
        Self { sink: Mutex::new(sink), done: AtomicU64::new(0), total, has_result: AtomicBool::new(false) }
    }

    fn emit(&self, finding: Finding) -> io::Result<()> {
        if matches!(&finding, Finding::Application(_)) || matches!(&finding, Finding::Note(note) if note.is_trouble) {
            self.has_result.store(true, Relaxed);
        }
        self.sink.lock().unwrap_or_else(PoisonError::into_inner)(finding)
    }

    fn complain(&self, path: &Path, error: impl Into<io::Error>) -> io::Result<()> {
        self.emit(Finding::Note(note(path, error.into().into(), true)))
    }

    fn log<T>(&self, log: &Log<T>, mut read: impl FnMut(&Path, &T, &mut Auditor) -> io::Result<()>) -> io::Result<()> {
        if let Some(part) = log.missing {
            self.emit(Finding::Note(note(&log.path, Problem::PartMissing(part), true)))?;
        }
        let mut auditor = Auditor::new(&log.path.to_string_lossy());
        log.parts.iter().try_for_each(|(path, handle)| read(path, handle, &mut auditor))?;
        auditor.finish();
        auditor.findings.into_iter().try_for_each(|finding| self.emit(finding))
    }

    fn part(&self, path: &Path, named: bool, input: impl Read, auditor: &mut Auditor) -> io::Result<()> {
        file::feed(input, auditor, &mut |finding| self.emit(finding))?.into_iter().try_for_each(|problem| {
            let is_trouble = match problem {
                Problem::CutOff { .. } | Problem::Empty => false,
                Problem::NotALog => named,
                _ => true,
            };
            self.emit(Finding::Note(note(path, problem, is_trouble)))
        })
    }

    fn log_on_disk(&self, log: &Log<Found>) -> io::Result<()> {
        self.log(log, |path, found, auditor| {
            let input = if is_stdin(path) { codec::peek(io::stdin()) } else { File::open(path).and_then(codec::peek) };
            match input {
                Ok((start, all)) if start.starts_with(b"PK\x03\x04") => match seekable(path, all) {
                    Ok(file) => self.zip(path, file),
                    Err(error) => self.complain(path, error),
                },
                Ok((_, all)) => self.part(path, found.named, Metered(all, self), auditor),
                Err(error) => self.complain(path, error),
            }
        })
    }

    fn zip(&self, path: &Path, file: File) -> io::Result<()> {
        let mut archive = match ZipArchive::new(BufReader::new(Metered(file, self))) {
            Ok(archive) => archive,
            Err(error) => return self.complain(path, error),
        };
        let entries = archive.file_names().enumerate().filter_map(|(index, name)| {
            let name = name.ok().filter(|name| !name.ends_with('/'))?;
            Some((path.join(name.trim_start_matches('/')), index)).filter(|(path, _)| !layout::is_companion(path))
        });
        layout::logs(entries.collect()).iter().try_for_each(|log| {
            self.log(log, |path, &index, auditor| match archive.by_index(index) {
                Ok(entry) => self.part(path, false, entry, auditor),
                Err(error) => self.complain(path, error),
            })
        })
    }
}

/// A zip's table of contents is at its end, so one on standard input goes through a temporary file.
fn seekable(path: &Path, mut contents: impl Read) -> io::Result<File> {
    if !is_stdin(path) {
        return File::open(path);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut contents, &mut copy).map(|_| copy)
}
