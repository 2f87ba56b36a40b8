/* What a shuffle server and its readers call: block ids, Uniffle's formats, the filter and the gate. */
#include "check.h"

static const shuffle_seal_block_layout UNIFFLE = {18, 24, 21};

static int64_t block(uint64_t sequence, uint64_t partition, uint64_t task) {
  int64_t id = -1;
  CHECK_OK(shuffle_seal_block_id(UNIFFLE, sequence, partition, task, &id));
  return id;
}

static void block_ids_follow_uniffle(void) {
  shuffle_seal_block_layout layout;
  CHECK_OK(shuffle_seal_block_layout_for(1048576, 4, true, &layout));
  CHECK(layout.sequence_bits == 20 && layout.partition_bits == 20 && layout.task_bits == 23);
  CHECK_FAILS(shuffle_seal_block_layout_for(1, 4, false, &layout), SHUFFLE_SEAL_INVALID_ARGUMENT, "at least 2");
  CHECK_FAILS(shuffle_seal_block_layout_for(2, 4, false, NULL), SHUFFLE_SEAL_INVALID_ARGUMENT, "null");

  CHECK(block(1, 2, 3) == (INT64_C(1) << 45 | INT64_C(2) << 21 | 3));
  shuffle_seal_block_parts parts;
  CHECK_OK(shuffle_seal_block_split(UNIFFLE, block(1, 2, 3), &parts));
  CHECK(parts.sequence == 1 && parts.partition == 2 && parts.task == 3);

  int64_t id = 7;
  const shuffle_seal_block_layout too_wide = {255, 0, 64};
  CHECK_FAILS(shuffle_seal_block_id(UNIFFLE, 0, 0, 1 << 21, &id), SHUFFLE_SEAL_ID_OVERFLOW, "task attempt id 2097152");
  CHECK_FAILS(shuffle_seal_block_id(too_wide, 0, 0, 0, &id), SHUFFLE_SEAL_INVALID_ARGUMENT, "255/0/64");
  CHECK(id == 7);

  uint64_t task;
  CHECK_OK(shuffle_seal_map_attempt_task_id(UNIFFLE, 5, 3, 4, false, &task));
  CHECK(task == (5 << 2 | 3));
}

static void bitmaps_are_in_uniffles_form(void) {
  static const uint8_t expected[] = {0, 0, 0, 0, 1, 0, 0, 0, 3,
                                     0x3a, 0x30, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0x10, 0, 0, 0, 5, 0};
  const int64_t id = INT64_C(3) << 32 | 5;
  shuffle_seal_bytes bytes;
  CHECK_OK(shuffle_seal_bitmap_write(&id, 1, &bytes));
  CHECK(bytes.len == sizeof expected && memcmp(bytes.data, expected, bytes.len) == 0);
  shuffle_seal_bytes_free(bytes);

  int64_t read;
  size_t count;
  CHECK_OK(shuffle_seal_bitmap_count(expected, sizeof expected, &count));
  CHECK(count == 1);
  CHECK_OK(shuffle_seal_bitmap_read(expected, sizeof expected, &read, 1, &count));
  CHECK(count == 1 && read == id);
  CHECK_OK(shuffle_seal_bitmap_read(NULL, 0, NULL, 0, &count));
  CHECK(count == 0);
  CHECK_FAILS(shuffle_seal_bitmap_read(expected, sizeof expected, NULL, 0, &count), SHUFFLE_SEAL_TOO_LARGE, "holds 1");
  CHECK_FAILS(shuffle_seal_bitmap_count(expected, sizeof expected - 1, &count), SHUFFLE_SEAL_MALFORMED, "cut short");
}

