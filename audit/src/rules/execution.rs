//! A SQL execution, from its start to its end.

use std::collections::BTreeMap;

use super::plans::Plans;
use super::stage::Stage;
use super::verdict::Evidence;
use crate::event::{Malformed, Node};

/// How many of the driver's metrics are kept. They are needed only for skew joins.
const MAX_DRIVER_VALUES: usize = 1 << 14;

#[derive(Default)]
pub struct Execution {
    /// The execution that this one is part of, such as the `CREATE TABLE` of an insert.
    pub root: Option<u64>,
    pub description: Option<String>,
    /// The latest plan, until it has been added to `plans`.
    unread_plan: Vec<u8>,
    pub plans: Plans,
    pub driver_values: BTreeMap<u64, i64>,
    /// The stages that do not plainly balance. The plan that one ran may be logged after it.
    pub waiting: Vec<(Stage, Evidence)>,
}

impl Execution {
    pub fn replace_plan(&mut self, plan: &[u8]) {
        plan.clone_into(&mut self.unread_plan);
    }

    pub fn read_plan(&mut self) -> Result<(), Malformed> {
        let plan = std::mem::take(&mut self.unread_plan);
        if !plan.is_empty() {
            self.plans.add(&Node::parse(&plan)?);
        }
        Ok(())
    }

    pub fn unread_bytes(&self) -> usize {
        self.unread_plan.len()
    }

    pub fn set_driver_values(&mut self, values: Vec<(u64, i64)>) {
        self.driver_values.extend(values);
        while self.driver_values.len() > MAX_DRIVER_VALUES {
            self.driver_values.pop_first();
        }
    }
}
