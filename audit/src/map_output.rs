//! The files of one map: its `.index`, checked against its `.data` and its `.checksum`.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use shuffle_seal::{Algorithm, IndexError};

/// A map's index, and the files that were found to go with it.
#[derive(Debug)]
#[non_exhaustive]
pub struct MapOutput {
    offsets: Vec<i64>,
    /// The data file and its length. A map without rows need not have one.
    pub data: Option<(PathBuf, u64)>,
    /// The checksum file, which Spark writes from 3.2 on.
    pub checksums: Option<(PathBuf, Algorithm)>,
    /// For each partition, whether its bytes fail their checksum.
    mismatches: Vec<bool>,
}

/// One reducer's bytes in a map's data file.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Partition {
    /// Where they start.
    pub offset: i64,
    /// How many they are. It is negative if the index is damaged.
    pub length: i128,
    /// What is wrong with them.
    pub fault: Option<Fault>,
}

/// What is wrong with a partition. Its `Display` is the explanation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Fault {
    #[error("its offsets are out of order")]
    Disordered,
    #[error("it does not start at the data file's start")]
    LateStart,
    #[error("it ends after the data file does")]
    PastEnd,
    #[error("the data file goes on after it")]
    EarlyEnd,
    #[error("its bytes do not match Spark's checksum")]
    Checksum,
}

/// Why a map's output could not be checked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum MapOutputError {
    #[error(transparent)]
    Index(#[from] IndexError),
    #[error("{path:?} has {found} bytes, but the index has {partitions} partitions, and each needs 8")]
    Checksums { path: PathBuf, found: u64, partitions: usize },
    #[error("{0:?}: {1}")]
    Io(PathBuf, io::Error),
}

impl MapOutput {
    /// Takes the path and the bytes of an index, and reads the other files.
    ///
    /// Spark spreads a map's files over the subfolders of an executor's `blockmgr-*` folders, of which there is one on
    /// each disk. They are looked for beside the index, in the index's own such folder, and in `other_folders`.
    pub fn inspect(path: &Path, index: &[u8], other_folders: &[PathBuf]) -> Result<Self, MapOutputError> {
        let offsets: Vec<_> = match index.as_chunks() {
            ([], []) => return Err(IndexError::Empty.into()),
            (offsets, []) => offsets.iter().copied().map(i64::from_be_bytes).collect(),
            _ => return Err(IndexError::Ragged(index.len()).into()),
        };
        let folders = folders(path, other_folders)?;
        let find = |extension: &str| {
            let name = path.with_extension(extension);
            let mut paths = folders.iter().filter_map(|folder| Some(folder.join(name.file_name()?)));
            paths.find_map(|path| fs::metadata(&path).ok().filter(fs::Metadata::is_file).map(|it| (path, it.len())))
        };
        let checksums = Algorithm::ALL.iter().find_map(|&algorithm| {
            // The name has the algorithm as it was spelled in the setting.
            let name = algorithm.to_string();
            let found = [name.clone(), name.to_lowercase()].iter().find_map(|name| find(&format!("checksum.{name}")));
            found.map(|(path, bytes)| (path, bytes, algorithm))
        });

        let mut output = Self { offsets, data: find("data"), checksums: None, mismatches: Vec::new() };
        if let Some((path, found, algorithm)) = checksums {
            let partitions = output.offsets.len() - 1;
            if found != 8 * partitions as u64 {
                return Err(MapOutputError::Checksums { path, found, partitions });
            }
            let stored = fs::read(&path).map_err(|error| MapOutputError::Io(path.clone(), error))?;
            if let Some((data, _)) = &output.data {
                let compared = output.compare(data, &stored, algorithm);
                output.mismatches = compared.map_err(|error| MapOutputError::Io(data.clone(), error))?;
            }
            output.checksums = Some((path, algorithm));
        }
        Ok(output)
    }

    /// Whether the index tells of bytes, and no data file was found.
    pub fn lacks_data(&self) -> bool {
        self.data.is_none() && self.offsets.iter().any(|&offset| offset != 0)
    }

    /// The partitions, in order.
    pub fn partitions(&self) -> impl ExactSizeIterator<Item = Partition> {
        let bytes = self.data.as_ref().map(|&(_, bytes)| bytes);
        self.offsets.windows(2).enumerate().map(move |(number, ends)| {
            let (offset, end) = (ends[0], ends[1]);
            let fault = match bytes {
                _ if offset < 0 || end < offset => Some(Fault::Disordered),
                _ if number == 0 && offset > 0 => Some(Fault::LateStart),
                Some(bytes) if end > offset && end as u64 > bytes => Some(Fault::PastEnd),
                _ if self.mismatches.get(number) == Some(&true) => Some(Fault::Checksum),
                Some(bytes) if number + 2 == self.offsets.len() && (end as u64) < bytes => Some(Fault::EarlyEnd),
                _ => None,
            };
            Partition { offset, length: i128::from(end) - i128::from(offset), fault }
        })
    }

    fn compare(&self, data: &Path, stored: &[u8], algorithm: Algorithm) -> io::Result<Vec<bool>> {
        let mut data = BufReader::with_capacity(1 << 16, File::open(data)?);
        let mut position = 0;
        let compare = |(partition, stored): (Partition, &[u8; 8])| {
            if partition.fault.is_some_and(|fault| fault != Fault::EarlyEnd) {
                return Ok(false);
            }
            if partition.length > 0 {
                data.seek_relative(partition.offset - position)?;
                position = partition.offset + partition.length as i64;
            }
            let found = checksum(data.by_ref().take(partition.length as u64), algorithm)?;
            Ok(u64::from(found) != u64::from_be_bytes(*stored))
        };
        self.partitions().zip(stored.as_chunks().0).map(compare).collect()
    }
}

fn checksum(mut bytes: impl BufRead, algorithm: Algorithm) -> io::Result<u32> {
    let mut sum = u32::from(algorithm == Algorithm::Adler32);
    loop {
        let block = bytes.fill_buf()?;
        sum = match algorithm {
            _ if block.is_empty() => return Ok(sum),
            Algorithm::Adler32 => {
                let mut adler = adler2::Adler32::from_checksum(sum);
                adler.write_slice(block);
                adler.checksum()
            }
            Algorithm::Crc32c => crc32c::crc32c_append(sum, block),
            _ => {
                let mut crc = crc32fast::Hasher::new_with_initial(sum);
                crc.update(block);
                crc.finalize()
            }
        };
        let count = block.len();
        bytes.consume(count);
    }
}

/// Where the files that go with this index may be, nearest first.
fn folders(index: &Path, others: &[PathBuf]) -> Result<Vec<PathBuf>, MapOutputError> {
    let is_subfolder = |path: &Path| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        name.len() == 2 && name.iter().all(u8::is_ascii_hexdigit)
    };
    let beside = index.parent().unwrap_or(Path::new(""));
    let own = std::path::absolute(index).ok().and_then(|it| it.parent().map(is_subfolder)) == Some(true);
    let above = if is_subfolder(beside) { beside.with_file_name("") } else { beside.join("..") };

    let mut folders = vec![beside.to_owned()];
    for top in own.then_some(&above).into_iter().chain(others) {
        let entries = fs::read_dir(top.join(".")).map_err(|error| MapOutputError::Io(top.clone(), error))?;
        folders.push(top.clone());
        folders.extend(entries.flatten().map(|entry| top.join(entry.file_name())).filter(|path| is_subfolder(path)));
    }
    Ok(folders)
}
