//! Checks that as many rows came out of a shuffle as went in, in memory for maps + readers, not maps × partitions.
//!
//! Each map says how many rows it wrote. Each reader that reaches the end of its input says what it [`Read`]: a
//! rectangle of [`Blocks`], and their rows. When a stage ends, [`settle`] adds its rectangles up. If they make the
//! whole shuffle, the counts must agree too.
//!
//! There is no state, I/O or clock here. Which reads count, and what to do about a [`Mismatch`], is the plugin's part.
//!
//! ```
//! use shuffle_seal_ledger::{Blocks, Mismatch, Read, Shuffle, Standing, settle};
//!
//! let shuffle = Shuffle { rows_by_map: &[30], partitions: 2, empty_when_planned: &[], was_rerun: false };
//! let read = |partition, rows| Read { blocks: Blocks { maps: 0..1, partitions: partition..partition + 1 }, rows };
//!
//! assert_eq!(settle(&shuffle, &[read(0, 10), read(1, 20)]), Ok(Standing::Balanced));
//! assert_eq!(settle(&shuffle, &[read(0, 10)]), Ok(Standing::Incomplete));
//! assert_eq!(settle(&shuffle, &[read(0, 10), read(1, 19)]), Err(Mismatch::Written { written: 30, read: 29 }));
//! ```
#![forbid(unsafe_code)]

mod cover;
mod facts;
mod settle;
mod spans;

pub use facts::{Blocks, Mismatch, Read, Shuffle, Standing};
pub use settle::settle;

/// A number of rows. Differences of them wrap around.
type Sum = std::num::Wrapping<u64>;
