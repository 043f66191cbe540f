/* sched/core/journal.h: the lines of an `events` file, and which records they came from. */
#pragma once

#include "sched/core/model.h"

struct journal_entry {
    char *key;
    size_t length; /* Of its lines. */
};

/* Appends the lines of the record `key`; they stay until it is dropped. */
void journal_add(struct journal *journal, const char *key, const char *lines);

/* Drops that record's lines, and those of any before it. */
void journal_drop(struct journal *journal, const char *key);

/* How many of the oldest records should now be deleted to keep the journal bounded. */
size_t journal_excess(const struct journal *journal);

/* For a journal without records of its own: appends, and drops the oldest lines when it is full. */
void journal_echo(struct journal *journal, const char *lines);

void journal_release(struct journal *journal);
