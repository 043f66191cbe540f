/* store/watermark.h: a revision that the database is known to have reached. Private to store/.
 *
 * SQLite takes damage in its WAL for the WAL's end, and so drops commits without a word. The
 * watermark, a small file beside the database, exposes that. It is raised after a sync and is never
 * synced itself, so a power loss or a full disk can leave it behind, but never ahead. */
#pragma once

#include <stdint.h>

#define WATERMARK_SUFFIX "-revision"

struct watermark {
    char *path;
    int fd; /* -1 until it has been raised. */
};

/* Touches no file. */
struct watermark watermark_of(const char *database_path);
void watermark_release(struct watermark *watermark);

/* 0 if the file is missing or makes no sense. */
int64_t watermark_read(const struct watermark *watermark);

/* `revision` must be durable. A failure is made up for by the next call. */
void watermark_raise(struct watermark *watermark, int64_t revision);
