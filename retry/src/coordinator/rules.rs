//! The coordinator's rules, as a state machine with no I/O, no lock and no clock: callers pass the time in.
//!
//! Public only for the simulation; it may change in any release.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use roaring::RoaringBitmap;

use super::change::{Change, Progress};
pub use super::change::{Outcome, Step, Ticket};
use crate::{Assignment, Config, Decision, Epoch, Error, ErrorKind, FailureKind, Report, Strategy, TaskState};

/// The answer to a report.
#[derive(Debug, PartialEq, Eq)]
pub enum Ruling {
    /// Tell the task now.
    Decided(Decision),
    /// [Poll](Rules::poll) until this epoch is committed, then tell the task to retry the stage.
    Await(Epoch),
}

/// What a caller that waits for an epoch must do next.
#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    /// Nothing: that epoch, or a later one, is committed.
    Ready(Assignment),
    /// Take this step, and [complete](Rules::complete) it.
    Lead(Ticket, Step),
    /// Poll again when a leader stops, or at this time, when its lease runs out.
    Wait(Duration),
}

/// Every shuffle of one application.
#[derive(Debug)]
pub struct Rules {
    config: Config,
    shuffles: HashMap<u32, Shuffle>,
    removed: RoaringBitmap,
    failed: FailedServers,
}

#[derive(Debug)]
struct Shuffle {
    /// The last commit. There is none while the shuffle is being registered.
    assignment: Option<Assignment>,
    phase: Phase,
    /// Reports that were told to fail only their task. A repeat gets that answer even in a later epoch.
    tolerated: HashSet<Report>,
    next_task_id: u64,
}

#[derive(Debug)]
enum Phase {
    /// With the failures of this epoch, by stage and task index.
    Active(HashMap<(u32, u32), Failures>),
    Changing(Change),
    Aborted(String),
}

#[derive(Debug, Default)]
struct Failures {
    count: u32,
    servers: BTreeSet<String>,
}

/// When each failed server may be assigned again.
#[derive(Debug, Default)]
struct FailedServers(BTreeMap<String, Duration>);

impl FailedServers {
    fn add(&mut self, server: &str, now: Duration, config: &Config) {
        self.0.insert(server.to_owned(), now.saturating_add(config.exclusion));
    }

    fn at(&mut self, now: Duration) -> BTreeSet<String> {
        self.0.retain(|_, until| now < *until);
        self.0.keys().cloned().collect()
    }
}

impl Rules {
    /// No shuffles yet.
    pub fn new(config: Config) -> Result<Self, Error> {
        config.validate()?;
        Ok(Self { config, shuffles: HashMap::new(), removed: RoaringBitmap::new(), failed: FailedServers::default() })
    }

    /// Starts a shuffle on its way to epoch 0, unless it is known. A removed shuffle stays removed.
    pub fn register(&mut self, shuffle: u32) {
        if !self.removed.contains(shuffle) {
            self.shuffles.entry(shuffle).or_insert_with(|| Shuffle {
                assignment: None,
                phase: Phase::Changing(Change::new(0, BTreeSet::new())),
                tolerated: HashSet::new(),
                next_task_id: 0,
            });
        }
    }

    /// Forgets a shuffle. Its id cannot be used again, since its epochs and task ids would start over.
    pub fn remove(&mut self, shuffle: u32) {
        if self.shuffles.remove(&shuffle).is_some() {
            self.removed.insert(shuffle);
        }
    }

    /// The epoch that a new task should wait for: the one under way, or else the current one.
    pub fn newest_epoch(&mut self, shuffle: u32) -> Result<Epoch, Error> {
        let state = find(&mut self.shuffles, &self.removed, shuffle)?;
        match &state.phase {
            Phase::Active(_) => Ok(state.assignment.as_ref().map_or(0, |assignment| assignment.epoch)),
            Phase::Changing(change) => Ok(change.epoch()),
            Phase::Aborted(reason) => Err(aborted(shuffle, reason)),
        }
    }

    /// The shuffle's next task attempt id.
    pub fn next_task_id(&mut self, shuffle: u32) -> Result<u32, Error> {
        let state = find(&mut self.shuffles, &self.removed, shuffle)?;
        let id = self.config.layout.task_id(state.next_task_id)?;
        state.next_task_id += 1;
        Ok(id)
    }

    /// The servers that are left out of new assignments, sorted.
    pub fn failed_servers(&mut self, now: Duration) -> Vec<String> {
        self.failed.at(now).into_iter().collect()
    }

