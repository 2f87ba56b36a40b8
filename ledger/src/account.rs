//! What one stage has read of the shuffle.

use std::collections::HashSet;

use crate::balance::Balance;
use crate::outputs::Outputs;
use crate::{Finding, Read, Rerun, Standing};

#[derive(Debug)]
pub(crate) struct Account {
    pub(crate) attempt: u32,
    /// The shuffle that the stage writes.
    pub(crate) writes: Option<u32>,
    /// The reads whose results Spark may keep.
    reads: HashSet<Read>,
    /// The generation that some of the stage's output was made from, before this account was opened.
    inherited: Option<u32>,
    /// The attempts below this one were discarded.
    first_valid_attempt: u32,
    /// None if it has to be worked out anew.
    balance: Option<Balance>,
    reported_mix: Option<Rerun>,
    is_unbalanced: bool,
}

impl Account {
    pub(crate) fn new(attempt: u32, writes: Option<u32>, inherited: Option<u32>) -> Self {
        Self {
            attempt,
            writes,
            reads: HashSet::new(),
            inherited,
            first_valid_attempt: 0,
            balance: None,
            reported_mix: None,
            is_unbalanced: false,
        }
    }

    /// Spark runs these tasks again, so it has dropped their results.
    pub(crate) fn retry(&mut self, attempt: u32, tasks: &[u32], are_all_tasks: bool) {
        let tasks: HashSet<_> = tasks.iter().collect();
        self.attempt = attempt;
        self.reads.retain(|read| !tasks.contains(&read.task));
        self.inherited = self.inherited.filter(|_| !are_all_tasks);
        self.balance = None;
    }

    pub(crate) fn discard(&mut self) {
        *self = Self { first_valid_attempt: self.attempt + 1, ..Self::new(self.attempt, self.writes, None) };
    }

    pub(crate) fn is_discarded(&self) -> bool {
        self.attempt < self.first_valid_attempt
    }

    pub(crate) fn read(&mut self, read: Read, outputs: &Outputs) -> Option<Finding> {
        let is_straggler = read.attempt.number < self.attempt;
        let is_outdated = || outputs.rerun_since(read.generation, &outputs.normalize(&read.blocks).maps).is_some();
        if read.attempt.number < self.first_valid_attempt || (is_straggler && is_outdated()) {
            return Some(Finding::Superseded);
        }
        if let Some(balance) = &mut self.balance {
            let outdated = balance.outdated;
            if balance.revision == outputs.revision() {
                balance.note_view(outputs.normalize(&read.blocks).maps, read.generation, outputs);
            }
            if balance.revision == outputs.revision() && balance.outdated == outdated {
                balance.add(&read, outputs);
            } else {
                self.balance = None;
            }
        }
        self.reads.insert(read);
        self.judge(outputs)
    }

    fn judge(&mut self, outputs: &Outputs) -> Option<Finding> {
        let Balance { mix, mismatch, .. } = *self.balance(outputs);
        if let Some(mismatch) = mismatch.filter(|_| !self.is_unbalanced) {
            self.is_unbalanced = true;
            return Some(Finding::Unbalanced(mismatch));
        }
        let mix = mix.map(|mix| mix.and(self.reported_mix.unwrap_or_default()));
        let news = mix.filter(|mix| self.reported_mix != Some(*mix))?;
        self.reported_mix = mix;
        Some(Finding::Mixed(news))
    }

    pub(crate) fn standing(&mut self, outputs: &Outputs) -> Standing {
        if self.is_unbalanced {
            return Standing::Unbalanced;
        }
        // As of the last read. What has happened to the outputs since then does not touch the stage's results.
        let balance = match &self.balance {
            Some(balance) => balance,
            None => self.balance(outputs),
        };
        if !outputs.are_known() {
            Standing::Unknown
        } else if balance.outdated.is_some() {
            Standing::Rerun
        } else if balance.is_complete() {
            Standing::Balanced
        } else {
            Standing::Incomplete
        }
    }

    /// The oldest generation that the stage's output was made from.
    pub(crate) fn oldest_generation(&self) -> Option<u32> {
        self.reads.iter().map(|read| read.generation).chain(self.inherited).min()
    }

    fn balance(&mut self, outputs: &Outputs) -> &Balance {
        let (reads, inherited) = (&self.reads, self.inherited);
        self.balance.get_or_insert_with(|| {
            let mut balance = Balance::new(outputs);
            if let Some(generation) = inherited {
                balance.note_view(0..outputs.maps(), generation, outputs);
            }
            // The views come first, since they decide how much of each sum can be compared.
            for read in reads {
                balance.note_view(outputs.normalize(&read.blocks).maps, read.generation, outputs);
            }
            reads.iter().for_each(|read| balance.add(read, outputs));
            balance
        })
    }
}
