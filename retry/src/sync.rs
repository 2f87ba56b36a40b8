//! The locks, atomics and clock of the coordinator and the gate: the real ones, or loom's under `--cfg loom`.

#[cfg(not(loom))]
pub(crate) use std::sync::{Condvar, Mutex, RwLock, atomic};
use std::sync::{LockResult, PoisonError};
use std::time::{Duration, Instant};

#[cfg(loom)]
pub(crate) use loom::sync::{Condvar, Mutex, RwLock, atomic};

/// Ignores poisoning. Only a host's callback can panic under one of our locks, and it sees none of the guarded data.
pub(crate) fn unpoisoned<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}

/// The time since `start`.
#[cfg(not(loom))]
pub(crate) fn elapsed(start: Instant) -> Duration {
    start.elapsed()
}

/// The model's time, which passes only when a test says so.
#[cfg(loom)]
pub(crate) fn elapsed(_start: Instant) -> Duration {
    Duration::from_secs(MODEL_SECONDS.load(atomic::Ordering::SeqCst))
}

#[cfg(loom)]
loom::lazy_static! {
    static ref MODEL_SECONDS: atomic::AtomicU64 = atomic::AtomicU64::new(0);
}

/// Lets time pass in the model.
#[cfg(loom)]
pub fn pass_time(seconds: u64) {
    MODEL_SECONDS.fetch_add(seconds, atomic::Ordering::SeqCst);
}
