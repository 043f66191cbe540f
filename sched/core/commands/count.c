/* A group's count: written by itself, or brought by a spec. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "sched/base/times.h"
#include "sched/core/commands/edit.h"
#include "sched/core/control.h"
#include "sched/core/rollout.h"

#define EARLY_GROUPS_MAX 256

static struct group_intent *group_find(struct edit *edit, const char *name)
{
    return (struct group_intent *)intent_group(edit->intent, name);
}

static void groups_reserve(struct edit *edit, size_t n_more)
{
    struct intent *intent = edit->intent;
    struct group_intent *groups =
        arena_alloc(edit->arena, intent->n_groups + n_more, sizeof *groups);

    for (size_t i = 0; i < intent->n_groups; i++)
        groups[i] = intent->groups[i];
    intent->groups = groups;
}

/* Into room that has been reserved. */
static struct group_intent *group_add(struct edit *edit, const char *name)
{
    struct group_intent *group = &edit->intent->groups[edit->intent->n_groups++];

    group->name = name;
    return group;
}

struct group_intent *edit_group(struct edit *edit)
{
    const char *sole = job_sole_group(edit->job);

    if (!edit->command->group)
        return sole ? group_find(edit, sole) : NULL;

    struct group_intent *group = group_find(edit, edit->command->group);
    return group && job_has_group(edit->job, group) ? group : NULL;
}

int job_add_group(struct edit *edit)
{
    const char *name = edit->command->group;

    if (edit_group(edit))
        return error_set(edit->err, EEXIST, "there is a group of that name");
    if (job_spec(edit->job))
        return error_set(edit->err, EPERM, "groups come from spec; add it there");
    if (strcmp(edit_quote(edit, name), name) != 0 || edit->intent->n_groups >= EARLY_GROUPS_MAX)
        return error_set(edit->err, EPERM,
                         "a job without a spec takes up to %d groups, with printable names of up "
                         "to %d bytes",
                         EARLY_GROUPS_MAX, NAME_MAX_BYTES);
    groups_reserve(edit, 1);
    group_add(edit, name);
    edit_save(edit);
    edit_event(edit, "made groups/%s, ahead of a spec", name);
    return 0;
}

static int total_check(struct edit *edit, const struct job_spec *spec)
{
    int64_t total = 0;

    for (size_t i = 0; i < spec->n_groups; i++)
        total += group_find(edit, spec->groups[i].name)->count;
    if (total <= JOB_COUNT_MAX)
        return 0;
    return error_set(edit->err, ERANGE,
                     "the job's groups would have %" PRId64 " allocs; the limit is %d", total,
                     JOB_COUNT_MAX);
}

/* ---- Writing a count ---- */

/* The newest version has the say, unless only the one that runs has the group. */
static const struct group_spec *group_rules(const struct edit *edit, const char *name)
{
    const struct group_spec *group = job_spec_group(job_spec(edit->job), name);

    if (group)
        return group;
    return job_spec_group(intent_version(edit->intent, edit->job->deployment->version)->spec, name);
}

static bool rollout_is_under_way(const struct edit *edit)
{
    const struct deployment *deployment = rollout_open(edit->arena, edit->job, NULL).deployment;

    return deployment->state == DEPLOYMENT_RUNNING && !deployment->is_revert &&
           !edit->intent->paused.exists;
}

/* Count 0 is always taken, and so is the way back from it: a rollout cannot end there. */
static int scale_check(struct edit *edit, const struct group_intent *group, int count)
{
    const struct group_spec *rules = group_rules(edit, group->name);

    if (count > 1 && job_type_is_system(job_spec(edit->job)->type))
        return error_set(edit->err, ERANGE,
                         "1:1: a %s job runs once on each node, so its count is 0 or 1",
                         job_type_name(job_spec(edit->job)->type));
    if (count < rules->count_min || count > rules->count_max)
        return error_set(edit->err, ERANGE,
                         "1:1: %d is %s of group %s; write a count from %d to %d", count,
                         count < rules->count_min ? "below scaling.min" : "above scaling.max",
                         group->name, rules->count_min, rules->count_max);
    if (rules->update.reject_scale && count != group->count && count != 0 && group->count != 0 &&
        rollout_is_under_way(edit))
        return error_set(edit->err, EBUSY,
                         "version %d is being rolled out, and on_scale rejects a scale meanwhile; "
                         "write again after deployment/wait",
                         edit->intent->goal.version);
    return 0;
}

