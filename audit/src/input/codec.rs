//! Decompression. The first bytes tell the codec, since standard input has no name and archivers add theirs.

use std::io::{self, BufReader, Cursor, Read};

use flate2::bufread::MultiGzDecoder;

use super::blocks::{Blocks, Framing, LZ4_MAGIC, LZF_MAGIC, SNAPPY_MAGIC};

/// Spark's own codec, and an archiver's on top.
const MAX_LAYERS: usize = 2;
const BUFFER: usize = 1 << 16;

/// The first bytes of the input, and all of it.
pub fn peek<'a>(mut input: impl Read + 'a) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::new();
    input.by_ref().take(8).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

pub fn decoded<'a>(input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut input: Box<dyn Read + 'a> = Box::new(input);
    for _ in 0..MAX_LAYERS {
        let (start, all) = peek(input)?;
        let buffered = |all| BufReader::with_capacity(BUFFER, all);
        input = match &start[..] {
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(buffered(all))?),
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(buffered(all))),
            _ if start == LZ4_MAGIC => Box::new(Blocks::new(buffered(all), Framing::Lz4)),
            _ if start == SNAPPY_MAGIC => Box::new(Blocks::new(buffered(all), Framing::Snappy)),
            _ if start.starts_with(LZF_MAGIC) => Box::new(Blocks::new(buffered(all), Framing::Lzf)),
            _ => return Ok(all),
        };
    }
    Ok(input)
}
