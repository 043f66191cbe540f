/* fs/tree/rows.h: what the tables share. */
#pragma once

#include "fs/tree/tree.h"

/* A `status` and its twin. */
#define STATUS_ROWS(text, json, words)                                       \
    {.name = "status", .kind = ROW_TEXT, .render = (text), .help = (words)}, \
    {                                                                        \
        .name = "status.json", .kind = ROW_TEXT, .render = (json)            \
    }

/* For what is large, costly or blocking. */
#define LINK_TO_UNLISTED(name_)                                \
    {                                                          \
        .name = (name_), .kind = ROW_LINK, .target = "." name_ \
    }

extern const struct row top_row;
extern const struct row jobs_rows[];
extern const struct row removed_rows[];
extern const struct row deployment_rows[];
extern const struct row runs_rows[];
extern const struct row slot_rows[]; /* The allocs/ of a job or of a run. */
extern const struct row allocs_rows[];
extern const struct row nodes_rows[];
extern const struct row services_rows[];
extern const struct row secrets_rows[];

/* Of the view's alloc, else of its job, else of everything. */
extern const struct stream events_stream;

void names_add(const struct place *place, struct names *names, const char *name);

/* What follows `prefix` in `name`, or NULL. */
const char *name_after(const char *name, const char *prefix);

/* Digits alone. */
bool name_to_number(const char *name, int64_t *number);

/* The `match` of meta/ and secrets/: any name is a key, but for those of tools' files and folders.
 */
bool key_match(struct place *place, const char *name);

void slot_cache_free(struct slot_cache *cache);
