use std::fmt::Display;

/// What a host's callback fails with. It becomes the [source](std::error::Error::source) of an [`Error`].
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong, for a caller to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting or an argument is not valid.
    InvalidArgument,
    /// A bitmap, an index record or a tombstone is damaged.
    Malformed,
    /// A bitmap holds more block ids than the caller allows.
    TooLarge,
    /// A value does not fit its field of a block id.
    IdOverflow,
    /// The shuffle was never registered, or has been removed.
    UnknownShuffle,
    /// The epoch is over: the caller belongs to an attempt that has been replaced.
    StaleEpoch,
    /// The epoch has not begun here.
    FutureEpoch,
    /// The server has restarted since it was assigned, and has forgotten its results.
    Restarted,
    /// A map whose status says non-empty has lost some or all of its blocks.
    MissingBlocks,
    /// The shuffle cannot go on: no server is left, or the retries are used up.
    Aborted,
    /// Another thread's retry did not finish in time.
    TimedOut,
    /// A callback of the host failed.
    CallbackFailed,
    /// A path leads outside the reaper's root, or to the root or its trash.
    OutsideRoot,
    /// The operating system refused an operation.
    Io,
}

/// An error: a [kind](Self::kind), and a message that names the cause.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Detail>); // Boxed, so that admitting a write returns in a register.

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Detail {
    kind: ErrorKind,
    message: String,
    source: Option<HostError>,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Detail { kind, message: message.into(), source: None }))
    }

    /// The cause is repeated in the message, which is all that a C caller sees.
    pub(crate) fn caused(kind: ErrorKind, action: impl Display, cause: impl Into<HostError>) -> Self {
        let cause = cause.into();
        Self(Box::new(Detail { kind, message: format!("cannot {action}: {cause}"), source: Some(cause) }))
    }
}
