#include "sched/node/docker/binds.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"

#define MODE_OPEN 0777 /* For any user of the container; a folder above keeps strangers out. */

/* ---- Relative paths ---- */

/* From work/ down, without "." and "..". None if the path leads to work/ itself, or out of it. */
static const char **path_split(const struct setup *setup, const char *path, size_t *n_names)
{
    char *rest = arena_printf(setup->arena, "%s/%s", setup->launch->task, path);
    const char **names = arena_alloc(setup->arena, strlen(rest), sizeof *names);

    for (*n_names = 0; rest;) {
        const char *name = strsep(&rest, "/");

        if (strcmp(name, "..") == 0 && *n_names == 0)
            break;
        if (strcmp(name, "..") == 0)
            --*n_names;
        else if (*name && strcmp(name, ".") != 0)
            names[(*n_names)++] = name;
    }
    return names;
}

static bool entry_enter(int *folder, const char *name, bool makes)
{
    struct stat found;

    if (makes && mkdirat(*folder, name, MODE_OPEN) < 0 && errno != EEXIST)
        return false;

    int entry = openat(*folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    descriptor_close(folder);
    *folder = entry;
    if (entry < 0 || fstat(entry, &found) < 0)
        return false;
    errno = ELOOP;
    return !S_ISLNK(found.st_mode);
}

/* An O_PATH descriptor; -1 with errno, which is EXDEV for a path that leads outside. */
static int path_open(const struct setup *setup, const char *path, bool makes, const char **absolute)
{
    size_t n_names = 0;
    const char **names = path_split(setup, path, &n_names);

    if (n_names == 0) {
        errno = EXDEV;
        return -1;
    }
    *absolute = arena_printf(setup->arena, "%s/" LAYOUT_WORK, setup->launch->alloc_folder);

    int fd = open(*absolute, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; fd >= 0 && i < n_names; i++) {
        *absolute = arena_printf(setup->arena, "%s/%s", *absolute, names[i]);
        if (!entry_enter(&fd, names[i], makes && i > 0))
            descriptor_close(&fd);
    }
    return fd;
}

int work_file_open(const struct setup *setup, const char *path)
{
    const char *absolute = NULL;
    SCOPED_FD fd = path_open(setup, path, false, &absolute);
    struct stat found;

    if (fd < 0 || fstat(fd, &found) < 0)
        return -1;
    errno = EINVAL;
    return S_ISREG(found.st_mode)
               ? open(arena_printf(setup->arena, "/proc/self/fd/%d", fd), O_RDONLY | O_CLOEXEC)
               : -1;
}

/* Makes it absolute. */
static int source_resolve(const struct setup *setup, const char **source, bool makes)
{
    const char *written = *source;

    if (*written == '/')
        return 0;

    SCOPED_FD fd = path_open(setup, written, makes, source);
    if (fd < 0 && errno == ELOOP)
        return fault_set(setup->fault, ELOOP, "a relative path that it mounts has a symbolic link",
                         written);
    if (fd < 0 && errno == EXDEV)
        return fault_set(setup->fault, EXDEV,
                         "a relative path that it mounts leaves its alloc's folders", written);
    return fd < 0 ? fault_from_errno(setup->fault, "cannot reach what it mounts", written) : 0;
}

/* ---- What the engine is told ---- */

static json_t *mount_new(const char *type, const char *source, const char *target,
                         bool is_read_only)
{
    json_t *mount = json_pack("{sssb}", "Type", type, "ReadOnly", is_read_only);

    member_set_text(mount, "Source", source);
    member_set_text(mount, "Target", target);
    return mount;
}

static int folders_add(const struct setup *setup, json_t *mounts)
{
    static const struct pair folders[] = {
        {"/local", "local"}, {"/secrets", "secrets"}, {"/" LAYOUT_SHARED, "../" LAYOUT_SHARED}};

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *source = folders[i].value;
        int rc = source_resolve(setup, &source, false);

        if (rc < 0)
            return rc;
        json_array_append_new(mounts, mount_new("bind", source, folders[i].key, false));
    }
    return 0;
}

