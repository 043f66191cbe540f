/* The life of a mount, and the loop's part in it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "fs/fuse/afar.h"
#include "fs/fuse/complaints.h"
#include "fs/fuse/grace/hold.h"
#include "fs/fuse/grace/leaving.h"
#include "fs/fuse/handle.h"
#include "fs/fuse/ops/locks.h"
#include "fs/fuse/ops/operations.h"
#include "fs/fuse/prune.h"
#include "fs/fuse/sharing.h"
#include "fs/fuse/waiters.h"
#include "fs/fuse/wake/notify.h"
#include "fs/fuse/wake/polling.h"

#define WRITE_MAX_BYTES (128 * 1024)
#define BLOCK_BYTES 4096

static void on_init(void *context, struct fuse_conn_info *connection)
{
    (void)context;
    connection->want &= ~(unsigned)(FUSE_CAP_SPLICE_READ | FUSE_CAP_AUTO_INVAL_DATA);
    connection->max_write = WRITE_MAX_BYTES;
}

/* Tools that check for room are told what the scratch files have left. */
static void on_statfs(fuse_req_t req, fuse_ino_t id)
{
    const struct scratch_space *scratch = &mount_of(req)->tree.scratch;
    struct statvfs stats = {
        .f_bsize = BLOCK_BYTES,
        .f_frsize = BLOCK_BYTES,
        .f_blocks = SCRATCH_MAX_BYTES / BLOCK_BYTES,
        .f_bfree = (SCRATCH_MAX_BYTES - scratch->bytes) / BLOCK_BYTES,
        .f_bavail = (SCRATCH_MAX_BYTES - scratch->bytes) / BLOCK_BYTES,
        .f_files = SCRATCH_MAX_FILES + HASH_COUNT(mount_of(req)->inodes),
        .f_ffree = SCRATCH_MAX_FILES - HASH_COUNT(scratch->files),
        .f_namemax = NAME_MAX_BYTES,
    };

    (void)id;
    fuse_reply_statfs(req, &stats);
}

static const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .readlink = on_readlink,
    .mknod = on_mknod,
    .mkdir = on_mkdir,
    .unlink = on_remove,
    .rmdir = on_remove,
    .symlink = on_symlink,
    .rename = on_rename,
    .link = on_link,
    .open = on_open,
    .read = on_read,
    .write = on_write,
    .flush = on_flush,
    .release = on_release,
    .fsync = on_fsync,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .releasedir = on_release,
    .statfs = on_statfs,
    .create = on_create,
    .flock = on_flock,
    .poll = on_poll,
};

/* ---- Serving ---- */

static void linger_if_answered(struct mount *mount)
{
    if (mount->phase == MOUNT_SERVING && mount->n_calls == 0)
        linger_begin(&mount->linger);
}

/* One request a turn, so that a busy reader cannot keep commits and timers waiting. */
static void on_readable(uv_poll_t *poll, int status, int events)
{
    struct mount *mount = poll->data;
    int rc = status < 0 ? status : fuse_session_receive_buf(mount->session, &mount->request);

    (void)events;
    linger_end(&mount->linger);
    if (rc > 0)
        fuse_session_process_buf(mount->session, &mount->request);
    linger_if_answered(mount);
    if ((rc <= 0 && rc != -EAGAIN && rc != -EINTR) || fuse_session_exited(mount->session))
        mount_stop(mount);
}

static void update_polling(struct mount *mount)
{
    if (mount->phase == MOUNT_SERVING && mount->n_barriers == 0)
        uv_poll_start(&mount->poll, UV_READABLE, on_readable);
    else
        uv_poll_stop(&mount->poll);
}

void mount_raise_barrier(struct mount *mount)
{
    mount->n_barriers++;
    update_polling(mount);
}

void mount_lower_barrier(struct mount *mount)
{
    mount->n_barriers--;
    update_polling(mount);
}

static void on_scratch_due(uv_timer_t *timer)
{
    struct mount *mount = timer->data;
    int64_t now_ms = engine_now_ms();
    int64_t again_at_ms = scratch_expire(&mount->tree.scratch, now_ms);

    if (again_at_ms != TIME_NEVER)
        uv_timer_start(timer, on_scratch_due, (uint64_t)(again_at_ms - now_ms), 0);
}

void mount_watch_scratch(struct mount *mount)
{
    if (!uv_is_active((uv_handle_t *)&mount->scratch_timer))
        uv_timer_start(&mount->scratch_timer, on_scratch_due, SCRATCH_LIFETIME_MS, 0);
}

static void on_committed(void *context, const char *job_id)
{
    struct mount *mount = context;
    const struct job *job = job_id ? model_job_by_id(engine_model(mount->engine), job_id) : NULL;

    if (job_id && (!job || job->intent->removed_at_ms != 0)) {
        scratch_unlink_area(&mount->tree.scratch, job_id);
        unsaved_clear(&mount->tree.unsaved, job_id);
        hold_forget(mount, job_id);
        leaving_forget(mount, job_id);
    }
    complaints_review(mount, NULL);
    waiters_judge(mount);
}

