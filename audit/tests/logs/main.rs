//! Audits logs that real Spark wrote. `make event-logs` writes them anew.

mod damage;
mod forms;
mod ledger;
mod shapes;

use std::fs;
use std::path::{Path, PathBuf};

use shuffle_seal_audit::{Finding, Read, Verdict, audit, audit_stream};

/// Rows written and read in each form of the log in `containers`: an RDD job and a query, each healthy and then lossy.
const FOUR_JOBS: [(u64, u64, Verdict); 4] = [HEALTHY, LOSSY, HEALTHY, LOSSY];
const HEALTHY: (u64, u64, Verdict) = (8000, 8000, Verdict::Balanced);
const LOSSY: (u64, u64, Verdict) = (8000, 6000, Verdict::Unbalanced);

fn log(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data/event-logs").join(name)
}

fn text(name: &str) -> String {
    String::from_utf8(zstd::decode_all(&fs::read(log(name)).unwrap()[..]).unwrap()).unwrap()
}

struct Findings(Vec<Finding>);

impl Findings {
    fn at(path: impl Into<PathBuf>) -> Self {
        let mut all = Vec::new();
        audit(&[path.into()], |finding| {
            all.push(finding);
            Ok(())
        })
        .unwrap();
        Self(all)
    }

    fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(audit_stream(bytes.as_ref()))
    }

    fn reads(&self) -> impl Iterator<Item = &Read> {
        self.0.iter().filter_map(|finding| if let Finding::Read(read) = finding { Some(read) } else { None })
    }

    fn totals(&self) -> Vec<(u64, u64, Verdict)> {
        self.reads().map(|read| (read.written.unwrap_or(0), read.read, read.verdict)).collect()
    }

    fn notes(&self) -> Vec<String> {
        let text =
            |finding: &Finding| if let Finding::Note(note) = finding { Some(note.problem.to_string()) } else { None };
        self.0.iter().filter_map(text).collect()
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(self.notes().iter().any(|note| note.contains(words)), "no {words:?} in {:?}", self.notes());
        self
    }
}
