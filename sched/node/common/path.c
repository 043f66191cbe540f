#include "sched/node/common/path.h"

#include <string.h>

#include "sched/base/text.h"

const char *path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    if (strncmp(path, folder, length) != 0 || (path[length] != '/' && path[length] != '\0'))
        return NULL;
    return path + length;
}

const char *path_clean(struct arena *arena, const char *path)
{
    SCOPED_TEXT clean = {0};

    for (char *rest = arena_strdup(arena, path); rest;) {
        const char *part = strsep(&rest, "/");

        if (strcmp(part, "..") == 0)
            return NULL;
        if (*part && strcmp(part, ".") != 0)
            text_printf(&clean, "%s%s", clean.length > 0 ? "/" : "", part);
    }
    return arena_strdup(arena, text_string(&clean));
}

const char *path_last(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}
