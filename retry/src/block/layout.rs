use crate::{Error, ErrorKind};

const ID_BITS: u32 = 63;
const MAX_FIELD_BITS: u32 = 31;

/// Where the task field of a block id comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskIds {
    /// Uniffle's own: [`BlockLayout::map_attempt_task_id`]. It repeats across stage attempts, so a reader cannot tell
    /// a leaked block from a current one, and the coordinator refuses to retry stages with it.
    MapAndAttempt,
    /// Spark's `TaskContext.taskAttemptId()`. It counts the tasks of the whole application, and
    /// [`BlockLayout::block_id`] fails once it outgrows the field.
    SparkAttemptId,
    /// [`Coordinator::next_task_id`](crate::Coordinator::next_task_id), which counts per shuffle and never resets.
    Counter,
}

/// The widths of a block id's fields: from high to low, sequence number, partition and task attempt id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockLayout {
    sequence_bits: u8,
    partition_bits: u8,
    task_bits: u8,
}

/// The fields of a block id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockParts {
    /// Counts the blocks that one task wrote to one partition, from 0.
    pub sequence: u32,
    /// The reduce partition.
    pub partition: u32,
    /// The task attempt id.
    pub task: u32,
}

/// Uniffle's default: 18, 24 and 21 bits.
impl Default for BlockLayout {
    fn default() -> Self {
        Self { sequence_bits: 18, partition_bits: 24, task_bits: 21 }
    }
}

impl BlockLayout {
    /// A layout whose fields have 1 to 31 bits each, and 63 in all.
    pub fn new(sequence_bits: u32, partition_bits: u32, task_bits: u32) -> Result<Self, Error> {
        let widths = [sequence_bits, partition_bits, task_bits];
        if widths.iter().any(|bits| !(1..=MAX_FIELD_BITS).contains(bits)) || widths.iter().sum::<u32>() != ID_BITS {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                format!(
                    "block id layout {sequence_bits}/{partition_bits}/{task_bits} is not valid: \
                     each field takes 1 to {MAX_FIELD_BITS} bits, and all three take {ID_BITS}"
                ),
            ));
        }
        let [sequence_bits, partition_bits, task_bits] = widths.map(|bits| bits as u8);
        Ok(Self { sequence_bits, partition_bits, task_bits })
    }

    /// The layout that Uniffle derives from `spark.rss.blockId.maxPartitions`, `spark.task.maxFailures` and
    /// `spark.speculation`.
    pub fn for_spark(max_partitions: u32, max_failures: u32, speculation: bool) -> Result<Self, Error> {
        if max_partitions < 2 {
            let message = format!("max partitions is {max_partitions}, but must be at least 2");
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let partition_bits = bit_length(max_partitions - 1);
        let task_bits = partition_bits + bit_length(last_attempt(max_failures, speculation));
        if task_bits > MAX_FIELD_BITS {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                format!(
                    "{max_partitions} partitions with {max_failures} task failures and speculation={speculation} need \
                     {task_bits} bits for the task attempt id, but a field has at most {MAX_FIELD_BITS}"
                ),
            ));
        }
        let sequence_bits = ID_BITS - partition_bits - task_bits;
        let share = sequence_bits.saturating_sub(MAX_FIELD_BITS).div_ceil(2);
        Self::new(sequence_bits - 2 * share, partition_bits + share, task_bits + share)
    }

    /// The width of the sequence number.
    pub fn sequence_bits(self) -> u8 {
        self.sequence_bits
    }

    /// The width of the partition.
    pub fn partition_bits(self) -> u8 {
        self.partition_bits
    }

    /// The width of the task attempt id.
    pub fn task_bits(self) -> u8 {
        self.task_bits
    }

    /// Packs a block id.
    ///
    /// # Errors
    /// [`ErrorKind::IdOverflow`] if a value does not fit its field.
    pub fn block_id(self, sequence: u64, partition: u64, task: u64) -> Result<i64, Error> {
        let sequence = i64::from(fit("sequence number", sequence, self.sequence_bits)?);
        let partition = i64::from(fit("partition", partition, self.partition_bits)?);
        let task = i64::from(self.task_id(task)?);
        Ok((sequence << self.partition_bits | partition) << self.task_bits | task)
    }

    /// Unpacks a block id, which is never negative.
    pub fn split(self, block_id: i64) -> Result<BlockParts, Error> {
        Ok(self.parts(unsigned(block_id)?))
    }

    pub(super) fn parts(self, id: u64) -> BlockParts {
        BlockParts {
            sequence: (id >> (self.partition_bits + self.task_bits)) as u32,
            partition: (id >> self.task_bits) as u32 & mask(self.partition_bits),
            task: id as u32 & self.task_mask(),
        }
    }

    /// Uniffle's own task attempt id: the map index, followed by the attempt number. See [`TaskIds::MapAndAttempt`].
    ///
    /// # Errors
    /// [`ErrorKind::IdOverflow`] if the settings rule out the attempt number, or the result does not fit.
    pub fn map_attempt_task_id(
        self,
        map_index: u32,
        attempt_number: u32,
        max_failures: u32,
        speculation: bool,
    ) -> Result<u32, Error> {
        let last = last_attempt(max_failures, speculation);
        let attempt_bits = bit_length(last);
        if attempt_number > last || bit_length(map_index) + attempt_bits > self.task_bits.into() {
            return Err(Error::new(
                ErrorKind::IdOverflow,
                format!(
                    "map {map_index}, attempt {attempt_number} does not fit a task attempt id of {} bits, \
                     {attempt_bits} of which hold attempts 0 to {last}",
                    self.task_bits
                ),
            ));
        }
        Ok(map_index << attempt_bits | attempt_number)
    }

    pub(crate) fn task_id(self, task: u64) -> Result<u32, Error> {
        fit("task attempt id", task, self.task_bits)
    }

    pub(crate) fn task_mask(self) -> u32 {
        mask(self.task_bits)
    }
}

pub(super) fn unsigned(block_id: i64) -> Result<u64, Error> {
    let negative = |_| Error::new(ErrorKind::InvalidArgument, format!("block id {block_id} is negative"));
    u64::try_from(block_id).map_err(negative)
}

fn fit(field: &str, value: u64, bits: u8) -> Result<u32, Error> {
    if value > mask(bits).into() {
        let message = format!("{field} {value} does not fit in {bits} bits; use a block id layout with a wider field");
        return Err(Error::new(ErrorKind::IdOverflow, message));
    }
    Ok(value as u32)
}

fn mask(bits: u8) -> u32 {
    (1 << bits) - 1
}

fn bit_length(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}

fn last_attempt(max_failures: u32, speculation: bool) -> u32 {
    max_failures.saturating_sub(1) + u32::from(speculation)
}
