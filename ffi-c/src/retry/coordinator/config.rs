//! The coordinator's settings.

use std::time::Duration;

use shuffle_seal_retry::{Config, Strategy, TaskIds};

use super::Codes;
use crate::result::{Failure, shuffle_seal_result};
use crate::retry::block::shuffle_seal_block_layout;
use crate::retry::produce;

/// Strategy: stage retry is switched off for this kind of failure.
pub const SHUFFLE_SEAL_RETRY_OFF: u32 = 0;
/// Strategy: retry when a task is on its last attempt, or has failed `max_failures` times. A checksum mismatch does not
/// wait for that.
pub const SHUFFLE_SEAL_RETRY_AT_MAX_FAILURES: u32 = 1;
/// Strategy: retry on the first report.
pub const SHUFFLE_SEAL_RETRY_AT_ONCE: u32 = 2;

/// Task attempt ids from `shuffle_seal_map_attempt_task_id`. They repeat, so stage retry is refused with them.
pub const SHUFFLE_SEAL_TASK_IDS_MAP_AND_ATTEMPT: u32 = 0;
/// Task attempt ids from Spark's TaskContext.taskAttemptId().
pub const SHUFFLE_SEAL_TASK_IDS_SPARK: u32 = 1;
/// Task attempt ids from `shuffle_seal_coordinator_next_task_id`.
pub const SHUFFLE_SEAL_TASK_IDS_COUNTER: u32 = 2;

const STRATEGIES: Codes<Strategy> = Codes(&[
    (SHUFFLE_SEAL_RETRY_OFF, Strategy::Off),
    (SHUFFLE_SEAL_RETRY_AT_MAX_FAILURES, Strategy::AtMaxFailures),
    (SHUFFLE_SEAL_RETRY_AT_ONCE, Strategy::AtOnce),
]);

const TASK_IDS: Codes<TaskIds> = Codes(&[
    (SHUFFLE_SEAL_TASK_IDS_MAP_AND_ATTEMPT, TaskIds::MapAndAttempt),
    (SHUFFLE_SEAL_TASK_IDS_SPARK, TaskIds::SparkAttemptId),
    (SHUFFLE_SEAL_TASK_IDS_COUNTER, TaskIds::Counter),
]);

/// The settings of a coordinator. Start from `shuffle_seal_coordinator_defaults`.
#[repr(C)]
pub struct shuffle_seal_coordinator_config {
    /// A `SHUFFLE_SEAL_RETRY_` strategy for write failures.
    pub on_write_failure: u32,
    /// A `SHUFFLE_SEAL_RETRY_` strategy for fetch failures and checksum mismatches.
    pub on_fetch_failure: u32,
    /// spark.task.maxFailures.
    pub max_failures: u32,
    /// Stage retries of one shuffle before it is aborted.
    pub max_retries: u32,
    /// Leaders that may try one retry before the shuffle is aborted.
    pub max_leaders: u32,
    /// The `SHUFFLE_SEAL_TASK_IDS_` that writers use.
    pub task_ids: u32,
    /// How long one callback may take before the ticket passes to another leader.
    pub lease_ms: u64,
    /// How long a call waits for other leaders.
    pub wait_ms: u64,
    /// How long a failed server is left out of the assignments of every shuffle.
    pub exclusion_ms: u64,
    /// The layout that bounds `shuffle_seal_coordinator_next_task_id`.
    pub layout: shuffle_seal_block_layout,
}

impl shuffle_seal_coordinator_config {
    pub(super) fn checked(&self) -> Result<Config, Failure> {
        let mut config = Config::default();
        config.on_write_failure = STRATEGIES.value("on_write_failure", self.on_write_failure)?;
        config.on_fetch_failure = STRATEGIES.value("on_fetch_failure", self.on_fetch_failure)?;
        config.max_failures = self.max_failures;
        config.max_retries = self.max_retries;
        config.max_leaders = self.max_leaders;
        config.task_ids = TASK_IDS.value("task_ids", self.task_ids)?;
        config.lease = Duration::from_millis(self.lease_ms);
        config.wait = Duration::from_millis(self.wait_ms);
        config.exclusion = Duration::from_millis(self.exclusion_ms);
        config.layout = self.layout.checked()?;
        Ok(config)
    }
}

/// The default settings: both strategies at max failures, which is 4; 3 retries of 4 leaders each; Spark's task attempt
/// ids; a lease of 30 s, a wait of 2 min and an exclusion of 10 min; and Uniffle's default layout.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_coordinator_defaults(
    out: *mut shuffle_seal_coordinator_config,
) -> shuffle_seal_result {
    let defaults = || {
        let config = Config::default();
        Ok(shuffle_seal_coordinator_config {
            on_write_failure: STRATEGIES.code(config.on_write_failure),
            on_fetch_failure: STRATEGIES.code(config.on_fetch_failure),
            max_failures: config.max_failures,
            max_retries: config.max_retries,
            max_leaders: config.max_leaders,
            task_ids: TASK_IDS.code(config.task_ids),
            lease_ms: config.lease.as_millis() as u64,
            wait_ms: config.wait.as_millis() as u64,
            exclusion_ms: config.exclusion.as_millis() as u64,
            layout: config.layout.into(),
        })
    };
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, defaults) }
}
