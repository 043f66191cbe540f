#include "fs/fuse/wake/listeners.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "fs/fuse/wake/bell.h"
#include "fs/fuse/wake/census.h"
#include "fs/fuse/wake/notify.h"
#include "fs/fuse/wake/topics.h"

#define INQUIRY_DELAY_MS 5 /* The visits of this time are asked about together. */
#define INQUIRY_MAX_TRIES 40 /* For a thread that may not have got to adding its watch. */
#define LISTENER_REST_FACTOR 20 /* So that one costly text holds up no other. */
#define CENSUS_GAP_MS SECOND_MS
#define CENSUS_REST_FACTOR 100 /* After a census, it rests this many times as long. */
#define ADDING_MS SECOND_MS /* How long after its visit a watch may still not be listed. */
#define RING_RETRY_MS 50

/* An inode that may have a watch. */
struct listener {
    struct inode *inode;
    struct visit visit; /* The first that has not been asked about, else the latest that has. */
    int64_t visited_at_ms; /* The latest, on the steady clock. */
    unsigned n_unasked;
    pid_t last_visitor;
    bool is_armed;
    bool is_unknowable;
    struct topics topics;
    int64_t rests_until_ms;
    bool is_resting; /* In this sweep. */
    UT_hash_handle hh;
};

struct visitor {
    pid_t pid;
    uint64_t inode_id;
    unsigned n_asked;
    struct thread_census answer;
};

/* Work for libuv's pool: questions about visitors, or else a census. */
struct inquiry {
    struct arena arena;
    struct visitor *visitors;
    size_t n_visitors;
    int64_t begun_at_ms;
    int64_t cost_ns;
    struct watched_inodes watched;
};

/* One inquiry and one census may be under way, and this lasts until both are back. */
struct listeners {
    struct mount *mount; /* NULL once closed. */
    struct listener *table; /* By the inode's id. */
    size_t n_armed;
    uv_timer_t inquiry_timer, census_timer;
    uv_work_t inquiry_work, census_work;
    struct inquiry gathered, asked, census;
    bool is_asking;
    bool is_counting;
    bool wants_census;
    int64_t census_rests_until_ms;
    unsigned n_holders;
};

static void listeners_drop(struct listeners *all)
{
    if (--all->n_holders > 0)
        return;
    arena_release(&all->gathered.arena);
    free(all);
}

static void inquiry_release(struct inquiry *inquiry)
{
    arena_release(&inquiry->arena);
    *inquiry = (struct inquiry){0};
}

static struct listener *listener_find(const struct listeners *all, uint64_t inode_id)
{
    struct listener *listener = NULL;

    HASH_FIND(hh, all->table, &inode_id, sizeof inode_id, listener);
    return listener;
}

static void listener_free(struct listeners *all, struct listener *listener)
{
    assert((all->table == listener) == !listener->hh.prev);
    HASH_DEL(all->table, listener);
    all->n_armed -= listener->is_armed;
    topics_release(&listener->topics);
    free(listener);
}

static void listener_arm(struct listeners *all, struct listener *listener)
{
    if (listener->is_armed)
        return;
    listener->is_armed = true;
    all->n_armed++;
    topics_begin(&listener->topics, all->mount, listener->inode, &listener->visit);
    bell_prepare(all->mount);
    notify_sweep_after(all->mount, 0);
}

/* ---- Asking about visitors ---- */

static int visitor_compare(const void *left, const void *right)
{
    return ((const struct visitor *)left)->pid - ((const struct visitor *)right)->pid;
}

static void inquiry_run(uv_work_t *work)
{
    struct inquiry *inquiry = &((struct listeners *)work->data)->asked;
    struct visitor *visitors = inquiry->visitors;

    qsort(visitors, inquiry->n_visitors, sizeof *visitors, visitor_compare);
    for (size_t i = 0; i < inquiry->n_visitors; i++)
        visitors[i].answer = i > 0 && visitors[i].pid == visitors[i - 1].pid
                                 ? visitors[i - 1].answer
                                 : census_of_thread(&inquiry->arena, visitors[i].pid);
}

static void visitor_add(struct listeners *all, struct listener *listener, pid_t pid,
                        unsigned n_asked)
{
    if (listener->is_unknowable || listener->last_visitor == pid)
        return;
    listener->last_visitor = pid;
    listener->n_unasked++;
    *ARENA_PUSH(&all->gathered.arena, all->gathered.visitors, all->gathered.n_visitors) =
        (struct visitor){.pid = pid, .inode_id = listener->inode->id, .n_asked = n_asked};
}

