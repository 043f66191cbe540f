/* sched/core/remarks.h: the notes and hints of a job's health, as they are collected. */
#pragma once

#include <stdint.h>

#include "sched/base/arena.h"

/* Fill in the arena, and leave the rest zero. */
struct remarks {
    struct arena *arena;
    const char **notes;
    size_t n_notes;
    const char **hints;
    size_t n_hints;
};

__attribute__((format(printf, 2, 3))) void remark_note(struct remarks *remarks, const char *format,
                                                       ...);
void remark_hint(struct remarks *remarks, const char *command, const char *purpose);
void remark_hint_cause(struct remarks *remarks);

/* Whole seconds, so that the text changes no more often than once a second. */
const char *time_until(struct arena *arena, int64_t now_ms, int64_t at_ms);