static void a_filter_drops_stale_blocks(void) {
  const uint64_t live[] = {8, 9};
  shuffle_seal_filter *filter;
  CHECK_OK(shuffle_seal_filter_new(UNIFFLE, live, 2, &filter));

  int64_t ids[] = {block(0, 1, 2), block(0, 1, 9), block(1, 1, 9)};
  size_t kept;
  CHECK_OK(shuffle_seal_filter_retain_ids(filter, ids, 3, &kept));
  CHECK(kept == 2 && ids[0] == block(0, 1, 9) && ids[1] == block(1, 1, 9));
  CHECK_FAILS(shuffle_seal_filter_require_blocks(filter, ids, kept), SHUFFLE_SEAL_MISSING_BLOCKS, "task attempt 8");

  const int64_t three[] = {block(0, 1, 8), block(0, 1, 9), block(1, 1, 9)};
  const int64_t gap[] = {block(0, 1, 8), block(0, 1, 9), block(2, 1, 9)};
  CHECK_OK(shuffle_seal_filter_require_block_count(filter, three, 3, 3));
  CHECK_FAILS(shuffle_seal_filter_require_block_count(filter, three, 2, 3), SHUFFLE_SEAL_MISSING_BLOCKS, "found 2");
  CHECK_FAILS(shuffle_seal_filter_require_blocks(filter, gap, 3), SHUFFLE_SEAL_MISSING_BLOCKS, "block 1 is missing");

  enum { SIZE = SHUFFLE_SEAL_INDEX_RECORD_SIZE };
  uint8_t index[2 * SIZE + 7] = {0};
  const shuffle_seal_index_record stale = {0, 10, 20, -1, block(0, 1, 2), -1};
  const shuffle_seal_index_record current = {10, 30, 40, 50, block(0, 1, 8), 8};
  CHECK_OK(shuffle_seal_index_record_write(&stale, index));
  CHECK_OK(shuffle_seal_index_record_write(&current, index + SIZE));
  CHECK_OK(shuffle_seal_filter_retain_index(filter, index, sizeof index, &kept));
  shuffle_seal_index_record record;
  CHECK(kept == SIZE);
  CHECK_OK(shuffle_seal_index_records_read(index, kept, &record));
  CHECK(memcmp(&record, &current, sizeof record) == 0);
  index[8] = 0x80;
  CHECK_FAILS(shuffle_seal_index_records_read(index, kept, &record), SHUFFLE_SEAL_MALFORMED, "negative length");
  shuffle_seal_filter_free(filter);

  bool is_stale;
  CHECK_OK(shuffle_seal_status_is_stale(0, 1, &is_stale));
  CHECK(is_stale);
  CHECK_OK(shuffle_seal_status_is_stale(1, 1, &is_stale));
  CHECK(!is_stale);
  CHECK_FAILS(shuffle_seal_status_is_stale(2, 1, &is_stale), SHUFFLE_SEAL_FUTURE_EPOCH, "epoch 2");
}

static int count_purge(void *purges) {
  ++*(int *)purges;
  return 0;
}

static int fail_purge(void *unused) {
  (void)unused;
  return 28;
}

static void a_gate_fences_epochs(void) {
  shuffle_seal_gate *gate;
  int purges = 0;
  uint64_t incarnation, again;
  CHECK_OK(shuffle_seal_gate_new(UNIFFLE, &gate));
  CHECK_FAILS(shuffle_seal_gate_admit_write(gate, 0), SHUFFLE_SEAL_FUTURE_EPOCH, "not begun");
  CHECK_FAILS(shuffle_seal_gate_advance(gate, 1, NULL, NULL, &again), SHUFFLE_SEAL_INVALID_ARGUMENT, "`purge` is null");
  CHECK_FAILS(shuffle_seal_gate_advance(gate, 1, fail_purge, NULL, &again), SHUFFLE_SEAL_CALLBACK_FAILED,
              "returned 28");
  CHECK_OK(shuffle_seal_gate_advance(gate, 1, count_purge, &purges, &incarnation));
  CHECK_OK(shuffle_seal_gate_advance(gate, 1, count_purge, &purges, &again));
  CHECK(purges == 1 && again == incarnation);
  CHECK_OK(shuffle_seal_gate_admit_write(gate, 1));
  CHECK_FAILS(shuffle_seal_gate_admit_write(gate, 0), SHUFFLE_SEAL_STALE_EPOCH, "epoch 0 is over");

  const int64_t ids[] = {block(0, 4, 9), block(0, 5, 9)};
  shuffle_seal_bytes result;
  int64_t found[2];
  size_t count;
  CHECK_OK(shuffle_seal_gate_add_result(gate, 1, incarnation, ids, 2));
  CHECK_OK(shuffle_seal_gate_get_result(gate, 1, incarnation, 5, 6, &result));
  CHECK_OK(shuffle_seal_bitmap_read(result.data, result.len, found, 2, &count));
  CHECK(count == 1 && found[0] == ids[1]);
  shuffle_seal_bytes_free(result);
  CHECK_FAILS(shuffle_seal_gate_get_result(gate, 0, incarnation, 5, 6, &result), SHUFFLE_SEAL_STALE_EPOCH, "is over");
  CHECK_FAILS(shuffle_seal_gate_get_result(gate, 1, ~incarnation, 5, 6, &result), SHUFFLE_SEAL_RESTARTED, "restarted");
  shuffle_seal_gate_free(gate);
}

static void null_handles_are_refused_or_ignored(void) {
  const shuffle_seal_bytes none = {NULL, 0};
  CHECK_FAILS(shuffle_seal_gate_admit_write(NULL, 0), SHUFFLE_SEAL_INVALID_ARGUMENT, "`gate` is null");
  CHECK_FAILS(shuffle_seal_filter_require_blocks(NULL, NULL, 0), SHUFFLE_SEAL_INVALID_ARGUMENT, "`filter` is null");
  shuffle_seal_gate_free(NULL);
  shuffle_seal_filter_free(NULL);
  shuffle_seal_bytes_free(none);
}

int main(void) {
  block_ids_follow_uniffle();
  bitmaps_are_in_uniffles_form();
  a_filter_drops_stale_blocks();
  a_gate_fences_epochs();
  null_handles_are_refused_or_ignored();
  return 0;
}
