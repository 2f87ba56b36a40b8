/* SHUFFLE_SEAL_BACKEND is read once per process, so each case runs in a child. */
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static const int64_t lengths[] = {0, 1, 0, 1, 0};
static const shuffle_seal_checksum crc32 = {0xc14ba763, true};

static void is_used(const char *name) {
  CHECK(strcmp(shuffle_seal_backend(), name) == 0);
  CHECK_OK(shuffle_seal_verify_lengths(SHUFFLE_SEAL_CRC32, lengths, 5, crc32));
}

static void is_refused(const char *name) {
  CHECK_FAILS(shuffle_seal_backend(), NULL, name);
  CHECK_FAILS(shuffle_seal_verify_lengths(SHUFFLE_SEAL_CRC32, lengths, 5, crc32), SHUFFLE_SEAL_UNUSABLE_BACKEND, name);
  CHECK(shuffle_seal_version() != NULL);
}

static void forcing(const char *name, void (*expectation)(const char *)) {
  int status;
  const pid_t child = fork();
  if (child == 0) {
    CHECK(setenv("SHUFFLE_SEAL_BACKEND", name, 1) == 0);
    expectation(name);
    exit(0);
  }
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

int main(void) {
  forcing("portable", is_used);
  forcing("mmx", is_refused);
#ifdef __aarch64__
  forcing("avx2", is_refused);
#else
  forcing("neon", is_refused);
#endif
  return 0;
}
