//! Block ids, and the formats in which Uniffle stores and sends them.

pub mod bitmap;
mod completeness;
mod filter;
mod index;
mod layout;

pub use filter::TaskFilter;
pub use index::IndexRecord;
pub use layout::{BlockLayout, BlockParts, TaskIds};
