/* sched/node/machine/offer.h: the services that one alloc offers, and their checks. No I/O, and no
 * clock.
 *
 * Step it after the tasks, run each check whose `next_at_ms` has come, and hand in the result. */
#pragma once

#include "sched/core/model.h"
#include "sched/node/machine/check_machine.h"
#include "sched/node/machine/task_machine.h"

struct offered {
    struct service_report report; /* Its checks are filled in only by offer_report(). */
    const char *task; /* As in its spec. */
    struct check_machine *checks;
    int epoch; /* Changes whenever one of its tasks starts again. */
    bool is_off_duty; /* Its task is done, or runs only at the end, so no rollout waits for it. */
    const char *node_address;
    char *inner_address; /* What an inner service or check points to. */
};

#define INNER_ADDRESS_BYTES 256

#define EACH_CHECK(service, check)                           \
    for (struct check_machine * (check) = (service)->checks; \
         (check) < (service)->checks + (service)->report.n_checks; (check)++)

/* Zeroed, it offers nothing. */
struct offer {
    struct arena arena;
    struct offered *services;
    size_t n_services;
    bool is_made; /* For this version, */
    int version;
    bool is_canary;
    unsigned generation; /* Changes when `services` is replaced. */
    bool has_news; /* For the caller to clear. */
};

/* The alloc's tasks, and where its events go. */
struct offer_context {
    struct task_machine *tasks;
    size_t n_tasks;
    struct chronicle *events;
    int64_t now_ms;
};

/* Makes the services anew if the alloc's version has changed; the first time it picks up from
 * alloc->seen. Follows the tasks. Returns when to call it again, or TIME_NEVER. */
int64_t offer_step(struct offer *offer, const struct alloc *alloc,
                   const struct offer_context *context);

/* The alloc is ending. */
void offer_withdraw(struct offer *offer);

/* May condemn tasks, by check_restart. */
void offer_take_result(struct offer *offer, const struct offered *service,
                       struct check_machine *check, const struct check_result *result,
                       const struct offer_context *context);

/* Since when every check that gates a rollout has been good: 0 if there is none, or TIME_NEVER. */
int64_t offer_good_since_ms(const struct offer *offer);

/* The longest that any check may take to give a result. */
int64_t offer_round_ms(const struct offer *offer);

/* A copy that lives in `arena`. */
struct service_report *offer_report(const struct offer *offer, struct arena *arena);
