/* Unpacking. libarchive only reads: each entry is written here, beneath folders that are opened
 * without following links. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/node/aide/fetch.h"
#include "sched/node/aide/place.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/path.h"

#define BLOCK_BYTES 65536
#define DEPTH_MAX 100
#define PATH_MAX_BYTES 2048
#define MODE_IMPLIED_FOLDER 0755
#define SOLE_FILE STAGE_TREE "/file"

struct unpacker {
    struct fetch *fetch;
    struct aide aide; /* With an arena that lasts for one entry. */
    struct archive *archive;
    int64_t n_bytes;
    int64_t n_entries; /* Also the folders that only the paths of others imply. */
    int64_t n_files;
    const char *first_file;
};

static size_t path_depth(const char *path)
{
    size_t depth = *path != '\0';

    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* The server may have been in the middle of getting it, so a retry can help. */
static int fail_damaged(struct unpacker *unpacker)
{
    return fetch_fail(unpacker->fetch, EAGAIN, archive_error_string(unpacker->archive),
                      "it is damaged, or is no %s file",
                      unpacker->fetch->source.packing->extension);
}

/* Reads the entry to its end, also if `file` is -1: bytes that are skipped take time too. */
static int data_copy(struct unpacker *unpacker, int file)
{
    struct fetch *fetch = unpacker->fetch;
    static char block[BLOCK_BYTES];
    la_ssize_t length;

    while ((length = archive_read_data(unpacker->archive, block, sizeof block)) > 0) {
        unpacker->n_bytes += length;
        if (unpacker->n_bytes > fetch->limits.unpacked_mb * BYTES_PER_MB)
            return fetch_fail(fetch, EINVAL, NULL, "it unpacks to more than the limit of %lld MB",
                              (long long)fetch->limits.unpacked_mb);
        if (file >= 0 && file_write_all(file, block, (size_t)length) < 0)
            return fetch_fail_locally(fetch, NULL);
    }
    return length < 0 ? fail_damaged(unpacker) : 0;
}

/* ---- Entries ---- */

static const char *tree_place(struct unpacker *unpacker, const char *path)
{
    return arena_printf(unpacker->aide.arena, "%s/" STAGE_TREE "/%s", unpacker->aide.launch->task,
                        path);
}

/* As place_open_parent(), but counts the folders that it makes. */
static int parent_make(struct unpacker *unpacker, const char *path, const char **name)
{
    const char *place = tree_place(unpacker, path);
    const char *slash = strrchr(path, '/');
    int parent = place_open_parent(&unpacker->aide, place, false, name);

    if (parent >= 0 || errno != ENOENT || !slash)
        return parent;

    const char *above = arena_strndup(unpacker->aide.arena, path, (size_t)(slash - path));
    const char *missing = NULL;
    SCOPED_FD grandparent = parent_make(unpacker, above, &missing);

    unpacker->n_entries++;
    if (grandparent < 0 || mkdirat(grandparent, missing, MODE_IMPLIED_FOLDER) < 0)
        return -1;
    return place_open_parent(&unpacker->aide, place, false, name);
}

/* Its owner keeps every right, or it could be neither filled nor moved. */
static int folder_write(int parent, const char *name, mode_t mode)
{
    if (mkdirat(parent, name, S_IRWXU) < 0 && errno != EEXIST)
        return -1;

    SCOPED_FD folder = openat(parent, name, OPEN_FOLDER);

    return folder < 0 ? -1 : fchmod(folder, mode | S_IRWXU);
}

/* A ".." after a name could start from wherever another link leads, so only leading ones count. */
static bool link_stays_within(struct unpacker *unpacker, const char *path, const char *target)
{
    size_t n_steps_up = 1 + path_depth(unpacker->fetch->source.subdir);
    bool has_descended = false;

    if (!target || *target == '/' || *target == '\0')
        return false;
    for (char *rest = arena_strdup(unpacker->aide.arena, target); rest;) {
        const char *part = strsep(&rest, "/");

        if (strcmp(part, "..") != 0)
            has_descended |= *part && strcmp(part, ".") != 0;
        else if (has_descended)
            return false;
        else
            n_steps_up++;
    }
    return n_steps_up <= path_depth(path);
}

/* A second name for a symbolic link might lead elsewhere, so only files get one. */
static int hard_link_write(struct unpacker *unpacker, int parent, const char *name,
                           const char *written)
{
    const char *target = path_clean(unpacker->aide.arena, written);
    const char *old_name = NULL;
    SCOPED_FD old_parent =
        target ? place_open_parent(&unpacker->aide, tree_place(unpacker, target), false, &old_name)
               : -1;
    struct stat found;

    if (old_parent < 0 || fstatat(old_parent, old_name, &found, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISREG(found.st_mode))
        return fetch_fail(unpacker->fetch, EINVAL, written,
                          "a hard link in it leads to none of its files");
    unpacker->n_files++;
    if (linkat(old_parent, old_name, parent, name, 0) < 0 && errno != EEXIST)
        return fetch_fail_locally(unpacker->fetch, name);
    return 0;
}

static int file_write(struct unpacker *unpacker, int parent, const char *path,
                      struct archive_entry *entry)
{
    struct fetch *fetch = unpacker->fetch;
    const struct timespec times[] = {{0, UTIME_OMIT}, {archive_entry_mtime(entry), 0}};
    SCOPED_FD file =
        openat(parent, path_last(path), OPEN_NEW_FILE, archive_entry_perm(entry) & 0777);

    if (file < 0)
        return fetch_fail_locally(fetch, path);
    if (unpacker->n_files++ == 0)
        unpacker->first_file = arena_printf(fetch->arena, STAGE_TREE "/%s", path);

    int rc = data_copy(unpacker, file);

    if (archive_entry_mtime(entry) > 0)
        futimens(file, times);
    return rc;
}

/* Devices, pipes and links that lead out are left out. Of two entries of a name the later counts.
 */
static int entry_write(struct unpacker *unpacker, const char *path, struct archive_entry *entry)
{
    const char *target = archive_entry_symlink(entry);
    mode_t type = archive_entry_filetype(entry);
    const char *name = NULL;
    SCOPED_FD parent = parent_make(unpacker, path, &name);
    int rc = 0;

    if (parent < 0)
        return fetch_fail_locally(unpacker->fetch, path);
    if (archive_entry_hardlink(entry))
        return hard_link_write(unpacker, parent, name, archive_entry_hardlink(entry));
    unlinkat(parent, name, 0);
    if (type == AE_IFREG)
        return file_write(unpacker, parent, path, entry);
    if (type == AE_IFDIR)
        rc = folder_write(parent, name, archive_entry_perm(entry) & 0777);
    else if (type == AE_IFLNK && link_stays_within(unpacker, path, target))
        rc = symlinkat(target, parent, name);
    return rc < 0 ? fetch_fail_locally(unpacker->fetch, path) : data_copy(unpacker, -1);
}

static int entry_unpack(struct unpacker *unpacker, struct archive_entry *entry)
{
    struct fetch *fetch = unpacker->fetch;
    const char *written = archive_entry_pathname(entry);

    if (!written)
        return fail_damaged(unpacker);

    const char *path = path_clean(unpacker->aide.arena, written);

    if (!path)
        return fetch_fail(fetch, EINVAL, written, "an entry has \"..\" in its path");
    if (strlen(path) > PATH_MAX_BYTES || path_depth(path) > DEPTH_MAX)
        return fetch_fail(fetch, EINVAL, written,
                          "an entry's path has more than %d bytes or %d parts", PATH_MAX_BYTES,
                          DEPTH_MAX);

    int rc = *path ? entry_write(unpacker, path, entry) : data_copy(unpacker, -1);

    if (rc == 0 && ++unpacker->n_entries > fetch->limits.n_files)
        return fetch_fail(fetch, EINVAL, NULL, "it has more than the limit of %lld files",
                          (long long)fetch->limits.n_files);
    return rc;
}

/* ---- Archives ---- */

static int entries_unpack(struct unpacker *unpacker)
{
    struct archive_entry *entry = NULL;
    int rc = 0;

    while (rc == 0) {
        int status = archive_read_next_header(unpacker->archive, &entry);

        if (status == ARCHIVE_EOF)
            break;
        /* It warns of a name that is not UTF-8, which is then taken as it is. */
        rc = status == ARCHIVE_OK || status == ARCHIVE_WARN ? entry_unpack(unpacker, entry)
                                                            : fail_damaged(unpacker);
        arena_release(unpacker->aide.arena);
    }
    return rc;
}

/* To libarchive any bytes are a "raw" archive, so a filter must have recognised them. */
static int sole_file_unpack(struct unpacker *unpacker)
{
    struct archive_entry *entry = NULL;
    int status = archive_read_next_header(unpacker->archive, &entry);
    SCOPED_FD file = open(SOLE_FILE, OPEN_NEW_FILE, MODE_DOWNLOAD);

    if (file < 0)
        return fetch_fail_locally(unpacker->fetch, SOLE_FILE);
    if (status < ARCHIVE_OK || archive_filter_code(unpacker->archive, 0) == ARCHIVE_FILTER_NONE)
        return fail_damaged(unpacker);
    unpacker->n_files = 1;
    unpacker->first_file = SOLE_FILE;
    return status == ARCHIVE_EOF ? 0 : data_copy(unpacker, file);
}

static void formats_allow(struct archive *archive, enum container container)
{
    if (container == CONTAINER_ZIP) {
        archive_read_support_format_zip(archive);
        return;
    }
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    if (container == CONTAINER_TAR) {
        archive_read_support_format_tar(archive);
    } else {
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
    }
}

int archive_unpack(struct fetch *fetch, const char **only_file)
{
    SCOPED_ARENA arena = {0};
    enum container container = fetch->source.packing->container;
    struct unpacker unpacker = {
        .fetch = fetch, .aide = *fetch->aide, .archive = archive_read_new()};
    int rc;

    unpacker.aide.arena = &arena;
    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive gives names in the locale's encoding. */
    formats_allow(unpacker.archive, container);
    if (mkdir(STAGE_TREE, MODE_IMPLIED_FOLDER) < 0)
        rc = fetch_fail_locally(fetch, STAGE_TREE);
    else if (archive_read_open_filename(unpacker.archive, STAGE_DOWNLOAD, BLOCK_BYTES) !=
             ARCHIVE_OK)
        rc = fail_damaged(&unpacker);
    else
        rc = container == CONTAINER_NONE ? sole_file_unpack(&unpacker) : entries_unpack(&unpacker);
    archive_read_free(unpacker.archive);
    *only_file = unpacker.n_files == 1 ? unpacker.first_file : NULL;
    return rc;
}
