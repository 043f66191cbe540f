/* sched/node/aide/render_world.h: answers a template's questions from the daemon's request, and
 * notes what was asked. */
#pragma once

#include <jansson.h>

#include "sched/node/aide/aide.h"
#include "sched/template/template.h"

struct secret {
    const char *name;
    struct bytes bytes;
};

struct world {
    struct aide *aide;
    const json_t *request;
    struct secret *secrets;
    size_t n_secrets;
    struct pairs asked; /* As facts for the answer. */
    bool needs_all;

    /* For a template that restarts its task, an instance that is away for a restart stays as it
     * was. Otherwise tasks that list themselves, or each other, would restart without end. */
    bool overlooks_restarts;
};

/* Borrows `request`. */
struct world world_of(struct aide *aide, const json_t *request);
struct template_world world_for_templates(struct world *world);
