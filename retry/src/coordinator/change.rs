//! One shuffle's move to a new epoch: who leads, until when, and which step comes next.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use crate::{Config, Epoch, Proposal, Server};

/// A leader gives up after this many proposals that fail only through servers that have failed it before.
const MAX_REPEATS: u32 = 2;
/// And after this many in all, should a host have no end of dead servers.
const MAX_PROPOSALS: u32 = 256;

/// One leader's right to move a shuffle to an epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    /// The shuffle id.
    pub shuffle: u32,
    /// The new epoch.
    pub epoch: Epoch,
    turn: u32,
}

/// A call that the leader must make to the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Unregister the map outputs of older epochs.
    UnregisterOutputs,
    /// Choose servers, other than these.
    Assign(Vec<String>),
    /// Advance this server.
    Advance(String),
}

/// How a [`Step`] went.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The map outputs are unregistered.
    Unregistered,
    /// The host chose these servers.
    Assigned(Vec<String>),
    /// The host proposed this, and its ranges are valid.
    Proposed(Proposal),
    /// The server is at the new epoch.
    Advanced(Server),
    /// The server could not be advanced.
    Unreachable {
        /// Its id.
        server: String,
        /// Why not.
        cause: String,
    },
    /// Unregistering or choosing failed, with this message.
    Failed(String),
}

pub(super) enum Progress {
    Continue(Step),
    /// This leader is out, and the change waits for another.
    Stop,
    Commit(Vec<Server>, Proposal),
    Abort(String),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FirstStep {
    UnregisterOutputs,
    /// No task has written, so there are no outputs, and Spark may not even know the shuffle yet.
    Assign,
}

#[derive(Debug)]
pub(super) struct Change {
    epoch: Epoch,
    first: FirstStep,
    /// Servers that this epoch must avoid, however short the exclusion that other shuffles observe.
    blamed: BTreeSet<String>,
    /// How many tickets have been issued; only the last is valid.
    turn: u32,
    lease: Option<Lease>,
    /// The latest thing to go wrong, for the message of an abort.
    setback: Option<String>,
}

#[derive(Debug, Default)]
struct Lease {
    until: Duration,
    to_advance: VecDeque<String>,
    advanced: Vec<Server>,
    /// What is being advanced, if it must commit whole.
    proposal: Option<Proposal>,
    /// The servers that have cost this leader a proposal.
    spoilers: BTreeSet<String>,
    spoiled: u32,
    repeats: u32,
}

impl Change {
    pub(super) fn new(epoch: Epoch, first: FirstStep, blamed: BTreeSet<String>) -> Self {
        Self { epoch, first, blamed, turn: 0, lease: None, setback: None }
    }

    pub(super) fn epoch(&self) -> Epoch {
        self.epoch
    }

    pub(super) fn pardon(&mut self, server: &str) {
        self.blamed.remove(server);
    }

    pub(super) fn leased_until(&self, now: Duration) -> Option<Duration> {
        self.lease.as_ref().map(|lease| lease.until).filter(|&until| now < until)
    }

    /// Makes the caller the leader, or gives the reason to abort. A new leader starts over, as each step can be
    /// repeated.
    pub(super) fn pass_ticket(
        &mut self,
        shuffle: u32,
        config: &Config,
        failed: BTreeSet<String>,
        now: Duration,
    ) -> Result<(Ticket, Step), String> {
        if self.lease.is_some() {
            self.setback = Some(format!("a callback outlasted the lease of {:?}", config.lease));
        }
        if self.turn >= config.max_leaders {
            return Err(self.explain(format!("{} leaders failed to reach epoch {}", self.turn, self.epoch)));
        }
        self.turn += 1;
        let until = now.saturating_add(config.lease);
        self.lease = Some(Lease { until, ..Lease::default() });
        let step = match self.first {
            FirstStep::UnregisterOutputs => Step::UnregisterOutputs,
            FirstStep::Assign => self.assign(failed),
        };
        Ok((Ticket { shuffle, epoch: self.epoch, turn: self.turn }, step))
    }

