/* tests/unit/node/sample.h: an alloc built by hand, for a test to adjust. */
#pragma once

#include "sched/core/model.h"

#define SAMPLE_MAX_TASKS 3
#define SAMPLE_MAX_ORDERS 8

struct sample {
    struct alloc alloc;
    struct assignment want;
    struct report seen;
    struct job_spec job;
    struct group_spec group;
    struct task_spec tasks[SAMPLE_MAX_TASKS];
    struct order orders[SAMPLE_MAX_ORDERS];
};

/* Edition 1 of version 0, to be run as this user, with one task "app" that is never restarted. */
struct sample *sample_new(struct arena *arena, const char *id, enum job_type type);
struct task_spec *sample_add_task(struct sample *sample, const char *name);

/* Each makes a new edition. */
void sample_desire(struct sample *sample, enum desire desire);
void sample_order(struct sample *sample, enum order_kind kind, const char *task, int signal);

/* Makes it `seen`, by way of its stored form. */
void sample_commit(struct sample *sample, struct arena *arena, const struct report *report);

void assert_contains(const char *text, const char *part);
