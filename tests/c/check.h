/* Assertions for the C and C++ tests. A test is a program: it runs in a scratch folder of its own, gets the path of
 * tests/data as its argument, and exits with 0 if all is well. */
#ifndef CHECK_H
#define CHECK_H

#include <shuffle_seal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_at(bool holds, const char *file, int line, const char *claim) {
  if (!holds) {
    fprintf(stderr, "%s:%d: failed: %s\n  last error: %s\n", file, line, claim, shuffle_seal_last_error());
    exit(1);
  }
}

#define CHECK(claim) check_at((claim), __FILE__, __LINE__, #claim)

#define CHECK_OK(call) check_at((call) == SHUFFLE_SEAL_OK, __FILE__, __LINE__, #call)

/* The call fails with this code, and its message contains these words. */
#define CHECK_FAILS(call, code, words)                                                                \
  check_at((call) == (code) && strstr(shuffle_seal_last_error(), (words)) != NULL, __FILE__, __LINE__, \
           #call " gives " #code " and " #words)

#endif
