#include "sched/engine/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sched/base/text.h"
#include "sched/node/common/descriptor.h"

#define IDENTITY_MAX_BYTES 4096

int identity_read(struct arena *arena, const char *state_dir, struct identity *identity,
                  struct error *err)
{
    const char *path = arena_printf(arena, "%s/" IDENTITY_FILE, state_dir);
    char *rest = arena_alloc(arena, IDENTITY_MAX_BYTES + 1, 1);

    *identity = (struct identity){0};
    if (file_read_start(AT_FDCWD, path, rest, IDENTITY_MAX_BYTES + 1) < 0)
        return errno == ENOENT ? 0 : error_from_errno(err, "cannot read %s", path);
    while (rest) {
        char *value = strsep(&rest, "\n");
        const char *key = strsep(&value, " ");

        if (strcmp(key, "name") == 0)
            identity->name = value;
        else if (strcmp(key, "id") == 0)
            identity->id = value;
        else if (strcmp(key, "cluster") == 0)
            identity->cluster = value;
    }
    if (identity->name && *identity->name && identity->id && *identity->id)
        return 0;
    return error_set(err, EINVAL,
                     "%s is damaged: it needs the lines `name NAME` and `id ID`, which "
                     "nodes/NAME/status.json has; on a single host, just delete it",
                     path);
}

static bool file_put(int folder, const char *name, const char *text)
{
    SCOPED_FD fd = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    return fd >= 0 && file_write_all(fd, text, strlen(text)) == 0 && fsync(fd) == 0;
}

int identity_write(const char *state_dir, const struct identity *identity, struct error *err)
{
    SCOPED_ARENA arena = {0};
    struct identity known;

    if (identity_read(&arena, state_dir, &known, err) == 0 &&
        string_equal(known.name, identity->name) && string_equal(known.id, identity->id) &&
        string_equal(known.cluster, identity->cluster))
        return 0;

    const char *text = arena_printf(
        &arena, "name %s\nid %s\n%s", identity->name, identity->id,
        identity->cluster ? arena_printf(&arena, "cluster %s\n", identity->cluster) : "");
    SCOPED_FD folder = open(state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || !file_put(folder, IDENTITY_FILE ".new", text) ||
        renameat(folder, IDENTITY_FILE ".new", folder, IDENTITY_FILE) < 0 || fsync(folder) < 0)
        return error_from_errno(err, "cannot write %s/" IDENTITY_FILE, state_dir);
    return 0;
}
