#include "fs/scratch.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <utlist.h>

struct scratch_area {
    char *name;
    struct scratch *files; /* Never empty. */
    size_t n_files;
    size_t bytes;
    UT_hash_handle hh;
};

static struct scratch_area *area_find(const struct scratch_space *space, const char *name)
{
    struct scratch_area *area = NULL;

    HASH_FIND_STR(space->areas, name, area);
    return area;
}

static void scratch_free(struct scratch_space *space, struct scratch *scratch)
{
    struct scratch_area *area = scratch->area;

    space->bytes -= scratch->text.length;
    area->bytes -= scratch->text.length;
    DL_DELETE(area->files, scratch);
    assert(space->files && (space->files == scratch) == !scratch->hh.prev);
    HASH_DEL(space->files, scratch);
    text_release(&scratch->text);
    arena_release(&scratch->meaning_arena);
    free(scratch->path);
    free(scratch);
    if (--area->n_files == 0) {
        HASH_DEL(space->areas, area);
        free(area->name);
        free(area);
    }
}

void scratch_space_release(struct scratch_space *space)
{
    struct scratch *scratch, *next;

    HASH_ITER (hh, space->files, scratch, next)
        scratch_free(space, scratch);
}

struct scratch *scratch_first(const struct scratch_space *space, const char *area)
{
    const struct scratch_area *found = area_find(space, area);

    return found ? found->files : NULL;
}

struct scratch *scratch_find(const struct scratch_space *space, const char *area, const char *path)
{
    for (struct scratch *scratch = scratch_first(space, area); scratch; scratch = scratch->next)
        if (scratch->is_linked && strcmp(scratch->path, path) == 0)
            return scratch;
    return NULL;
}

struct scratch *scratch_by_serial(const struct scratch_space *space, uint64_t serial)
{
    struct scratch *scratch = NULL;

    HASH_FIND(hh, space->files, &serial, sizeof serial, scratch);
    return scratch;
}

/* The rest of its path, if it is linked and anywhere beneath `path`. */
static const char *path_beneath(const struct scratch *scratch, const char *path)
{
    size_t length = strlen(path);

    if (!scratch->is_linked || strncmp(scratch->path, path, length) != 0)
        return NULL;
    return scratch->path[length] == '/' ? scratch->path + length + 1 : NULL;
}

const char *scratch_name_in(const struct scratch *scratch, const char *path)
{
    const char *rest = path_beneath(scratch, path);

    return rest && !strchr(rest, '/') ? rest : NULL;
}

bool scratch_has_children(const struct scratch *scratch)
{
    for (const struct scratch *other = scratch->area->files; other; other = other->next)
        if (path_beneath(other, scratch->path))
            return true;
    return false;
}

int scratch_create(struct scratch_space *space, const char *area, const struct scratch *like,
                   struct scratch **scratch, struct error *err)
{
    struct scratch_area *home = area_find(space, area);

    if ((home && home->n_files >= SCRATCH_AREA_MAX_FILES) ||
        HASH_COUNT(space->files) >= SCRATCH_MAX_FILES)
        return error_set(err, EFBIG,
                         "too many scratch files: the limit is %d a job and %d in all; remove some",
                         SCRATCH_AREA_MAX_FILES, SCRATCH_MAX_FILES);
    if (!home) {
        home = heap_alloc(1, sizeof *home);
        home->name = heap_strdup(area);
        HASH_ADD_STR(space->areas, name, home);
    }

    struct scratch *made = heap_alloc(1, sizeof *made);

    *made = (struct scratch){
        .serial = ++space->last_serial,
        .path = heap_strdup(like->path),
        .is_directory = like->is_directory,
        .is_linked = true,
        .attrs = like->attrs,
        .used_at_ms = like->used_at_ms,
        .area = home,
    };
    DL_APPEND(home->files, made);
    home->n_files++;
    HASH_ADD(hh, space->files, serial, sizeof made->serial, made);
    space->stamp++;
    *scratch = made;
    return 0;
}

int scratch_resize(struct scratch_space *space, struct scratch *scratch, size_t length,
                   struct error *err)
{
    size_t others_in_area = scratch->area->bytes - scratch->text.length;
    size_t others = space->bytes - scratch->text.length;

