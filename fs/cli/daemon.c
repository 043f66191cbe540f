/* jobfs mount DIR */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "fs/cli/bare_folder.h"
#include "fs/cli/cli.h"
#include "fs/cli/mount_point.h"
#include "fs/cli/options.h"
#include "fs/cli/path.h"
#include "fs/mount.h"
#include "fs/remote/serving.h"
#include "fs/watch/watch.h"
#include "sched/node/common/layout.h"
#include "sched/node/common/readiness.h"
#include "sched/node/spawner.h"

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

struct daemon {
    struct arena arena;
    struct options options;
    struct mount_config config;
    struct bare_folder bare_folder;
    uv_loop_t loop;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    struct engine *engine;
    struct mount *mount; /* While it serves. */
    struct watch *watch; /* Or NULL. */
    struct serving *serving; /* Or NULL. */
    bool is_told_to_stop;
    bool has_failed;
    bool is_left_mounted;
};

/* ---- Settings ---- */

static int choose_state_dir(struct daemon *daemon, struct error *err)
{
    const char **state_dir = &daemon->options.engine.state_dir;
    int rc = options_default_state_dir(&daemon->arena, &daemon->options, err);

    if (rc < 0)
        return rc;
    if (path_is_within(path_resolve(&daemon->arena, *state_dir), daemon->config.path))
        return error_set(err, EINVAL,
                         "the state folder %s is inside the mount point %s, where the mount would "
                         "hide it; choose another --state-dir",
                         *state_dir, daemon->config.path);
    return 0;
}

static int choose_group(struct daemon *daemon, struct error *err)
{
    const char *name = daemon->options.group;
    const struct group *group = name ? getgrnam(name) : NULL;
    char *end = NULL;

    daemon->config.allows_others = fuse_allows_others();
    if (!name)
        return 0;

    unsigned long gid = group ? group->gr_gid : strtoul(name, &end, 10);

    if (!group && (*end != '\0' || gid >= UINT32_MAX))
        return error_set(err, EINVAL, "--group: there is no group called %s", name);
    if (!daemon->config.allows_others)
        return error_set(err, EPERM,
                         "--group needs the line `user_allow_other` in /etc/fuse.conf, unless root "
                         "runs jobfs");
    daemon->config.has_group = true;
    daemon->config.gid = (uint32_t)gid;
    return 0;
}

/* Links are resolved now, so that a task is given what was checked. */
static int check_volumes(struct daemon *daemon, struct error *err)
{
    const struct node_facts *node = &daemon->options.engine.node;

    for (size_t i = 0; i < node->n_volumes; i++) {
        struct pair *volume = &node->volumes[i];
        const char *path = path_resolve(&daemon->arena, volume->value);

        if (path_is_within(path, daemon->config.path))
            return error_set(err, EINVAL,
                             "--host-volume %s: %s is inside the mount point %s; choose an "
                             "ordinary folder",
                             volume->key, volume->value, daemon->config.path);
        if (access(path, F_OK) != 0)
            return error_from_errno(err, "--host-volume %s: cannot use %s", volume->key,
                                    volume->value);
        volume->value = path;
    }
    return 0;
}

/* Its links stay as they are, since they may be swapped. */
static int check_watched(struct daemon *daemon, struct error *err)
{
    const char **folder = &daemon->options.watched;

    if (!*folder)
        return 0;
    *folder = watch_folder_name(&daemon->arena, path_resolve(&daemon->arena, "."), *folder);
    if (path_is_within(path_resolve(&daemon->arena, *folder), daemon->config.path))
        return error_set(err, EINVAL,
                         "--watch: %s is inside the mount point %s; choose an ordinary folder",
                         *folder, daemon->config.path);
    if (access(*folder, R_OK) < 0)
        fprintf(stderr, "jobfs: warning: --watch: cannot read %s: %s; it is read once it can be\n",
                *folder, strerror(errno));
    return 0;
}

