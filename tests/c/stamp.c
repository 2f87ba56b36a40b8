/* Stamps through the C ABI. The expected stamps are rows of tests/data/stamps.tsv. */
#include "check.h"

static const int64_t LENGTHS[] = {0, 4096, 0, 17, INT64_C(1) << 33, 0, 0, 1};
static const uint32_t EPOCH = 0xfffffffe;

static shuffle_seal_status status_of(uint32_t shape, const void *sizes, size_t count) {
  shuffle_seal_status status = {3, 14, 159, shape, sizes, count, 8, (const uint8_t *)"uniffle-7", 9};
  return status;
}

static shuffle_seal_stamp stamp_is(const shuffle_seal_status *status, const char *expected) {
  shuffle_seal_stamp stamp;
  CHECK_OK(shuffle_seal_stamp_make(SHUFFLE_SEAL_CRC32C, LENGTHS, 8, status, &EPOCH, &stamp));
  CHECK(stamp.len == 13 && memcmp(stamp.bytes, expected, 13) == 0);
  CHECK_OK(shuffle_seal_stamp_verify(stamp.bytes, stamp.len, status, &EPOCH));
  return stamp;
}

static void every_shape_gives_its_stored_stamp(void) {
  uint8_t index[72] = {0};
  uint64_t offset = 0;
  for (int entry = 1; entry <= 8; entry++) {
    offset += (uint64_t)LENGTHS[entry - 1];
    for (int byte = 0; byte < 8; byte++) {
      index[8 * entry + byte] = (uint8_t)(offset >> (56 - 8 * byte));
    }
  }
  const uint8_t roaring[] = {0x3a, 0x30, 0, 0, 1, 0, 0, 0, 0, 0, 3, 0, 16, 0, 0, 0, 0, 0, 2, 0, 5, 0, 6, 0};

  shuffle_seal_status status = status_of(SHUFFLE_SEAL_SHAPE_LENGTHS, LENGTHS, 8);
  stamp_is(&status, "\x1e\x5f\x82\x74\xfd\xff\xff\xff\xfe\x5f\x16\xcb\x8c");
  status = status_of(SHUFFLE_SEAL_SHAPE_EMPTY_BLOCKS, roaring, sizeof roaring);
  stamp_is(&status, "\x1e\x5f\x82\x74\xfd\xff\xff\xff\xfe\x0e\x85\xbb\x6a");
  status = status_of(SHUFFLE_SEAL_SHAPE_INDEX, index, sizeof index);
  stamp_is(&status, "\x1e\x5f\x82\x74\xfd\xff\xff\xff\xfe\x35\x74\x48\xd0");
}

static void each_verdict_has_its_code(void) {
  uint8_t sizes[] = {0, 88, 0, 30, 240, 0, 0, 1};
  shuffle_seal_status status = status_of(SHUFFLE_SEAL_SHAPE_COMPRESSED_SIZES, sizes, 8);
  shuffle_seal_stamp stamp = stamp_is(&status, "\x1e\x5f\x82\x74\xfd\xff\xff\xff\xfe\xd8\x22\x46\xe2");
  const uint32_t other = 1;

  CHECK_OK(shuffle_seal_stamp_verify(stamp.bytes, 13, &status, NULL));
  CHECK_FAILS(shuffle_seal_stamp_verify(stamp.bytes, 13, &status, &other), SHUFFLE_SEAL_STALE_STAMP, "epoch");
  CHECK_FAILS(shuffle_seal_stamp_verify(NULL, 0, &status, NULL), SHUFFLE_SEAL_NO_STAMP, "no stamp");
  CHECK_FAILS(shuffle_seal_stamp_verify(stamp.bytes, 12, &status, NULL), SHUFFLE_SEAL_DAMAGED_STAMP, "stamp");
  sizes[1] = 87;
  CHECK_FAILS(shuffle_seal_stamp_verify(stamp.bytes, 13, &status, NULL), SHUFFLE_SEAL_DAMAGED_FIELDS, "size");
  sizes[1] = 0;
  CHECK_FAILS(shuffle_seal_stamp_verify(stamp.bytes, 13, &status, NULL), SHUFFLE_SEAL_DAMAGED_BLOCKS, "blocks");
  CHECK_FAILS(shuffle_seal_stamp_make(SHUFFLE_SEAL_CRC32, LENGTHS, 8, &status, NULL, &stamp), SHUFFLE_SEAL_MISMATCH,
              "mismatch");
}

static void the_epoch_is_optional_and_readable(void) {
  shuffle_seal_status status = status_of(SHUFFLE_SEAL_SHAPE_LENGTHS, LENGTHS, 8);
  shuffle_seal_stamp stamp;
  bool present;
  uint32_t epoch;
  CHECK_OK(shuffle_seal_stamp_make(SHUFFLE_SEAL_CRC32, LENGTHS, 8, &status, &EPOCH, &stamp));
  CHECK_OK(shuffle_seal_stamp_epoch(stamp.bytes, stamp.len, &present, &epoch));
  CHECK(present && epoch == EPOCH);
  CHECK_OK(shuffle_seal_stamp_make(SHUFFLE_SEAL_CRC32, LENGTHS, 8, &status, NULL, &stamp));
  CHECK_OK(shuffle_seal_stamp_epoch(stamp.bytes, stamp.len, &present, &epoch));
  CHECK(!present && stamp.len == 9);
}

static void bad_arguments_are_named(void) {
  shuffle_seal_status status = status_of(4, LENGTHS, 8);
  CHECK_FAILS(shuffle_seal_stamp_verify(NULL, 0, &status, NULL), SHUFFLE_SEAL_INVALID_ARGUMENT, "shape 4");
  status = status_of(SHUFFLE_SEAL_SHAPE_LENGTHS, NULL, 8);
  CHECK_FAILS(shuffle_seal_stamp_verify(NULL, 0, &status, NULL), SHUFFLE_SEAL_INVALID_ARGUMENT, "status->sizes");
  CHECK_FAILS(shuffle_seal_stamp_verify(NULL, 0, NULL, NULL), SHUFFLE_SEAL_INVALID_ARGUMENT, "`status` is null");
}

int main(void) {
  every_shape_gives_its_stored_stamp();
  each_verdict_has_its_code();
  the_epoch_is_optional_and_readable();
  bad_arguments_are_named();
  return 0;
}
