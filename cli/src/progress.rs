//! A line on standard error that says how far a long run has got, if that is a terminal.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const FIRST_AFTER: Duration = Duration::from_secs(1);
const THEN_EVERY: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";

pub struct Progress {
    /// `None` without a terminal.
    due: Option<Instant>,
    shown: bool,
}

impl Progress {
    pub fn new() -> Self {
        Self { due: io::stderr().is_terminal().then(|| Instant::now() + FIRST_AFTER), shown: false }
    }

    pub fn show(&mut self, done: u64, total: u64) {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            let share = if done <= total { format!(" of {} MB", total / 1_000_000) } else { String::new() };
            // A line that cannot be shown is no reason to stop.
            let _ = write!(io::stderr(), "{ERASE_LINE}read {} MB{share}", done / 1_000_000);
            (self.due, self.shown) = (Some(Instant::now() + THEN_EVERY), true);
        }
    }

    /// Makes way for other output.
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.shown) {
            let _ = write!(io::stderr(), "{ERASE_LINE}");
        }
    }
}
