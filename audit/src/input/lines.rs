//! Lines, lent from one buffer that grows only for a long one.

use std::io::{self, Read};

use memchr::memchr;

/// Plans make the longest lines, and Spark's history server long refused those of over 20 MB.
const MAX_LINE: usize = 256 << 20;
/// Small enough to stay in the CPU's cache between the read and the searches.
const STEP: usize = 128 << 10;

pub struct Lines<R> {
    input: R,
    buffer: Vec<u8>,
    /// The bytes that have been read and not yet lent.
    start: usize,
    end: usize,
}

pub struct Line<'a> {
    pub bytes: &'a [u8],
    /// False if the input ended first.
    pub has_line_feed: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: Vec::new(), start: 0, end: 0 }
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        let mut searched = 0;
        let (length, has_line_feed) = loop {
            if let Some(at) = memchr(b'\n', &self.buffer[self.start + searched..self.end]) {
                break (searched + at + 1, true);
            }
            searched = self.end - self.start;
            if searched > MAX_LINE {
                let message = format!("the line is longer than the limit of {} MiB", MAX_LINE >> 20);
                return Err(io::Error::new(io::ErrorKind::InvalidData, message));
            }
            if self.fill()? == 0 {
                break (searched, false);
            }
        };
        self.start += length;
        Ok((length > 0).then(|| Line { bytes: &self.buffer[self.start - length..self.start], has_line_feed }))
    }

    fn fill(&mut self) -> io::Result<usize> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.buffer.len() < self.end + STEP {
            self.buffer.resize(self.end + STEP, 0);
        }
        loop {
            match self.input.read(&mut self.buffer[self.end..self.end + STEP]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.inspect(|count| self.end += count),
            }
        }
    }
}
