#include "sched/core/journal.h"

#include <stdlib.h>
#include <string.h>

#define JOURNAL_MAX_ENTRIES 256
#define JOURNAL_MAX_BYTES ((size_t)128 * 1024)
#define ECHO_MAX_BYTES ((size_t)1024 * 1024)

/* Records expire several at a time, so that most commits delete none. */
#define EXPIRE_ENTRIES 16

struct tail journal_tail(const struct journal *journal)
{
    return (struct tail){journal->offset, text_bytes(&journal->text)};
}

static void journal_cut(struct journal *journal, size_t length)
{
    memmove(journal->text.data, journal->text.data + length, journal->text.length - length);
    text_resize(&journal->text, journal->text.length - length);
    journal->offset += (int64_t)length;
}

void journal_add(struct journal *journal, const char *key, const char *lines)
{
    journal->entries =
        heap_resize(journal->entries, journal->n_entries + 1, sizeof *journal->entries);
    journal->entries[journal->n_entries++] =
        (struct journal_entry){heap_strdup(key), strlen(lines)};
    text_puts(&journal->text, lines);
}

void journal_drop(struct journal *journal, const char *key)
{
    size_t last = 0;
    size_t length = 0;

    while (last < journal->n_entries && strcmp(journal->entries[last].key, key) != 0)
        last++;
    if (last == journal->n_entries)
        return;
    for (size_t i = 0; i <= last; i++) {
        length += journal->entries[i].length;
        free(journal->entries[i].key);
    }
    journal->n_entries -= last + 1;
    memmove(journal->entries, journal->entries + last + 1,
            journal->n_entries * sizeof *journal->entries);
    journal_cut(journal, length);
}

size_t journal_excess(const struct journal *journal)
{
    if (journal->n_entries < JOURNAL_MAX_ENTRIES && journal->text.length < JOURNAL_MAX_BYTES)
        return 0;

    size_t quarter = (journal->n_entries + 3) / 4;
    return quarter < EXPIRE_ENTRIES ? quarter : EXPIRE_ENTRIES;
}

void journal_echo(struct journal *journal, const char *lines)
{
    text_puts(&journal->text, lines);
    if (journal->text.length <= ECHO_MAX_BYTES)
        return;

    const char *line_end = strchr(journal->text.data + journal->text.length / 4, '\n');
    if (line_end)
        journal_cut(journal, (size_t)(line_end - journal->text.data) + 1);
}

void journal_release(struct journal *journal)
{
    for (size_t i = 0; i < journal->n_entries; i++)
        free(journal->entries[i].key);
    free(journal->entries);
    text_release(&journal->text);
    *journal = (struct journal){0};
}
