#include "fs/fuse/grace/hold.h"

#include <stdlib.h>

#include "fs/fuse/grace/leaving.h"

/* How long the stored hold lasts by itself, which matters only if the daemon ends in one. */
#define HOLD_FALLBACK_MS 5000

struct hold {
    struct mount *mount;
    struct arena arena;
    const char *job_id;
    const char *job_path;
    struct caller caller; /* Who resumed the job, */
    struct control_file paused; /* and what they removed. */
    enum hold_state { HOLD_COMMITTING, HOLD_RUNNING, HOLD_SHELVED } state;
    uv_timer_t timer;
    int64_t due_at_ms;
    int64_t renewed_at_ms;
    UT_hash_handle hh;
};

static struct hold *hold_find(const struct mount *mount, const char *job_id)
{
    struct hold *hold = NULL;

    HASH_FIND_STR(mount->holds, job_id, hold);
    return hold;
}

static struct hold *hold_new(const struct call *call, const struct place *place)
{
    struct hold *hold = heap_alloc(1, sizeof *hold);
    struct bytes reason = place->view.job->intent->paused.text;

    hold->mount = call->mount;
    hold->job_id = arena_strdup(&hold->arena, call->job_id);
    hold->job_path = arena_strdup(&hold->arena, place->job_path);
    hold->caller = call->caller;
    hold->caller.name = arena_strdup(&hold->arena, call->caller.name);
    hold->paused = place->view.job->intent->paused;
    hold->paused.text.data = arena_copy(&hold->arena, reason.data, reason.length, 1);
    hold->renewed_at_ms = steady_now_ms();
    uv_timer_init(call->mount->loop, &hold->timer);
    hold->timer.data = hold;
    HASH_ADD_STR(call->mount->holds, job_id, hold);
    return hold;
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct hold *hold = timer->data;

    arena_release(&hold->arena);
    free(hold);
}

static void hold_close(struct hold *hold)
{
    HASH_DEL(hold->mount->holds, hold);
    uv_close((uv_handle_t *)&hold->timer, on_timer_closed);
}

void hold_forget(struct mount *mount, const char *job_id)
{
    struct hold *hold = hold_find(mount, job_id);

    if (hold)
        hold_close(hold);
}

void holds_release(struct mount *mount)
{
    struct hold *hold, *next;

    HASH_ITER (hh, mount->holds, hold, next)
        hold_close(hold);
}

/* ---- While the starts are held ---- */

static void hold_move_end(struct hold *hold, int64_t hold_ms)
{
    struct call *call = call_new_for(hold->mount, NULL, &hold->caller);
    struct place job;

    hold->renewed_at_ms = steady_now_ms();
    if (!tree_find(&hold->mount->tree, &call->arena, hold->job_path, hold->job_id, &job)) {
        call_free(call);
        return;
    }
    call_aim(call, &job);
    call->command.kind = COMMAND_HOLD;
    call->command.hold_ms = hold_ms;
    call_submit(call, call_reply);
}

static void on_quiet(uv_timer_t *timer);

static void hold_wait(struct hold *hold, int64_t wait_ms)
{
    uv_update_time(hold->mount->loop);
    hold->due_at_ms = steady_now_ms() + wait_ms;
    uv_timer_start(&hold->timer, on_quiet, (uint64_t)wait_ms, 0);
}

static void on_quiet(uv_timer_t *timer)
{
    struct hold *hold = timer->data;

    if (steady_now_ms() - hold->due_at_ms > TIMER_LATE_MS) {
        hold_wait(hold, TIMER_LATE_MS);
        return;
    }
    hold_move_end(hold, 0);
    hold_forget(hold->mount, hold->job_id);
}

static const char *spec_key(const struct place *place)
{
    struct place spec;

    tree_find(place->tree, place->view.arena,
              arena_printf(place->view.arena, "%s/spec", place->job_path), NULL, &spec);
    return place_key(&spec);
}

