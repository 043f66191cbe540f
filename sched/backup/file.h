/* sched/backup/file.h: a backup as text. A released format, which docs/backup.md describes.
 *
 * A JSON object a line: the head, the records in the order that the model takes them in, and an end
 * mark with the checksum of all lines before it. */
#pragma once

#include "sched/base/error.h"
#include "sched/base/text.h"
#include "store/store.h"

#define BACKUP_FORMAT 1

struct backup {
    int64_t taken_at_ms;
    int64_t age; /* Its model_age(). */
    const struct store_record *records; /* Once parsed, a revision is the number of its line. */
    size_t n_records;
};

int backup_file_format(const struct backup *backup, struct text *out, struct error *err);

/* False once the first bytes of a file show that it is none, so that the rest need not be read. */
bool backup_file_may_begin(struct bytes start);

/* The result is in `arena`. A message goes after the name of the file: "is cut off...". */
int backup_file_parse(struct arena *arena, struct bytes text, struct backup *backup,
                      struct error *err);
