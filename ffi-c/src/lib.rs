//! The C ABI of shuffle-seal.
