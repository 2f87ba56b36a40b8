//! The driver's side: a blocking layer that runs the [`rules`] under a lock, and the host's callbacks outside it.

mod change;
mod config;
mod message;
pub mod rules;

use std::time::{Duration, Instant};

pub use config::{Config, Strategy};
pub use message::{Assignment, Decision, FailureKind, Report, Server, Task, TaskState};
use rules::{Next, Outcome, Rules, Ruling, Step, Ticket};

use crate::sync::{self, Condvar, Mutex, unpoisoned};
use crate::{Epoch, Error, ErrorKind, HostError};

/// What a leader needs from the driver. `epoch` is always the new one.
///
/// Callbacks run on the leading caller's thread with no lock held. Any of them may be repeated, and may still be
/// running after its lease has run out and another leader has committed.
pub trait Host: Send + Sync {
    /// Unregisters all map outputs of the shuffle. Not called for epoch 0. A late call costs a rerun of the maps that
    /// have finished since, unless it spares the statuses of `epoch` and later.
    fn unregister_map_outputs(&self, shuffle: u32, epoch: Epoch) -> Result<(), HostError>;

    /// Proposes servers, other than those `excluded`. It must not publish them: only a commit makes an assignment.
    fn assign(&self, shuffle: u32, epoch: Epoch, excluded: &[String]) -> Result<Vec<String>, HostError>;

    /// Has the server call [`Gate::advance`](crate::Gate::advance), and returns the incarnation id. On an error the
    /// server is left out. It should give up well within [`Config::lease`].
    fn advance(&self, shuffle: u32, epoch: Epoch, server: &str) -> Result<u64, HostError>;
}

/// Decides when a shuffle's map stage is rerun, and moves the shuffle to its next epoch exactly once.
///
/// It has no thread of its own: of the callers that need an epoch, the first leads and the others wait. Those calls
/// share these errors:
///
/// - [`ErrorKind::UnknownShuffle`], also if the shuffle is removed meanwhile.
/// - [`ErrorKind::Aborted`]: fail the job.
/// - [`ErrorKind::CallbackFailed`] for a leader, and [`ErrorKind::TimedOut`] for a waiter. The retry stays open, and
///   the call can be repeated.
pub struct Coordinator {
    rules: Mutex<Rules>,
    /// Signalled when a leader stops, or a shuffle is removed.
    changed: Condvar,
    host: Box<dyn Host>,
    wait: Duration,
    start: Instant,
}

impl Coordinator {
    /// A coordinator for one application.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidArgument`] for a bad setting, or for stage retry without unique task attempt ids.
    pub fn new(config: Config, host: impl Host + 'static) -> Result<Self, Error> {
        Ok(Self {
            wait: config.wait,
            rules: Mutex::new(Rules::new(config)?),
            changed: Condvar::new(),
            host: Box::new(host),
            start: Instant::now(),
        })
    }

    /// Assigns servers to a new shuffle and advances them to epoch 0. For a known shuffle it is
    /// [`assignment`](Self::assignment).
    pub fn register(&self, shuffle: u32) -> Result<Assignment, Error> {
        self.with_rules(|rules, _| rules.register(shuffle));
        self.assignment(shuffle)
    }

    /// The assignment for a task that starts now. If a retry is under way, this waits for it.
    pub fn assignment(&self, shuffle: u32) -> Result<Assignment, Error> {
        let epoch = self.with_rules(|rules, _| rules.newest_epoch(shuffle))?;
        self.reach(shuffle, epoch)
    }

    /// Takes a write or fetch failure, and says what the task must do. When that is [`Decision::RetryStage`], the old
    /// map outputs are unregistered and the new assignment is committed.
    ///
    /// # Errors
    /// [`ErrorKind::FutureEpoch`], or one of the [shared errors](Self).
    pub fn report_and_reassign(&self, report: &Report) -> Result<Decision, Error> {
        match self.with_rules(|rules, now| rules.report(report, now))? {
            Ruling::Decided(decision) => Ok(decision),
            Ruling::Await(epoch) => self.reach(report.shuffle, epoch).map(|_| Decision::RetryStage),
        }
    }