static int scale_parse(struct edit *edit, const struct group_intent *group, int *count)
{
    const struct command *command = edit->command;
    const struct job_spec *spec = job_spec(edit->job);

    if (!group && command->group)
        return error_set(edit->err, ENOENT, "there is no such group");
    if (!group && spec)
        return error_set(edit->err, EPERM,
                         "the job has several groups; write groups/GROUP/count instead");

    int rc = count_parse(command->text, count, edit->err);
    if (rc < 0)
        return rc;
    if (command->is_guarded && command->guard_revision != edit->intent->revision)
        return error_set(edit->err, ESTALE, "revision is %" PRId64 " now; read it and count again",
                         edit->intent->revision);
    return spec ? scale_check(edit, group, *count) : 0;
}

int job_scale(struct edit *edit)
{
    struct group_intent *group = edit_group(edit);
    struct control_file *file = group ? &group->file : &edit->intent->early_count;
    struct control_file before = *file;
    int count = 0;
    int rc = scale_parse(edit, group, &count);

    if (rc < 0)
        return rc;

    bool has_changed = edit_write(edit, file);
    if (before.exists)
        edit_save_attrs(edit, before.attrs, file->attrs,
                        group ? arena_printf(edit->arena, "the count of %s", group->name)
                              : "count");
    if (!has_changed && !edit->command->is_guarded)
        return 0;
    edit_advance(edit);
    edit_save(edit);
    if (!job_spec(edit->job))
        edit_event(edit, "set the count%s%s to %d, ahead of a spec", group ? " of " : "",
                   group ? group->name : "", count);
    else if (group && group->count != count)
        edit_event(edit, "scaled %s from %d to %d", group->name, group->count, count);
    if (!group)
        return 0;
    group->count = count;
    group->scaled_at_revision = edit->intent->revision;
    return job_spec(edit->job) ? total_check(edit, job_spec(edit->job)) : 0;
}

/* ---- Following a spec ---- */

void group_set_count(struct edit *edit, struct group_intent *group, int count)
{
    const struct file_attrs *directory = &edit->intent->directory;

    if (group->file.exists && group->count == count)
        return;
    if (!group->file.exists)
        group->file.attrs = (struct file_attrs){0644, directory->uid, directory->gid, 0};
    group->file.exists = true;
    group->file.text = bytes_of(arena_printf(edit->arena, "%d\n", count));
    group->file.attrs.mtime_ns = edit->changes->now_ms * NS_PER_MS;
    group->count = count;
    group->scaled_at_revision = 0;
}

static void early_count_adopt(struct edit *edit, const struct job_spec *spec)
{
    struct control_file *early = &edit->intent->early_count;

    for (size_t i = 0; i < edit->intent->n_groups; i++)
        if (!job_spec_group(spec, edit->intent->groups[i].name))
            changes_event(edit->changes, edit->job, "groups/%s is dropped: spec has no such group",
                          edit->intent->groups[i].name);
    for (size_t i = 0; early->exists && i < spec->n_groups; i++) {
        struct group_intent *group = group_find(edit, spec->groups[i].name);

        group = group ? group : group_add(edit, spec->groups[i].name);
        if (group->file.exists && spec->n_groups > 1)
            continue;
        group->file = *early;
        count_parse(early->text, &group->count, edit->err);
    }
    if (early->exists && spec->n_groups > 1)
        changes_event(edit->changes, edit->job,
                      "spec has several groups, so count becomes that of each one without its own");
    *early = (struct control_file){0};
}

static void group_follow_spec(struct edit *edit, const struct job_spec *previous,
                              const struct group_spec *spec)
{
    const struct group_spec *before = previous ? job_spec_group(previous, spec->name) : NULL;
    struct group_intent *group = group_find(edit, spec->name);

    group = group ? group : group_add(edit, spec->name);
    if (!group->file.exists || (previous && !before)) {
        group_set_count(edit, group, spec->count);
    } else if (before && spec->has_count && (!before->has_count || before->count != spec->count) &&
               group->count != spec->count) {
        changes_event(edit->changes, edit->job, "the new spec scales %s from %d to %d", group->name,
                      group->count, spec->count);
        group_set_count(edit, group, spec->count);
    }

    int clamped = MAX(spec->count_min, MIN(spec->count_max, group->count));
    if (clamped != group->count)
        changes_event(edit->changes, edit->job,
                      "the count of %s is clamped from %d to %d by its scaling bounds", group->name,
                      group->count, clamped);
    group_set_count(edit, group, clamped);
}

int counts_follow_spec(struct edit *edit, const struct job_spec *previous,
                       const struct job_spec *spec)
{
    groups_reserve(edit, spec->n_groups);
    if (!previous)
        early_count_adopt(edit, spec);
    for (size_t i = 0; i < spec->n_groups; i++)
        group_follow_spec(edit, previous, &spec->groups[i]);
    return total_check(edit, spec);
}
