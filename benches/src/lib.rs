//! Benchmarks of shuffle-seal.
