/* jobfs-aide fetch: a task's artifacts, one after the other. */
#include "sched/node/aide/fetch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "sched/node/aide/place.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/path.h"

#define LIMIT_MAX 1000000000
#define DETAIL_MAX_BYTES 200

int fetch_fail(struct fetch *fetch, int code, const char *detail, const char *format, ...)
{
    struct arena *arena = fetch->arena;
    const char *shown = fetch->source.shown ? fetch->source.shown : "";
    va_list arguments;

    va_start(arguments, format);
    const char *cause = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    fetch->fault = (struct mishap){
        code, arena_printf(arena, "artifact %zu: %s", fetch->number, cause),
        arena_printf(arena, "%s%s%s", printable(arena, bytes_of(shown), DETAIL_MAX_BYTES),
                     *shown && detail ? ": " : "",
                     detail ? printable(arena, bytes_of(detail), DETAIL_MAX_BYTES) : "")};
    return -code;
}

int fetch_fail_locally(struct fetch *fetch, const char *detail)
{
    int cause = errno;
    bool may_pass = cause == ENOSPC || cause == EDQUOT || cause == EIO || cause == ENOMEM ||
                    cause == EMFILE || cause == ENFILE;

    return fetch_fail(fetch, may_pass ? EAGAIN : EINVAL, detail, "cannot write a file: %s",
                      place_strerror(cause));
}

/* ---- Limits ---- */

/* Not from the environment, in which the job has a say. */
const char *fetch_setting(const struct fetch *fetch, const char *name)
{
    const struct pairs *properties = &fetch->aide->launch->properties;
    const char *value = pairs_find(properties->items, properties->count,
                                   arena_printf(fetch->arena, "meta.artifact.%s", name));

    return value && *value ? value : NULL;
}

static int limit_read(struct fetch *fetch, const char *name, int64_t otherwise, int64_t *limit)
{
    const char *value = fetch_setting(fetch, name);
    char *end = NULL;

    *limit = value ? strtoll(value, &end, 10) : otherwise;
    if (value && (*end != '\0' || *limit < 1 || *limit > LIMIT_MAX))
        return fetch_fail(fetch, EINVAL, value,
                          "the node's meta/artifact.%s must be a number from 1 to %d", name,
                          LIMIT_MAX);
    return 0;
}

static int limits_read(struct fetch *fetch)
{
    struct fetch_limits *limits = &fetch->limits;
    int rc = limit_read(fetch, "max_download_mb", 10240, &limits->download_mb);

    rc = rc < 0 ? rc : limit_read(fetch, "max_unpacked_mb", 10240, &limits->unpacked_mb);
    rc = rc < 0 ? rc : limit_read(fetch, "max_files", 100000, &limits->n_files);
    rc = rc < 0 ? rc : limit_read(fetch, "timeout_s", 1800, &limits->timeout_s);
    return rc < 0 ? rc : limit_read(fetch, "stall_s", 60, &limits->stall_s);
}

/* ---- One artifact ---- */

static bool is_archive(const struct source *source)
{
    return source->packing && source->packing->container != CONTAINER_NONE;
}

/* What can be known before a byte is downloaded. */
static int artifact_check(struct fetch *fetch, const char *destination)
{
    const struct source *source = &fetch->source;
    enum artifact_mode mode = fetch->artifact->mode;

    if (!destination)
        return fetch_fail(fetch, EINVAL, fetch->artifact->destination,
                          "its destination leads out of the alloc's folders");
    if (is_archive(source))
        return 0;
    if (mode == ARTIFACT_DIR || *source->subdir)
        return fetch_fail(fetch, EINVAL, NULL,
                          "%s needs a tar or zip archive; see option `archive`",
                          *source->subdir ? "a //subdirectory" : "mode \"dir\"");
    if (mode == ARTIFACT_ANY && !*source->file_name)
        return fetch_fail(fetch, EINVAL, NULL,
                          "its URL names no file; set option `filename`, or mode \"file\"");
    return 0;
}

static int file_install(struct fetch *fetch, const char *path, const char *destination,
                        const char *name)
{
    if (fetch->artifact->mode != ARTIFACT_FILE)
        destination = arena_printf(fetch->arena, "%s/%s", destination, name);
    return stage_install(fetch, path, destination);
}

static int archive_install(struct fetch *fetch, const char *only_file, const char *destination)
{
    bool wants_file = fetch->artifact->mode == ARTIFACT_FILE;
    const char *path = wants_file && only_file ? only_file : STAGE_TREE;
    struct stat found;

    if (*fetch->source.subdir && stage_find_subdir(fetch, &path) < 0)
        return -(int)fetch->fault.code;
    if (lstat(path, &found) == 0 && S_ISREG(found.st_mode))
        return file_install(fetch, path, destination, path_last(path));
    if (wants_file)
        return fetch_fail(fetch, EINVAL, NULL,
                          "mode \"file\" needs an archive of exactly one file");
    return stage_install(fetch, path, destination);
}

static int artifact_fetch(struct fetch *fetch)
{
    const struct source *source = &fetch->source;
    const char *destination = place_resolve(fetch->aide, fetch->artifact->destination);
    const char *file = STAGE_DOWNLOAD;
    struct checksum checksum = {0};
    int rc = source_parse(fetch);

    rc = rc < 0 ? rc : artifact_check(fetch, destination);
    rc = rc < 0 ? rc : stage_make(fetch);
    rc = rc < 0 ? rc : checksum_find(fetch, &checksum);
    rc = rc < 0 ? rc : http_download(fetch, source->url, STAGE_DOWNLOAD, fetch->limits.download_mb);
    rc = rc < 0 ? rc : checksum_verify(fetch, &checksum);
    if (rc == 0 && source->packing)
        rc = archive_unpack(fetch, &file);
    if (rc < 0)
        return rc;
    return is_archive(source) ? archive_install(fetch, file, destination)
                              : file_install(fetch, file, destination, source->file_name);
}

/* ---- The errand ---- */

static bool place_make_executable(const struct aide *aide, const char *written)
{
    const char *place = place_resolve(aide, written);
    const char *name = NULL;
    SCOPED_FD folder = place ? place_open_parent(aide, place, false, &name) : -1;
    SCOPED_FD file =
        folder < 0 ? -1 : openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat found;

    if (file < 0 || fstat(file, &found) < 0 || !S_ISREG(found.st_mode))
        return false;
    return (found.st_mode & S_IXUSR) || fchmod(file, (found.st_mode & 0777) | 0111) == 0;
}

/* HTTP has no modes, so as in Nomad the file that is the task's command becomes executable. */
static void command_make_executable(const struct aide *aide)
{
    const char *command = aide->task->command;

    if (*command && !place_make_executable(aide, arena_printf(aide->arena, "local/%s", command)))
        place_make_executable(aide, command);
}

int aide_fetch(struct aide *aide)
{
    struct fetch fetch = {.aide = aide, .arena = aide->arena, .number = 1};
    SCOPED_FD own = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int rc = limits_read(&fetch);

    (void)signal(SIGXFSZ, SIG_IGN);
    flock(own, LOCK_EX); /* The aide of a daemon that has died may not have ended yet. */
    for (size_t i = 0; i < aide->task->n_artifacts && rc == 0; i++) {
        fetch.artifact = &aide->task->artifacts[i];
        fetch.number = i + 1;
        rc = artifact_fetch(&fetch);
    }
    stage_remove();
    if (rc == 0)
        command_make_executable(aide);
    return errand_answer(&(struct answer){.fault = fetch.fault});
}
