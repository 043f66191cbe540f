/* sched/backup/image.h: a whole store in memory, without a daemon: its records as stored, and the
 * model that proves them. Private to this folder. */
#pragma once

#include "sched/base/error.h"
#include "sched/core/changes.h"
#include "sched/engine/id_table.h"
#include "store/store.h"

/* Zeroed means not loaded. */
struct image {
    struct arena arena;
    struct id_table ids; /* The model has this host's uids and gids, and bodies keep their names. */
    struct model *model;
    struct image_entry *entries;
};

/* Replaces what the image held with a copy of the records. EINVAL names one that makes no sense. */
int image_load(struct image *image, const struct store_record *records, size_t n_records,
               struct error *err);

/* As a store would, but that guards are not judged. */
void image_commit(struct image *image, const struct changes *changes);

/* Those that travel, in the order that the model takes them in. The array is in `arena`. */
struct store_record *image_records(const struct image *image, struct arena *arena,
                                   size_t *n_records);

void image_release(struct image *image);

#define SCOPED_IMAGE __attribute__((cleanup(image_release))) struct image
