/* fs/watch/listing.h: the watched folder at one moment, as jobfs-watch sends it to the daemon. */
#pragma once

#include <sys/types.h>

#include "sched/base/text.h"

/* No string is NULL. */
struct listed_file {
    const char *name; /* Printable. */
    const char *fault; /* Why it must not be used, or "". Tells nothing of its contents. */
    struct bytes text; /* Empty with a fault. */
    const char *digest; /* Of the text. */
    const char *owner; /* The name of `uid`. */
    struct file_facts {
        int32_t code; /* The errno that goes with `fault`. */
        uint32_t uid;
        uint32_t primary_gid; /* That user's. */
        int64_t identity; /* Stays the same when the file is renamed or written. */
        bool is_busy; /* A writer is still at it. */
        bool is_public; /* Every user can reach and read it. */
    } facts;
};

struct listing {
    const char *fault; /* Why the folder cannot be read, or "". */
    const char *warning; /* Why changes are heard of late, or "". With a fault, may be NULL. */
    int64_t identity; /* Of the directory. */
    struct listed_file *files; /* Sorted by name. */
    size_t n_files;
};

void listing_encode(const struct listing *listing, struct text *out);

/* Takes the first listing in `bytes`, copies it into `arena`, and returns its length. 0 while it is
 * not whole; -1 if it is none. */
ssize_t listing_decode(struct arena *arena, struct bytes bytes, struct listing *listing);
