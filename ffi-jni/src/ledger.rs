//! The native methods of `NativeLedger.java`.

use std::sync::{Mutex, MutexGuard};

use shuffle_seal_ledger::{Attempt, Blocks, Finding, Ledger, Mismatch, Output, Read, Sum};

use crate::edge::{Env, Handle, Native, Natural, Owned, Throw, free, natives, natural};

type Shared = Mutex<Ledger>;

pub(crate) const NATIVES: &[Native] = natives![
    create => create(maps: Natural, partitions: Natural) -> Owned<Shared>,
    wrote => wrote(
        ledger: Handle<Shared>, map: Natural, sum: Option<Vec<i64>>, is_batched: bool, is_our_rerun: bool
    ) -> (),
    generation => generation(ledger: Handle<Shared>) -> i32,
    planned => planned(ledger: Handle<Shared>, empty_partitions: Vec<i32>) -> (),
    hasBegun => has_begun(ledger: Handle<Shared>, stage: Natural, attempt: Natural) -> bool,
    begin => begin(
        ledger: Handle<Shared>, stage: Natural, attempt: Natural, tasks: Vec<i32>, are_all_tasks: bool, writes: i32
    ) -> (),
    read => read(ledger: Handle<Shared>, reader: Vec<i32>, rows: i64, digest: i64) -> Vec<i64>,
    discard => discard(ledger: Handle<Shared>, stage: Natural) -> (),
    close => close(ledger: Handle<Shared>, stage: Natural, attempt: Natural) -> i32,
    free => free(ledger: Owned<Shared>) -> (),
];

fn lock<'call>(ledger: &Handle<'call, Shared>) -> Result<MutexGuard<'call, Ledger>, Throw> {
    ledger.0.lock().map_err(|_| Throw::new(c"java/lang/IllegalStateException", "an earlier call of this ledger failed"))
}

fn naturals(numbers: Vec<i32>) -> Result<Vec<u32>, Throw> {
    numbers.into_iter().map(natural).collect()
}

fn sum(rows: i64, digest: i64) -> Sum {
    Sum { rows: rows.cast_unsigned(), digest: digest.cast_unsigned() }
}

fn create(_: &mut Env, maps: Natural, partitions: Natural) -> Result<Owned<Shared>, Throw> {
    Ok(Owned(Mutex::new(Ledger::new(maps.0, partitions.0))))
}

/// The numbers are the rows, the digest, the counts and the placement.
fn wrote(
    _: &mut Env,
    ledger: Handle<Shared>,
    map: Natural,
    numbers: Option<Vec<i64>>,
    is_batched: bool,
    is_our_rerun: bool,
) -> Result<(), Throw> {
    let output = match numbers.as_deref() {
        None => None,
        Some(&[rows, digest, counts, placement]) => Some(Output {
            sum: sum(rows, digest),
            counts: (!is_batched).then_some(counts.cast_unsigned()),
            placement: placement.cast_unsigned(),
        }),
        Some(other) => return Err(Throw::illegal_argument(format_args!("an output of {} numbers", other.len()))),
    };
    lock(&ledger)?.wrote(map.0, output, is_our_rerun);
    Ok(())
}

fn generation(_: &mut Env, ledger: Handle<Shared>) -> Result<i32, Throw> {
    Ok(lock(&ledger)?.generation().cast_signed())
}

fn planned(_: &mut Env, ledger: Handle<Shared>, empty_partitions: Vec<i32>) -> Result<(), Throw> {
    lock(&ledger)?.planned(naturals(empty_partitions)?);
    Ok(())
}

fn has_begun(_: &mut Env, ledger: Handle<Shared>, stage: Natural, attempt: Natural) -> Result<bool, Throw> {
    Ok(lock(&ledger)?.has_begun(Attempt { stage: stage.0, number: attempt.0 }))
}

/// `writes` is negative for a stage that writes no shuffle.
fn begin(
    _: &mut Env,
    ledger: Handle<Shared>,
    stage: Natural,
    attempt: Natural,
    tasks: Vec<i32>,
    are_all_tasks: bool,
    writes: i32,
) -> Result<(), Throw> {
    let attempt = Attempt { stage: stage.0, number: attempt.0 };
    lock(&ledger)?.begin(attempt, &naturals(tasks)?, are_all_tasks, writes.try_into().ok());
    Ok(())
}

/// Returns no numbers, or the ordinal of a `Discrepancy.Kind` and what `Discrepancy` says of that kind.
fn read(_: &mut Env, ledger: Handle<Shared>, reader: Vec<i32>, rows: i64, digest: i64) -> Result<Vec<i64>, Throw> {
    let [stage, number, task, generation, start_map, end_map, start, end] = naturals(reader)?[..] else {
        return Err(Throw::illegal_argument("a reader has eight numbers"));
    };
    let blocks = Blocks { maps: start_map..end_map, partitions: start..end };
    let read = Read { attempt: Attempt { stage, number }, task, blocks, generation, sum: sum(rows, digest) };
    let counts = |kind, expected: Sum, found: Sum| vec![kind, expected.rows.cast_signed(), found.rows.cast_signed()];
    let finding = lock(&ledger)?.read(read);
    Ok(match finding {
        None => vec![],
        Some(Finding::Unbalanced(Mismatch::Written { written, read })) => counts(0, written, read),
        Some(Finding::Unbalanced(Mismatch::ReadTwice { first, second })) => counts(1, first, second),
        Some(Finding::Mixed(rerun)) => vec![2, rerun.is_ours.into(), rerun.moves_rows.into()],
        Some(Finding::Superseded) => vec![3, 0, 0],
    })
}

fn discard(_: &mut Env, ledger: Handle<Shared>, stage: Natural) -> Result<(), Throw> {
    lock(&ledger)?.discard(stage.0);
    Ok(())
}

/// Returns the ordinal of a `Standing`, or -1.
fn close(_: &mut Env, ledger: Handle<Shared>, stage: Natural, attempt: Natural) -> Result<i32, Throw> {
    let standing = lock(&ledger)?.close(Attempt { stage: stage.0, number: attempt.0 });
    Ok(standing.map_or(-1, |standing| standing as i32))
}
