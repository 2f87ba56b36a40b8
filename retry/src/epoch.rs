use std::cmp::Ordering;

use crate::{Error, ErrorKind};

/// Numbers the attempts at one shuffle, from 0. It is not Spark's stage attempt number, which also moves when Spark
/// reruns a single map.
pub type Epoch = u32;

/// What the epoch in an undamaged map status means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusVerdict {
    /// The map wrote to the current assignment.
    Current,
    /// Spark registered a late success of an older attempt. That is routine, not damage: rerun only this map.
    Stale,
}

impl StatusVerdict {
    /// Judges the epoch of a status, after its seal has been verified.
    ///
    /// # Errors
    /// [`ErrorKind::FutureEpoch`] if the status is newer than `current`, so that the reader is the one out of date.
    pub fn of(status: Epoch, current: Epoch) -> Result<Self, Error> {
        match status.cmp(&current) {
            Ordering::Less => Ok(Self::Stale),
            Ordering::Equal => Ok(Self::Current),
            Ordering::Greater => Err(Error::new(
                ErrorKind::FutureEpoch,
                format!("a map status has epoch {status}, but the reader has {current}; fetch the assignment again"),
            )),
        }
    }
}
