//! The ledger's rules, against a model that lists every block.

mod model;
mod properties;
mod scale;
