//! The shuffle-seal command.