static void host_volumes_add(const struct setup *setup, json_t *mounts, const struct pairs *volumes,
                             bool is_read_only)
{
    for (size_t i = 0; i < volumes->count; i++) {
        const char *target = environment_substitute(setup->environment, volumes->items[i].key);

        if (*target != '/')
            target = arena_printf(setup->arena, "/%s", target);
        json_array_append_new(mounts,
                              mount_new("bind", volumes->items[i].value, target, is_read_only));
    }
}

static void options_add(json_t *mount, const json_t *block)
{
    const json_t *volume = setting_block(block, "volume_options", 0);
    const json_t *driver = setting_block(volume, "driver_config", 0);
    const json_t *tmpfs = setting_block(block, "tmpfs_options", 0);
    json_t *for_bind = json_object();
    json_t *for_volume = json_object();
    json_t *for_driver = json_object();
    json_t *for_tmpfs = json_object();

    member_set_text(for_bind, "Propagation",
                    setting_text(setting_block(block, "bind_options", 0), "propagation"));
    member_set(mount, "BindOptions", for_bind);

    member_set_text(for_driver, "Name", setting_text(driver, "name"));
    member_set(for_driver, "Options", setting_map(driver, "options"));
    member_set(for_volume, "DriverConfig", for_driver);
    member_set(for_volume, "NoCopy", json_boolean(setting_flag(volume, "no_copy")));
    member_set(for_volume, "Labels", setting_map(volume, "labels"));
    member_set(mount, "VolumeOptions", for_volume);

    member_set_number(for_tmpfs, "SizeBytes", setting_number(tmpfs, "size"));
    member_set_number(for_tmpfs, "Mode", setting_number(tmpfs, "mode"));
    member_set(mount, "TmpfsOptions", for_tmpfs);
}

static int mounts_add(const struct setup *setup, json_t *mounts, const char *name)
{
    const json_t *block = NULL;

    for (size_t i = 0; (block = setting_block(setup->settings, name, i)); i++) {
        const char *type = setting_text(block, "type");
        const char *source = setting_text(block, "source");
        int rc = strcmp(type, "bind") == 0 ? source_resolve(setup, &source, false) : 0;

        if (rc < 0)
            return rc;

        json_t *mount = mount_new(*type ? type : "volume", source, setting_text(block, "target"),
                                  setting_flag(block, "readonly"));
        options_add(mount, block);
        json_array_append_new(mounts, mount);
    }
    return 0;
}

/* Each is SOURCE:TARGET[:OPTIONS]. With a volume_driver, a relative source is a volume's name. */
static int volumes_add(const struct setup *setup, json_t *binds)
{
    json_auto_t *volumes = setting_list(setup->settings, "volumes");
    bool are_named = *setting_text(setup->settings, "volume_driver") != '\0';

    for (size_t i = 0; i < json_array_size(volumes); i++) {
        const char *volume = json_string_value(json_array_get(volumes, i));
        const char *rest = strchr(volume, ':');

        if (!rest || rest == volume)
            return fault_set(setup->fault, EINVAL, "one of its volumes is not SOURCE:TARGET",
                             volume);

        const char *source = arena_strndup(setup->arena, volume, (size_t)(rest - volume));
        int rc = are_named ? 0 : source_resolve(setup, &source, true);
        if (rc < 0)
            return rc;
        json_array_append_new(binds, string_new(arena_printf(setup->arena, "%s%s", source, rest)));
    }
    return 0;
}

int binds_add(const struct setup *setup, json_t *host)
{
    json_t *mounts = json_array();
    json_t *binds = json_array();
    int rc = folders_add(setup, mounts);

    host_volumes_add(setup, mounts, &setup->launch->mounts, false);
    host_volumes_add(setup, mounts, &setup->launch->read_only_mounts, true);
    rc = rc < 0 ? rc : volumes_add(setup, binds);
    rc = rc < 0 ? rc : mounts_add(setup, mounts, "mount");
    rc = rc < 0 ? rc : mounts_add(setup, mounts, "mounts");
    member_set(host, "Mounts", mounts);
    member_set(host, "Binds", binds);
    return rc;
}