    if (length > SCRATCH_AREA_MAX_BYTES - others_in_area || length > SCRATCH_MAX_BYTES - others)
        return error_set(err, EFBIG,
                         "scratch files are limited to %zu MiB a job and %zu MiB in all; "
                         "remove some",
                         SCRATCH_AREA_MAX_BYTES >> 20, SCRATCH_MAX_BYTES >> 20);
    if (length < scratch->text.length) {
        /* A text never gives memory back, and the limits count only what it holds. */
        struct text shorter = {0};

        text_append(&shorter, scratch->text.data, length);
        text_release(&scratch->text);
        scratch->text = shorter;
    }
    text_resize(&scratch->text, length);
    scratch->meaning = NULL;
    arena_release(&scratch->meaning_arena);
    scratch->area->bytes = others_in_area + length;
    space->bytes = others + length;
    space->stamp++;
    return 0;
}

int scratch_write(struct scratch_space *space, struct scratch *scratch, size_t offset,
                  struct bytes bytes, struct error *err)
{
    size_t end = MIN(offset, SCRATCH_MAX_BYTES) + bytes.length;
    int rc = scratch_resize(space, scratch, MAX(end, scratch->text.length), err);

    if (rc == 0 && bytes.length > 0)
        memcpy(scratch->text.data + offset, bytes.data, bytes.length);
    return rc;
}

void scratch_sign(struct scratch *scratch, uint32_t uid, int64_t now_ms)
{
    if (scratch->author_uid == 0)
        scratch->author_uid = uid;
    else if (uid != 0 && uid != scratch->author_uid)
        scratch->has_other_authors = true;
    scratch->is_backup = false;
    scratch->used_at_ms = now_ms;
    scratch->attrs.mtime_ns = now_ms * NS_PER_MS;
}

bool scratch_is_only_by(const struct scratch *scratch, uint32_t uid)
{
    return !scratch->has_other_authors && (scratch->author_uid == 0 || scratch->author_uid == uid);
}

bool scratch_is_open_to(const struct scratch *scratch, uint32_t uid)
{
    return uid == 0 || uid == scratch->attrs.uid || (scratch->attrs.mode & S_IROTH);
}

static void set_path(struct scratch *scratch, const char *path)
{
    free(scratch->path);
    scratch->path = heap_strdup(path);
}

void scratch_rename(struct scratch_space *space, struct scratch *scratch, const char *path)
{
    SCOPED_ARENA arena = {0};

    for (struct scratch *other = scratch->area->files; other; other = other->next) {
        const char *rest = path_beneath(other, scratch->path);

        if (rest)
            set_path(other, arena_printf(&arena, "%s/%s", path, rest));
    }
    set_path(scratch, path);
    space->stamp++;
}

void scratch_open(struct scratch_space *space, struct scratch *scratch)
{
    scratch->n_opens++;
    space->stamp++;
}

void scratch_close(struct scratch_space *space, struct scratch *scratch, int64_t now_ms)
{
    space->stamp++;
    scratch->used_at_ms = now_ms;
    if (--scratch->n_opens == 0 && !scratch->is_linked)
        scratch_free(space, scratch);
}

void scratch_unlink(struct scratch_space *space, struct scratch *scratch)
{
    space->stamp++;
    scratch->is_linked = false;
    if (scratch->n_opens == 0)
        scratch_free(space, scratch);
}

void scratch_unlink_area(struct scratch_space *space, const char *area)
{
    struct scratch *scratch, *next;

    DL_FOREACH_SAFE (scratch_first(space, area), scratch, next)
        scratch_unlink(space, scratch);
}

int64_t scratch_expire(struct scratch_space *space, int64_t now_ms)
{
    int64_t again_at_ms = TIME_NEVER;
    struct scratch *scratch, *next;

    HASH_ITER (hh, space->files, scratch, next) {
        int64_t ends_at_ms = scratch->used_at_ms + SCRATCH_LIFETIME_MS;

        if (ends_at_ms > now_ms)
            again_at_ms = MIN(again_at_ms, ends_at_ms);
        else if (scratch->n_opens > 0 || (scratch->is_directory && scratch_has_children(scratch)))
            again_at_ms = MIN(again_at_ms, now_ms + SCRATCH_LIFETIME_MS);
        else
            scratch_unlink(space, scratch);
    }
    return again_at_ms;
}