static void visitor_judge(struct listeners *all, const struct visitor *visitor)
{
    const struct thread_census *answer = &visitor->answer;
    struct listener *listener = listener_find(all, visitor->inode_id);

    if (!listener)
        return;
    listener->n_unasked--;
    listener->is_unknowable |= answer->is_hidden;
    if (answer->is_hidden ||
        watched_inodes_have(&answer->watched, listener->inode->last_stat.st_ino))
        listener_arm(all, listener);
    else if (answer->may_be_adding && visitor->n_asked < INQUIRY_MAX_TRIES)
        visitor_add(all, listener, visitor->pid, visitor->n_asked + 1);
}

static void inquiry_schedule(struct listeners *all);

static void on_inquiry_done(uv_work_t *work, int status)
{
    struct listeners *all = work->data;

    (void)status; /* Nothing cancels it. */
    for (size_t i = 0; all->mount && i < all->asked.n_visitors; i++)
        visitor_judge(all, &all->asked.visitors[i]);
    inquiry_release(&all->asked);
    all->is_asking = false;
    if (all->mount)
        inquiry_schedule(all);
    listeners_drop(all);
}

static void on_inquiry_due(uv_timer_t *timer)
{
    struct listeners *all = timer->data;

    all->asked = all->gathered;
    all->gathered = (struct inquiry){0};
    for (size_t i = 0; i < all->asked.n_visitors; i++) {
        struct listener *listener = listener_find(all, all->asked.visitors[i].inode_id);

        if (listener)
            listener->last_visitor = 0;
    }
    all->is_asking = true;
    all->n_holders++;
    uv_queue_work(timer->loop, &all->inquiry_work, inquiry_run, on_inquiry_done);
}

static void inquiry_schedule(struct listeners *all)
{
    if (all->gathered.n_visitors > 0 && !all->is_asking &&
        !uv_is_active((uv_handle_t *)&all->inquiry_timer))
        uv_timer_start(&all->inquiry_timer, on_inquiry_due, INQUIRY_DELAY_MS, 0);
}

void listeners_note_visit(struct mount *mount, const struct inode *inode, pid_t pid, uid_t uid)
{
    struct listeners *all = mount->listeners;
    struct listener *listener = listener_find(all, inode->id);

    if (!listener) {
        listener = heap_alloc(1, sizeof *listener);
        listener->inode = inode_by_id(mount, inode->id);
        HASH_ADD_KEYPTR(hh, all->table, &inode->id, sizeof inode->id, listener);
    }
    if (listener->n_unasked == 0)
        listener->visit =
            (struct visit){notify_stamp(mount), engine_now_ms(), inode->last_stat.st_size};
    listener->visited_at_ms = steady_now_ms();
    /* It is outside the daemon's pid namespace, or is another user's. */
    if (pid == 0 || (mount->tree.uid != 0 && uid != mount->tree.uid)) {
        listener->is_unknowable = true;
        listener_arm(all, listener);
    }
    visitor_add(all, listener, pid, 0);
    inquiry_schedule(all);
}

/* ---- The census ---- */

static void census_run(uv_work_t *work)
{
    struct inquiry *census = &((struct listeners *)work->data)->census;
    int64_t start_ns = thread_time_ns();

    census->watched = census_take(&census->arena);
    census->cost_ns = thread_time_ns() - start_ns;
}

static void census_apply(struct listeners *all)
{
    const struct inquiry *census = &all->census;
    struct listener *listener, *next;

    HASH_ITER (hh, all->table, listener, next) {
        if (watched_inodes_have(&census->watched, listener->inode->last_stat.st_ino))
            listener_arm(all, listener);
        else if (!listener->is_unknowable && listener->n_unasked == 0 &&
                 listener->visited_at_ms + ADDING_MS < census->begun_at_ms)
            listener_free(all, listener);
    }
    if (all->n_armed == 0)
        bell_dismiss(all->mount);
    all->census_rests_until_ms =
        steady_now_ms() + MAX(CENSUS_GAP_MS, census->cost_ns * CENSUS_REST_FACTOR / NS_PER_MS);
}

static void census_schedule(struct listeners *all);

