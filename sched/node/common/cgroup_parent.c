#include "sched/node/common/cgroup_parent.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/node/common/cgroup.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/path.h"

#define DAEMON_LEAF "/jobfs.daemon"
#define SHIMS_LEAF "/jobfs.shims"
#define CONTROLLERS_ON "+memory +cpu"

/* A mounted tree of groups. */
struct hierarchy {
    const char *mount_point; /* NULL if there is none. */
    const char *top; /* The group that is mounted there; "" for the root. */
    const char *own; /* This process's group. */
};

static bool list_has(const char *list, const char *word)
{
    for (size_t length = 0; *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ", \n");
        if (bytes_equal((struct bytes){list, length}, bytes_of(word)))
            return true;
    }
    return false;
}

static char **file_lines(struct arena *arena, const char *path, size_t *n_lines)
{
    FILE *file = fopen(path, "re");
    char **lines = NULL;
    char *line = NULL;
    size_t size = 0;

    *n_lines = 0;
    while (file && getline(&line, &size, file) > 0)
        *ARENA_PUSH(arena, lines, *n_lines) = arena_strndup(arena, line, strcspn(line, "\n"));
    free(line);
    if (file)
        (void)fclose(file);
    return lines;
}

/* ---- Hierarchies. A `controller` is one of version 1, or NULL for version 2. ---- */

static const char *own_group(struct arena *arena, const char *controller)
{
    size_t n_lines = 0;
    char **lines = file_lines(arena, "/proc/self/cgroup", &n_lines);

    for (size_t i = 0; i < n_lines; i++) {
        strsep(&lines[i], ":");

        const char *controllers = strsep(&lines[i], ":");
        if (lines[i] && (controller ? list_has(controllers, controller) : *controllers == '\0'))
            return lines[i];
    }
    return NULL;
}

/* Takes the next column of a line of mountinfo, and undoes its octal escapes. */
static const char *column_take(char **line)
{
    char *column = strsep(line, " ");
    char *out = column;

    if (!column)
        return "";
    for (const char *in = column; *in; in++, out++) {
        *out = *in;
        if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
            in += 3;
        }
    }
    *out = '\0';
    return column;
}

static struct hierarchy hierarchy_find(struct arena *arena, const char *controller)
{
    struct hierarchy found = {.own = own_group(arena, controller)};
    size_t n_lines = 0;
    char **lines = file_lines(arena, "/proc/self/mountinfo", &n_lines);

    for (size_t i = 0; found.own && !found.mount_point && i < n_lines; i++) {
        char **line = &lines[i];

        for (int skipped = 0; skipped < 3; skipped++)
            column_take(line);

        const char *top = column_take(line);
        const char *mount_point = column_take(line);
        while (*line && !string_equal(column_take(line), "-"))
            continue;

        const char *type = column_take(line);
        column_take(line);
        found.top = string_equal(top, "/") ? "" : top;
        if (string_equal(type, controller ? "cgroup" : "cgroup2") &&
            (!controller || list_has(column_take(line), controller)) &&
            path_within(found.own, found.top))
            found.mount_point = mount_point;
    }
    return found;
}

/* Of a group that exists and in which this process may make others. */
static int folder_find(struct arena *arena, const struct hierarchy *hierarchy, const char *wanted,
                       char **folder, struct error *err)
{
    const char *group =
        *wanted == '/' ? wanted : arena_printf(arena, "%s/%s", hierarchy->own, wanted);
    const char *rest = path_within(group, hierarchy->mount_point);

    rest = rest ? rest : path_within(group, hierarchy->top);
    if (!rest)
        return error_set(err, ENOENT, "only the groups beneath %s are mounted", hierarchy->top);

    const char *path =
        arena_printf(arena, "%s/%s", hierarchy->mount_point, rest + strspn(rest, "/"));
    char *resolved = realpath(path, NULL);
    if (!resolved)
        return error_from_errno(err, "cannot find the cgroup %s", path);
    *folder = arena_strdup(arena, resolved);
    free(resolved);
    if (!path_within(*folder, hierarchy->mount_point) ||
        access(arena_printf(arena, "%s/cgroup.procs", *folder), F_OK) < 0)
        return error_set(err, ENOTDIR, "%s is not a cgroup", *folder);
    if (faccessat(AT_FDCWD, *folder, W_OK | X_OK, AT_EACCESS) < 0)
        return error_from_errno(err, "cannot make cgroups in %s", *folder);
    return 0;
}

