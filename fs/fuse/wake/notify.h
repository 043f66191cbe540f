/* fs/fuse/wake/notify.h: finds out when to wake those who wait for a generated file to change.
 *
 * They wait in poll() (polling.h) or through inotify (listeners.h). After a change of the model or
 * of a followed log, one sweep judges them all. The first comes at once; those that follow are
 * spaced, so that sweeping takes a fifth of the loop at most. Without a change nothing runs. */
#pragma once

#include "fs/fuse/inode.h"

void notify_open(struct mount *mount);
void notify_close(struct mount *mount);

/* Changes whenever any text may have, but for logs. No place_stamp() is above it. */
uint64_t notify_stamp(const struct mount *mount);

/* Asks for a sweep, in at least that time. */
void notify_sweep_after(struct mount *mount, int64_t delay_ms);

/* A log that is followed may have grown. */
void notify_note_growth(struct mount *mount);

/* The processor time of the calling thread. */
int64_t thread_time_ns(void);

bool place_is_log(const struct place *place);

/* Whether its changes are told. */
bool place_is_followed(const struct place *place);

/* Where a stream ends. If it is a log, its next growth brings a sweep. */
int64_t notify_stream_end(struct mount *mount, const struct place *place);

/* Renders it as if the time were still `then_ms`, since a countdown that runs is no change. */
void place_render_as_of(const struct place *place, int64_t then_ms, struct text *out);
