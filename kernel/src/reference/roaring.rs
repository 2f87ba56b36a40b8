//! The portable format of a Roaring bitmap, read number by number as <https://github.com/RoaringBitmap/RoaringFormatSpec>
//! lays it out.

use crate::Error;

pub(super) fn for_each_value(bytes: &[u8], mut visit: impl FnMut(usize)) -> Result<(), Error> {
    let mut input = Input { bytes, at: 0 };
    let cookie = input.numbers(1, 4)?[0];
    let (count, run_flags) = if cookie == 12346 {
        (input.numbers(1, 4)?[0], None)
    } else if cookie % 65_536 == 12347 {
        let count = cookie / 65_536 + 1;
        (count, Some(input.numbers(count.div_ceil(8), 1)?))
    } else {
        return Err(Error::Bitmap { offset: 0, reason: "it does not start with a Roaring cookie" });
    };
    require(count <= 65_536, 4, "it claims more than 65536 containers")?;
    let header_at = input.at;
    let header = input.numbers(2 * count, 2)?;
    let offsets = if run_flags.is_none() || count >= 4 { Some(input.numbers(count, 4)?) } else { None };

    for n in 0..count {
        let (key, cardinality, start) = (header[2 * n], header[2 * n + 1] + 1, input.at);
        require(n == 0 || header[2 * n - 2] < key, header_at + 4 * n, "the container keys do not ascend")?;
        require(offsets.as_ref().is_none_or(|it| it[n] == start), start, "a container is not where the header says")?;
        let values = if run_flags.as_ref().is_some_and(|flags| flags[n / 8] >> (n % 8) & 1 == 1) {
            input.runs()?
        } else if cardinality <= 4096 {
            let values = input.numbers(cardinality, 2)?;
            require(values.is_sorted_by(|a, b| a < b), start, "the values of an array container do not ascend")?;
            values
        } else {
            let bytes = input.numbers(8192, 1)?;
            (0..65_536).filter(|value| bytes[value / 8] >> (value % 8) & 1 == 1).collect()
        };
        require(values.len() == cardinality, start, "a container does not hold as many values as the header says")?;
        values.into_iter().for_each(|value| visit(key * 65_536 + value));
    }
    require(input.at == bytes.len(), input.at, "bytes follow the last container")
}

struct Input<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Input<'_> {
    /// So many little-endian numbers of `width` bytes.
    fn numbers(&mut self, count: usize, width: usize) -> Result<Vec<usize>, Error> {
        require(self.at + count * width <= self.bytes.len(), self.at, "it is truncated")?;
        let bytes = &self.bytes[self.at..][..count * width];
        self.at += bytes.len();
        Ok(bytes.chunks(width).map(|number| number.iter().rfold(0, |n, &byte| 256 * n + usize::from(byte))).collect())
    }

    fn runs(&mut self) -> Result<Vec<usize>, Error> {
        let start = self.at;
        let count = self.numbers(1, 2)?[0];
        let mut values = Vec::new();
        for run in self.numbers(2 * count, 2)?.chunks(2) {
            let (first, last) = (run[0], run[0] + run[1]);
            let follows = values.last().is_none_or(|&before| before < first);
            require(follows && last < 65_536, start, "the runs of a container overlap or pass its end")?;
            values.extend(first..=last);
        }
        Ok(values)
    }
}

fn require(holds: bool, offset: usize, reason: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Bitmap { offset, reason }) }
}
