//! Phase two: a thread that deletes entries in rounds, and retries those that fail.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Method;
use crate::sync::unpoisoned;
use crate::{Error, ErrorKind};

/// The pause before failed deletes are tried again doubles from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const DRAIN_ROUNDS: u32 = 3;

/// How phase two is going.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReaperStatus {
    /// Purges whose data is not yet deleted.
    pub pending: u64,
    /// Attempts to delete that have failed since the reaper was opened.
    pub failures: u64,
    /// The path and cause of the latest of those.
    pub last_failure: Option<String>,
}

pub(super) struct Worker {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    fresh: Vec<String>,
    status: ReaperStatus,
    /// Full rounds, which also retry what has failed: how many drains have asked for, have begun and have ended.
    rounds_wanted: u64,
    rounds_begun: u64,
    rounds_ended: u64,
    /// A failure of the last full round, if it had any.
    stuck: Option<Arc<Error>>,
    stopping: bool,
}

impl Worker {
    pub(super) fn start(method: Arc<dyn Method>, leftovers: Vec<String>) -> Result<Self, Error> {
        let mut worker = Self { shared: Arc::default(), thread: None };
        leftovers.into_iter().for_each(|entry| worker.enqueue(entry));
        let shared = worker.shared.clone();
        let thread = thread::Builder::new().name("shuffle-seal-reaper".into()).spawn(move || shared.run(&*method));
        worker.thread = Some(thread.map_err(|e| Error::caused(ErrorKind::Io, "start the reaper's thread", e))?);
        Ok(worker)
    }

    pub(super) fn enqueue(&self, entry: String) {
        self.shared.update(|state| {
            state.fresh.push(entry);
            state.status.pending += 1;
        });
    }

    pub(super) fn status(&self) -> ReaperStatus {
        self.shared.lock().status.clone()
    }

    pub(super) fn drain(&self) -> Result<(), Error> {
        if self.is_current_thread() {
            return Err(Error::new(ErrorKind::InvalidArgument, "a delete callback cannot wait for its own reaper"));
        }
        let mut rounds = 0;
        loop {
            let round = self.shared.update(|state| {
                state.rounds_wanted = state.rounds_begun + 1;
                state.rounds_wanted
            });
            let state = unpoisoned(self.shared.changed.wait_while(self.shared.lock(), |s| s.rounds_ended < round));
            rounds += 1;
            match &state.stuck {
                None => return Ok(()),
                Some(cause) if rounds == DRAIN_ROUNDS => {
                    return Err(Error::caused(cause.kind(), "drain the reaper", cause.clone()));
                }
                Some(_) => {}
            }
        }
    }

    fn is_current_thread(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| thread.thread().id() == thread::current().id())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.shared.update(|state| state.stopping = true);
        // A callback may drop the reaper, and a thread cannot wait for itself.
        if !self.is_current_thread()
            && let Some(thread) = self.thread.take()
        {
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        unpoisoned(self.state.lock())
    }

    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    fn run(&self, method: &dyn Method) {
        let mut failed = Vec::new();
        let mut pause = FIRST_PAUSE;
        let mut retry_at = None;
        while let Some((mut entries, full)) = self.next_round(retry_at) {
            if full {
                entries.append(&mut failed);
                retry_at = None;
            }
            let mut stuck = None;
            for entry in entries {
                if self.lock().stopping {
                    return;
                }
                if let Err(error) = self.attempt(method, &entry) {
                    stuck = Some(Arc::new(error));
                    failed.push(entry);
                }
            }
            if failed.is_empty() {
                pause = FIRST_PAUSE;
            } else if retry_at.is_none() {
                retry_at = Some(Instant::now() + pause);
                pause = LONGEST_PAUSE.min(pause * 2);
            }
            if full {
                // The old error is dropped after the lock: its source is the host's.
                let _previous = self.update(|state| {
                    state.rounds_ended += 1;
                    mem::replace(&mut state.stuck, stuck)
                });
            }
        }
    }

    /// Waits for work. Returns the new entries and whether the round is a full one, or nothing when it is time to stop.
    fn next_round(&self, retry_at: Option<Instant>) -> Option<(Vec<String>, bool)> {
        let idle =
            |state: &mut State| !state.stopping && state.fresh.is_empty() && state.rounds_wanted <= state.rounds_begun;
        let mut state = match retry_at.map(|at| at.saturating_duration_since(Instant::now())) {
            Some(pause) => unpoisoned(self.changed.wait_timeout_while(self.lock(), pause, idle)).0,
            None => unpoisoned(self.changed.wait_while(self.lock(), idle)),
        };
        let full = state.rounds_wanted > state.rounds_begun || retry_at.is_some_and(|at| at <= Instant::now());
        state.rounds_begun += u64::from(full);
        (!state.stopping).then(|| (mem::take(&mut state.fresh), full))
    }

    fn attempt(&self, method: &dyn Method, entry: &str) -> Result<(), Error> {
        // If a callback's panic ended this thread, every drain would hang.
        let result = catch_unwind(AssertUnwindSafe(|| method.delete(entry))).unwrap_or_else(|_| {
            Err(Error::new(ErrorKind::CallbackFailed, format!("cannot delete {entry:?}: the callback panicked")))
        });
        let status = &mut self.lock().status;
        match &result {
            Ok(()) => status.pending -= 1,
            Err(error) => {
                status.failures += 1;
                status.last_failure = Some(error.to_string());
            }
        }
        result
    }
}
