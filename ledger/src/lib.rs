//! Checks that what went into a shuffle is what came out, in memory for maps + readers, not maps × partitions.
//!
//! Each map attempt says what it [wrote](Ledger::wrote): a [`Sum`] of its rows. Each reader that reaches the end of its
//! input says what it [read](Ledger::read): a rectangle of [`Blocks`], and their sum. The ledger keeps an account for
//! each stage that reads the shuffle. Once the rectangles add up to the whole shuffle, the sums must too.
//!
//! There is no I/O, lock or clock here, and nothing knows what to do about a [`Finding`]: that is the plugin's part.
//!
//! ```
//! use shuffle_seal_ledger::{Attempt, Blocks, Finding, Ledger, Mismatch, Output, Read, Sum};
//!
//! let rows = |rows| Sum { rows, digest: 0 };
//! let mut ledger = Ledger::new(1, 2);
//! ledger.wrote(0, Some(Output { sum: rows(30), counts: Some(0), placement: 0 }), false);
//!
//! let attempt = Attempt { stage: 1, number: 0 };
//! ledger.begin(attempt, &[0, 1], true, None);
//! let read = |task, sum| {
//!     let blocks = Blocks { maps: 0..1, partitions: task..task + 1 };
//!     Read { attempt, task, blocks, generation: 0, sum }
//! };
//! assert_eq!(ledger.read(read(0, rows(10))), None);
//! let lost = Mismatch::Written { written: rows(30), read: rows(29) };
//! assert_eq!(ledger.read(read(1, rows(19))), Some(Finding::Unbalanced(lost)));
//! ```
#![forbid(unsafe_code)]

mod account;
mod balance;
mod cover;
mod facts;
mod ledger;
mod outputs;
mod spans;

pub use facts::{Attempt, Blocks, Finding, Mismatch, Output, Read, Rerun, Standing, Sum};
pub use ledger::Ledger;
