//! A SQL plan, as the events of an execution carry it.

use serde::Deserialize;

use super::field::{Malformed, Text, key};
use super::nesting;

#[derive(Debug, Default, Deserialize)]
pub struct Node {
    #[serde(rename = "nodeName")]
    pub name: Text,
    #[serde(rename = "simpleString")]
    pub description: Text,
    /// Its inputs, and then its subqueries.
    pub children: Vec<Node>,
    pub metrics: Vec<Metric>,
}

#[derive(Debug, Deserialize)]
pub struct Metric {
    pub name: Text,
    #[serde(rename = "accumulatorId")]
    pub accumulator: u64,
}

impl Node {
    /// Takes the value of `sparkPlanInfo`, and whatever follows it on the line.
    pub fn parse(value: &[u8]) -> Result<Self, Malformed> {
        if nesting::is_too_deep(value) {
            return Err(Malformed::TooDeep);
        }
        key!("sparkPlanInfo").parse(value)
    }

    pub fn metric(&self, name: &str) -> Option<u64> {
        self.metrics.iter().find(|metric| metric.name.0 == name).map(|metric| metric.accumulator)
    }
}
