/* Bad input gives its code and a message that names the cause, and leaves the output alone. */
#include <pthread.h>

#include "check.h"

#define CRC32 SHUFFLE_SEAL_CRC32
#define INVALID SHUFFLE_SEAL_INVALID_ARGUMENT
#define UNTOUCHED 0xdeadbeef

static const int64_t lengths[] = {0, 7, 0};
static const shuffle_seal_checksum none = {0, false};
static shuffle_seal_checksum out = {UNTOUCHED, true};

/* Both calls of a source refuse these arguments alike. */
#define REFUSED(code, words, source, ...)                                    \
  do {                                                                       \
    CHECK_FAILS(shuffle_seal_of_##source(__VA_ARGS__, &out), code, words);     \
    CHECK_FAILS(shuffle_seal_verify_##source(__VA_ARGS__, none), code, words); \
    CHECK(out.value == UNTOUCHED && out.present);                            \
  } while (0)

/* Roaring's format without runs: cookie, one container, key 0 with two values, its offset, the values 1 and 3. */
static const uint8_t bitmap[] = {0x3a, 0x30, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 16, 0, 0, 0, 1, 0, 3, 0};
static const uint8_t zeros[16];

static void an_unknown_algorithm_is_refused(void) {
  const int code = SHUFFLE_SEAL_UNKNOWN_ALGORITHM;
  REFUSED(code, "CRC32, ADLER32 or CRC32C", lengths, 3, lengths, 3);
  REFUSED(code, "4294967295", compressed_sizes, UINT32_MAX, NULL, 0);
  REFUSED(code, "unknown algorithm", empty_blocks, 3, bitmap, sizeof bitmap, 5);
  REFUSED(code, "unknown algorithm", index, 3, zeros, sizeof zeros);
}

static void impossible_pointers_are_refused(void) {
  REFUSED(INVALID, "`lengths` is null, but its length is 3", lengths, CRC32, NULL, 3);
  REFUSED(INVALID, "`sizes` is null", compressed_sizes, CRC32, NULL, 3);
  REFUSED(INVALID, "`roaring` is null", empty_blocks, CRC32, NULL, 8, 3);
  REFUSED(INVALID, "`file` is null", index, CRC32, NULL, 8);
  REFUSED(INVALID, "not aligned to 8", lengths, CRC32, (const int64_t *)((uintptr_t)lengths + 1), 1);
  REFUSED(INVALID, "out of range", index, CRC32, zeros, (size_t)-8);
  REFUSED(INVALID, "out of range", empty_blocks, CRC32, bitmap, (size_t)-1, 5);
  CHECK_FAILS(shuffle_seal_of_lengths(CRC32, lengths, 3, NULL), INVALID, "`out` is null");
}

static void one_bad_status_refuses_the_whole_batch(void) {
  const uint8_t *statuses[] = {zeros, NULL};
  shuffle_seal_checksum both[] = {{UNTOUCHED, true}, {UNTOUCHED, true}};
  CHECK_FAILS(shuffle_seal_of_each_compressed_sizes(CRC32, statuses, 2, 3, both), INVALID, "`statuses[]` is null");
  CHECK_FAILS(shuffle_seal_of_each_compressed_sizes(CRC32, NULL, 2, 3, both), INVALID, "`statuses` is null");
  CHECK_FAILS(shuffle_seal_of_each_compressed_sizes(CRC32, statuses, 1, SIZE_MAX, both),
              SHUFFLE_SEAL_TOO_MANY_PARTITIONS, "limit of 16777216");
  CHECK(both[0].value == UNTOUCHED && both[0].present);
  CHECK_OK(shuffle_seal_of_each_compressed_sizes(CRC32, NULL, 0, 3, NULL));
}

static void null_with_length_zero_is_an_empty_input(void) {
  CHECK_OK(shuffle_seal_verify_lengths(CRC32, NULL, 0, none));
  CHECK_OK(shuffle_seal_verify_compressed_sizes(CRC32, NULL, 0, none));
  REFUSED(SHUFFLE_SEAL_MALFORMED, "index is empty", index, CRC32, NULL, 0);
}

static void too_many_partitions_are_refused(void) {
  const int code = SHUFFLE_SEAL_TOO_MANY_PARTITIONS;
  const size_t too_many = SHUFFLE_SEAL_MAX_PARTITIONS + 1;
  void *huge = calloc(too_many + 1, 8);
  CHECK(huge != NULL);
  REFUSED(code, "16777217 partitions", lengths, CRC32, huge, too_many);
  REFUSED(code, "16777217 partitions", compressed_sizes, CRC32, huge, too_many);
  REFUSED(code, "16777217 partitions", empty_blocks, CRC32, bitmap, sizeof bitmap, too_many);
  REFUSED(code, "16777217 partitions", index, CRC32, huge, 8 * (too_many + 1));
  REFUSED(code, "limit of 16777216", lengths, CRC32, lengths, SIZE_MAX);
  REFUSED(code, "limit of 16777216", empty_blocks, CRC32, bitmap, sizeof bitmap, SIZE_MAX);
  free(huge);
}

static void a_malformed_index_is_refused(void) {
  const uint8_t late_start[16] = {[7] = 5, [15] = 6};
  const uint8_t decreasing[24] = {[15] = 9, [23] = 4};
  const uint8_t negative[16] = {[8] = 0x80};
  REFUSED(SHUFFLE_SEAL_MALFORMED, "12 bytes", index, CRC32, zeros, 12);
  REFUSED(SHUFFLE_SEAL_MALFORMED, "starts at offset 5", index, CRC32, late_start, sizeof late_start);
  REFUSED(SHUFFLE_SEAL_MALFORMED, "entry 2", index, CRC32, decreasing, sizeof decreasing);
  REFUSED(SHUFFLE_SEAL_MALFORMED, "entry 1", index, CRC32, negative, sizeof negative);
}

static void a_malformed_bitmap_is_refused(void) {
  const uint8_t countless[] = {0x3a, 0x30, 0, 0, 0xff, 0xff, 0xff, 0xff};
  shuffle_seal_checksum whole;
  CHECK_OK(shuffle_seal_of_empty_blocks(CRC32, bitmap, sizeof bitmap, 5, &whole));
  for (size_t len = 1; len < sizeof bitmap; len++) {
    /* A copy of the exact size, so that ASan sees a read past the cut. */
    uint8_t *truncated = memcpy(malloc(len), bitmap, len);
    REFUSED(SHUFFLE_SEAL_MALFORMED, "Roaring", empty_blocks, CRC32, truncated, len, 5);
    free(truncated);
  }
  REFUSED(SHUFFLE_SEAL_MALFORMED, "Roaring", empty_blocks, CRC32, zeros, sizeof zeros, 5);
  REFUSED(SHUFFLE_SEAL_MALFORMED, "Roaring", empty_blocks, CRC32, countless, sizeof countless, 5);
}

static void fail_while_exiting(void *unused) {
  (void)unused;
  CHECK(shuffle_seal_verify_lengths(9, lengths, 3, none) == SHUFFLE_SEAL_UNKNOWN_ALGORITHM);
  CHECK(shuffle_seal_last_error() != NULL);
}

static void *fail_on_another_thread(void *key) {
  CHECK(strcmp(shuffle_seal_last_error(), "") == 0);
  CHECK_FAILS(shuffle_seal_verify_lengths(CRC32, lengths, 3, none), SHUFFLE_SEAL_MISMATCH, "expected none");
  CHECK(pthread_setspecific(*(pthread_key_t *)key, key) == 0);
  return NULL;
}

static void a_message_outlasts_successes_and_other_threads(void) {
  pthread_t thread;
  pthread_key_t key;
  CHECK(shuffle_seal_verify_index(CRC32, zeros, 3, none) == SHUFFLE_SEAL_MALFORMED);
  const char *message = shuffle_seal_last_error();
  CHECK(pthread_key_create(&key, fail_while_exiting) == 0);
  CHECK(pthread_create(&thread, NULL, fail_on_another_thread, &key) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
  CHECK_OK(shuffle_seal_verify_lengths(CRC32, NULL, 0, none));
  CHECK(strstr(message, "3 bytes") != NULL);
}

int main(void) {
  an_unknown_algorithm_is_refused();
  impossible_pointers_are_refused();
  one_bad_status_refuses_the_whole_batch();
  null_with_length_zero_is_an_empty_input();
  too_many_partitions_are_refused();
  a_malformed_index_is_refused();
  a_malformed_bitmap_is_refused();
  a_message_outlasts_successes_and_other_threads();
  return 0;
}
