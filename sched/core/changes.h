/* sched/core/changes.h: what a decision returns: records to put or delete, and guards to hold.
 *
 * Changes also carry the time and the randomness that a decision may use. They point into their
 * arena, the model and the command, so encode or copy them before any of those changes. */
#pragma once

#include "sched/base/random.h"
#include "sched/core/model.h"

struct change {
    enum record_kind kind;
    const char *key;
    const void *record; /* The struct of that kind; NULL deletes. */
};

struct guard {
    enum record_kind kind;
    const char *key;
    int64_t revision; /* 0 for a record that must be absent. */
};

/* Fill in the first three fields and leave the rest zero. */
struct changes {
    struct arena *arena;
    struct random *random;
    int64_t now_ms;

    struct change *items;
    size_t n_items;
    struct guard *guards;
    size_t n_guards;
    /* The decision rests on something that no guard can name, such as that no job has some service.
     * A model that may lag must catch up first. */
    bool outreaches_guards;
};

/* Both keep one entry a key: a later put replaces an earlier one. */
void changes_put(struct changes *changes, enum record_kind kind, const char *key,
                 const void *record);
void changes_guard(struct changes *changes, enum record_kind kind, const char *key,
                   int64_t revision);

/* In the same arena. What is added to either from then on does not show in the other. */
struct changes changes_fork(const struct changes *changes);

/* The record that the changes put under the key, or NULL. */
const void *changes_find(const struct changes *changes, enum record_kind kind, const char *key);

/* Adds the line "INSTANT JOB: TEXT" to the job's events, and expires their oldest. The text quotes
 * no spec value and no output, and users' words in it have been made printable(). */
__attribute__((format(printf, 3, 4))) void
changes_event(struct changes *changes, const struct job *job, const char *format, ...);

/* The same for what concerns no job; `subject` stands in for the job's name. */
__attribute__((format(printf, 4, 5))) void changes_loose_event(struct changes *changes,
                                                               const struct model *model,
                                                               const char *subject,
                                                               const char *format, ...);
