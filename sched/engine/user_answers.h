/* sched/engine/user_answers.h: what a node says of the users that jobs name: whether it has each.
 */
#pragma once

#include "sched/core/model.h"
#include "sched/engine/id_table.h"

struct user_answers {
    struct node_users users; /* For the node's facts. */
    bool is_waited_for; /* The node would get something of a job, had it one more user. */
};

/* They live in `arena`. */
struct user_answers user_answers_make(struct arena *arena, struct id_table *table,
                                      const struct model *model);

bool user_answers_lack_one(const struct node_users *users);
