//! One shuffle's outputs and accounts.

use std::collections::HashMap;

use crate::account::Account;
use crate::outputs::Outputs;
use crate::{Attempt, Finding, Output, Read, Standing};

/// The ledger of one shuffle.
#[derive(Debug)]
pub struct Ledger {
    outputs: Outputs,
    /// By the reading stage.
    accounts: HashMap<u32, Account>,
    /// By the shuffle that a finished reading stage wrote: the generation that it read. Spark runs part of such a stage
    /// again when it loses some of that output.
    sources: HashMap<u32, u32>,
}

impl Ledger {
    /// Nothing is written yet.
    pub fn new(maps: u32, partitions: u32) -> Self {
        Self { outputs: Outputs::new(maps, partitions), accounts: HashMap::new(), sources: HashMap::new() }
    }

    /// Spark has registered an attempt of a map. Without an `output`, no account can be decided any more.
    pub fn wrote(&mut self, map: u32, output: Option<Output>, is_our_rerun: bool) {
        self.outputs.set(map, output, is_our_rerun);
    }

    /// Grows with each rerun that differs from the attempt before it. A reader must know that of its statuses.
    pub fn generation(&self) -> u32 {
        self.outputs.generation()
    }

    /// AQE has found these partitions empty, and may give them no reader.
    pub fn planned(&mut self, empty_partitions: Vec<u32>) {
        self.outputs.set_empty_partitions(empty_partitions);
    }

    /// Whether the stage has an account that knows of this attempt, or of a later one.
    pub fn has_begun(&self, attempt: Attempt) -> bool {
        self.accounts.get(&attempt.stage).is_some_and(|account| account.attempt >= attempt.number)
    }

    /// Spark has started an attempt with these tasks. It keeps the results of the stage's other tasks.
    pub fn begin(&mut self, attempt: Attempt, tasks: &[u32], are_all_tasks: bool, writes: Option<u32>) {
        let account = self.accounts.entry(attempt.stage).or_insert_with(|| {
            let inherited = writes.and_then(|shuffle| self.sources.get(&shuffle));
            Account::new(attempt.number, writes, inherited.copied().filter(|_| !are_all_tasks))
        });
        if account.attempt < attempt.number {
            account.retry(attempt.number, tasks, are_all_tasks);
        }
    }

    /// Takes a reader's word. One whose attempt has not [begun](Self::begin), or is over, is ignored.
    pub fn read(&mut self, read: Read) -> Option<Finding> {
        let account = self.accounts.get_mut(&read.attempt.stage)?;
        if read.attempt.number > account.attempt {
            return None;
        }
        account.read(read, &self.outputs)
    }

    /// All the results of a stage's attempts so far are thrown away.
    pub fn discard(&mut self, stage: u32) {
        if let Some(account) = self.accounts.get_mut(&stage) {
            account.writes.map(|shuffle| self.sources.remove(&shuffle));
            account.discard();
        }
    }

    /// Ends a stage's account and frees it, unless a later attempt has begun. A discarded one has no standing.
    pub fn close(&mut self, attempt: Attempt) -> Option<Standing> {
        if self.accounts.get(&attempt.stage)?.attempt > attempt.number {
            return None;
        }
        let mut account = self.accounts.remove(&attempt.stage)?;
        if let (Some(shuffle), Some(generation)) = (account.writes, account.oldest_generation()) {
            self.sources.insert(shuffle, generation);
        }
        (!account.is_discarded()).then(|| account.standing(&self.outputs))
    }
}
