/*
 * shuffle-seal: checksums of which shuffle partitions hold data, and safe stage retry for remote shuffle services.
 *
 * Unless its comment says otherwise, every function follows these rules:
 *
 * - It may be called from any thread, also on a handle that other threads are using. Only freeing a handle must not
 *   overlap another use of it.
 * - It returns SHUFFLE_SEAL_OK or the code of a failure, which shuffle_seal_last_error() explains. A failed call
 *   leaves its out-parameters as they were.
 * - A pointer is null, or valid for the given length until the call returns, and nobody else writes there meanwhile.
 *   An output overlaps no other argument. The library keeps no pointer.
 * - A null array of length 0 is an empty input. Any other null or misaligned pointer is
 *   SHUFFLE_SEAL_INVALID_ARGUMENT.
 *
 * SPDX-License-Identifier: Apache-2.0
 * Written by `make header` from ffi-c/src.
 */

#ifndef SHUFFLE_SEAL_H
#define SHUFFLE_SEAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * `SHUFFLE_SEAL_OK`, or the kind of failure. Later releases may add codes: treat an unknown one as a failure.
 */
typedef int32_t shuffle_seal_result;

/**
 * The call succeeded.
 */
#define SHUFFLE_SEAL_OK 0

/**
 * The input is well-formed, but is not what was checksummed.
 */
#define SHUFFLE_SEAL_MISMATCH 1

/**
 * A pointer is null or misaligned, or a value is out of range.
 */
#define SHUFFLE_SEAL_INVALID_ARGUMENT 2

/**
 * No algorithm has this id.
 */
#define SHUFFLE_SEAL_UNKNOWN_ALGORITHM 3

/**
 * The environment variable SHUFFLE_SEAL_BACKEND names a back end that is unknown, or that this CPU cannot run.
 */
#define SHUFFLE_SEAL_UNUSABLE_BACKEND 4

/**
 * The input has more than `SHUFFLE_SEAL_MAX_PARTITIONS` partitions.
 */
#define SHUFFLE_SEAL_TOO_MANY_PARTITIONS 5

/**
 * The bytes are not in the format that the call reads.
 */
#define SHUFFLE_SEAL_MALFORMED 6

/**
 * A bug in this library, which was caught before it reached the caller. Please report the message.
 */
#define SHUFFLE_SEAL_INTERNAL_ERROR 7

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Explains this thread's last failure, in UTF-8. Never null: before any failure, the text is empty.
 *
 * The library owns the text, which stays valid until this thread's next failure or its exit.
 */
const char *shuffle_seal_last_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHUFFLE_SEAL_H */
