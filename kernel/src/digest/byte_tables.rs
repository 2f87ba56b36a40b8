//! Hashes a short input by a table for each byte of its masks, on a CPU with a carry-less multiply.
//!
//! The table has the register after that byte's indices alone. Each later index would move it on by a word, which is
//! one multiplication for all of them. So no byte waits for the one before it.

use super::polynomial::{POLYNOMIALS, Polynomial, word};
use super::ring::ONE;
use super::short::ShortMethod;
use crate::masks::{GROUP, Short};

/// A back end's primitives for this method.
pub(crate) trait Products: Copy {
    type Sum: Copy;

    fn no_sum(self) -> Self::Sum;

    /// Adds the carry-less product.
    fn add_product(self, sum: Self::Sum, a: u32, b: u32) -> Self::Sum;

    fn total(self, sum: Self::Sum) -> u64;
}

#[derive(Clone, Copy)]
pub(crate) struct ByteTables<P>(pub P);

struct Tables {
    /// By a byte's place in the input, and its value.
    registers: [[u32; 256]; GROUP / 8],
    /// The factor that moves a register on by so many words.
    words: [u32; GROUP],
}

static TABLES: [Tables; 2] = [Tables::new(&POLYNOMIALS[0]), Tables::new(&POLYNOMIALS[1])];

impl Tables {
    const fn new(polynomial: &Polynomial) -> Self {
        let mut registers = [[0; 256]; GROUP / 8];
        let mut entry = 0usize;
        while entry < GROUP / 8 * 256 {
            let (place, byte) = (entry / 256, entry % 256);
            if let Some(last) = byte.checked_ilog2() {
                let before = registers[place][byte ^ 1 << last];
                registers[place][byte] = polynomial.next_word.of(before ^ word(8 * place + last as usize));
            }
            entry += 1;
        }
        let (mut words, mut count) = ([ONE; GROUP], 1);
        while count < GROUP {
            words[count] = polynomial.next_word.of(words[count - 1]);
            count += 1;
        }
        Self { registers, words }
    }
}

impl<P: Products> ShortMethod for ByteTables<P> {
    #[inline(always)]
    fn register(self, polynomial: &Polynomial, input: &Short, _: usize) -> u32 {
        let (cpu, tables) = (self.0, polynomial.pick(&TABLES));
        let (mut sum, mut later) = (cpu.no_sum(), 0u8);
        let mut add = |registers: &[u32; 256], byte: u8| {
            sum = cpu.add_product(sum, registers[usize::from(byte)], tables.words[usize::from(later)]);
            // It can wrap only after the first byte of the input, which comes last.
            later = later.wrapping_add(byte.count_ones() as u8);
        };
        let (whole, rest) = (input.partitions / 64, (input.partitions % 64).div_ceil(8));
        for place in (0..rest).rev() {
            add(&tables.registers[8 * whole + place], (input.masks[whole] >> (8 * place)) as u8);
        }
        for (registers, mask) in tables.registers.as_chunks::<8>().0.iter().zip(&input.masks[..whole]).rev() {
            for place in (0..8).rev() {
                add(&registers[place], (mask >> (8 * place)) as u8);
            }
        }
        polynomial.reduce(cpu.total(sum))
    }
}
