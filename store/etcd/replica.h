/* store/etcd/replica.h: a local copy of all that was fed, for a restart while etcd is down.
 *
 * It is an SQLite file that is never synced: it outlives the process but not the kernel, so it is
 * believed only within the boot that wrote it. A NULL replica is none, and takes every call. */
#pragma once

#include "store/etcd/mirror.h"

struct replica;

/* What the records are a copy of. */
struct replica_origin {
    const char *prefix;
    const char *cluster;
    const char *identity;
    int64_t revision;
};

/* Replaces any file at `path` with an empty replica. NULL if that fails, or if `path` is. */
struct replica *replica_create(const char *path);

/* Reads all records, by rising revision, into `arena`. NULL unless the file is whole, and is of
 * this boot and of `origin->prefix`; then the rest of `origin` is filled in. */
struct replica *replica_open(const char *path, struct arena *arena, struct replica_origin *origin,
                             struct delta *delta);

/* All or nothing. A copy that is behind is worse than none, so a failure discards it. */
void replica_write(struct replica **replica, struct replica_origin origin, struct delta delta);

void replica_close(struct replica **replica);
void replica_discard(struct replica **replica); /* Deletes its files too. */
