/* sched/engine/id_table.h: which number each user and group of the cluster has on this host.
 *
 * It is the translator of principal.h. The first question about anybody asks the host's databases,
 * and may block; the answer then stands until a review replaces it, so that all of the model agrees
 * on it. Whoever gets no answer is missing until then. A stand-in keeps meaning its principal for
 * good, even once that has a real number. */
#pragma once

#include <stddef.h>

#include "sched/base/error.h"
#include "sched/core/principal.h"
#include "sched/core/records.h"
#include "sched/engine/id_patience.h"

/* A table serves as its translator through `&table->translator`. */
struct id_table {
    struct translator translator;
    struct arena arena;
    struct id_entry **entries;
    size_t n_entries;
    bool has_doubts; /* A lookup has failed or contradicted an entry, so all need a review. */
    const struct id_entry *guessed; /* The latest that was given out as a guess, or NULL. */
    /* If not NULL, it bounds each first question but that for the name of one of this host's
     * numbers: a record that was written without that name would never get it. */
    struct id_patience *patience;
    void (*on_use)(void *context); /* May be NULL. */
    void *context;
};

void id_table_init(struct id_table *table);
void id_table_release(struct id_table *table);

/* Whether the number is a real one, and no stand-in. */
bool id_table_has(struct id_table *table, enum id_kind kind, uint32_t number);
bool id_table_has_task_user(struct id_table *table, const char *user);

/* ---- Looking again ---- */

struct id_review {
    struct id_question *questions;
    size_t n_questions;
};

/* Of every entry, or of those that the host lacks. It lives in `arena`, and borrows the table. */
struct id_review id_review_open(struct id_table *table, struct arena *arena, bool is_full);

/* Blocks, and may run on another thread while the table is in use. */
void id_review_run(struct id_review *review);

/* Whether applying it would change anything. What the databases did not answer stays as it is. */
bool id_review_has_news(const struct id_review *review);

/* Numbers that the table gave out before may mean somebody else after this. */
void id_review_apply(struct id_table *table, const struct id_review *review);

/* ---- Moving records between a single host's store and a cluster's ---- */

/* `*body` is a record that this host wrote to SQLite, and becomes one with names, in `arena`. One
 * that has names already keeps them. EIO if a look-up fails. */
int id_table_name_body(struct id_table *table, struct arena *arena, enum record_kind kind,
                       const char **body, struct error *err);

/* The reverse, with this host's numbers. ENOENT if the host lacks the owner of a job or an alloc.
 */
int id_table_number_body(struct id_table *table, struct arena *arena, enum record_kind kind,
                         const char **body, struct error *err);