void mount_serve(struct mount *mount)
{
    engine_listen(mount->engine, on_committed, mount);
    mount->phase = MOUNT_SERVING;
    update_polling(mount);
}

struct unsaved *mount_unsaved(struct mount *mount)
{
    return &mount->tree.unsaved;
}

/* ---- Mounting ---- */

/* libfuse reports through one global function, which takes no context. */
static char fuse_complaint[256];

__attribute__((format(printf, 2, 0))) static void
keep_complaint(enum fuse_log_level level, const char *format, va_list arguments)
{
    (void)level;
    vsnprintf(fuse_complaint, sizeof fuse_complaint, format, arguments);
    fuse_complaint[strcspn(fuse_complaint, "\n")] = '\0';
}

static int session_mount(struct mount *mount, struct error *err)
{
    char *words[] = {"jobfs", "-ofsname=jobfs,subtype=jobfs,default_permissions", "-oallow_other"};
    struct fuse_args arguments = FUSE_ARGS_INIT(mount->config.allows_others ? 3 : 2, words);

    fuse_set_log_func(keep_complaint);
    mount->session = fuse_session_new(&arguments, &operations, sizeof operations, mount);
    fuse_opt_free_args(&arguments);

    bool is_mounted = mount->session && fuse_session_mount(mount->session, mount->config.path) == 0;

    fuse_set_log_func(NULL);
    if (is_mounted)
        return 0;
    if (mount->session)
        fuse_session_destroy(mount->session);
    return error_set(err, EIO, "cannot mount %s%s%s", mount->config.path,
                     *fuse_complaint ? ": " : "", fuse_complaint);
}

int mount_open(uv_loop_t *loop, struct engine *engine, const struct mount_config *config,
               struct mount **opened, struct error *err)
{
    struct mount *mount = heap_alloc(1, sizeof *mount);

    mount->config = *config;
    mount->loop = loop;
    mount->engine = engine;
    mount->tree = (struct tree){
        .engine = engine,
        .uid = geteuid(),
        .gid = config->has_group ? config->gid : getegid(),
        .is_shared = config->has_group,
        .mounted_at_ms = engine_now_ms(),
    };

    int rc = session_mount(mount, err);

    if (rc < 0) {
        free(mount);
        return rc;
    }
    /* A task that inherited it would keep a dead mount hanging rather than failing. */
    fcntl(fuse_session_fd(mount->session), F_SETFD, FD_CLOEXEC);
    uv_poll_init(loop, &mount->poll, fuse_session_fd(mount->session));
    uv_timer_init(loop, &mount->scratch_timer);
    uv_timer_init(loop, &mount->signal_timer);
    mount->poll.data = mount->scratch_timer.data = mount->signal_timer.data = mount;
    linger_open(&mount->linger, loop);
    mount->linger.idle.data = mount;
    mount->n_uv_handles = 4;
    inodes_open(mount);
    notify_open(mount);
    afar_open(mount);
    *opened = mount;
    return 0;
}

/* ---- Stopping ---- */

static void on_handle_closed(uv_handle_t *handle)
{
    struct mount *mount = handle->data;
    struct mount_config config = mount->config;

    if (--mount->n_uv_handles > 0)
        return;
    fuse_session_unmount(mount->session);
    fuse_session_destroy(mount->session);
    handles_close_all(mount);
    inodes_close(mount);
    snapshot_cache_release(&mount->snapshots);
    hidden_remove_prefix(&mount->hidden, "");
    users_release(&mount->users);
    tree_release(&mount->tree);
    free(mount->request.mem);
    free(mount);
    config.on_stopped(config.context);
}

static void close_when_quiet(struct mount *mount)
{
    if (mount->phase != MOUNT_STOPPING || mount->n_calls > 0)
        return;
    leaving_finish(mount);
    if (mount->n_calls > 0)
        return;
    mount->phase = MOUNT_CLOSING;
    engine_listen(mount->engine, NULL, NULL);
    waiters_release(mount);
    holds_release(mount);
    locks_release(mount);
    sharing_release(mount);
    notify_close(mount);
    prune_close(mount);
    afar_close(mount);
    uv_close((uv_handle_t *)&mount->linger.idle, on_handle_closed);
    uv_close((uv_handle_t *)&mount->poll, on_handle_closed);
    uv_close((uv_handle_t *)&mount->scratch_timer, on_handle_closed);
    uv_close((uv_handle_t *)&mount->signal_timer, on_handle_closed);
}

void mount_call_ended(struct mount *mount)
{
    mount->n_calls--;
    linger_if_answered(mount);
    close_when_quiet(mount);
}

void mount_stop(struct mount *mount)
{
    if (mount->phase >= MOUNT_STOPPING)
        return;
    mount->phase = MOUNT_STOPPING;
    update_polling(mount);
    close_when_quiet(mount);
}
