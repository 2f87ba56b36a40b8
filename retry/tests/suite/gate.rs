use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use shuffle_seal_retry::*;

use crate::assert_fails;

fn gate_at(epoch: Epoch) -> (Gate, u64) {
    let gate = Gate::new(BlockLayout::default()).unwrap();
    let incarnation = gate.advance(epoch, || Ok(())).unwrap();
    (gate, incarnation)
}

#[test]
fn a_new_gate_admits_nothing_and_its_first_advance_purges() {
    for epoch in [0, 5, Epoch::MAX] {
        let gate = Gate::new(BlockLayout::default()).unwrap();
        assert_fails(gate.admit_write(epoch), ErrorKind::FutureEpoch, "just started");
        let mut purges = 0;
        for _ in 0..2 {
            let count = || {
                purges += 1;
                Ok(())
            };
            gate.advance(epoch, count).unwrap();
        }
        assert_eq!(purges, 1);
        gate.admit_write(epoch).unwrap();
    }
}

#[test]
fn a_failed_purge_keeps_both_epochs_out_until_it_is_repeated() {
    let (gate, _) = gate_at(0);
    assert_fails(gate.advance(2, || Err("disk error".into())), ErrorKind::CallbackFailed, "epoch 2: disk error");
    assert!(catch_unwind(AssertUnwindSafe(|| gate.advance(2, || panic!("a bug in the host")))).is_err());
    gate.advance(1, || unreachable!("a late advance purges nothing")).unwrap();
    assert_fails(gate.admit_write(0), ErrorKind::StaleEpoch, "epoch 0 is over");
    assert_fails(gate.admit_write(1), ErrorKind::StaleEpoch, "epoch 1 is over");
    assert_fails(gate.admit_write(2), ErrorKind::FutureEpoch, "purge");
    gate.advance(2, || Ok(())).unwrap();
    gate.admit_write(2).unwrap();
    assert_fails(gate.admit_write(3), ErrorKind::FutureEpoch, "at epoch 2");
}

#[test]
fn results_are_kept_by_partition_until_the_next_epoch() {
    let (gate, incarnation) = gate_at(0);
    let read = |epoch, partitions| bitmap::read(&gate.get_result(epoch, incarnation, partitions).unwrap(), 9).unwrap();
    let blocks = [(0, 1), (0, 2), (1, 1), (1, 3)].map(|(sequence, partition)| sequence << 45 | partition << 21 | 9);
    gate.add_result(0, incarnation, &blocks).unwrap();
    gate.add_result(0, incarnation, &blocks).unwrap();
    assert_fails(gate.add_result(0, incarnation, &[5, -1]), ErrorKind::InvalidArgument, "-1 is negative");

    assert_eq!(read(0, 0..u32::MAX), blocks);
    assert_eq!(read(0, 1..2), [blocks[0], blocks[2]]);
    assert_eq!(read(0, 2..2), []);
    assert_fails(gate.get_result(0, incarnation, Range { start: 2, end: 1 }), ErrorKind::InvalidArgument, "2..1");
    gate.advance(1, || Ok(())).unwrap();
    assert_eq!(read(1, 0..u32::MAX), []);
}

#[test]
fn a_restarted_server_does_not_answer_no_blocks() {
    let (_, assigned) = gate_at(3);
    // A late advance brings the new process to the same epoch, where only the incarnation tells them apart.
    let (restarted, own) = gate_at(3);
    assert_eq!(bitmap::count(&restarted.get_result(3, own, 0..1).unwrap()).unwrap(), 0);
    assert_fails(restarted.get_result(3, assigned, 0..1), ErrorKind::Restarted, "has restarted");
    assert_fails(restarted.add_result(3, assigned, &[1]), ErrorKind::Restarted, "has restarted");
}
