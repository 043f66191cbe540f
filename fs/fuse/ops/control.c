#include "fs/fuse/ops/control.h"

#include <errno.h>
#include <string.h>

#include "fs/fuse/grace/hold.h"
#include "fs/fuse/grace/leaving.h"

static bool owns_job(uid_t uid, const struct job *job)
{
    return uid == 0 || uid == job->intent->directory.uid;
}

bool control_is_owners(const struct control *control)
{
    return control->file == JOB_FILE_SPEC || control->file == JOB_FILE_SECRET;
}

bool control_keeps_secret(fuse_req_t req, const struct place *place)
{
    return place_is_secret(place) && !owns_job(fuse_req_ctx(req)->uid, place->view.job);
}

bool control_admit(struct call *call, const struct place *place, call_step *next)
{
    const struct control *control = place->row->control;
    const char *obstacle = control && control->obstacle ? control->obstacle(&place->view) : NULL;

    if (!control)
        call_refuse(call, next, EPERM, "%s",
                    place->row->kind == ROW_CTL
                        ? "it cannot be replaced; write the verbs into it"
                        : "jobfs generates it; the README at the top lists what can be written");
    else if (obstacle)
        call_refuse(call, next, EPERM, "%s", obstacle);
    /* The core would say so too, but only at close, where a shell does not listen. */
    else if (control_is_owners(control) && !owns_job(call->caller.uid, place->view.job))
        call_refuse(
            call, next, EACCES, "only root and the job's owner, %s, may change its %s",
            printable(&call->arena, bytes_of(place->view.job->intent->owner), NAME_MAX_BYTES),
            control->file == JOB_FILE_SPEC ? "spec" : "secrets");
    else if (control->file == JOB_FILE_SECRET && !place_exists(place) &&
             place->view.job->intent->n_secrets >= SECRETS_MAX)
        call_refuse(call, next, EFBIG, "a job has at most %d secrets; remove one first",
                    SECRETS_MAX);
    else
        return true;
    return false;
}

void control_prepare(struct call *call, const struct place *place, struct bytes text)
{
    call->command.kind = place->row->control->write;
    call->command.text = (struct bytes){
        text.length > 0 ? arena_strndup(&call->arena, text.data, text.length) : "", text.length};
}

/* The key of the file itself, also when `place` is one of its guards. */
static const char *control_key(const struct place *place)
{
    const char *key = place_key(place);

    if (place->guard == GUARD_NONE)
        return key;
    return arena_strndup(place->view.arena, key, (size_t)(strrchr(key, '@') - key));
}

static void on_committed(struct call *call, int code)
{
    struct place place;

    if (code != 0 || !call_place(call, &place)) {
        call->after_commit(call, code);
        return;
    }
    hidden_remove(&call->mount->hidden, control_key(&place), call->pid);
    hidden_remove(&call->mount->hidden, place_key(&place), call->pid);
    if (!call->is_recreation) {
        call->after_commit(call, 0);
        return;
    }
    leaving_spec_returned(call->mount, call->job_id);
    hold_spec_returned(call, call->after_commit);
}

void control_commit(struct call *call, const struct place *place, call_step *next)
{
    enum control_name file = place->row->control->file;

    if (file == JOB_FILE_PAUSED)
        hold_forget(call->mount, call->job_id);
    leaving_cancel(call->mount, place);
    call->is_recreation = file == JOB_FILE_SPEC && hold_spec_is_hidden(call->mount, place);
    call->after_commit = next;
    call_submit(call, on_committed);
}
