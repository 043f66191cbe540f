/* fs/watch/helper/lookout.h: inotify watches on all that the last scan depended on. */
#pragma once

#include <stdbool.h>

struct lookout {
    int inotify; /* -1 until a scan has got one. */
    struct post *posts;
    int fault; /* The errno of a watch that this scan could not add, or 0. */
};

/* The watches that a scan has not asked for again go at its end. */
void lookout_begin_scan(struct lookout *lookout);
void lookout_end_scan(struct lookout *lookout);

/* Each takes an open descriptor, which may be O_PATH. The first watches one name in a directory,
 * the second all job files in it. That returns a number which no other directory has had, or -1. */
void lookout_watch_name(struct lookout *lookout, int directory, const char *name);
int lookout_watch_folder(struct lookout *lookout, int directory);
void lookout_watch_file(struct lookout *lookout, int file);

/* Takes the events that there are. True if any calls for a scan. */
bool lookout_read(struct lookout *lookout);

/* Whether a write to the file was seen, and no close since. */
bool lookout_sees_writer(const struct lookout *lookout, int folder_number, const char *name);

bool is_job_file_name(const char *name);

/* A path that leads to what the descriptor has open. */
struct descriptor_path {
    char text[32];
};
struct descriptor_path descriptor_path(int fd);