    /// Judges a report, and starts a retry if it escalates.
    pub fn report(&mut self, report: &Report, now: Duration) -> Result<Ruling, Error> {
        let Report { shuffle, epoch, task, .. } = *report;
        let state = find(&mut self.shuffles, &self.removed, shuffle)?;
        let Some(current) = state.assignment.as_ref().map(|a| a.epoch).filter(|&current| epoch <= current) else {
            let message = format!("a report names epoch {epoch} of shuffle {shuffle}, which has not been committed");
            return Err(Error::new(ErrorKind::FutureEpoch, message));
        };
        if report.state != TaskState::Live || state.tolerated.contains(report) {
            return Ok(Ruling::Decided(Decision::FailTask));
        }
        let failures = match &mut state.phase {
            Phase::Aborted(reason) => return Err(aborted(shuffle, reason)),
            _ if epoch < current => return Ok(Ruling::Decided(Decision::RetryStage)),
            // Its blame is ignored: healthy servers refuse the old epoch by now, and dead ones will fail to advance.
            Phase::Changing(change) => return Ok(Ruling::Await(change.epoch())),
            Phase::Active(failures) => failures.entry((task.stage, task.index)).or_default(),
        };
        failures.count = failures.count.saturating_add(1);
        failures.servers.extend(report.failed_servers.iter().cloned());
        if !escalates(&self.config, report, failures.count) {
            state.tolerated.insert(report.clone());
            return Ok(Ruling::Decided(Decision::FailTask));
        }

        let blamed = std::mem::take(&mut failures.servers);
        for server in &blamed {
            self.failed.add(server, now, &self.config);
        }
        if current >= self.config.max_retries {
            let reason = format!("it failed again after {current} stage retries, the most allowed");
            return Err(state.abort(shuffle, reason));
        }
        state.phase = Phase::Changing(Change::new(current + 1, blamed));
        Ok(Ruling::Await(current + 1))
    }

    /// Tells a caller that waits for `epoch` what to do. The first to ask while nobody holds the lease leads.
    pub fn poll(&mut self, shuffle: u32, epoch: Epoch, now: Duration) -> Result<Next, Error> {
        let state = find(&mut self.shuffles, &self.removed, shuffle)?;
        if let Some(assignment) = state.assignment.as_ref().filter(|assignment| assignment.epoch >= epoch) {
            return Ok(Next::Ready(assignment.clone()));
        }
        match &mut state.phase {
            Phase::Changing(change) => match change.leased_until(now) {
                Some(until) => Ok(Next::Wait(until)),
                None => match change.pass_ticket(shuffle, &self.config, self.failed.at(now), now) {
                    Ok((ticket, step)) => Ok(Next::Lead(ticket, step)),
                    Err(reason) => Err(state.abort(shuffle, reason)),
                },
            },
            Phase::Aborted(reason) => Err(aborted(shuffle, reason)),
            Phase::Active(_) => {
                Err(Error::new(ErrorKind::FutureEpoch, format!("epoch {epoch} of shuffle {shuffle} has not begun")))
            }
        }
    }

    /// Takes the outcome of a leader's step, and returns its next one. With none, the leader has committed, given up
    /// or lost its ticket: it wakes the waiters, and polls like them.
    pub fn complete(&mut self, ticket: Ticket, outcome: Outcome, now: Duration) -> Option<Step> {
        let state = self.shuffles.get_mut(&ticket.shuffle)?;
        let Phase::Changing(change) = &mut state.phase else { return None };
        if change.epoch() != ticket.epoch {
            return None;
        }
        if let Outcome::Unreachable { server, .. } = &outcome {
            self.failed.add(server, now, &self.config);
        }
        match change.complete(ticket, outcome, &self.config, || self.failed.at(now), now) {
            Progress::Continue(step) => return Some(step),
            Progress::Stop => {}
            Progress::Abort(reason) => state.phase = Phase::Aborted(reason),
            Progress::Commit(servers) => {
                state.assignment = Some(Assignment { epoch: ticket.epoch, servers });
                state.phase = Phase::Active(HashMap::new());
            }
        }
        None
    }
}

impl Shuffle {
    fn abort(&mut self, shuffle: u32, reason: String) -> Error {
        let error = aborted(shuffle, &reason);
        self.phase = Phase::Aborted(reason);
        error
    }
}

fn escalates(config: &Config, report: &Report, failures: u32) -> bool {
    let strategy = if report.kind == FailureKind::Write { config.on_write_failure } else { config.on_fetch_failure };
    match strategy {
        Strategy::Off => false,
        Strategy::AtOnce => true,
        Strategy::AtMaxFailures => {
            report.kind == FailureKind::ChecksumMismatch
                || failures.max(report.task.attempt_number.saturating_add(1)) >= config.max_failures
        }
    }
}

fn find<'a>(
    shuffles: &'a mut HashMap<u32, Shuffle>,
    removed: &RoaringBitmap,
    id: u32,
) -> Result<&'a mut Shuffle, Error> {
    shuffles.get_mut(&id).ok_or_else(|| {
        let why = if removed.contains(id) { "has been removed" } else { "is not registered" };
        Error::new(ErrorKind::UnknownShuffle, format!("shuffle {id} {why}"))
    })
}

fn aborted(shuffle: u32, reason: &str) -> Error {
    Error::new(ErrorKind::Aborted, format!("shuffle {shuffle} is aborted: {reason}"))
}
