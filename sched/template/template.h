/* sched/template/template.h: the language of Nomad's `template` block, from text to text.
 *
 * It is Go's text/template with the functions of consul-template; docs/templates.md lists them.
 * Nothing here does I/O or reads a clock: whatever a template may ask comes from the `world`, so
 * equal arguments and equal answers give equal text. To learn what a template depends on, note
 * which callbacks a rendering calls.
 *
 * Any text is safe to pass. Work and memory are bounded, so every call ends within about a tenth of
 * a second, and scratch memory is gone when it returns. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sched/base/text.h"

#define TEMPLATE_OUTPUT_MAX_BYTES ((size_t)4 << 20)

/* One instance of a service. A string that is NULL counts as empty. */
struct template_service {
    const char *name;
    const char *id; /* Unique and lasting: it orders instances, and chooses among them. */
    const char *job;
    const char *alloc_id;
    const char *node;
    const char *datacenter;
    const char *address;
    const char *const *tags;
    size_t n_tags;
    const struct pair *meta;
    size_t n_meta;
    int port;
    bool is_healthy;
};

/* Everything that a template can ask. A callback that is NULL has nothing to tell. Answers are
 * borrowed until template_render returns; the arena that a callback gets lives that long. */
struct template_world {
    void *context;
    /* The task's variables, and node.*, attr.* and meta.* as in Nomad. NULL if unset. */
    const char *(*env)(void *context, const char *name);
    /* The task's merged meta. NULL if unset. */
    const char *(*meta)(void *context, const char *key);
    /* The instances of `name`, or of every service if it is NULL: healthy or not, in any order.
     * Asked once for each name in a rendering. */
    size_t (*services)(void *context, struct arena *arena, const char *name,
                       const struct template_service **services);
    /* The items under a nomadVar path, in any order. -ENOENT if there are none yet, -EACCES if this
     * job may not read that path. Asked once for each path in a rendering. */
    int (*variable)(void *context, struct arena *arena, const char *path, const struct pair **items,
                    size_t *n_items);
    /* Every path that has items and that this job may read, in any order. Serves nomadVarList. */
    size_t (*variable_paths)(void *context, struct arena *arena, const char *const **paths);
    int64_t now_ms;
};

/* Zeroed, or a NULL pointer to it, gives Nomad's defaults. */
struct template_options {
    const char *left_delimiter; /* NULL or empty for {{ */
    const char *right_delimiter;
    bool error_on_missing_key;
};

/* The message names functions, fields and variables. It quotes no value, since values may be
 * secrets and messages go into statuses. */
struct template_fault {
    int line; /* Both count from 1, within the text that was passed. */
    int column;
    char message[256];
};

/* Finds what is wrong whatever the world holds: syntax, unknown functions and variables, and the
 * functions that jobfs refuses. Returns 0 or -EINVAL. */
int template_check(struct bytes text, const struct template_options *options,
                   struct template_fault *fault);

enum template_outcome {
    TEMPLATE_RENDERED,
    TEMPLATE_WAITING, /* For a nomadVar that does not exist yet. The fault says where. */
    TEMPLATE_FAILED,
};

/* Once rendered, `out` lives in `arena` and is followed by a NUL; otherwise it is empty. */
enum template_outcome template_render(struct arena *arena, struct bytes text,
                                      const struct template_options *options,
                                      const struct template_world *world, struct bytes *out,
                                      struct template_fault *fault);

/* Reads what a template with `env = true` rendered: lines of KEY=value, with comments, `export`,
 * quotes and JSON's escapes. The pairs live in `arena`, sorted by key; of two equal keys the later
 * wins. Returns 0 or -EINVAL. */
int template_parse_env(struct arena *arena, struct bytes rendered, struct pair **pairs,
                       size_t *n_pairs, struct template_fault *fault);
