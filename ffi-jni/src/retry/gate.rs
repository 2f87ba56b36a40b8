//! The gate.

use shuffle_seal_retry::{BlockLayout, Gate};

use super::callback::Callback;
use crate::edge::{Env, Handle, Natural, Owned, Throw};

pub(super) fn new(_: &mut Env, layout: BlockLayout) -> Result<Owned<Gate>, Throw> {
    Ok(Owned(Gate::new(layout)?))
}

pub(super) fn advance(_: &mut Env, gate: Handle<Gate>, epoch: Natural, purge: Callback) -> Result<i64, Throw> {
    Ok(gate.0.advance(epoch.0, || purge.call(c"purge", &[]))?.cast_signed())
}

pub(super) fn admit_write(_: &mut Env, gate: Handle<Gate>, epoch: Natural) -> Result<(), Throw> {
    Ok(gate.0.admit_write(epoch.0)?)
}

pub(super) fn add_result(
    _: &mut Env,
    gate: Handle<Gate>,
    epoch: Natural,
    incarnation: i64,
    block_ids: Vec<i64>,
) -> Result<(), Throw> {
    Ok(gate.0.add_result(epoch.0, incarnation.cast_unsigned(), &block_ids)?)
}

pub(super) fn get_result(
    _: &mut Env,
    gate: Handle<Gate>,
    epoch: Natural,
    incarnation: i64,
    start: Natural,
    end: Natural,
) -> Result<Vec<u8>, Throw> {
    Ok(gate.0.get_result(epoch.0, incarnation.cast_unsigned(), start.0..end.0)?)
}
