#include "sched/node/attempt.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sched/base/fault_point.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "sched/spec/job.h"

#define RETRY_MS 1000
#define LISTEN_BACKLOG 16

struct connection {
    uv_poll_t poll;
    int fd;
};

struct attempt {
    struct attempt_config config;
    struct connection *connection; /* NULL while waiting for `retry`. */
    uv_timer_t retry;
    pid_t child; /* The shim, if it is a child of this process; else 0. */
    bool is_adopted;
    bool is_swept; /* A sweep has been started. */
    bool is_closed;
    struct wish wish;
    bool has_wish;
    bool owes_wish;
};

static void on_connection(uv_poll_t *handle, int result, int events);
static void on_retry(uv_timer_t *handle);

/* ---- Files and sockets. Each returns a descriptor, or -1 with errno. ---- */

static int folder_open(const char *path)
{
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int socket_open(int folder, bool listens)
{
    struct sockaddr_un address = layout_socket(folder);
    const struct sockaddr *name = (const struct sockaddr *)&address;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (listens)
        unlinkat(folder, LAYOUT_SOCKET, 0);
    if (fd >= 0 && (listens ? bind(fd, name, sizeof address) < 0 || listen(fd, LISTEN_BACKLOG) < 0
                            : connect(fd, name, sizeof address) < 0))
        descriptor_close(&fd);
    return fd;
}

/* ---- The connection ---- */

static void connection_free(uv_handle_t *handle)
{
    free(handle);
}

static void connection_drop(struct attempt *attempt)
{
    if (attempt->connection) {
        uv_close((uv_handle_t *)&attempt->connection->poll, connection_free);
        descriptor_close(&attempt->connection->fd);
        attempt->connection = NULL;
    }
    if (attempt->child > 0)
        spawner_await(attempt->config.spawner, attempt->child, NULL, NULL);
    attempt->child = 0;
}

static void wish_flush(struct attempt *attempt)
{
    if (!attempt->connection)
        return;
    if (attempt->owes_wish) {
        struct message message = wish_encode(&attempt->wish);
        int rc = message_send(attempt->connection->fd, &message);

        /* Any other failure means that the shim is gone, which reading will tell. */
        attempt->owes_wish = rc == -EAGAIN || rc == -ENOBUFS || rc == -ENOMEM;
    }
    uv_poll_start(&attempt->connection->poll,
                  attempt->owes_wish ? UV_READABLE | UV_WRITABLE : UV_READABLE, on_connection);
}

/* Takes over `fd`. */
static void connection_take(struct attempt *attempt, int fd)
{
    attempt->connection = heap_alloc(1, sizeof *attempt->connection);
    attempt->connection->fd = fd;
    uv_poll_init(attempt->config.loop, &attempt->connection->poll, fd);
    attempt->connection->poll.data = attempt;
    attempt->owes_wish = attempt->has_wish;
    wish_flush(attempt);
}

static pid_t program_start(const struct attempt_config *config, enum program program, int status_fd,
                           int listener, int launch)
{
    const int fds[] = {status_fd, listener, launch};
    const char *args[] = {launch < 0 ? "sweep" : "run", config->folder, NULL};

    if (program == PROGRAM_SHIM && launch >= 0)
        return spawner_start_shim(config->spawner, config->folder, fds);
    return spawner_start(config->spawner, program, args, fds, launch < 0 ? 2 : 3);
}

/* The daemon connects before the shim exists, so there is no moment at which it must wait for one,
 * and the first wish is there when the shim wakes. `launch` is -1 for a sweep. */
static int shim_start(struct attempt *attempt, enum program program, int folder, int status_fd,
                      int launch)
{
    SCOPED_FD listener = socket_open(folder, true);
    int connection = listener < 0 ? -1 : socket_open(folder, false);

    if (connection < 0)
        return -errno;
    if (launch >= 0 && connection >= descriptor_hard_limit() - SPARE_DESCRIPTORS) {
        close(connection);
        return -EMFILE;
    }
    connection_take(attempt, connection);

    FAULT_POINT("attempt-connected");
    pid_t pid = program_start(&attempt->config, program, status_fd, listener, launch);
    if (pid < 0) {
        connection_drop(attempt);
        return pid;
    }
    FAULT_POINT("attempt-spawned");
    attempt->child = pid;
    return 0;
}

/* ---- Finding out ---- */

static void status_date(struct attempt_status *status)
{
    status->is_of_past_boot = status->boot_id[0] && strcmp(status->boot_id, host_boot_id()) != 0;
}

static void retry_plan(struct attempt *attempt)
{
    uv_timer_start(&attempt->retry, on_retry, RETRY_MS, 0);
}

/* A sweep waits for the lock, so it is also right for a shim that is still dying. */
static void sweep_start(struct attempt *attempt, int folder, int status_fd)
{
    bool is_too_soon = attempt->is_swept;

    attempt->is_swept = true;
    if (is_too_soon || shim_start(attempt, PROGRAM_SHIM, folder, status_fd, -1) < 0)
        retry_plan(attempt);
}

/* False if no process of the attempt exists. Otherwise more will be heard of it. */
static bool attempt_probe(struct attempt *attempt, struct attempt_status *status)
{
    SCOPED_FD folder = folder_open(attempt->config.folder);
    SCOPED_FD status_fd = folder < 0 ? -1 : openat(folder, LAYOUT_STATUS, O_RDWR | O_CLOEXEC);

    *status = (struct attempt_status){0};
    if (status_fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return false;
    if (status_fd < 0) {
        retry_plan(attempt);
        return true;
    }

    bool is_locked = flock(status_fd, LOCK_EX | LOCK_NB) < 0;
    int rc = status_load(status_fd, status);
    status_date(status);
    if (!is_locked && rc == -ENODATA)
        return false;
    /* Only a power loss damages a record that nobody is writing. */
    if (!is_locked && rc == -EBADMSG)
        status->is_of_past_boot = true;
    /* A reboot ends every process, but leaves a container to be removed. */
    if (status->is_of_past_boot && !is_locked && status->phase != PHASE_ENDED &&
        !layout_has_container(folder))
        status_end(status, OUTCOME_INTERRUPTED);
    if (status->phase == PHASE_ENDED)
        return false;

    int connection = is_locked ? socket_open(folder, false) : -1;
    if (connection >= 0) {
        connection_take(attempt, connection);
    } else if (is_locked && errno != ECONNREFUSED && errno != ENOENT) {
        retry_plan(attempt);
    } else {
        status->phase = PHASE_STOPPING;
        sweep_start(attempt, folder, status_fd);
    }
    return true;
}

static void attempt_reprobe(struct attempt *attempt)
{
    struct attempt_status status;

    connection_drop(attempt);
    if (!attempt_probe(attempt, &status) && status.phase != PHASE_ENDED) {
        status = status_unstarted(OUTCOME_UNSTARTED, "its shim ended and left no record");
        status.is_abandoned = attempt->is_adopted;
    }
    attempt->config.on_status(attempt->config.context, &status);
}

static void on_retry(uv_timer_t *handle)
{
    struct attempt *attempt = handle->data;

    attempt->is_swept = false;
    attempt_reprobe(attempt);
}

static void on_connection(uv_poll_t *handle, int result, int events)
{
    struct attempt *attempt = handle->data;
    struct attempt_status status;
    char bytes[MESSAGE_MAX_BYTES];

    (void)events;
    while (!attempt->is_closed) {
        ssize_t length = recv(attempt->connection->fd, bytes, sizeof bytes, 0);

        if (length > 0 && status_decode(bytes, (size_t)length, &status)) {
            FAULT_POINT("attempt-heard");
            status_date(&status);
            attempt->config.on_status(attempt->config.context, &status);
        } else if (length < 0 && errno == EAGAIN) {
            if (result < 0 || attempt->owes_wish)
                wish_flush(attempt);
            return;
        } else if (length == 0 || (length < 0 && errno != ECONNRESET && errno != EINTR)) {
            /* A reset is reported ahead of what the shim sent last, so reading goes on past it. */
            attempt_reprobe(attempt);
            return;
        }
    }
}

/* ---- The hold ---- */

static struct attempt *attempt_new(const struct attempt_config *config)
{
    struct attempt *attempt = heap_alloc(1, sizeof *attempt);

    attempt->config = *config;
    attempt->config.folder = heap_strdup(config->folder);
    uv_timer_init(config->loop, &attempt->retry);
    attempt->retry.data = attempt;
    return attempt;
}

static void attempt_free(uv_handle_t *handle)
{
    struct attempt *attempt = handle->data;

    free((char *)attempt->config.folder);
    free(attempt);
}

void attempt_close(struct attempt *attempt)
{
    attempt->is_closed = true;
    connection_drop(attempt);
    uv_close((uv_handle_t *)&attempt->retry, attempt_free);
}

struct attempt *attempt_adopt(const struct attempt_config *config, struct attempt_status *status)
{
    struct attempt *attempt = attempt_new(config);

    attempt->is_adopted = true;
    if (attempt_probe(attempt, status))
        return attempt;
    attempt_close(attempt);
    return NULL;
}

/* -EEXIST if somebody has, or had, the claim. */
static int attempt_claim(struct attempt *attempt, const struct launch *launch)
{
    const char *path = attempt->config.folder;
    SCOPED_FD folder = folder_make_with_parents(path, MODE_PRIVATE, 2) < 0 ? -1 : folder_open(path);
    SCOPED_FD status_fd =
        folder < 0 ? -1 : openat(folder, LAYOUT_STATUS, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (status_fd < 0)
        return -errno;
    if (flock(status_fd, LOCK_EX | LOCK_NB) < 0)
        return errno == EWOULDBLOCK ? -EEXIST : -errno;
    if (lseek(status_fd, 0, SEEK_END) != 0)
        return -EEXIST;

    enum program program =
        string_equal(launch->driver, DRIVER_DOCKER) ? PROGRAM_DOCKER : PROGRAM_SHIM;
    FAULT_POINT("attempt-claimed");
    SCOPED_FD launch_fd = launch_open(launch);
    return launch_fd < 0 ? -errno : shim_start(attempt, program, folder, status_fd, launch_fd);
}

static const char *start_fault_describe(struct arena *arena, int code)
{
    if (code != EMFILE)
        return arena_printf(arena, "cannot set up its shim: %s", strerror(code));
    return arena_printf(arena,
                        "the daemon is at its hard limit of %" PRId64 " open files; " LIMIT_ADVICE,
                        descriptor_hard_limit());
}

struct attempt *attempt_start(const struct attempt_config *config, const struct launch *launch,
                              const struct wish *wish, struct attempt_status *status)
{
    SCOPED_ARENA arena = {0};
    struct attempt *attempt = attempt_new(config);

    attempt_wish(attempt, wish);
    *status = (struct attempt_status){0};

    int rc = attempt_claim(attempt, launch);
    if (rc == 0 || (rc == -EEXIST && attempt_probe(attempt, status)))
        return attempt;
    /* The fault is this node's, not the task's, and may be mended: a shim being upgraded, say. */
    if (status->phase != PHASE_ENDED)
        *status =
            status_unstarted(error_is_lack_of_space(-rc) ? OUTCOME_NO_SPACE : OUTCOME_UNSTARTED,
                             start_fault_describe(&arena, -rc));
    attempt_close(attempt);
    return NULL;
}

void attempt_wish(struct attempt *attempt, const struct wish *wish)
{
    if (attempt->has_wish && wish_equal(wish, &attempt->wish))
        return;
    attempt->wish = *wish;
    attempt->has_wish = true;
    attempt->owes_wish = true;
    wish_flush(attempt);
}

void attempt_survey(const char *folder, struct attempt_survey *survey)
{
    SCOPED_FD fd = folder_open(folder);
    SCOPED_FD status_fd = openat(fd, LAYOUT_STATUS, O_RDONLY | O_CLOEXEC);
    struct attempt_status status;

    if (status_fd < 0)
        return;
    if (flock(status_fd, LOCK_SH | LOCK_NB) < 0)
        survey->n_living++;
    else if (status_load(status_fd, &status) >= 0 && status_has_shim(&status))
        survey->foreign_shim = status.shim_pid;
}

void attempt_delete(const char *folder)
{
    SCOPED_FD fd = folder_open(folder);

    unlinkat(fd, LAYOUT_SOCKET, 0);
    unlinkat(fd, LAYOUT_CGROUP, 0); /* Its group went with a reboot. */
    unlinkat(fd, LAYOUT_CONTAINER, 0); /* A power loss may have undone its deletion. */
    unlinkat(fd, LAYOUT_STATUS, 0);
    rmdir(folder);
}