    pub(super) fn complete(
        &mut self,
        ticket: Ticket,
        outcome: Outcome,
        config: &Config,
        mut failed: impl FnMut() -> BTreeSet<String>,
        now: Duration,
    ) -> Progress {
        // Also from a leader that has lost its ticket: a hung server may be what cost it the lease.
        if let Outcome::Unreachable { server, cause } = &outcome {
            self.blamed.insert(server.clone());
            self.setback = Some(format!("cannot advance server {server:?}: {cause}"));
        }
        if let Outcome::Proposed(proposal) = &outcome {
            self.blamed.extend(proposal.dead_servers.iter().cloned());
        }
        let Some(mut lease) = self.lease.take_if(|lease| ticket.turn == self.turn && now < lease.until) else {
            return Progress::Stop;
        };
        lease.until = now.saturating_add(config.lease);
        match outcome {
            Outcome::Failed(message) => {
                self.setback = Some(message);
                return Progress::Stop;
            }
            Outcome::Unregistered => {
                self.lease = Some(lease);
                return Progress::Continue(self.assign(failed()));
            }
            Outcome::Assigned(chosen) => {
                // The host is not trusted to have left out the excluded servers, or repeats.
                let excluded = &self.blamed | &failed();
                let mut taken = excluded.clone();
                lease.to_advance = chosen.into_iter().filter(|server| taken.insert(server.clone())).collect();
                if lease.to_advance.is_empty() {
                    let reason = format!("no server is left for epoch {}, with {excluded:?} excluded", self.epoch);
                    return Progress::Abort(self.explain(reason));
                }
            }
            Outcome::Proposed(proposal) => {
                let excluded = &self.blamed | &failed();
                let servers = proposal.servers();
                if servers.is_empty() {
                    // With news of a dead server, the host may do better next time.
                    if proposal.dead_servers.iter().all(|server| lease.spoilers.contains(server)) {
                        return self.too_few(&excluded);
                    }
                    return self.propose_again(lease, proposal.dead_servers, excluded);
                }
                lease.to_advance = servers.into_iter().map(str::to_owned).collect();
                lease.proposal = Some(proposal);
                if let Some(server) = lease.to_advance.iter().find(|&server| excluded.contains(server)) {
                    self.setback = Some(format!("the host proposed the excluded server {server:?}"));
                }
            }
            Outcome::Advanced(server) => lease.advanced.push(server),
            Outcome::Unreachable { server, .. } if lease.proposal.is_some() => {
                let excluded = &self.blamed | &failed();
                return self.propose_again(lease, vec![server], excluded);
            }
            Outcome::Unreachable { .. } => {}
        }
        // After every step, since another shuffle may have found a server dead meanwhile.
        if lease.proposal.is_some() {
            let excluded = &self.blamed | &failed();
            let servers = lease.advanced.iter().map(|server| &server.id).chain(&lease.to_advance);
            let spoilers: Vec<_> = servers.filter(|&server| excluded.contains(server)).cloned().collect();
            if !spoilers.is_empty() {
                return self.propose_again(lease, spoilers, excluded);
            }
        }
        match lease.to_advance.pop_front() {
            Some(server) => {
                self.lease = Some(lease);
                Progress::Continue(Step::Advance(server))
            }
            // None of the chosen servers answered, but the host may have others.
            None if lease.advanced.is_empty() => Progress::Stop,
            None => Progress::Commit(lease.advanced, lease.proposal.unwrap_or_default()),
        }
    }

    /// Drops a proposal that would have a hole where `spoilers` are. The leader keeps its ticket.
    fn propose_again(&mut self, mut lease: Lease, spoilers: Vec<String>, excluded: BTreeSet<String>) -> Progress {
        let known = lease.spoilers.len();
        lease.spoilers.extend(spoilers);
        lease.repeats += u32::from(lease.spoilers.len() == known);
        lease.spoiled += 1;
        if lease.repeats >= MAX_REPEATS {
            return self.too_few(&excluded);
        }
        if lease.spoiled >= MAX_PROPOSALS {
            return Progress::Abort(self.explain(format!("{MAX_PROPOSALS} proposals for epoch {} failed", self.epoch)));
        }
        self.lease = Some(Lease { to_advance: VecDeque::new(), advanced: Vec::new(), proposal: None, ..lease });
        Progress::Continue(Step::Assign(excluded.into_iter().collect()))
    }

    fn too_few(&self, excluded: &BTreeSet<String>) -> Progress {
        let reason = format!("too few servers are left for epoch {}, with {excluded:?} excluded", self.epoch);
        Progress::Abort(self.explain(reason))
    }

    fn assign(&self, failed: BTreeSet<String>) -> Step {
        Step::Assign(self.blamed.union(&failed).cloned().collect())
    }

    fn explain(&self, reason: String) -> String {
        match &self.setback {
            Some(setback) => format!("{reason} (last setback: {setback})"),
            None => reason,
        }
    }
}
