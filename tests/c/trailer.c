/* Sealed blocks from C, and bad arguments. The expected block is a row of tests/data/trailers.tsv. */
#include "check.h"

#define CHECK_INVALID(call, words) CHECK_FAILS(call, SHUFFLE_SEAL_INVALID_ARGUMENT, words)

static const shuffle_seal_place PLACE = {3, 159, 14};
static const uint8_t SEALED[] = "123456789\x9a\xa6\x6d\xb2\0\0\x0e\0\0\0\0\x09\x21\x8a\xcd\x64";
static const uint64_t SEALED_LEN = 25;

static void a_trailer_is_written_right_after_its_payload(void) {
  uint8_t block[9 + SHUFFLE_SEAL_TRAILER_LEN] = "123456789";
  CHECK_OK(shuffle_seal_trailer_make(&PLACE, block, 9, block + 9));
  CHECK(memcmp(block, SEALED, 25) == 0);
}

static void fields_are_read_without_the_payload(void) {
  shuffle_seal_trailer_fields fields;
  uint32_t tag;
  CHECK_OK(shuffle_seal_trailer_read(SEALED + 9, 16, &fields));
  CHECK(fields.map_tag == 0xaa66db2 && fields.partition == 14 && fields.payload_len == 9 && fields.crc == 0x218acd64);
  CHECK_OK(shuffle_seal_trailer_map_tag(3, 159, &tag));
  CHECK(tag == 0xaa66db2);
  CHECK_FAILS(shuffle_seal_trailer_read(SEALED + 10, 15, &fields), SHUFFLE_SEAL_PROOF_NO_TRAILER, "trailer");
}

static void a_failed_call_leaves_its_outputs_alone(void) {
  const shuffle_seal_place places[] = {{3, 159, 13}, {3, 159, 14}};
  shuffle_seal_payload payloads[] = {{7, 7}, {7, 7}};
  CHECK_FAILS(shuffle_seal_trailer_prove_batch(SHUFFLE_SEAL_IN_ORDER, places, 2, SEALED, 25, payloads),
              SHUFFLE_SEAL_PROOF_MISSING_BLOCK, "shuffle_3_159_13");
  CHECK(payloads[1].offset == 7 && payloads[1].len == 7);

  uint8_t batch[40] = {0};
  const uint8_t zeros[40] = {0};
  const size_t too_long[] = {4, 5}, wrapping[] = {9, SIZE_MAX};
  CHECK_INVALID(shuffle_seal_trailer_make_batch(places, too_long, 2, batch, 40), "expected 41");
  CHECK_INVALID(shuffle_seal_trailer_make_batch(places, wrapping, 2, batch, 40), "2^40");
  CHECK(memcmp(batch, zeros, 40) == 0);
}

static void a_prover_refuses_too_few_bytes_and_too_many(void) {
  shuffle_seal_prover *prover;
  CHECK_OK(shuffle_seal_prover_new(&PLACE, &SEALED_LEN, 1, &prover));
  CHECK_OK(shuffle_seal_prover_update(prover, SEALED, 24));
  CHECK_FAILS(shuffle_seal_prover_finish(prover), SHUFFLE_SEAL_PROOF_WRONG_LENGTH, "byte 24");
  shuffle_seal_prover_free(prover);

  CHECK_OK(shuffle_seal_prover_new(&PLACE, &SEALED_LEN, 1, &prover));
  CHECK_FAILS(shuffle_seal_prover_update(prover, SEALED, 26), SHUFFLE_SEAL_PROOF_EXTRA_BLOCK, "byte 25");
  shuffle_seal_prover_free(prover);
}

static void null_arrays_of_length_0_are_empty(void) {
  uint8_t trailer[SHUFFLE_SEAL_TRAILER_LEN];
  CHECK_OK(shuffle_seal_trailer_make(&PLACE, NULL, 0, trailer));
  CHECK_OK(shuffle_seal_trailer_prove(&PLACE, trailer, sizeof trailer));
  CHECK_OK(shuffle_seal_trailer_make_batch(NULL, NULL, 0, NULL, 0));
  CHECK_OK(shuffle_seal_trailer_prove_batch(SHUFFLE_SEAL_IN_ANY_ORDER, NULL, 0, NULL, 0, NULL));
  CHECK_FAILS(shuffle_seal_trailer_prove_batch(SHUFFLE_SEAL_IN_ANY_ORDER, NULL, 0, SEALED, 25, NULL),
              SHUFFLE_SEAL_PROOF_EXTRA_BLOCK, "partition 14");
}

static void bad_arguments_are_named(void) {
  uint8_t trailer[SHUFFLE_SEAL_TRAILER_LEN];
  CHECK_INVALID(shuffle_seal_trailer_make(NULL, SEALED, 9, trailer), "`place`");
  CHECK_INVALID(shuffle_seal_trailer_make(&PLACE, NULL, 9, trailer), "`payload`");
  CHECK_INVALID(shuffle_seal_trailer_make(&PLACE, SEALED, 9, NULL), "`trailer`");
  CHECK_INVALID(shuffle_seal_trailer_make_batch(&PLACE, NULL, 1, trailer, 16), "`payload_lens`");
  CHECK_INVALID(shuffle_seal_trailer_prove(&PLACE, SEALED, SIZE_MAX), "out of range");
  CHECK_INVALID(shuffle_seal_trailer_prove_batch(2, &PLACE, 1, SEALED, 25, NULL), "order 2");
  CHECK_INVALID(shuffle_seal_trailer_prove_batch(SHUFFLE_SEAL_IN_ORDER, NULL, 1, SEALED, 25, NULL), "`places`");
  CHECK_INVALID(shuffle_seal_trailer_read(SEALED, 25, NULL), "`out`");

  shuffle_seal_prover *prover;
  CHECK_INVALID(shuffle_seal_prover_new(&PLACE, NULL, 1, &prover), "`sealed_lens`");
  CHECK_INVALID(shuffle_seal_prover_update(NULL, SEALED, 25), "`prover`");
  CHECK_INVALID(shuffle_seal_prover_finish(NULL), "`prover`");
  CHECK_INVALID(shuffle_seal_sealer_new(NULL), "`out`");
  CHECK_INVALID(shuffle_seal_sealer_update(NULL, SEALED, 9), "`sealer`");
  shuffle_seal_prover_free(NULL);
  shuffle_seal_sealer_free(NULL);
}

static void a_bad_argument_does_not_cost_a_sealer_its_pieces(void) {
  uint8_t trailer[SHUFFLE_SEAL_TRAILER_LEN];
  shuffle_seal_sealer *sealer;
  CHECK_OK(shuffle_seal_sealer_new(&sealer));
  CHECK_OK(shuffle_seal_sealer_update(sealer, SEALED, 9));
  CHECK_INVALID(shuffle_seal_sealer_update(sealer, NULL, 1), "`piece`");
  CHECK_INVALID(shuffle_seal_sealer_finish(sealer, &PLACE, NULL), "`trailer`");
  CHECK_OK(shuffle_seal_sealer_finish(sealer, &PLACE, trailer));
  CHECK(memcmp(trailer, SEALED + 9, sizeof trailer) == 0);
  shuffle_seal_sealer_free(sealer);
}

int main(void) {
  a_trailer_is_written_right_after_its_payload();
  fields_are_read_without_the_payload();
  a_failed_call_leaves_its_outputs_alone();
  a_prover_refuses_too_few_bytes_and_too_many();
  null_arrays_of_length_0_are_empty();
  bad_arguments_are_named();
  a_bad_argument_does_not_cost_a_sealer_its_pieces();
  return 0;
}
