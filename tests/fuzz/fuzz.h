/* tests/fuzz/fuzz.h: what a libFuzzer target is written with. tests/fuzz/run says how to run one.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Ends the run, and so saves the input, unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

static inline _Noreturn void fuzz_fail(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: %s\n", file, line, what);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
