//! One leader's calls to the host, and what it owes the host when its turn is over.

use super::host::AnyHost;
use super::rules::{Commit, Outcome, Step, Ticket};
use crate::{Error, ErrorKind, HostError, Proposal, Server};

pub(super) struct Leader<'a> {
    host: &'a AnyHost,
    ticket: Ticket,
    /// All that the host has proposed to this leader, which works on the last. They are kept here, as the rules forget
    /// a leader that has lost its ticket.
    proposals: Vec<Proposal>,
}

impl<'a> Leader<'a> {
    pub(super) fn new(host: &'a AnyHost, ticket: Ticket) -> Self {
        Self { host, ticket, proposals: Vec::new() }
    }

    pub(super) fn perform(&mut self, step: Step) -> Result<Outcome, Error> {
        let (action, result) = match step {
            Step::UnregisterOutputs => ("unregister the map outputs of", self.unregister()),
            Step::Assign(excluded) => ("assign servers to", self.assign(&excluded)),
            Step::Advance(server) => return Ok(self.advance(server)),
        };
        let shuffle = self.ticket.shuffle;
        result.map_err(|e| Error::caused(ErrorKind::CallbackFailed, format_args!("{action} shuffle {shuffle}"), e))
    }

    /// Tells the host of the commit, if there was one, and of the proposals that no task will use any more.
    pub(super) fn finish(mut self, commit: Option<Commit>) {
        let AnyHost::Proposing(host) = self.host else { return };
        let Ticket { shuffle, epoch, .. } = self.ticket;
        if let Some(Commit { assignment, replaced }) = commit {
            self.proposals.pop();
            host.committed(shuffle, &assignment);
            if let Some(replaced) = replaced {
                host.release(shuffle, replaced.epoch, &replaced.proposal);
            }
        }
        for proposal in &self.proposals {
            host.release(shuffle, epoch, proposal);
        }
    }

    fn unregister(&self) -> Result<Outcome, HostError> {
        let Ticket { shuffle, epoch, .. } = self.ticket;
        match self.host {
            AnyHost::Listing(host) => host.unregister_map_outputs(shuffle, epoch)?,
            AnyHost::Proposing(host) => host.unregister_map_outputs(shuffle, epoch)?,
        }
        Ok(Outcome::Unregistered)
    }

    fn assign(&mut self, excluded: &[String]) -> Result<Outcome, HostError> {
        let Ticket { shuffle, epoch, .. } = self.ticket;
        match self.host {
            AnyHost::Listing(host) => host.assign(shuffle, epoch, excluded).map(Outcome::Assigned),
            AnyHost::Proposing(host) => {
                let proposal = host.propose(shuffle, epoch, excluded)?;
                self.proposals.push(proposal.clone());
                proposal.validate()?;
                Ok(Outcome::Proposed(proposal))
            }
        }
    }

    fn advance(&self, server: String) -> Outcome {
        let Ticket { shuffle, epoch, .. } = self.ticket;
        let result = match self.host {
            AnyHost::Listing(host) => host.advance(shuffle, epoch, &server),
            AnyHost::Proposing(host) => {
                host.advance(shuffle, epoch, &server, self.proposals.last().expect("a proposal comes first"))
            }
        };
        match result {
            Ok(incarnation) => Outcome::Advanced(Server { id: server, incarnation }),
            Err(cause) => Outcome::Unreachable { server, cause: cause.to_string() },
        }
    }
}
