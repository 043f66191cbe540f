/* fs/scratch.h: the files and folders that editors and atomic writers put beside a control file.
 *
 * They live in memory only. Each belongs to an area, a job or a node, which bounds their size and
 * number. Paths count from the top of the mount. Reads no clock. */
#pragma once

#include <uthash.h>

#include "sched/base/error.h"
#include "sched/base/times.h"
#include "sched/core/records.h"
#include "sched/spec/spec.h"

#define SCRATCH_AREA_MAX_BYTES ((size_t)8 * 1024 * 1024)
#define SCRATCH_MAX_BYTES ((size_t)256 * 1024 * 1024)
#define SCRATCH_AREA_MAX_FILES 1024
#define SCRATCH_MAX_FILES 65536
#define SCRATCH_LIFETIME_MS HOUR_MS

struct scratch {
    uint64_t serial; /* From 1; never used again. */
    char *path;
    bool is_directory;
    bool is_linked; /* One that was removed lasts while it is open. */
    unsigned n_opens;
    struct text text;
    struct file_attrs attrs;
    int64_t used_at_ms;
    uint32_t author_uid; /* The first user but root who wrote it, else 0, */
    bool has_other_authors; /* and whether there was a second. */
    bool is_backup; /* A control file was renamed to this, and nobody has written it since. */
    bool is_secret; /* It was made in secrets/, or from a secret. */
    const struct spec_result *meaning; /* Of a draft that is evaluated; NULL after any change. */
    struct arena meaning_arena;
    bool is_being_evaluated;
    struct scratch_area *area;
    struct scratch *prev, *next; /* In its area, oldest first. */
    UT_hash_handle hh;
};

/* Zeroed means empty. */
struct scratch_space {
    struct scratch *files; /* By serial. */
    struct scratch_area *areas;
    size_t bytes;
    uint64_t last_serial;
    uint64_t stamp; /* Changes with any name, text or meaning. */
};

void scratch_space_release(struct scratch_space *space);

/* Lookups; NULL if there is none. Only the last two can give one that is not linked. */
struct scratch *scratch_find(const struct scratch_space *space, const char *area, const char *path);
struct scratch *scratch_by_serial(const struct scratch_space *space, uint64_t serial);
struct scratch *scratch_first(const struct scratch_space *space, const char *area);

/* Its name, if it is linked and directly in the folder at `path`; else NULL. */
const char *scratch_name_in(const struct scratch *scratch, const char *path);
bool scratch_has_children(const struct scratch *scratch);

/* Makes what `like` describes by its path, kind, attributes and time. These three fail with EFBIG
 * at a limit. */
int scratch_create(struct scratch_space *space, const char *area, const struct scratch *like,
                   struct scratch **scratch, struct error *err);
int scratch_resize(struct scratch_space *space, struct scratch *scratch, size_t length,
                   struct error *err);
int scratch_write(struct scratch_space *space, struct scratch *scratch, size_t offset,
                  struct bytes bytes, struct error *err);

/* Records who changed it and when. */
void scratch_sign(struct scratch *scratch, uint32_t uid, int64_t now_ms);
bool scratch_is_only_by(const struct scratch *scratch, uint32_t uid); /* Or by root. */

/* For whatever shows its text elsewhere. Its group does not count: FUSE tells of only one of a
 * caller's groups. */
bool scratch_is_open_to(const struct scratch *scratch, uint32_t uid);

/* Takes a folder's contents along. Nothing may be at `path`. */
void scratch_rename(struct scratch_space *space, struct scratch *scratch, const char *path);

void scratch_open(struct scratch_space *space, struct scratch *scratch);

/* Each of these may free the scratch. */
void scratch_close(struct scratch_space *space, struct scratch *scratch, int64_t now_ms);
void scratch_unlink(struct scratch_space *space, struct scratch *scratch);
void scratch_unlink_area(struct scratch_space *space, const char *area);

/* Removes what has been unused for its lifetime. Returns when to call again, or TIME_NEVER. */
int64_t scratch_expire(struct scratch_space *space, int64_t now_ms);
