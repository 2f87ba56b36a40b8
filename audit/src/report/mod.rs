//! Findings, written out and added up.

mod json;
mod text;
mod words;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;

use crate::finding::{Finding, Identity, Problem, Reason, Verdict};

/// Unbalanced reads and incidents are held back, so that they stand beside the summary. This much is, at most.
const MAX_HELD_BYTES: usize = 1 << 20;
const MAX_LISTED_APPLICATIONS: usize = 20;

/// Whom a [`Report`] is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A line for each unknown read, then the unbalanced ones and the incidents in full, then the summary.
    Text,
    /// One object a line, for every finding and for the summary.
    Json,
}

/// Writes findings as they come. Nothing from a log reaches the output in a form that a terminal would act on.
pub struct Report<W> {
    out: W,
    format: Format,
    held: Vec<u8>,
    summary: Summary,
}

#[derive(Default, Serialize)]
struct Summary {
    applications: u64,
    unprotected: u64,
    #[serde(skip)]
    first_unprotected: Vec<Arc<Identity>>,
    incidents: u64,
    skipped: u64,
    damaged: u64,
    balanced: u64,
    unbalanced: u64,
    unknown: u64,
    #[serde(skip)]
    reasons: BTreeMap<Reason, u64>,
}

impl Summary {
    fn add(&mut self, finding: &Finding) {
        match finding {
            Finding::Read(read) => match read.verdict {
                Verdict::Balanced => self.balanced += 1,
                Verdict::Unbalanced => self.unbalanced += 1,
                Verdict::Unknown(reason) => {
                    self.unknown += 1;
                    *self.reasons.entry(reason).or_default() += 1;
                }
            },
            Finding::Incident(_) => self.incidents += 1,
            Finding::Application(application) => {
                self.applications += 1;
                self.unprotected += u64::from(!application.protected);
                if !application.protected && self.first_unprotected.len() < MAX_LISTED_APPLICATIONS {
                    self.first_unprotected.push(application.of.clone());
                }
            }
            Finding::Note(note) => match note.problem {
                Problem::NotALog | Problem::Empty | Problem::NotRegular => self.skipped += 1,
                Problem::CutOff { .. } | Problem::NoLogs => {}
                _ => self.damaged += 1,
            },
            Finding::Progress { .. } => {}
        }
    }
}

impl<W: Write> Report<W> {
    /// A report that has written nothing yet.
    pub fn new(out: W, format: Format) -> Self {
        Self { out, format, held: Vec::new(), summary: Summary::default() }
    }

    /// Writes or holds one finding. As text, a note is only counted: it belongs on standard error.
    pub fn add(&mut self, finding: &Finding) -> io::Result<()> {
        self.summary.add(finding);
        let out = &mut self.out;
        match (self.format, finding) {
            (Format::Json, Finding::Read(read)) => json::write(out, "read", read)?,
            (Format::Json, Finding::Incident(incident)) => json::write(out, "incident", incident)?,
            (Format::Json, Finding::Application(application)) => json::write(out, "application", application)?,
            (Format::Json, Finding::Note(note)) => {
                let problem = note.problem.to_string();
                json::write(
                    out,
                    "note",
                    serde_json::json!({"file": note.file, "problem": problem, "trouble": note.is_trouble}),
                )?;
            }
            (Format::Text, Finding::Read(read)) => match read.verdict {
                Verdict::Balanced => {}
                Verdict::Unbalanced => text::unbalanced(&mut self.held, read)?,
                Verdict::Unknown(reason) => text::unknown(out, read, reason)?,
            },
            (Format::Text, Finding::Incident(incident)) => text::incident(&mut self.held, incident)?,
            _ => {}
        }
        if self.held.len() > MAX_HELD_BYTES {
            self.out.write_all(&std::mem::take(&mut self.held))?;
        }
        Ok(())
    }

    /// Writes what was held back, and the summary.
    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(&self.held)?;
        match self.format {
            Format::Text => text::summary(&mut self.out, &self.summary)?,
            Format::Json => json::write(&mut self.out, "summary", &self.summary)?,
        }
        self.out.flush()
    }
}
