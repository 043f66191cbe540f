/* sched/spec/view.h: a block of an evaluated job, read by the names of the job file.
 *
 * A setting comes from the block itself, else from the block that it inherits from, else from the
 * schema. Strings are borrowed from the JSON unless an arena is given. */
#pragma once

#include "sched/spec/json_values.h"
#include "sched/spec/schema.h"

struct view {
    const struct block *block;
    json_t *object; /* NULL if the file has no such block. */
    json_t *inherited; /* Likewise. */
    enum job_type type;
};

/* The job in `{"Job": ...}`. */
struct view view_of_job(json_t *file);

struct view view_block(struct view view, const char *name);
/* The block `name` of `inner`, falling back field by field on that of `outer`. */
struct view view_inherit(struct view inner, struct view outer, const char *name);
bool view_exists(struct view view);

/* Of a repeated block. Past the last, a view that does not exist. */
size_t view_count(struct view view, const char *name);
struct view view_item(struct view view, const char *name, size_t index);

/* The blocks of any field that holds some, one by one:
 * `for (struct blocks each = view_blocks(group, "volume"); blocks_next(&each);)` */
struct blocks {
    struct view view;
    const struct field *field;
    json_t *all;
    size_t n_seen;
    void *member;
};

struct blocks view_blocks(struct view view, const char *name);
struct blocks view_field_blocks(struct view view, const struct field *field);
bool blocks_next(struct blocks *blocks);

/* The block of a KEYED field that has this label. It may not exist. */
struct view view_keyed(struct view view, const char *name, const char *label);

const char *view_label(struct view view); /* "" if it has none. */

json_t *view_get(struct view view, const char *name); /* NULL if the file does not give it. */
int64_t view_number(struct view view, const char *name); /* An integer, a bool or nanoseconds. */
int view_int(struct view view, const char *name);
int64_t view_ms(struct view view, const char *name); /* Rounded up. */
int view_choice(struct view view, const char *name);
const char *view_string(struct view view, const char *name); /* Empty stands for the default. */

bool view_is(struct view view, const char *name, const char *word);

/* What Nomad's JSON has for a scalar that the file does not give, as a new reference. */
json_t *field_default(const struct field *field, enum job_type type);

/* Whether the file leaves it out or spells out its default. Never true of a block that is there. */
bool view_is_default(struct view view, const struct field *field);

/* A scalar, a list or a map, given or default, spelt as in a file. Equal settings give equal texts.
 */
void view_print(struct text *out, struct view view, const struct field *field);

/* Where a field is, for people: `group "web" task "api" logs.max_files`. This extends `path`, which
 * starts empty, by a block; a field's name can follow directly. */
const char *path_enter(struct arena *arena, const char *path, const struct field *field,
                       struct view block);

/* Calls `visit` for each field that the file gives, in `view` and below, and that jobfs does not
 * honour there. */
typedef void fate_visitor(void *context, struct view view, const struct field *field,
                          const char *path);
void view_visit_unhonoured(struct arena *arena, struct view view, const char *path,
                           fate_visitor *visit, void *context);
