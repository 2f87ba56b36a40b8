use crate::{Error, ErrorKind};

/// The task attempt id of a block that no task wrote.
const NO_TASK: i64 = -1;

/// One record of a Uniffle index file, which says where a block lies in the data file beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexRecord {
    /// Where the block starts in the data file.
    pub offset: i64,
    /// The block's stored length.
    pub length: i32,
    /// The block's length before compression.
    pub uncompressed_length: i32,
    /// The checksum of the stored bytes.
    pub crc: i64,
    /// The block id.
    pub block_id: i64,
    /// The id of the task attempt that wrote the block, or -1 if a server made it by merging others.
    pub task_attempt_id: i64,
}

impl IndexRecord {
    /// The size of a stored record, in bytes.
    pub const SIZE: usize = 40;

    /// Reads an index file. Part of a record at the end is left out: the file may still be growing.
    ///
    /// # Errors
    /// [`ErrorKind::Malformed`] for a record with a negative offset, length or id, other than task attempt id -1.
    pub fn read_all(index: &[u8]) -> impl ExactSizeIterator<Item = Result<Self, Error>> {
        index.as_chunks().0.iter().enumerate().map(|(number, bytes)| {
            let record = Self::decode(bytes);
            match record.negative_field() {
                Some(field) => Err(Error::new(ErrorKind::Malformed, format!("index record {number} has {field}"))),
                None => Ok(record),
            }
        })
    }

    /// The stored form. A record that [`read_all`](Self::read_all) would refuse is refused here.
    pub fn to_bytes(&self) -> Result<[u8; Self::SIZE], Error> {
        if let Some(field) = self.negative_field() {
            return Err(Error::new(ErrorKind::InvalidArgument, format!("the index record has {field}")));
        }
        let mut bytes = [0; Self::SIZE];
        bytes[..8].copy_from_slice(&self.offset.to_be_bytes());
        bytes[8..12].copy_from_slice(&self.length.to_be_bytes());
        bytes[12..16].copy_from_slice(&self.uncompressed_length.to_be_bytes());
        bytes[16..24].copy_from_slice(&self.crc.to_be_bytes());
        bytes[24..32].copy_from_slice(&self.block_id.to_be_bytes());
        bytes[32..].copy_from_slice(&self.task_attempt_id.to_be_bytes());
        Ok(bytes)
    }

    pub(super) fn decode(bytes: &[u8; Self::SIZE]) -> Self {
        let word = |n: usize| i64::from_be_bytes(bytes.as_chunks().0[n]);
        Self {
            offset: word(0),
            length: (word(1) >> 32) as i32,
            uncompressed_length: word(1) as i32,
            crc: word(2),
            block_id: word(3),
            task_attempt_id: word(4),
        }
    }

    fn negative_field(&self) -> Option<String> {
        [
            ("offset", self.offset),
            ("length", self.length.into()),
            ("uncompressed length", self.uncompressed_length.into()),
            ("block id", self.block_id),
            ("task attempt id", if self.task_attempt_id == NO_TASK { 0 } else { self.task_attempt_id }),
        ]
        .into_iter()
        .find(|&(_, value)| value < 0)
        .map(|(name, value)| format!("a negative {name}: {value}"))
    }
}
