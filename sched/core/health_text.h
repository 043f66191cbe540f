/* sched/core/health_text.h: puts a job's health into words. Private to health.c. */
#pragma once

#include "sched/core/health.h"
#include "sched/core/remarks.h"
#include "sched/core/slot.h"

/* What job_health() has found out. For a job without a spec, the roster has only an arena and a
 * job. */
struct survey {
    struct roster roster;
    const struct model *model;
    int64_t now_ms;
    const struct job *predecessor;
    bool is_auto_promoted;
    int n_in_repair;
    int n_awaiting_restart;
    int n_stale;
    bool has_old_address; /* Some alloc does. */
    int n_behind_secrets;
    int n_down_for_refresh;
    int n_executing;
    int n_started;
    int n_held;
    int n_reserved;
};

/* Fills in the headline, groups and problems. For a launcher it adds only what any job may have. */
void health_explain(struct health *health, const struct survey *survey, struct remarks *remarks);

/* health_problems.c */
void health_find_problems(struct health *health, const struct survey *survey,
                          struct remarks *remarks);
