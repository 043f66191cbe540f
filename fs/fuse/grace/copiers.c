#include "fs/fuse/grace/copiers.h"

#include <fcntl.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/node/common/descriptor.h"

#define HOLD_MS (5 * SECOND_MS) /* For one that dies, or has no owner to set after all. */

enum copier { COPIER_NONE, COPIER_CP, COPIER_TAR };

static enum copier copier_of(const struct call *call)
{
    SCOPED_ARENA arena = {0};
    char name[32];

    file_read_start(AT_FDCWD, arena_printf(&arena, "/proc/%d/comm", call->pid), name, sizeof name);
    if (strcmp(name, "cp\n") == 0 || strcmp(name, "mv\n") == 0)
        return COPIER_CP;
    return strcmp(name, "tar\n") == 0 ? COPIER_TAR : COPIER_NONE;
}

/* They keep a directory private for as long as its owner is still to be set. */
void copier_hold_starts(struct call *call)
{
    if (call->caller.uid == 0 && !(call->command.attrs.mode & (S_IRWXG | S_IRWXO)) &&
        copier_of(call) != COPIER_NONE)
        call->command.hold_ms = HOLD_MS;
}

void copier_release_starts(struct call *call)
{
    struct place place;

    if (!(call->command.attrs_mask & (ATTRS_UID | ATTRS_MODE)) || !call_place(call, &place) ||
        !(place.row->flags & ROW_JOB) || place.view.job->intent->held_until_ms == 0 ||
        copier_of(call) == COPIER_NONE)
        return;

    struct call *release = call_new_for(call->mount, NULL, &call->caller);

    call_aim(release, &place);
    release->command.kind = COMMAND_HOLD;
    call_submit(release, call_reply);
}

void copier_keep_mode(struct call *call, const struct place *place)
{
    if ((call->command.attrs_mask & ATTRS_MODE) || copier_of(call) != COPIER_TAR)
        return;
    call->command.attrs.mode = place_attrs(place).mode;
    call->command.attrs_mask |= ATTRS_MODE;
}

static void name_hide(const struct call *call, const struct place *directory, const char *name)
{
    struct place child = place_child(directory, name);

    if (child.row && (child.row->kind == ROW_CONTROL || child.row->folder))
        hidden_add(&call->mount->hidden, place_key(&child), call->pid, steady_now_ms());
}

void copier_hide_names(const struct call *call, const struct place *place)
{
    if (!place->job_path || place->scratch || copier_of(call) != COPIER_CP)
        return;

    size_t n_listed;
    const struct listed *listed = place_list(place, &n_listed);

    for (size_t i = 0; i < n_listed; i++)
        name_hide(call, place, listed[i].name);
    if (place->row->flags & ROW_JOB)
        name_hide(call, place, "count"); /* It comes with the spec. */
}
