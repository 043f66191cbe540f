/* tests/unit/base/rows.h: tables as cmocka tests, and the memory that their cases use. */
#pragma once

#include <string.h>

#include "sched/base/text.h"
#include "tests/unit/unit.h"

/* A failed assertion jumps past cleanup attributes, so teardown frees these. */
static struct arena arena;
static struct text out;

static inline int teardown(void **state)
{
    (void)state;
    arena_release(&arena);
    text_release(&out);
    return 0;
}

/* Each row begins with its name, and reaches `run` as its state. */
#define ROWS_RUN(rows, run) rows_run(#rows, rows, COUNT_OF(rows), sizeof *(rows), run)

static inline int rows_run(const char *title, const void *rows, size_t n_rows, size_t size,
                           CMUnitTestFunction run)
{
    SCOPED_ARENA memory = {0};
    struct CMUnitTest *tests = arena_alloc(&memory, n_rows, sizeof *tests);

    for (size_t i = 0; i < n_rows; i++) {
        const void *row = (const char *)rows + i * size;

        tests[i] = (struct CMUnitTest){*(const char *const *)row, run, NULL, teardown, (void *)row};
    }
    return _cmocka_run_group_tests(title, tests, n_rows, NULL, NULL);
}
