//! The C ABI: argument checks and type conversions over the `shuffle-seal` crates, and no logic of its own.
//!
//! Every entry point runs its body inside `result::guard`, and reaches the caller's memory through `pointer`.
//! Doc comments on public items become `include/shuffle_seal.h` (`make header`), so they address C programmers.

#![allow(non_camel_case_types, reason = "types carry their C names")]
#![allow(clippy::missing_safety_doc, reason = "the header's preamble states the pointer contract once")]

pub mod checksum;
mod output;
mod pointer;
pub mod result;
pub mod retry;
pub mod stamp;
pub mod trailer;
