/* sched/node/common/render_protocol.h: what the daemon asks of `jobfs-aide render`, and what that
 * answers.
 *
 * The launch's `request` is JSON:
 *
 *   now_ms         what templates take for the time
 *   is_refresh     the task runs, so templates with `once` are not written
 *   secrets        the job's, by name, in Base64
 *   old_secrets    the names of those that an earlier rendering may have written
 *   payload        a run's, if it has one, in Base64
 *   services       by name, lists of instances, with those that are away for a restart
 *   has_all        whether those are all services that there are
 *
 * The daemon cannot know which services a template asks for, so it sends those that were asked for
 * last time. If that is too little, the aide writes no template and answers FACT_NEEDS_ALL. */
#pragma once

#include <errno.h>

#define RENDERING_WAITS ENOKEY /* The mishap of a template that needs a secret. */

#define FACT_NEEDS_ALL "needs_all"
#define FACT_SERVICE "service" /* One for each name that was asked for, */
#define FACT_ALL_SERVICES "all_services" /* or this if all were. */
#define FACT_READS_SECRETS "reads_secrets"
#define FACT_DIGEST "digest" /* One for each template in order, and one for the secrets. */
#define FACT_ENV_PREFIX "env."
#define FACT_START_ENV_PREFIX "start_env." /* In a refresh: those of the task's latest start. */