static void on_census_done(uv_work_t *work, int status)
{
    struct listeners *all = work->data;

    (void)status;
    all->is_counting = false;
    if (all->mount) {
        census_apply(all);
        census_schedule(all);
    }
    inquiry_release(&all->census);
    listeners_drop(all);
}

static void on_census_due(uv_timer_t *timer)
{
    struct listeners *all = timer->data;

    all->wants_census = false;
    all->is_counting = true;
    all->census.begun_at_ms = steady_now_ms();
    all->n_holders++;
    uv_queue_work(timer->loop, &all->census_work, census_run, on_census_done);
}

static void census_schedule(struct listeners *all)
{
    int64_t delay_ms = all->census_rests_until_ms - steady_now_ms();

    if (all->wants_census && all->table && !all->is_counting &&
        !uv_is_active((uv_handle_t *)&all->census_timer))
        uv_timer_start(&all->census_timer, on_census_due, (uint64_t)MAX(delay_ms, 0), 0);
}

/* ---- Changes ---- */

bool listeners_note_change(struct mount *mount)
{
    struct listeners *all = mount->listeners;

    all->wants_census = true;
    census_schedule(all);
    return all->n_armed > 0;
}

/* That of the file's directory, if it is armed. */
static const struct listener *listener_above(const struct listeners *all, const struct inode *file)
{
    SCOPED_ARENA arena = {0};
    const char *slash = strrchr(file->path, '/');
    const char *path = arena_strndup(&arena, file->path, slash ? (size_t)(slash - file->path) : 0);
    struct place place;
    const struct inode *directory = tree_find(&all->mount->tree, &arena, path, file->job_id, &place)
                                        ? inode_at(all->mount, &place)
                                        : NULL;
    const struct listener *above = directory ? listener_find(all, directory->id) : NULL;

    return above && above->is_armed ? above : NULL;
}

/* Ringing a name reaches the file's own watchers too. So that they hear of a change once, a file
 * keeps the pace of its directory. */
static void listener_tell(struct listeners *all, struct listener *listener, bool is_directory)
{
    struct mount *mount = all->mount;
    const struct listener *above = is_directory ? NULL : listener_above(all, listener->inode);
    int64_t rest_ms = listener->rests_until_ms - steady_now_ms();

    listener->is_resting = above ? above->is_resting : rest_ms > 0;
    if (listener->is_resting && !above)
        notify_sweep_after(mount, rest_ms);
    if (listener->is_resting)
        return;

    int64_t start_ns = thread_time_ns();

    if (!topics_tell(&listener->topics, mount, listener->inode))
        notify_sweep_after(mount, RING_RETRY_MS);
    listener->rests_until_ms =
        steady_now_ms() + (thread_time_ns() - start_ns) * LISTENER_REST_FACTOR / NS_PER_MS;
}

static void listeners_tell(struct listeners *all, bool are_directories)
{
    for (struct listener *listener = all->table; listener; listener = listener->hh.next)
        if (listener->is_armed && S_ISDIR(listener->inode->last_stat.st_mode) == are_directories)
            listener_tell(all, listener, are_directories);
}

void listeners_sweep(struct mount *mount)
{
    listeners_tell(mount->listeners, true);
    listeners_tell(mount->listeners, false);
}

void listeners_forget(struct mount *mount, const struct inode *inode)
{
    struct listener *listener =
        mount->listeners ? listener_find(mount->listeners, inode->id) : NULL;

    if (listener)
        listener_free(mount->listeners, listener);
}

/* ---- Their life ---- */

void listeners_open(struct mount *mount)
{
    struct listeners *all = heap_alloc(1, sizeof *all);

    all->mount = mount;
    all->n_holders = 2;
    uv_timer_init(mount->loop, &all->inquiry_timer);
    uv_timer_init(mount->loop, &all->census_timer);
    all->inquiry_timer.data = all->census_timer.data = all;
    all->inquiry_work.data = all->census_work.data = all;
    mount->listeners = all;
}

static void on_timer_closed(uv_handle_t *handle)
{
    listeners_drop(handle->data);
}

void listeners_close(struct mount *mount)
{
    struct listeners *all = mount->listeners;
    struct listener *listener, *next;

    HASH_ITER (hh, all->table, listener, next)
        listener_free(all, listener);
    bell_close(mount);
    all->mount = NULL;
    mount->listeners = NULL;
    uv_close((uv_handle_t *)&all->inquiry_timer, on_timer_closed);
    uv_close((uv_handle_t *)&all->census_timer, on_timer_closed);
}
