//! The kernel's tests, in one binary so that they are linked, and emulated, once.

mod inputs;
mod known_answers;
