//! The source that lists the empty partitions.
//!
//! Only a window in which a run of empty partitions starts or ends becomes masks. What lies between is passed on as one
//! range or skipped, so the time follows the runs and not the partitions.

use super::container::Container;
use super::roaring::Roaring;
use super::{Cursor, within_limit};
use crate::Error;
use crate::backend::Isa;
use crate::masks::{Sink, WINDOW};

/// The containers in one step.
const STEP: usize = 16;

#[inline(always)]
pub(super) fn step(
    isa: impl Isa,
    roaring: &[u8],
    partitions: usize,
    cursor: &mut Cursor,
    sink: &mut impl Sink,
) -> Result<bool, Error> {
    let partitions = within_limit(partitions)?;
    let roaring = Roaring::parse(roaring)?;
    for _ in 0..STEP {
        let Some((key, container)) = roaring.next(&mut cursor.container)? else {
            full_until(partitions, &mut cursor.partition, sink);
            return Ok(true);
        };
        let base = usize::from(key) << 16;
        if base < partitions {
            pass_container(isa, container, base, partitions.min(base + (1 << 16)), &mut cursor.partition, sink);
        }
    }
    Ok(false)
}

/// Moves `at` past the last window that holds one of the container's values, which count from `base`, or to `end`.
#[inline(always)]
fn pass_container(
    isa: impl Isa,
    mut container: Container<'_>,
    base: usize,
    end: usize,
    at: &mut usize,
    sink: &mut impl Sink,
) {
    let window_of = |value: usize| base + value / WINDOW * WINDOW;
    while *at < end
        && let Some(empty) = container.peek(at.saturating_sub(base))
    {
        full_until(window_of(empty.start).min(end), at, sink);
        if base + empty.start <= *at {
            *at = window_of(empty.end).max(*at);
        }
        if *at >= end {
            break;
        }

        let count = WINDOW.min(end - *at);
        let mut masks = container.take_window(isa, *at - base);
        for mask in &mut masks {
            *mask = !*mask;
        }
        masks[(count - 1) / 64] &= u64::MAX >> (count.wrapping_neg() % 64);
        let mut masks = &masks[..count.div_ceil(64)];
        sink.window(*at, masks.len(), &mut masks);
        *at += count;
    }
}

#[inline(always)]
fn full_until(end: usize, at: &mut usize, sink: &mut impl Sink) {
    if *at < end {
        sink.full(*at..end);
        *at = end;
    }
}
