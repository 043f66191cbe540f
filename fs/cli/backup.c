/* jobfs backup FILE */
#include "sched/backup/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/cli/cli.h"
#include "fs/cli/path.h"
#include "fs/cli/store_command.h"
#include "sched/node/common/descriptor.h"

/* A file is made private first, and synced. Returns -1 and sets errno on failure. */
static int descriptor_fill(int fd, struct bytes bytes)
{
    struct stat status;
    bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);

    if (is_file && (status.st_mode & 07777) != 0600)
        (void)fchmod(fd, 0600); /* Not every filesystem has modes. */
    if (file_write_all(fd, bytes.data, bytes.length) < 0)
        return -1;
    return is_file ? fsync(fd) : 0;
}

static int file_replace(struct arena *arena, const char *path, struct bytes bytes)
{
    const char *folder = dirname(arena_strdup(arena, path));
    char *draft = arena_printf(arena, "%s/.jobfs-backup.XXXXXX", folder);
    SCOPED_FD fd = mkostemp(draft, O_CLOEXEC);

    if (fd < 0)
        return -1;
    if (descriptor_fill(fd, bytes) < 0 || rename(draft, path) < 0) {
        int code = errno;

        unlink(draft);
        errno = code;
        return -1;
    }

    /* A folder that may be written and not read cannot be synced. */
    SCOPED_FD folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder_fd < 0 || fsync(folder_fd) == 0 || errno == EINVAL ? 0 : -1;
}

/* A signal waits until the draft has its name or is gone. */
static int file_replace_calmly(struct arena *arena, const char *path, struct bytes bytes)
{
    sigset_t all;
    sigset_t previous;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &previous);
    int rc = file_replace(arena, path, bytes);
    sigprocmask(SIG_SETMASK, &previous, NULL);
    return rc;
}

/* A link, a pipe or a device stays what it is. */
static int backup_write(struct arena *arena, const char *file, struct bytes bytes)
{
    struct stat status;

    if (strcmp(file, "-") == 0)
        return descriptor_fill(STDOUT_FILENO, bytes);
    if (stat(file, &status) < 0)
        return errno == ENOENT ? file_replace_calmly(arena, file, bytes) : -1;
    if (S_ISREG(status.st_mode))
        return file_replace_calmly(arena, path_resolve(arena, file), bytes);

    SCOPED_FD fd = open(file, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return fd < 0 ? -1 : descriptor_fill(fd, bytes);
}

/* The database, or one of the files that go with it. */
static bool file_is_of_store(struct arena *arena, const char *file, const char *store)
{
    const char *path = path_resolve(arena, file);
    const char *database = path_resolve(arena, store);
    size_t length = strlen(database);

    return strncmp(path, database, length) == 0 && (path[length] == '\0' || path[length] == '-');
}

static int backup_run(struct arena *arena, const struct options *options, struct error *err)
{
    SCOPED_TEXT text = {0};
    const char *file = options->file;
    const char *name = strcmp(file, "-") == 0 ? "standard output" : file;
    struct backup_summary summary;
    int rc = backup_take(arena, &options->engine, &text, &summary, err);

    if (rc < 0)
        return rc;
    if (file_is_of_store(arena, file, summary.store))
        return error_set(err, EINVAL, "%s belongs to the store itself; name another file", file);
    if (backup_write(arena, file, text_bytes(&text)) < 0)
        return error_from_errno(err, "cannot write %s", name);
    fprintf(stderr, "jobfs: saved %zu job%s and %zu node%s from %s to %s\n", summary.n_jobs,
            plural((long long)summary.n_jobs), summary.n_nodes, plural((long long)summary.n_nodes),
            summary.store, name);
    return 0;
}

int backup_main(char **arguments)
{
    return store_command_main("backup", arguments, backup_run);
}
