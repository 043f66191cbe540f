/* tests/unit/spec/rows.h: job files in a line or two. */
#pragma once

#include "sched/spec/spec.h"
#include "tests/unit/base/rows.h"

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

static inline const struct job_spec *job_of(const char *text)
{
    struct spec_result result = spec_parse(&arena, bytes_of(text), "web");

    if (result.verdict != SPEC_VALID)
        fail_msg("%d:%d: %s", result.faults->line, result.faults->column, result.faults->message);
    return result.spec;
}
