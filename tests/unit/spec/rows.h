/* tests/unit/spec/rows.h: job files in a line or two, and tables of them as cmocka tests. */
#pragma once

#include <string.h>

#include "sched/spec/spec.h"
#include "tests/unit/unit.h"

/* Lines 2, 4 and 6 take more text for the job, the group and the task. */
#define JOB(job, group, task)                                               \
    "job \"web\" {\n" job "\ngroup \"g\" {\n" group "\ntask \"t\" {\n" task \
    "\ndriver = \"raw_exec\"\nconfig { command = \"run\" }\n}\n}\n}\n"
#define IN_JOB(text) JOB(text, "", "")
#define IN_GROUP(text) JOB("", text, "")
#define IN_TASK(text) JOB("", "", text)
#define TYPED(type, group) JOB("type = \"" type "\"", group, "")
#define TASK(name, config) "task \"" name "\" {\ndriver = \"raw_exec\"\nconfig {\n" config "\n}\n}"

/* Like JOB(), for any driver. The config is on line 9. */
#define DRIVEN(driver, group, task, config)                                                 \
    "job \"web\" {\n\ngroup \"g\" {\n" group "\ntask \"t\" {\n" task "\ndriver = \"" driver \
    "\"\nconfig {\n" config "\n}\n}\n}\n}\n"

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

static inline const struct job_spec *job_of(const char *text)
{
    struct spec_result result = spec_parse(&arena, bytes_of(text), "web");

    if (result.verdict != SPEC_VALID)
        fail_msg("%d:%d: %s", result.faults->line, result.faults->column, result.faults->message);
    return result.spec;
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
