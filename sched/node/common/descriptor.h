/* sched/node/common/descriptor.h: descriptors that close themselves, small files taken whole, and
 * the names in a folder. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "sched/base/arena.h"

/* Closes `*fd` unless it is negative, and sets it to -1. Keeps errno. */
void descriptor_close(int *fd);

#define SCOPED_FD __attribute__((cleanup(descriptor_close))) int

/* For a folder that a task could have replaced by a link. */
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* The start of a file as a string, which is empty on failure. Returns its length, or -1. */
ssize_t file_read_start(int folder, const char *path, char *buffer, size_t size);

/* Goes on after a short write. -1 with errno. */
int file_write_all(int fd, const char *data, size_t length);

/* For a new process: whatever the daemon or its parent left open must not outlive them here. */
void descriptors_close_from(int first);

int64_t descriptor_hard_limit(void); /* On how many this process may have. */

/* Unless it is there; with up to `n_parents` above it. -1 with errno. */
int folder_make_with_parents(const char *path, mode_t mode, int n_parents);

bool name_is_dots(const char *name); /* "." or ".." */

/* The names in a folder, without "." and "..". None if it cannot be read. */
const char **folder_names(struct arena *arena, int parent, const char *path, size_t *n_names);

/* N for each entry named `prefix` and then N, in rising order. */
int64_t *folder_numbers(struct arena *arena, const char *path, const char *prefix,
                        size_t *n_numbers);