bool hold_spec_is_hidden(const struct mount *mount, const struct place *place)
{
    return hidden_has(&mount->hidden, spec_key(place), HIDDEN_FROM_ALL, steady_now_ms());
}

void hold_note_removal(struct mount *mount, const struct place *place)
{
    struct hold *hold = hold_find(mount, place->view.job->id);

    leaving_postpone(mount, place->view.job->id);
    /* However slow the removal is, it must still find `spec` hidden when it comes to `paused`. */
    if (!place->scratch && hold_spec_is_hidden(mount, place))
        hidden_add(&mount->hidden, spec_key(place), HIDDEN_FROM_ALL, steady_now_ms());
    if (!hold || hold->state != HOLD_RUNNING)
        return;
    hold_wait(hold, HOLD_QUIET_MS);
    if (steady_now_ms() - hold->renewed_at_ms > HOLD_FALLBACK_MS / 2)
        hold_move_end(hold, HOLD_FALLBACK_MS);
}

/* ---- Resuming, and taking it back ---- */

static void on_resumed(struct call *call, int code)
{
    struct hold *hold = hold_find(call->mount, call->job_id);

    if (hold && code != 0) {
        hold_close(hold);
    } else if (hold && hold->state == HOLD_COMMITTING) {
        hold->state = HOLD_RUNNING;
        hold_wait(hold, HOLD_QUIET_MS);
    }
    call->after_commit(call, code);
}

void hold_resume(struct call *call, const struct place *place, call_step *next)
{
    hold_forget(call->mount, call->job_id);

    struct hold *hold = hold_new(call, place);

    if (hold_spec_is_hidden(call->mount, place)) {
        hold->state = HOLD_SHELVED;
        hidden_add(&call->mount->hidden, place_key(place), call->pid, steady_now_ms());
        next(call, 0);
        return;
    }
    call->command.kind = COMMAND_RESUME;
    call->command.hold_ms = HOLD_FALLBACK_MS;
    call->after_commit = next;
    call_submit(call, on_resumed);
}

static void on_paused_again(struct call *call, int code)
{
    struct place spec;

    if (code == 0 && call_place(call, &spec))
        hidden_add(&call->mount->hidden, place_key(&spec), HIDDEN_FROM_ALL, steady_now_ms());
    call->after_commit(call, code);
}

void hold_hide_spec(struct call *call, const struct place *place, call_step *next)
{
    struct hold *hold = hold_find(call->mount, call->job_id);

    call->after_commit = next;
    if (!hold || hold->state == HOLD_SHELVED) {
        if (hold && !hold_spec_is_hidden(call->mount, place))
            hold_close(hold);
        on_paused_again(call, 0);
        return;
    }

    struct bytes reason = hold->paused.text;

    hold->state = HOLD_SHELVED;
    uv_timer_stop(&hold->timer);
    call->command.kind = COMMAND_PAUSE;
    call->command.text =
        (struct bytes){arena_copy(&call->arena, reason.data, reason.length, 1), reason.length};
    call->command.attrs = hold->paused.attrs;
    call->command.attrs_mask = ATTRS_MODE | ATTRS_UID | ATTRS_GID | ATTRS_MTIME;
    call_submit(call, on_paused_again);
}

/* The spec is in, whatever became of the resume. */
static void on_unshelved(struct call *call, int code)
{
    (void)code;
    call->after_commit(call, 0);
}

void hold_spec_returned(struct call *call, call_step *next)
{
    struct hold *hold = hold_find(call->mount, call->job_id);

    if (!hold || hold->state != HOLD_SHELVED) {
        next(call, 0);
        return;
    }
    call->command = (struct command){.kind = COMMAND_RESUME,
                                     .caller = hold->caller,
                                     .job = call->command.job,
                                     .job_id = call->job_id};
    call->command.caller.name = arena_strdup(&call->arena, hold->caller.name);
    call->after_commit = next;
    hold_close(hold);
    call_submit(call, on_unshelved);
}
