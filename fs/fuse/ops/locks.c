#include "fs/fuse/ops/locks.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <utlist.h>

#include "fs/fuse/ops/operations.h"

struct lock {
    struct mount *mount;
    const struct handle *handle;
    ino_t ino;
    bool is_exclusive;
    fuse_req_t req; /* NULL once it is held. */
    struct lock *prev, *next;
};

static void lock_free(struct lock *lock)
{
    DL_DELETE(lock->mount->locks, lock);
    free(lock);
}

static void lock_fail(struct lock *lock, int code)
{
    if (lock->req)
        fuse_reply_err(lock->req, code);
    lock_free(lock);
}

/* Whether it is held now. */
static bool lock_try(struct lock *lock)
{
    for (const struct lock *other = lock->mount->locks; other; other = other->next)
        if (!other->req && other->ino == lock->ino && other->handle != lock->handle &&
            (other->is_exclusive || lock->is_exclusive))
            return false;
    fuse_reply_err(lock->req, 0);
    lock->req = NULL;
    return true;
}

static void locks_grant(struct mount *mount)
{
    for (struct lock *lock = mount->locks; lock; lock = lock->next)
        if (lock->req)
            lock_try(lock);
}

/* Whether it held any. */
static bool unlock(struct mount *mount, const struct handle *handle)
{
    struct lock *lock, *next;
    bool held_any = false;

    DL_FOREACH_SAFE (mount->locks, lock, next) {
        if (lock->handle == handle && !lock->req) {
            lock_free(lock);
            held_any = true;
        }
    }
    return held_any;
}

void locks_drop(struct mount *mount, const struct handle *handle)
{
    if (unlock(mount, handle))
        locks_grant(mount);
}

/* Unlike an open, the kernel starts this call again after a harmless signal. */
static void on_interrupted(fuse_req_t req, void *lock)
{
    (void)req;
    lock_fail(lock, EINTR);
}

static void lock_request(fuse_req_t req, const struct handle *handle, int operation)
{
    struct lock *lock = heap_alloc(1, sizeof *lock);

    *lock = (struct lock){.mount = mount_of(req),
                          .handle = handle,
                          .ino = handle->inode->last_stat.st_ino,
                          .is_exclusive = operation & LOCK_EX,
                          .req = req};
    DL_APPEND(lock->mount->locks, lock);
    if (lock_try(lock))
        return;
    if (operation & LOCK_NB)
        lock_fail(lock, EWOULDBLOCK);
    else if (fuse_req_interrupted(req))
        lock_fail(lock, EINTR);
    else
        fuse_req_interrupt_func(req, on_interrupted, lock);
}

/* As on any filesystem, changing a lock's kind first gives it up. */
void on_flock(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info, int operation)
{
    struct mount *mount = mount_of(req);
    bool held_any = unlock(mount, handle_of(info));

    (void)id;
    if (operation & LOCK_UN)
        fuse_reply_err(req, 0);
    else
        lock_request(req, handle_of(info), operation);
    if (held_any)
        locks_grant(mount);
}

void locks_release(struct mount *mount)
{
    struct lock *lock, *next;

    DL_FOREACH_SAFE (mount->locks, lock, next)
        lock_fail(lock, ENOTCONN);
}