/* ---- Version 2 ---- */

static bool lists_controllers(struct arena *arena, const char *folder, const char *file)
{
    char list[512];

    file_read_start(AT_FDCWD, arena_printf(arena, "%s/%s", folder, file), list, sizeof list);
    return list_has(list, "memory") && list_has(list, "cpu");
}

static void daemon_step_aside(struct arena *arena, const char *folder)
{
    const char *leaf = arena_printf(arena, "%s" DAEMON_LEAF, folder);
    struct pids members = {0};

    pids_read(arena, arena_printf(arena, "%s/cgroup.procs", folder), &members);
    if (members.count == 1 && members.items[0] == getpid() &&
        (mkdir(leaf, 0755) == 0 || errno == EEXIST))
        cgroup_write(leaf, "cgroup.procs", "0");
}

static int controllers_enable(struct arena *arena, const char *folder, struct error *err)
{
    if (lists_controllers(arena, folder, "cgroup.subtree_control"))
        return 0;
    if (!lists_controllers(arena, folder, "cgroup.controllers"))
        return error_set(err, ENOTSUP, "the cgroup %s was not given the controllers memory and cpu",
                         folder);
    if (cgroup_write(folder, "cgroup.subtree_control", CONTROLLERS_ON) == 0)
        return 0;
    if (errno != EBUSY)
        return error_from_errno(err, "cannot enable the controllers in %s", folder);
    daemon_step_aside(arena, folder);
    if (cgroup_write(folder, "cgroup.subtree_control", CONTROLLERS_ON) == 0)
        return 0;
    return error_set(err, EBUSY,
                     "other processes are in the cgroup %s; start jobfs in one of its own, or name "
                     "an empty one with --cgroup-parent",
                     folder);
}

/* To start a process in another group takes a right to the nearest one above both. */
static int passage_check(struct arena *arena, const struct hierarchy *hierarchy, const char *folder,
                         struct error *err)
{
    const char *own = arena_printf(arena, "%s%s", hierarchy->mount_point,
                                   path_within(hierarchy->own, hierarchy->top));
    char *common = arena_strdup(arena, folder);

    while (!path_within(own, common))
        *strrchr(common, '/') = '\0';
    if (faccessat(AT_FDCWD, arena_printf(arena, "%s/cgroup.procs", common), W_OK, AT_EACCESS) < 0)
        return error_from_errno(err, "cannot move processes within the cgroup %s", common);
    return 0;
}

static int version_2_find(struct arena *arena, const struct hierarchy *hierarchy,
                          const char *wanted, struct cgroup_parent *parent, struct error *err)
{
    const char *own_name = strrchr(hierarchy->own, '/');
    char *folder = NULL;

    if (!wanted)
        wanted = string_equal(own_name, DAEMON_LEAF) ? ".." : ".";

    int rc = folder_find(arena, hierarchy, wanted, &folder, err);
    rc = rc < 0 ? rc : passage_check(arena, hierarchy, folder, err);
    rc = rc < 0 ? rc : controllers_enable(arena, folder, err);
    if (rc == 0)
        parent->folders = arena_printf(arena, "%s\n", folder);
    return rc;
}

/* ---- The group of the shims ---- */

/* That group in each hierarchy that has it. Those without limits count too: they are how a service
 * manager tells whose a process is. */
