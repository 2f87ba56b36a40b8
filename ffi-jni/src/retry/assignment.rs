//! Proposals and assignments, in the flat forms of `Proposal.java` and `Assignment.java`.

use std::collections::HashMap;
use std::iter;

use shuffle_seal_retry::{Assignment, PartitionRange, Proposal};

use super::types::{Pair, Strings};

/// The ranges and their servers' ids; then the attachment and the dead servers. Each range is its start, its end, the
/// number of its replicas, and the place of each among the ids.
pub(super) type FlatProposal = Pair<Pair<Vec<i32>, Strings>, Pair<Vec<u8>, Strings>>;

/// The epoch followed by the incarnations, and the servers' ids; then the proposal.
pub(super) type FlatAssignment = Pair<Pair<Vec<i64>, Strings>, FlatProposal>;

pub(super) fn flatten_proposal(proposal: &Proposal) -> FlatProposal {
    let servers = proposal.servers();
    let places: HashMap<_, _> = servers.iter().copied().zip(0..).collect();
    let mut numbers = Vec::new();
    for PartitionRange { partitions, replicas } in &proposal.ranges {
        numbers.extend([partitions.start.cast_signed(), partitions.end.cast_signed(), replicas.len() as i32]);
        numbers.extend(replicas.iter().map(|server| -> i32 { places[server.as_str()] }));
    }
    let servers = Strings(servers.into_iter().map(str::to_owned).collect());
    Pair(Pair(numbers, servers), Pair(proposal.attachment.clone(), Strings(proposal.dead_servers.clone())))
}

/// None if the jar and the library disagree on the form.
pub(super) fn unflatten_proposal(flat: FlatProposal) -> Option<Proposal> {
    let Pair(Pair(numbers, Strings(servers)), Pair(attachment, Strings(dead_servers))) = flat;
    let mut proposal = Proposal::default();
    (proposal.attachment, proposal.dead_servers) = (attachment, dead_servers);
    let mut rest = &numbers[..];
    while !rest.is_empty() {
        let (&[start, end, count], tail) = rest.split_first_chunk()?;
        let (places, tail) = tail.split_at_checked(count as usize)?;
        let replicas = places.iter().map(|&place| servers.get(place as usize).cloned()).collect::<Option<_>>()?;
        proposal.ranges.push(PartitionRange { partitions: start.cast_unsigned()..end.cast_unsigned(), replicas });
        rest = tail;
    }
    Some(proposal)
}

pub(super) fn flatten(assignment: &Assignment) -> FlatAssignment {
    let incarnations = assignment.servers.iter().map(|server| server.incarnation.cast_signed());
    let numbers = iter::once(assignment.epoch.into()).chain(incarnations).collect();
    let ids = Strings(assignment.servers.iter().map(|server| server.id.clone()).collect());
    Pair(Pair(numbers, ids), flatten_proposal(&assignment.proposal))
}
