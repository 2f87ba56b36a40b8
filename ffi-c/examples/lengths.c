/* A mapper checksums its partition lengths, and a reader later finds that one of them was zeroed. */
#include <inttypes.h>
#include <shuffle_seal.h>
#include <stdio.h>

int main(void) {
  int64_t lengths[] = {0, 4096, 0, 512, 0};
  const size_t count = sizeof lengths / sizeof *lengths;

  shuffle_seal_checksum checksum;
  if (shuffle_seal_of_lengths(SHUFFLE_SEAL_CRC32, lengths, count, &checksum) != SHUFFLE_SEAL_OK) {
    fprintf(stderr, "%s\n", shuffle_seal_last_error());
    return 1;
  }
  printf("checksum %08" PRIx32 " on %s\n", checksum.value, shuffle_seal_backend());

  lengths[3] = 0;
  if (shuffle_seal_verify_lengths(SHUFFLE_SEAL_CRC32, lengths, count, checksum) != SHUFFLE_SEAL_MISMATCH) {
    return 1;
  }
  printf("after the damage: %s\n", shuffle_seal_last_error());
  return 0;
}