    /// A task attempt id that the shuffle has not used in any epoch: see [`TaskIds::Counter`](crate::TaskIds::Counter).
    ///
    /// # Errors
    /// [`ErrorKind::UnknownShuffle`], or [`ErrorKind::IdOverflow`] when [`Config::layout`] has no more.
    pub fn next_task_id(&self, shuffle: u32) -> Result<u32, Error> {
        self.with_rules(|rules, _| rules.next_task_id(shuffle))
    }

    /// The servers that are left out of new assignments, sorted.
    pub fn failed_servers(&self) -> Vec<String> {
        self.with_rules(|rules, now| rules.failed_servers(now))
    }

    /// Forgets a shuffle for good, and releases its waiters. Removing an unknown shuffle does nothing.
    pub fn remove(&self, shuffle: u32) {
        self.with_rules(|rules, _| rules.remove(shuffle));
        self.changed.notify_all();
    }

    /// Reads the clock under the lock, so that the rules never see time run backwards.
    fn with_rules<T>(&self, action: impl FnOnce(&mut Rules, Duration) -> T) -> T {
        let mut rules = unpoisoned(self.rules.lock());
        action(&mut rules, sync::elapsed(self.start))
    }

    /// Leads or waits until `epoch` is committed.
    fn reach(&self, shuffle: u32, epoch: Epoch) -> Result<Assignment, Error> {
        let mut rules = unpoisoned(self.rules.lock());
        let deadline = sync::elapsed(self.start).saturating_add(self.wait);
        loop {
            let now = sync::elapsed(self.start);
            match rules.poll(shuffle, epoch, now)? {
                Next::Ready(assignment) => return Ok(assignment),
                Next::Lead(ticket, step) => {
                    drop(rules);
                    let led = self.lead(ticket, step);
                    self.changed.notify_all();
                    led?;
                    rules = unpoisoned(self.rules.lock());
                }
                Next::Wait(_) if now >= deadline => {
                    let message = format!("shuffle {shuffle} did not reach epoch {epoch} within {:?}", self.wait);
                    return Err(Error::new(ErrorKind::TimedOut, message));
                }
                Next::Wait(until) => rules = unpoisoned(self.changed.wait_timeout(rules, until.min(deadline) - now)).0,
            }
        }
    }

    fn lead(&self, ticket: Ticket, first: Step) -> Result<(), Error> {
        let mut next = Some(first);
        while let Some(step) = next {
            let result = self.perform(ticket, step);
            let outcome = result.as_ref().map_or_else(|error| Outcome::Failed(error.to_string()), Outcome::clone);
            next = self.with_rules(|rules, now| rules.complete(ticket, outcome, now));
            result?;
        }
        Ok(())
    }

    fn perform(&self, Ticket { shuffle, epoch, .. }: Ticket, step: Step) -> Result<Outcome, Error> {
        let (action, result) = match step {
            Step::UnregisterOutputs => {
                let result = self.host.unregister_map_outputs(shuffle, epoch);
                ("unregister the map outputs of", result.map(|()| Outcome::Unregistered))
            }
            Step::Assign(excluded) => {
                ("assign servers to", self.host.assign(shuffle, epoch, &excluded).map(Outcome::Assigned))
            }
            Step::Advance(server) => {
                return Ok(match self.host.advance(shuffle, epoch, &server) {
                    Ok(incarnation) => Outcome::Advanced(Server { id: server, incarnation }),
                    Err(cause) => Outcome::Unreachable { server, cause: cause.to_string() },
                });
            }
        };
        result.map_err(|e| Error::caused(ErrorKind::CallbackFailed, format_args!("{action} shuffle {shuffle}"), e))
    }
}
