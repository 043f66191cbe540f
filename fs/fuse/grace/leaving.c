#include "fs/fuse/grace/leaving.h"

#include <stdlib.h>

#include "fs/fuse/grace/hold.h"

#define LEAVING_QUIET_MS 1000

struct leaving {
    struct mount *mount;
    struct arena arena;
    const char *key; /* Its place_key(). */
    const char *path;
    const char *job_id;
    struct caller caller;
    enum leaving_state { LEAVING_WAITING, LEAVING_SHELVED, LEAVING_COMMITTING } state;
    uv_timer_t timer;
    int64_t due_at_ms;
    UT_hash_handle hh;
};

static struct leaving *leaving_find(const struct mount *mount, const char *key)
{
    struct leaving *leaving = NULL;

    HASH_FIND_STR(mount->leaving, key, leaving);
    return leaving;
}

bool leaving_has(const struct mount *mount, const char *key)
{
    return leaving_find(mount, key) != NULL;
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct leaving *leaving = timer->data;

    arena_release(&leaving->arena);
    free(leaving);
}

static void leaving_close(struct leaving *leaving)
{
    HASH_DEL(leaving->mount->leaving, leaving);
    uv_close((uv_handle_t *)&leaving->timer, on_timer_closed);
}

/* If the store has failed, the secret is back, and `error` says why. */
static void on_unlinked(struct call *call, int code)
{
    struct leaving *leaving = leaving_find(call->mount, call->other_path);

    if (leaving && leaving->state == LEAVING_COMMITTING)
        leaving_close(leaving);
    call_reply(call, code);
}

static void leaving_commit(struct leaving *leaving, const struct place *place)
{
    struct call *call = call_new_for(leaving->mount, NULL, &leaving->caller);

    leaving->state = LEAVING_COMMITTING;
    call_aim(call, place);
    call->other_path = arena_strdup(&call->arena, leaving->key);
    call->command.kind = COMMAND_SECRET_UNLINK;
    call_submit(call, on_unlinked);
}

static bool leaving_place(const struct leaving *leaving, struct arena *arena, struct place *place)
{
    return tree_find(&leaving->mount->tree, arena, leaving->path, leaving->job_id, place) &&
           place->row->control && place_exists(place);
}

static void on_due(uv_timer_t *timer);

static void leaving_wait(struct leaving *leaving, int64_t wait_ms)
{
    uv_update_time(leaving->mount->loop);
    leaving->due_at_ms = steady_now_ms() + wait_ms;
    uv_timer_start(&leaving->timer, on_due, (uint64_t)wait_ms, 0);
}

static void on_due(uv_timer_t *timer)
{
    SCOPED_ARENA arena = {0};
    struct leaving *leaving = timer->data;
    struct place place;
    bool is_there = leaving_place(leaving, &arena, &place);

    if (is_there && hold_spec_is_hidden(leaving->mount, &place)) {
        leaving->state = LEAVING_SHELVED;
        leaving_wait(leaving, TIMER_LATE_MS);
    } else if (!is_there || leaving->state == LEAVING_SHELVED) {
        leaving_close(leaving);
    } else if (steady_now_ms() - leaving->due_at_ms > TIMER_LATE_MS) {
        leaving_wait(leaving, TIMER_LATE_MS);
    } else {
        leaving_commit(leaving, &place);
    }
}

void leaving_add(const struct call *call, const struct place *place)
{
    struct leaving *leaving = heap_alloc(1, sizeof *leaving);

    leaving_cancel(call->mount, place);
    leaving->mount = call->mount;
    leaving->key = arena_strdup(&leaving->arena, place_key(place));
    leaving->path = arena_strdup(&leaving->arena, place->path);
    leaving->job_id = arena_strdup(&leaving->arena, call->job_id);
    leaving->caller = call->caller;
    leaving->caller.name = arena_strdup(&leaving->arena, call->caller.name);
    leaving->state = hold_spec_is_hidden(call->mount, place) ? LEAVING_SHELVED : LEAVING_WAITING;
    uv_timer_init(call->mount->loop, &leaving->timer);
    leaving->timer.data = leaving;
    HASH_ADD_KEYPTR(hh, call->mount->leaving, leaving->key, strlen(leaving->key), leaving);
    leaving_wait(leaving, LEAVING_QUIET_MS);
}

void leaving_cancel(struct mount *mount, const struct place *place)
{
    struct leaving *leaving = leaving_find(mount, place_key(place));

    if (leaving)
        leaving_close(leaving);
}

void leaving_postpone(struct mount *mount, const char *job_id)
{
    for (struct leaving *leaving = mount->leaving; leaving; leaving = leaving->hh.next)
        if (leaving->state != LEAVING_COMMITTING && string_equal(leaving->job_id, job_id))
            leaving_wait(leaving, LEAVING_QUIET_MS);
}

void leaving_spec_returned(struct mount *mount, const char *job_id)
{
    for (struct leaving *leaving = mount->leaving; leaving; leaving = leaving->hh.next)
        if (leaving->state == LEAVING_SHELVED && string_equal(leaving->job_id, job_id))
            leaving->state = LEAVING_WAITING;
}

void leaving_forget(struct mount *mount, const char *job_id)
{
    struct leaving *leaving, *next;

    HASH_ITER (hh, mount->leaving, leaving, next)
        if (string_equal(leaving->job_id, job_id))
            leaving_close(leaving);
}

void leaving_finish(struct mount *mount)
{
    struct leaving *leaving, *next;

    HASH_ITER (hh, mount->leaving, leaving, next) {
        SCOPED_ARENA arena = {0};
        struct place place;

        if (leaving->state == LEAVING_WAITING && leaving_place(leaving, &arena, &place) &&
            !hold_spec_is_hidden(mount, &place))
            leaving_commit(leaving, &place);
        leaving_close(leaving);
    }
}
