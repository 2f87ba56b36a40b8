//! Spark's scheduler and tasks. Each map writes one block to each partition.

use std::collections::BTreeSet;

use shuffle_seal_retry::*;

use super::driver::Purpose;
use super::world::{Block, Checked, MAPS, PARTITIONS, SHUFFLE, Sabotage, Status, Violation, World, require};

/// A task attempt, at one partition of its work.
#[derive(Clone)]
struct Attempt {
    kind: FailureKind,
    index: usize,
    id: u64,
    partition: usize,
    assignment: Assignment,
}

impl Attempt {
    fn server(&self) -> &Server {
        &self.assignment.servers[self.partition % self.assignment.servers.len()]
    }

    fn node(&self) -> usize {
        self.server().id.parse().unwrap()
    }
}

impl World<'_> {
    /// Launches what is missing, whether or not an attempt is running: that makes speculative twins.
    pub fn schedule_tasks(&mut self) -> Checked {
        let mut wanted: Vec<_> = (0..MAPS).filter(|&map| self.statuses[map].is_none()).map(Purpose::Map).collect();
        if wanted.is_empty() {
            wanted.extend(self.unread.first().copied().map(Purpose::Reduce));
        }
        if !self.aborted && !self.unread.is_empty() {
            wanted.into_iter().for_each(|purpose| self.send(move |world| world.ask_for_assignment(purpose)));
            self.after(40, Self::schedule_tasks);
        }
        Ok(())
    }

    pub fn start_task(&mut self, purpose: Purpose, assignment: Assignment) {
        let id = self.rules.next_task_id(SHUFFLE).unwrap().into();
        match purpose {
            Purpose::Report => {}
            Purpose::Map(index) => {
                let id = if self.sabotage == Some(Sabotage::RepeatingTaskIds) { index as u64 } else { id };
                self.push(Attempt { kind: FailureKind::Write, index, id, partition: 0, assignment });
            }
            Purpose::Reduce(index) => {
                let reducer = Attempt { kind: FailureKind::Fetch, index, id, partition: index, assignment };
                self.eventually(|world| world.read_statuses(reducer));
            }
        }
    }

    fn fail(&mut self, attempt: &Attempt) -> Checked {
        let (stage, index) = (attempt.kind as u32, attempt.index as u32);
        let task = Task { stage, index, attempt_number: self.random.u32(..4), attempt_id: attempt.id };
        let mut report = Report::new(SHUFFLE, attempt.assignment.epoch, attempt.kind, task);
        report.failed_servers.push(attempt.server().id.clone());
        self.send(move |world| world.report(&report));
        Ok(())
    }

    fn push(&mut self, map: Attempt) {
        let (epoch, incarnation) = (map.assignment.epoch, map.server().incarnation);
        self.eventually(move |world| {
            let node = &world.nodes[map.node()];
            if !node.up || node.gate.admit_write(epoch).is_err() || world.mishap(3) {
                return world.fail(&map);
            }
            // Anything can happen between the admission and the write.
            world.eventually(move |world| {
                let id = BlockLayout::default().block_id(0, map.partition as u64, map.id).unwrap();
                let node = &mut world.nodes[map.node()];
                let result = node.gate.add_result(epoch, incarnation, &[id]);
                let written_since_boot = !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Restarted);
                node.disk.push(Block { id, map: map.index, epoch, written_since_boot });
                if result.is_err() {
                    return world.fail(&map);
                }
                if map.partition + 1 < PARTITIONS {
                    world.push(Attempt { partition: map.partition + 1, ..map });
                } else {
                    // Like Spark, the tracker takes a success of any attempt.
                    world.send(move |world| {
                        world.statuses[map.index] = Some(Status { epoch, task: map.id });
                        Ok(())
                    });
                }
                Ok(())
            });
            Ok(())
        });
    }

    fn read_statuses(&mut self, reducer: Attempt) -> Checked {
        let mut tasks = Vec::new();
        for slot in &mut self.statuses {
            let Some(status) = *slot else { continue };
            match StatusVerdict::of(status.epoch, reducer.assignment.epoch) {
                Ok(StatusVerdict::Current) => tasks.push(status.task),
                Ok(StatusVerdict::Stale) => {
                    self.seen.stale_statuses += 1;
                    *slot = None;
                }
                Err(_) => {}
            }
        }
        if tasks.len() == MAPS {
            let filter = TaskFilter::new(BlockLayout::default(), &tasks).unwrap();
            self.eventually(|world| world.fetch_result(reducer, filter));
        }
        Ok(())
    }

    fn fetch_result(&mut self, reducer: Attempt, filter: TaskFilter) -> Checked {
        let (node, partition) = (&self.nodes[reducer.node()], reducer.partition as u32);
        let fetch = || {
            let result = node.gate.get_result(
                reducer.assignment.epoch,
                reducer.server().incarnation,
                partition..partition + 1,
            )?;
            let mut ids = bitmap::read(&result, usize::MAX)?;
            filter.require_blocks(&ids)?;
            let kept = filter.retain_ids(&mut ids);
            Ok::<_, Error>(ids[..kept].to_vec())
        };
        let expected = match fetch() {
            Ok(ids) if node.up => ids,
            Err(_) if self.sabotage == Some(Sabotage::TrustEmptyResults) => Vec::new(),
            _ => return self.fail(&reducer),
        };
        self.eventually(move |world| world.fetch_blocks(&reducer, &filter, &expected));
        Ok(())
    }

    fn fetch_blocks(&mut self, reducer: &Attempt, filter: &TaskFilter, expected: &[i64]) -> Checked {
        let mut blocks = self.nodes[reducer.node()].disk.clone();
        blocks.retain(|block| BlockLayout::default().split(block.id).unwrap().partition as usize == reducer.partition);
        let stored = blocks.len();
        blocks.retain(|block| self.sabotage == Some(Sabotage::NoFilter) || filter.retain_ids(&mut [block.id]) == 1);
        if !expected.iter().all(|&id| blocks.iter().any(|block| block.id == id)) || self.mishap(10) {
            return self.fail(reducer);
        }

        self.seen.filtered_blocks += (stored - blocks.len()) as u64;
        let maps: BTreeSet<_> = blocks.iter().map(|block| block.map).collect();
        require(blocks.iter().all(|block| block.epoch == reducer.assignment.epoch), Violation::StaleBlockAccepted)?;
        require(maps.len() == MAPS, Violation::RowsLost)?;
        require(blocks.len() == MAPS, Violation::RowsDoubled)?;
        self.unread.retain(|&partition| partition != reducer.partition);
        Ok(())
    }
}
