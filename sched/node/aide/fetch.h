/* sched/node/aide/fetch.h: the steps that bring one artifact from its URL to its destination.
 *
 * All is downloaded, checked and unpacked in a staging folder, and only then renamed into place, so
 * no file is ever partial under its final name. A step returns 0, or what fetch_fail() does. */
#pragma once

#include <fcntl.h>

#include "sched/node/aide/aide.h"

/* From the task's folder. */
#define STAGE ".jobfs-fetch"
#define STAGE_DOWNLOAD STAGE "/download"
#define STAGE_SUMS STAGE "/sums"
#define STAGE_TREE STAGE "/tree"

#define OPEN_NEW_FILE (O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC)
#define MODE_DOWNLOAD 0644
#define BYTES_PER_MB (INT64_C(1024) * 1024)

/* For each artifact, from the node's meta. */
struct fetch_limits {
    int64_t download_mb;
    int64_t unpacked_mb;
    int64_t n_files;
    int64_t timeout_s;
    int64_t stall_s;
};

struct packing {
    const char *extension;
    enum container { CONTAINER_NONE, CONTAINER_TAR, CONTAINER_ZIP } container;
};

/* What an artifact's source and options say, with `${...}` replaced. */
struct source {
    const char *url; /* For the server. */
    const char *shown; /* Without credentials and query. */
    const char *path; /* Of the URL, decoded. */
    const char *file_name; /* For a file that goes into a folder; a clean path, perhaps empty. */
    const char *subdir; /* A clean path with patterns; empty for the whole archive. */
    const char *checksum; /* Or NULL. */
    const struct packing *packing; /* NULL if it stays as it is. */
};

struct fetch {
    const struct aide *aide;
    struct arena *arena;
    struct fetch_limits limits;
    const struct artifact_spec *artifact;
    size_t number; /* From 1. */
    struct source source;
    struct mishap fault;
};

/* fetch.c */

/* Fills `fault` and returns -code. The format gives the cause for statuses, so it quotes nothing
 * that a job file or a server has said. `detail` may, and may be NULL. */
__attribute__((format(printf, 4, 5))) int fetch_fail(struct fetch *fetch, int code,
                                                     const char *detail, const char *format, ...);

/* For a system call that has failed on the node's own disk. */
int fetch_fail_locally(struct fetch *fetch, const char *detail);

/* The node's meta/artifact.NAME, or NULL. */
const char *fetch_setting(const struct fetch *fetch, const char *name);

/* fetch_source.c */

int source_parse(struct fetch *fetch);

/* fetch_http.c */

/* Into a new file at `path`. */
int http_download(struct fetch *fetch, const char *url, const char *path, int64_t max_mb);

/* fetch_checksum.c */

struct checksum {
    const struct digest *digest; /* NULL if none is asked for. */
    const char *hex;
};

/* Downloads the list that `file:URL` names. */
int checksum_find(struct fetch *fetch, struct checksum *checksum);
int checksum_verify(struct fetch *fetch, const struct checksum *checksum); /* Of STAGE_DOWNLOAD. */

/* fetch_unpack.c */

/* STAGE_DOWNLOAD into STAGE_TREE. `*only_file` is the path there of its file, if it has just one.
 */
int archive_unpack(struct fetch *fetch, const char **only_file);

/* fetch_install.c */

/* Renames what is at a path of the staging folder to a place, as in place.h. A folder joins one
 * that is there. */
int stage_install(struct fetch *fetch, const char *path, const char *place);

/* The path of the one entry of STAGE_TREE that the source's subdir names. */
int stage_find_subdir(struct fetch *fetch, const char **path);

int stage_make(struct fetch *fetch); /* Empty, whatever an earlier fetch has left. */
void stage_remove(void);
