/* fs/fuse/afar.h: requests that wait for another node, because they are about its logs.
 *
 * A lookup or a stat waits a second at most and never fails: it goes on with what was last heard.
 * An open or a read fails instead, and says why in the job's `error` and the top one, from memory.
 * A signal ends any of these waits.
 *
 * Each function that returns true has taken over the request. */
#pragma once

#include "fs/fuse/handle.h"

void afar_open(struct mount *mount);

/* Answers what still waits. */
void afar_close(struct mount *mount);

/* Enough to take a request up again. */
struct afar_request {
    fuse_req_t req;
    fuse_ino_t id;
    const char *name; /* Of a lookup; else NULL. */
    struct fuse_file_info *info; /* Or NULL. */
};

typedef void afar_resume_fn(const struct afar_request *request);

/* Whether the size of the place must be asked for first: it is a remote log, or quotes some. */
bool afar_defer_stat(const struct afar_request *request, const struct place *place,
                     afar_resume_fn *resume);

/* Whether it is a remote log whose node has not just been heard from. Tools that go by a size of 0
 * would otherwise take one that is out of reach for empty. */
bool afar_defer_open(const struct afar_request *request, const struct place *place,
                     afar_resume_fn *resume);

/* Whether it is a remote log. */
bool afar_read(fuse_req_t req, struct handle *handle, const struct place *place, size_t size,
               off_t offset);