static const char **folders_everywhere(struct arena *arena, const char *wanted, size_t *n_folders)
{
    const char **folders = NULL;
    size_t n_lines = 0;
    char **lines = file_lines(arena, "/proc/self/cgroup", &n_lines);

    *n_folders = 0;
    for (size_t i = 0; i < n_lines; i++) {
        strsep(&lines[i], ":");

        const char *controller = strsep(&lines[i], ",:");
        struct hierarchy hierarchy =
            hierarchy_find(arena, controller && *controller ? controller : NULL);
        struct error ignored;
        char *folder = NULL;

        if (hierarchy.mount_point && folder_find(arena, &hierarchy, wanted, &folder, &ignored) == 0)
            *ARENA_PUSH(arena, folders, *n_folders) = folder;
    }
    return folders;
}

static const char *shims_group_find(struct arena *arena, const char *wanted)
{
    const char *lines = NULL;
    size_t n_folders = 0;
    const char **folders =
        folders_everywhere(arena, arena_printf(arena, "%s" SHIMS_LEAF, wanted), &n_folders);

    for (size_t i = 0; i < n_folders; i++)
        lines = arena_printf(arena, "%s%s\n", lines ? lines : "", folders[i]);
    return lines;
}

int cgroup_parent_set_up(struct arena *arena, const char *name, const char **folder,
                         struct error *err)
{
    size_t n_folders = 0;
    const char **folders = folders_everywhere(arena, ".", &n_folders);

    *folder = NULL;
    for (size_t i = 0; i < n_folders; i++) {
        const char *leaf = arena_printf(arena, "%s" SHIMS_LEAF, folders[i]);

        if (!string_equal(strrchr(folders[i], '/') + 1, name))
            continue;
        if ((mkdir(leaf, 0755) < 0 && errno != EEXIST) ||
            cgroup_write(leaf, "cgroup.procs", "0") < 0)
            return error_from_errno(err, "cannot move into the cgroup %s", leaf);
        *folder = leaf;
    }
    return *folder ? 0 : error_set(err, ENOENT, "this process is in no writable cgroup %s", name);
}

/* ---- Either ---- */

static int either_find(struct arena *arena, const char *wanted, struct cgroup_parent *parent,
                       struct error *err)
{
    struct hierarchy unified = hierarchy_find(arena, NULL);
    struct hierarchy memory = hierarchy_find(arena, "memory");
    struct hierarchy cpu = hierarchy_find(arena, "cpu");
    char *folders[2] = {0};

    if (memory.mount_point && cpu.mount_point) { /* Then version 2 cannot have them. */
        parent->version = "1";

        int rc = folder_find(arena, &memory, wanted ? wanted : ".", &folders[0], err);
        rc = rc < 0 ? rc : folder_find(arena, &cpu, wanted ? wanted : ".", &folders[1], err);
        if (rc == 0)
            parent->folders = arena_printf(arena, "%s\n%s\n", folders[0], folders[1]);
        return rc;
    }
    if (!unified.mount_point ||
        !lists_controllers(arena, unified.mount_point, "cgroup.controllers"))
        return error_set(err, ENOTSUP, "no mounted cgroups have the controllers memory and cpu");
    parent->version = "2";
    return version_2_find(arena, &unified, wanted, parent, err);
}

int cgroup_parent_find(struct arena *arena, const char *wanted, struct cgroup_parent *parent,
                       struct error *err)
{
    SCOPED_ARENA scratch = {0};
    struct cgroup_parent found = {0};
    struct error fault = {0};
    int rc = either_find(&scratch, wanted, &found, &fault);
    const char *shims = wanted ? shims_group_find(&scratch, wanted) : NULL;

    if (rc < 0 && wanted && !shims)
        return error_set(err, fault.code, "cannot use --cgroup-parent %s: %s", wanted,
                         fault.message);
    *parent = (struct cgroup_parent){arena_strdup(arena, found.folders),
                                     rc < 0 ? arena_strdup(arena, fault.message) : NULL,
                                     found.version, arena_strdup(arena, shims)};
    return 0;
}
