use std::time::Duration;

use crate::{BlockLayout, Error, ErrorKind, TaskIds};

/// When failures of one kind lead to a stage retry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Never: stage retry is switched off for this kind.
    Off,
    /// When a task is on its last attempt, or has failed [`Config::max_failures`] times. A checksum mismatch or a loss
    /// does not wait for that.
    AtMaxFailures,
    /// On the first report.
    AtOnce,
}

/// The settings of a [`Coordinator`](crate::Coordinator).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// For write failures. Default: [`Strategy::AtMaxFailures`].
    pub on_write_failure: Strategy,
    /// For all but write failures. Default: [`Strategy::AtMaxFailures`].
    pub on_fetch_failure: Strategy,
    /// `spark.task.maxFailures`. Default: 4.
    pub max_failures: u32,
    /// Stage retries of one shuffle before it is aborted. Default: 3, so that there are as many attempts as
    /// `spark.stage.maxConsecutiveAttempts` allows.
    pub max_retries: u32,
    /// Leaders that may try one retry before the shuffle is aborted. Default: 4.
    pub max_leaders: u32,
    /// How long one callback may take before the ticket passes to another leader. Default: 30 s.
    pub lease: Duration,
    /// How long a call waits for other leaders. Default: 2 min.
    pub wait: Duration,
    /// How long a failed server is left out of the assignments of every shuffle. Default: 10 min.
    pub exclusion: Duration,
    /// The layout that bounds [`TaskIds::Counter`]. Default: Uniffle's.
    pub layout: BlockLayout,
    /// The task attempt ids that writers use. Default: [`TaskIds::SparkAttemptId`].
    pub task_ids: TaskIds,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            on_write_failure: Strategy::AtMaxFailures,
            on_fetch_failure: Strategy::AtMaxFailures,
            max_failures: 4,
            max_retries: 3,
            max_leaders: 4,
            lease: Duration::from_secs(30),
            wait: Duration::from_secs(120),
            exclusion: Duration::from_secs(600),
            layout: BlockLayout::default(),
            task_ids: TaskIds::SparkAttemptId,
        }
    }
}

impl Config {
    pub(super) fn validate(&self) -> Result<(), Error> {
        let retries = self.on_write_failure != Strategy::Off || self.on_fetch_failure != Strategy::Off;
        let problem = if self.max_failures == 0 {
            "max failures must be at least 1"
        } else if self.max_leaders == 0 {
            "max leaders must be at least 1"
        } else if self.lease.is_zero() {
            "the lease must be longer than 0"
        } else if retries && self.task_ids == TaskIds::MapAndAttempt {
            "stage retry needs unique task attempt ids, but map index and attempt number repeat across stage \
             attempts; use Spark's task attempt id or the counter, or switch both strategies off"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::InvalidArgument, problem))
    }
}
