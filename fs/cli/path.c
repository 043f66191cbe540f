#include "fs/cli/path.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *path_resolve(struct arena *arena, const char *path)
{
    char resolved[PATH_MAX];

    if (realpath(path, resolved))
        return arena_strdup(arena, resolved);

    const char *parent = dirname(arena_strdup(arena, path));
    const char *name = basename(arena_strdup(arena, path));

    if (strcmp(parent, path) == 0)
        return path;
    parent = path_resolve(arena, parent);
    if (strcmp(name, ".") == 0)
        return parent;
    if (strcmp(name, "..") == 0)
        return dirname(arena_strdup(arena, parent));
    return arena_printf(arena, "%s/%s", strcmp(parent, "/") == 0 ? "" : parent, name);
}

bool path_is_within(const char *path, const char *directory)
{
    size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

    return strncmp(path, directory, length) == 0 && (path[length] == '\0' || path[length] == '/');
}
