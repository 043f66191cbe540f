/* sched/node/machine/offer_resolve.h: a group's services, with the values that they have in one
 * alloc. */
#pragma once

#include "sched/node/machine/offer.h"

/* One for each service of alloc->group, all down. They live in `arena`, not in the model. */
struct offered *offer_resolve(struct arena *arena, const struct alloc *alloc);

/* Whether the two ask the same of the same address. */
bool checks_ask_alike(const struct check_machine *a, const struct check_machine *b);
