//! Finds, in Spark's event logs, the shuffles whose rows did not all arrive.
//!
//! A log says how many rows each task wrote to a shuffle and how many it read. In a healthy job the two totals often
//! differ: a `LIMIT` stops early, a reused exchange is read twice, a cached partition is not read at all. So each
//! reading stage is added up by itself. Its RDDs say how often it reads each shuffle, and its SQL plan says whether
//! the readers had to run to the end. Totals that differ are [unbalanced](Verdict::Unbalanced) only where no healthy
//! job could have produced them, and otherwise [unknown](Verdict::Unknown).
//!
//! [`audit`] takes files, folders and zips, and hands over each [`Finding`] as it is made. A [`Report`] puts them into
//! words or JSON. [`MapOutput`] is the step after: it checks the files of one map.
//!
//! ```
//! use shuffle_seal_audit::{Finding, Verdict, audit};
//!
//! let mut lost = Vec::new();
//! audit(&["../tests/data/event-logs/containers/app.zip".into()], |finding| {
//!     if let Finding::Read(read) = finding
//!         && read.verdict == Verdict::Unbalanced
//!     {
//!         lost.push((read.written, read.read));
//!     }
//!     Ok(())
//! })?;
//! assert_eq!(lost, [(Some(8000), 6000); 2]);
//! # std::io::Result::Ok(())
//! ```
#![forbid(unsafe_code)]

mod event;
mod finding;
mod input;
mod map_output;
mod report;
mod rules;

pub use finding::{Application, Finding, Identity, Incident, Note, Problem, Read, Reason, Verdict};
pub use input::audit;
#[doc(hidden)]
pub use input::audit_stream;
pub use map_output::{Fault, MapOutput, MapOutputError, Partition, Sealing};
pub use report::{Format, Report};
