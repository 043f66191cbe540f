/* sched/node/docker/output.h: copies what a container writes into the task's logs.
 *
 * Attaching before the start gives every byte as it was written. Once that connection is lost, the
 * rest comes from the engine's own log, which is asked by time. */
#pragma once

#include "sched/node/docker/api.h"
#include "sched/node/docker/frames.h"
#include "sched/node/shim/log_writer.h"

struct output {
    struct log_writer *logs; /* NULL to discard it. */
    bool has_tty; /* Then there are no frames, and all is stdout. */
    struct call call;
    struct frames frames;
    int64_t heard_at_us; /* By the wall clock; 0 before the first byte. */
};

void output_attach(struct output *output, struct api *api, const char *id);

/* From where it left off to the end so far, or with `follows` until the container ends. */
void output_resume(struct output *output, struct api *api, const char *id, bool follows);

/* A line of our own in stderr. */
void output_remark(struct output *output, const char *remark, const char *detail);
