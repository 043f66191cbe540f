/* sched/core/service_index.h: the model's table of service names. Private to the model.
 *
 * A job is linked to each name that it declares, and an alloc to each that it reports. A name is in
 * the table while it has a link. */
#pragma once

#include "sched/core/model.h"

struct service_link {
    struct service *service;
    const struct job *job;
    const struct alloc *alloc; /* NULL for a declaration. */
    size_t index; /* Into alloc->seen->services. */
    int64_t since_ms;
    uint64_t digest; /* Of all that readers of the name may learn from this link. */
    struct service_link *prev, *next;
};

struct service {
    char *name;
    struct service_link *declarations;
    struct service_link *offers;
    uint64_t stamp;
    UT_hash_handle hh;
};

/* Bring the links up to date, and the stamps of the names for which that makes a difference. */
void service_index_job(struct model *model, struct job *job);
void service_index_alloc(struct model *model, struct alloc *alloc);

void service_index_drop(struct model *model, struct service_links *links);

bool service_is_listed(const struct alloc *alloc, const struct service_report *service);
bool service_is_member(const struct alloc *alloc, const struct service_report *service);
bool service_is_healthy(const struct service_report *service);
