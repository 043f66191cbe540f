/* sched/core/services.h: who offers which service, as the allocs' reports tell it.
 *
 * An alloc leaves its services the moment that it is to stop, so before its shutdown_delay. It is
 * also left out while it is frozen, and while its node is silent.
 *
 * A name belongs to one owner: the one whose job declares it or, if it only ever comes from
 * `${...}`, the one whose alloc has offered it longest. Nobody else's allocs are instances of it.
 */
#pragma once

#include "sched/core/model.h"

struct service_instance {
    const struct alloc *alloc;
    const struct service_report *service;
    bool is_healthy; /* Every check passes or warns. */
};

/* Those that are up, sorted by address and port. */
const struct service_instance *service_instances(const struct model *model, struct arena *arena,
                                                 const char *name, size_t *n_instances);

/* The same, with those that are only away for a restart. */
const struct service_instance *service_members(const struct model *model, struct arena *arena,
                                               const char *name, size_t *n_members);

/* Sorted; also those that a job declares and no alloc offers. */
const char **service_names(const struct model *model, struct arena *arena, size_t *n_names);

/* A job other than `except` whose owner the name belongs to, or NULL. */
const struct job *service_holder(const struct model *model, const char *name,
                                 const struct job *except);

/* Changes when what service_members() gives for the name does, and seldom otherwise. With NULL:
 * likewise for any name, and for service_names(). Cheap. 0 for a name that does not exist. */
uint64_t service_stamp(const struct model *model, const char *name);
