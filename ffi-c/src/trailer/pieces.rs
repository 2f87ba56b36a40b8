//! Sealing and proving bytes that come piece by piece.

use shuffle_seal::block::{Prover, Sealer};

use super::{SHUFFLE_SEAL_TRAILER_LEN, shuffle_seal_place};
use crate::output::{free, handle, produce};
use crate::pointer::{borrow, borrow_mut, out, slice};
use crate::result::{guard, shuffle_seal_result};

/// Seals one block after another, each from pieces of any size. Only one thread at a time may use it.
pub struct shuffle_seal_sealer(Sealer);

/// Makes a sealer. Release it with `shuffle_seal_sealer_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_sealer_new(out: *mut *mut shuffle_seal_sealer) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe { produce(out, || Ok(handle(shuffle_seal_sealer(Sealer::new())))) }
}

/// Takes in the next piece of a block's payload.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_sealer_update(
    sealer: *mut shuffle_seal_sealer,
    piece: *const u8,
    len: usize,
) -> shuffle_seal_result {
    guard(|| {
        // SAFETY: the header's pointer contract, and one thread at a time uses a sealer.
        let (sealer, piece) = unsafe { (borrow_mut("sealer", sealer)?, slice("piece", piece, len)?) };
        sealer.0.update(piece);
        Ok(())
    })
}

/// Stores at `trailer` the `SHUFFLE_SEAL_TRAILER_LEN` bytes that must follow the pieces so far, and starts the next
/// block. A payload of 2^40 bytes or more is `SHUFFLE_SEAL_INVALID_ARGUMENT`, and is forgotten too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_sealer_finish(
    sealer: *mut shuffle_seal_sealer,
    place: *const shuffle_seal_place,
    trailer: *mut u8,
) -> shuffle_seal_result {
    guard(|| {
        let trailer = trailer.cast::<[u8; SHUFFLE_SEAL_TRAILER_LEN]>();
        // SAFETY: the header's pointer contract, and one thread at a time uses a sealer.
        let (sealer, &place, trailer) =
            unsafe { (borrow_mut("sealer", sealer)?, borrow("place", place)?, out("trailer", trailer)?) };
        trailer.write(sealer.0.finish(place.into())?);
        Ok(())
    })
}

/// Releases a sealer. With null it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_sealer_free(sealer: *mut shuffle_seal_sealer) {
    // SAFETY: the caller hands back, once, what `shuffle_seal_sealer_new` made.
    unsafe { free(sealer) }
}

/// Proves one block or a batch from pieces that are cut anywhere. After a fault, every later call gives the same one.
/// Only one thread at a time may use it.
pub struct shuffle_seal_prover(Prover);

/// Makes a prover that expects `count` blocks in this order. A sealed length includes the trailer. Leave out empty
/// blocks, which have none. Release the prover with `shuffle_seal_prover_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_prover_new(
    places: *const shuffle_seal_place,
    sealed_lens: *const u64,
    count: usize,
    out: *mut *mut shuffle_seal_prover,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract.
    unsafe {
        produce(out, || {
            let (places, lens) = (slice("places", places, count)?, slice("sealed_lens", sealed_lens, count)?);
            let blocks = places.iter().zip(lens).map(|(&place, &len)| (place.into(), len));
            Ok(handle(shuffle_seal_prover(Prover::batch(blocks))))
        })
    }
}

/// Takes in the next piece, and judges each block that ends in it as `shuffle_seal_trailer_prove` would. Any byte after
/// the last block is `SHUFFLE_SEAL_PROOF_EXTRA_BLOCK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_prover_update(
    prover: *mut shuffle_seal_prover,
    piece: *const u8,
    len: usize,
) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract, and one thread at a time uses a prover.
    guard(|| unsafe { Ok(borrow_mut("prover", prover)?.0.update(slice("piece", piece, len)?)?) })
}

/// Says that no more bytes will come. Only this call's success proves that every block was there. Bytes that stop
/// inside a block are `SHUFFLE_SEAL_PROOF_WRONG_LENGTH`, and bytes that stop before one
/// `SHUFFLE_SEAL_PROOF_MISSING_BLOCK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_prover_finish(prover: *mut shuffle_seal_prover) -> shuffle_seal_result {
    // SAFETY: the header's pointer contract, and one thread at a time uses a prover.
    guard(|| Ok(unsafe { borrow_mut("prover", prover) }?.0.finish()?))
}

/// Releases a prover. With null it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shuffle_seal_prover_free(prover: *mut shuffle_seal_prover) {
    // SAFETY: the caller hands back, once, what `shuffle_seal_prover_new` made.
    unsafe { free(prover) }
}
