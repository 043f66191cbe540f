/* sched/node/descriptor.h: descriptors that close themselves, and small files read whole. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Closes `*fd` unless it is negative, and sets it to -1. Keeps errno. */
void descriptor_close(int *fd);

#define SCOPED_FD __attribute__((cleanup(descriptor_close))) int

/* The start of a file as a string, which is empty on failure. Returns its length, or -1. */
ssize_t file_read_start(int folder, const char *path, char *buffer, size_t size);

/* For a new process: whatever the daemon or its parent left open must not outlive them here. */
void descriptors_close_from(int first);

int64_t descriptor_hard_limit(void); /* On how many this process may have. */
