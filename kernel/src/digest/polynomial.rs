//! Arithmetic modulo a CRC's polynomial, in the register's own form: bit 31 is `x^0`, and bit 0 is `x^31`.

use crate::{Algorithm, MAX_PARTITIONS};

pub(crate) static IEEE: Polynomial = Polynomial::new(Algorithm::Crc32, 0xEDB8_8320);
pub(crate) static CASTAGNOLI: Polynomial = Polynomial::new(Algorithm::Crc32c, 0x82F6_3B78);

const LEVELS: usize = MAX_PARTITIONS.ilog2() as usize + 1;
const ONE: u32 = 1 << 31;

pub(crate) struct Polynomial {
    pub(crate) algorithm: Algorithm,
    reflected: u32,
    spans: [Span; LEVELS],
    /// Each byte of a register, times `x^32`.
    next_word: [[u32; 256]; 4],
}

/// What `2^level` consecutive indices from `first` do to a register `r`: it becomes
/// `r * shift + word(first) * each + counting`.
#[derive(Clone, Copy)]
struct Span {
    shift: u32,
    each: u32,
    counting: u32,
}

impl Polynomial {
    const fn new(algorithm: Algorithm, reflected: u32) -> Self {
        let x32 = reflected;
        let mut spans = [Span { shift: x32, each: x32, counting: 0 }; LEVELS];
        let mut level = 1;
        while level < LEVELS {
            let half = spans[level - 1];
            spans[level] = Span {
                shift: multiply(half.shift, half.shift, reflected),
                each: multiply(half.each, half.shift, reflected) ^ half.each,
                counting: half.apply(half.counting, 1 << (level - 1), reflected),
            };
            level += 1;
        }

        let mut images = [0; 32];
        let mut bit = 0;
        while bit < 32 {
            images[bit] = multiply(1 << bit, x32, reflected);
            bit += 1;
        }
        Self { algorithm, reflected, spans, next_word: tabulate(images) }
    }

    /// The register after the `2^level` indices from `first`.
    pub(super) fn after_span(&self, register: u32, first: usize, level: usize) -> u32 {
        self.spans[level].apply(register, first, self.reflected)
    }

    /// The register after these indices, without any CRC instruction.
    #[inline]
    pub(crate) fn after_words(&self, register: u32, words: &[[u8; 4]]) -> u32 {
        words.iter().fold(register, |register, &word| look_up(&self.next_word, register ^ u32::from_le_bytes(word)))
    }
}

impl Span {
    const fn apply(self, register: u32, first: usize, reflected: u32) -> u32 {
        multiply(register, self.shift, reflected) ^ multiply(word(first), self.each, reflected) ^ self.counting
    }
}

/// The four big-endian bytes of an index, as a register takes them in.
pub(super) const fn word(index: usize) -> u32 {
    (index as u32).swap_bytes()
}

pub(super) const fn multiply(mut a: u32, mut b: u32, reflected: u32) -> u32 {
    let mut product = 0;
    while a != 0 {
        product ^= (a / ONE) * b;
        b = (b >> 1) ^ ((b & 1) * reflected);
        a <<= 1;
    }
    product
}

/// Tabulates, byte by byte, the linear map that has these images of the 32 bits.
pub(super) const fn tabulate(images: [u32; 32]) -> [[u32; 256]; 4] {
    let mut table = [[0; 256]; 4];
    let mut entry = 0usize;
    while entry < 4 * 256 {
        let (place, byte) = (entry / 256, entry % 256);
        if byte != 0 {
            table[place][byte] = table[place][byte & (byte - 1)] ^ images[8 * place + byte.trailing_zeros() as usize];
        }
        entry += 1;
    }
    table
}

#[inline(always)]
pub(super) const fn look_up(table: &[[u32; 256]; 4], value: u32) -> u32 {
    let [a, b, c, d] = value.to_le_bytes();
    table[0][a as usize] ^ table[1][b as usize] ^ table[2][c as usize] ^ table[3][d as usize]
}
