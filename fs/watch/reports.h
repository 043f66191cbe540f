/* fs/watch/reports.h: what is wrong in the watched folder, and how it gets into `error`. */
#pragma once

#include "fs/unsaved.h"
#include "sched/base/arena.h"

struct fault_report {
    const char *name; /* The file's; "" for the folder. */
    int code;
    const char *summary; /* One line for `events`, without its end. */
    const char *top_lines; /* For the top `error`, which all who use the mount can read. */
    const char *job_id; /* If not NULL, that job's `error` has */
    const char *job_lines; /* these. */
};

/* Zeroed means none. */
struct reports {
    struct fault_report *items;
    size_t count;
};

/* Copies it into `arena`. */
void reports_add(struct arena *arena, struct reports *reports, const struct fault_report *report);

const struct fault_report *reports_find(const struct reports *reports, const char *name);

/* Replaces those that were published `before`, which may be NULL. */
void reports_publish(const struct reports *reports, const struct reports *before,
                     struct unsaved *errors);
