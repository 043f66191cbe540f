/* sched/engine/owners.h: keeps a cluster's users and groups in step with this host's, and the
 * node's facts with the users that jobs name.
 *
 * The host's databases are asked again, in libuv's pool: when /etc/passwd or /etc/group changes,
 * when old answers are used, and every few seconds while a job waits for a user that this node
 * lacks. If a number has changed, the records that hold any go through the feed once more. */
#pragma once

#include "sched/core/changes.h"

struct engine;
struct owners;

/* Gives the model its translator; call it before the store is opened. Everything below does nothing
 * for NULL, which a single host has. */
struct owners *owners_open(struct engine *engine);

/* Once the model is loaded, and before the node's facts are first sent. */
void owners_start(struct owners *owners);

/* Tell it of each change once applied. */
void owners_notice(struct owners *owners, const struct change *change);

/* The loop must run on to release it. */
void owners_close(struct owners *owners);
