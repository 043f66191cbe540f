#include "fs/fuse/sharing.h"

#include <errno.h>
#include <stdlib.h>
#include <utlist.h>

/* For a thread that was killed between its two tries. */
#define RETRY_LIFETIME_MS (60 * SECOND_MS)

/* An open that was sent back. */
struct retry {
    pid_t pid;
    ino_t ino;
    bool is_writer;
    uint64_t aside_id; /* The inode that was made for a reader's second try, or 0. */
    int64_t expires_at_ms;
    struct retry *prev, *next;
};

static void retry_free(struct mount *mount, struct retry *retry)
{
    DL_DELETE(mount->retries, retry);
    free(retry);
}

static struct retry *retry_of(struct mount *mount, pid_t pid)
{
    struct retry *retry;

    while (mount->retries && mount->retries->expires_at_ms < steady_now_ms())
        retry_free(mount, mount->retries);
    DL_SEARCH_SCALAR(mount->retries, retry, pid, pid);
    return retry;
}

static struct retry *retry_at(struct mount *mount, pid_t pid, const struct place *place)
{
    struct retry *retry = retry_of(mount, pid);

    return retry && retry->ino == key_to_ino(place_key(place)) ? retry : NULL;
}

void sharing_forget(struct mount *mount, pid_t pid)
{
    struct retry *retry = retry_of(mount, pid);

    if (retry)
        retry_free(mount, retry);
}

void sharing_send_back(fuse_req_t req, const struct inode *inode, bool is_writer)
{
    struct mount *mount = mount_of(req);
    pid_t pid = fuse_req_ctx(req)->pid;

    sharing_forget(mount, pid);
    if (pid != 0) {
        struct retry *retry = heap_alloc(1, sizeof *retry);

        *retry = (struct retry){.pid = pid,
                                .ino = inode->last_stat.st_ino,
                                .is_writer = is_writer,
                                .expires_at_ms = steady_now_ms() + RETRY_LIFETIME_MS};
        DL_APPEND(mount->retries, retry);
    }
    fuse_reply_err(req, ESTALE);
}

void sharing_release(struct mount *mount)
{
    struct retry *retry, *next;

    DL_FOREACH_SAFE (mount->retries, retry, next)
        retry_free(mount, retry);
}

static bool has_snapshots(const struct place *place)
{
    enum row_kind kind = place->row->kind;

    return kind == ROW_TEXT || kind == ROW_CONTROL || kind == ROW_CTL;
}

struct inode *sharing_look_up(struct mount *mount, const struct place *place, pid_t pid)
{
    if (!has_snapshots(place))
        return inode_look_up(mount, place);

    struct retry *retry = retry_at(mount, pid, place);
    struct inode *inode = inode_at(mount, place);

    if (retry && retry->is_writer) {
        if (inode && inode->shown)
            inode_detach(mount, inode);
        inode = inode_look_up(mount, place);
        inode->is_unsteady = true; /* Keeps readers off until the writer is there. */
        return inode;
    }
    if (!retry && !(inode && inode_is_outgrown(mount, inode, place)))
        return inode_look_up(mount, place);
    inode = inode_look_up_aside(mount, place);
    if (retry)
        retry->aside_id = inode->id;
    return inode;
}

static bool reader_fits(const struct inode *inode, const struct snapshot *snapshot)
{
    if (inode->is_unsteady || inode->last_stat.st_size != (off_t)snapshot->text.length)
        return false;
    return !inode->shown || inode->shown == snapshot ||
           bytes_equal(text_bytes(&inode->shown->text), text_bytes(&snapshot->text));
}

bool sharing_admit(fuse_req_t req, struct inode *inode, const struct place *place,
                   struct snapshot **snapshot)
{
    struct mount *mount = mount_of(req);
    pid_t pid = fuse_req_ctx(req)->pid;
    const struct retry *retry = retry_at(mount, pid, place);
    /* Callers outside the daemon's pid namespace cannot be told apart, so none is sent back. */
    bool is_last_try = retry || pid == 0;
    bool is_own = retry && retry->aside_id == inode->id && inode->shown;

    sharing_forget(mount, pid);
    if (!has_snapshots(place))
        return true;
    if (snapshot)
        *snapshot = is_own ? snapshot_hold(inode->shown) : inode_snapshot(mount, inode, place);

    bool fits = snapshot ? reader_fits(inode, *snapshot) : inode->key && !inode->shown;

    if (!fits && !is_last_try) {
        if (snapshot)
            snapshot_drop(*snapshot);
        sharing_send_back(req, inode, !snapshot);
        return false;
    }
    if (snapshot && fits) {
        inode_show(inode, *snapshot);
    } else {
        inode_show(inode, NULL);
        inode->is_unsteady = true;
    }
    return true;
}
