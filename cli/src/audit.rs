//! `shuffle-seal audit`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use shuffle_seal_audit::{Finding, Format, Report, Verdict};

use crate::outcome::{Outcome, complain_about};
use crate::progress::Progress;

pub fn run(paths: &[PathBuf], format: Format) -> io::Result<Outcome> {
    let on_terminal = io::stdout().is_terminal();
    let out: Box<dyn Write + Send> =
        if on_terminal { Box::new(io::stdout()) } else { Box::new(BufWriter::new(io::stdout())) };
    let mut report = Report::new(out, format);
    let mut progress = Progress::new();
    let mut worst = Outcome::Fine;
    let done = shuffle_seal_audit::audit(paths, |finding| {
        match &finding {
            Finding::Progress { done, total } => progress.show(*done, *total),
            Finding::Note(note) => {
                progress.clear();
                complain_about(Path::new(&note.file), &note.problem);
                worst = worst.max(if note.is_trouble { Outcome::Trouble } else { Outcome::Fine });
            }
            Finding::Read(read) if read.verdict == Verdict::Unbalanced => worst = worst.max(Outcome::Mismatch),
            _ => {}
        }
        let is_silent = match &finding {
            Finding::Progress { .. } => true,
            Finding::Read(read) => format == Format::Text && read.verdict == Verdict::Balanced,
            _ => false,
        };
        if on_terminal && !is_silent {
            progress.clear();
        }
        report.add(&finding)
    });
    progress.clear();
    done.and_then(|()| report.finish()).map(|()| worst)
}
