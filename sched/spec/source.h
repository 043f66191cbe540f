/* sched/spec/source.h: where in the text each part of an evaluated job came from, so that a fault
 * found in the JSON can point there. */
#pragma once

#include "sched/calendar/zone.h"
#include "sched/spec/hcl/eval.h"
#include "sched/spec/view.h"

struct source {
    struct evaluator evaluator;
    const struct zone_finder *zones; /* Or NULL. */
    bool is_inspected; /* Read as Nomad's client would, whether or not jobfs can run it. */
    bool is_in_config; /* A driver's config, where Nomad takes a block and an object alike. */
    struct source_place *places;
    size_t n_places;
    size_t n_sorted;
};

/* `name` is a field of the block `object`, or "" for the block itself, which comes first. It is
 * borrowed. */
void source_place(struct source *source, const json_t *object, const char *name, uint32_t at);

/* Some setting of this block could not be read, so rules that relate its settings would mislead. */
void source_mark_unsure(struct source *source, const json_t *object);
bool source_is_unsure(struct source *source, struct view view);

/* The offset of the field `name`, or of the block if the file does not give that field. */
uint32_t source_offset(struct source *source, struct view view, const char *name);

/* A fault at the field `name`, or at the block if the file does not give that field. It carries the
 * field's value if that is a string. */
__attribute__((format(printf, 4, 5))) void source_fault(struct source *source, struct view view,
                                                        const char *name, const char *format, ...);

/* The same with an errno other than EINVAL. */
__attribute__((format(printf, 5, 6))) void source_fault_as(struct source *source, int code,
                                                           struct view view, const char *name,
                                                           const char *format, ...);