/* Done once: when an upgrade has moved this program away, its own path leads nowhere. */
static int find_helpers(struct daemon *daemon, struct error *err)
{
    struct arena *arena = &daemon->arena;
    const char *name = program_name(PROGRAM_SHIM);
    const char *beside = layout_program(arena, name);
    const char *installed = path_resolve(arena, layout_program(arena, HELPERS_FROM_BIN));

    if (access(beside, F_OK) != 0)
        layout_programs_are_in(installed);
    else
        layout_programs_are_in(dirname(arena_strdup(arena, beside)));
    daemon->options.engine.shim_path = layout_program(arena, name);
    if (access(daemon->options.engine.shim_path, X_OK) != 0)
        return error_from_errno(
            err, "cannot run %s, which belongs beside the jobfs program or in %s", name, installed);
    return 0;
}

static bool folder_is_locked(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return false;

    bool is_locked = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;

    close(fd);
    return is_locked;
}

static int configure(struct daemon *daemon, struct error *err)
{
    int rc = fuse_device_check(err);

    daemon->config.path = path_resolve(&daemon->arena, daemon->options.directory);
    rc = rc < 0 ? rc : choose_state_dir(daemon, err);
    rc = rc < 0 ? rc : choose_group(daemon, err);
    rc = rc < 0 ? rc : check_volumes(daemon, err);
    rc = rc < 0 ? rc : check_watched(daemon, err);
    /* Opening the engine fills the state folder, and a start that fails should leave nothing. But
     * whether a daemon that has the folder is alive or dying is for the engine to find out. */
    if (rc == 0 && !folder_is_locked(daemon->options.engine.state_dir))
        rc = mount_point_check(daemon->config.path, err);
    return rc < 0 ? rc : find_helpers(daemon, err);
}

/* ---- Ending ---- */

static void on_engine_closed(void *context, size_t n_running)
{
    struct daemon *daemon = context;
    const char *path = daemon->config.path;

    if (daemon->is_left_mounted)
        fprintf(stderr, "jobfs: could not unmount %s; try `fusermount3 -uz %s`", path, path);
    else
        fprintf(stderr, "jobfs: unmounted %s", path);
    if (n_running == 0)
        fputs("; no task is left running\n", stderr);
    else
        fprintf(stderr, "; %zu task%s running\n", n_running, n_running == 1 ? " keeps" : "s keep");
    serving_stop(daemon->serving);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        uv_close((uv_handle_t *)&daemon->signals[i], NULL);
}

static void on_unmounted(void *context)
{
    struct daemon *daemon = context;

    daemon->mount = NULL;
    watch_stop(daemon->watch);
    /* libfuse does not tell whether unmounting worked. */
    daemon->is_left_mounted = mount_point_is_mounted(daemon->config.path);
    if (!daemon->is_left_mounted)
        bare_folder_leave(&daemon->bare_folder);
    engine_close(daemon->engine, daemon->options.stops_on_exit, on_engine_closed, daemon);
}

static void stop(struct daemon *daemon)
{
    daemon->is_told_to_stop = true;
    if (daemon->mount)
        mount_stop(daemon->mount);
}

static void on_stop_signal(uv_signal_t *signal, int number)
{
    (void)number;
    stop(signal->data);
}

static void on_engine_failed(void *context, const struct error *err)
{
    struct daemon *daemon = context;

    complain(EXIT_FAILURE, err->message);
    daemon->has_failed = true;
    stop(daemon);
}

static void on_engine_abandoned(void *context, size_t n_running)
{
    (void)context;
    (void)n_running;
}

/* ---- Starting ---- */

/* Else the next files opened would get those numbers, and with them the daemon's messages. */
static int open_standard_descriptors(struct error *err)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return error_from_errno(err, "cannot open /dev/null");
    return 0;
}

static void catch_signals(struct daemon *daemon)
{
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction inherited;

        uv_signal_init(&daemon->loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        sigaction(stop_signals[i], NULL, &inherited);
        /* Whoever used nohup wants the daemon to outlast the terminal. */
        if (stop_signals[i] != SIGHUP || inherited.sa_handler != SIG_IGN)
            uv_signal_start(&daemon->signals[i], on_stop_signal, stop_signals[i]);
    }
}

