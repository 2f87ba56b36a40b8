//! What the checksum is measured on, and against.

pub mod baselines;
pub mod grid;