static int open_mount(struct daemon *daemon, struct mount **mount, struct error *err)
{
    const char *path = daemon->config.path;
    bool was_made;
    int rc = mount_point_prepare(path, &was_made, err);

    if (rc < 0)
        return rc;
    daemon->bare_folder = bare_folder_open(&daemon->arena, path, was_made);
    daemon->config.tls = daemon->options.engine.etcd.tls;
    daemon->config.on_stopped = on_unmounted;
    daemon->config.context = daemon;
    rc = mount_open(&daemon->loop, daemon->engine, &daemon->config, mount, err);
    bare_folder_settle(&daemon->bare_folder, rc == 0);
    return rc;
}

static void start_watch(struct daemon *daemon)
{
    const struct mount_config *mount = &daemon->config;
    struct watch_config config = {
        .folder = daemon->options.watched,
        .prunes = daemon->options.prunes,
        .mount_path = mount->path,
        .has_group = mount->has_group,
        .gid = mount->gid,
        .errors = mount_unsaved(daemon->mount),
    };

    if (config.folder)
        daemon->watch = watch_start(&daemon->loop, daemon->engine, &config);
}

static int start_serving(struct daemon *daemon, struct error *err)
{
    struct serving_config config = {
        .address = daemon->options.listen,
        .node = engine_node_name(daemon->engine),
        .state_dir = engine_state_dir(daemon->engine),
        .tls = daemon->options.engine.etcd.tls,
    };

    return config.address ? serving_start(&daemon->loop, &config, &daemon->serving, err) : 0;
}

static void announce(struct daemon *daemon)
{
    const char *status = arena_printf(
        &daemon->arena, "ready at %s, as %s %s, with its state in %s", daemon->config.path,
        daemon->options.engine.runs_no_tasks ? "admin host" : "node",
        engine_node_name(daemon->engine), engine_state_dir(daemon->engine));
    struct error err;

    fprintf(stderr, "jobfs: %s\n", status);
    if (readiness_notify(status, &err) < 0)
        complain(EXIT_FAILURE, err.message);
}

/* The state folder's lock comes first, so that a second daemon leaves the first one's mount be. */
static int start(struct daemon *daemon, struct error *err)
{
    struct mount *mount = NULL;
    int rc = engine_open(&daemon->loop, &daemon->options.engine, &daemon->engine, err);

    if (rc < 0)
        return rc;
    rc = start_serving(daemon, err);
    rc = rc < 0 ? rc : open_mount(daemon, &mount, err);
    if (rc < 0) {
        serving_stop(daemon->serving);
        engine_close(daemon->engine, false, on_engine_abandoned, NULL);
        return rc;
    }
    catch_signals(daemon);
    engine_start(daemon->engine, on_engine_failed, daemon);
    daemon->mount = mount;
    mount_serve(mount);
    start_watch(daemon);
    if (!daemon->has_failed)
        announce(daemon);
    if (daemon->is_told_to_stop)
        mount_stop(mount);
    return 0;
}

static int run(struct daemon *daemon, char **arguments)
{
    struct error err;

    if (open_standard_descriptors(&err) < 0)
        return complain(EXIT_FAILURE, err.message);
    if (options_parse(&daemon->arena, arguments, &daemon->options, &err) < 0)
        return complain_of_options(&daemon->options, &err);
    if (configure(daemon, &err) < 0)
        return complain(EXIT_FAILURE, err.message);
    /* Neither a reader of its messages that has gone nor a limit on file sizes may end it. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    int rc = uv_loop_init(&daemon->loop);

    if (rc < 0)
        return complain(EXIT_FAILURE, uv_strerror(rc));
    rc = start(daemon, &err);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon->loop);
    if (rc < 0)
        return complain(EXIT_FAILURE, err.message);
    return daemon->is_left_mounted || daemon->has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int mount_main(char **arguments)
{
    struct daemon daemon = {0};
    int status = run(&daemon, arguments);

    arena_release(&daemon.arena);
    return status;
}
