/* Registering a spec, and the versions that it makes. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "sched/core/commands/edit.h"
#include "sched/core/runs.h"
#include "sched/spec/diff.h"

#define VERSIONS_KEPT 10

/* A group that is only added, or only dropped, leaves the completed slots of the others alone. Both
 * at once may be a renaming, which must not overlap the old name's run. */
bool spec_starts_new_run(const struct job_spec *old, const struct job_spec *new)
{
    size_t n_shared = 0;

    for (size_t i = 0; i < new->n_groups; i++) {
        const struct group_spec *before = job_spec_group(old, new->groups[i].name);

        if (before && group_change_is_destructive(before, &new->groups[i]))
            return true;
        n_shared += before != NULL;
    }
    return n_shared < old->n_groups && n_shared < new->n_groups;
}

void goal_set(struct edit *edit, int version, bool is_new_run, bool is_revert)
{
    struct intent *intent = edit->intent;
    struct goal *goal = &intent->goal;
    struct version *aimed = (struct version *)intent_version(intent, version);

    goal->number++;
    goal->revision = intent->revision;
    goal->version = version;
    goal->is_revert = is_revert;
    if (is_new_run && job_type_is_batch(aimed->spec->type))
        goal->run = goal->number;
    if (!is_revert) {
        aimed->goal = goal->number;
        aimed->run = goal->run;
    }
}

/* A group can be dropped and come back changed, so the allocs of a run have the last word. */
static bool run_has_other_work(const struct job *job, int64_t run, const struct job_spec *spec)
{
    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next) {
        const struct group_spec *group = job_spec_group(spec, alloc->want->group);

        if (alloc->want->run == run && alloc->group && group &&
            group_change_is_destructive(alloc->group, group))
            return true;
    }
    return false;
}

/* Whether the spec could have been a version of the run that this alloc belongs to. */
static bool run_was_of(const struct intent *intent, const struct alloc *alloc,
                       const struct job_spec *spec)
{
    for (size_t i = 0; i < intent->n_versions; i++)
        if (intent->versions[i].run == alloc->want->run &&
            !spec_starts_new_run(intent->versions[i].spec, spec))
            return true;
    return alloc->spec && !spec_starts_new_run(alloc->spec, spec);
}

/* The run that a batch job goes on with, or 0 if it needs a new one. */
static int64_t run_to_go_on_with(const struct edit *edit, const struct job_spec *aimed,
                                 const struct job_spec *spec)
{
    const struct goal *goal = &edit->intent->goal;
    const struct alloc *begun = job_last_begun(edit->job);
    int64_t run = 0;

    if (!spec_starts_new_run(aimed, spec))
        run = goal->run;
    else if (begun && begun->want->run >= goal->rerun && run_was_of(edit->intent, begun, spec))
        run = begun->want->run;
    return run_has_other_work(edit->job, run, spec) ? 0 : run;
}

void goal_change(struct edit *edit, const struct job_spec *aimed, int version, bool is_revert)
{
    const struct job_spec *spec = intent_version(edit->intent, version)->spec;
    int64_t run = aimed && job_type_is_batch(spec->type) ? run_to_go_on_with(edit, aimed, spec) : 0;

    if (run != 0)
        edit->intent->goal.run = run;
    goal_set(edit, version, run == 0, is_revert);
}

static bool allocs_use_version(const struct job *job, int number)
{
    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
        if (alloc->want->version == number && !alloc_is_gone(alloc))
            return true;
    return false;
}

static bool version_is_in_use(const struct job *job, int number)
{
    if (job_relies_on_version(job, number))
        return true;
    /* A run can end without an alloc that was lost. */
    for (const struct run *run = job_runs(job, RUNS_ENDED).first; run; run = run->next)
        if (run->work && allocs_use_version(run->work, number))
            return true;
    return allocs_use_version(job, number);
}

static bool group_is_in_a_version(const struct intent *intent, const char *name)
{
    for (size_t i = 0; i < intent->n_versions; i++)
        if (job_spec_group(intent->versions[i].spec, name))
            return true;
    return false;
}

static void versions_prune(struct edit *edit)
{
    struct intent *intent = edit->intent;
    size_t n_kept = 0;

    for (size_t i = 0; i < intent->n_versions; i++) {
        const struct version *version = &intent->versions[i];

        if (i + VERSIONS_KEPT >= intent->n_versions ||
            version_is_in_use(edit->job, version->number)) {
            intent->versions[n_kept++] = *version;
            continue;
        }
        changes_put(edit->changes, RECORD_SPEC, version->key, NULL);
        changes_put(edit->changes, RECORD_TEXT, version->key, NULL);
    }
    intent->n_versions = n_kept;

    n_kept = 0;
    for (size_t i = 0; i < intent->n_groups; i++)
        if (group_is_in_a_version(intent, intent->groups[i].name))
            intent->groups[n_kept++] = intent->groups[i];
    intent->n_groups = n_kept;
}

static int version_add(struct edit *edit)
{
    struct intent *intent = edit->intent;
    const struct job_spec *spec = edit->command->spec;
    const struct version *previous = intent_newest(intent);
    const struct version *aimed = intent_version(intent, intent->goal.version);
    struct spec_record *record = arena_alloc(edit->arena, 1, sizeof *record);
    struct version version = {
        .number = previous ? previous->number + 1 : 0,
        .key = intent->text_key,
        .created_at_ms = edit->changes->now_ms,
        .author = edit->author,
        .spec = spec,
    };

    record->json = spec->json;
    changes_put(edit->changes, RECORD_SPEC, version.key, record);
    edit_event(edit, "registered version %d", version.number);

    int rc = counts_follow_spec(edit, previous ? previous->spec : NULL, spec);
    if (rc < 0)
        return rc;
    intent->versions =
        arena_append(edit->arena, intent->versions, &intent->n_versions, &version, sizeof version);
    goal_change(edit, aimed ? aimed->spec : NULL, version.number, false);
    versions_prune(edit);
    return 0;
}

static int guard_check(struct edit *edit)
{
    const struct intent *intent = edit->intent;
    int64_t guard = edit->command->guard_revision;

    if (guard == 0 && intent->text_key)
        return error_set(edit->err, ESTALE, "the job has a spec already");
    if (guard == 0 || (guard >= intent->spec_revision && guard <= intent->revision))
        return 0;
    if (guard > intent->revision)
        return error_set(edit->err, ESTALE, "revision has only reached %" PRId64, intent->revision);
    return error_set(edit->err, ESTALE,
                     "spec has changed since, at revision %" PRId64 "; read it and revision again",
                     intent->spec_revision);
}

static const char *launch_word(const struct job_spec *spec)
{
    return spec->periodic        ? "periodic"
           : spec->parameterized ? "parameterized"
                                 : "a plain batch job";
}

static int register_check(struct edit *edit)
{
    const struct job_spec *spec = edit->command->spec;
    const struct job_spec *previous = job_spec(edit->job);
    int rc = edit_require_owner(edit, "change its spec");

    if (rc == 0 && edit->command->is_guarded)
        rc = guard_check(edit);
    if (rc < 0)
        return rc;
    if (strcmp(spec->id, edit->intent->name) != 0)
        return error_set(edit->err, EINVAL, "the job's label must be %s, like its directory",
                         edit->intent->name);
    if (previous && previous->type != spec->type)
        return error_set(edit->err, EINVAL,
                         "a %s job cannot change its type; remove it and make it again",
                         job_type_name(previous->type));
    if (previous && strcmp(launch_word(previous), launch_word(spec)) != 0)
        return error_set(edit->err, EINVAL,
                         "a job that is %s cannot become %s; remove it and make it again",
                         launch_word(previous), launch_word(spec));
    rc = spec_check_rights(edit, spec);
    return rc < 0 ? rc : spec_check_cycles(edit, spec);
}

/* The text of a version stays with it; any other goes when `spec` moves on. */
static void text_replace(struct edit *edit)
{
    struct intent *intent = edit->intent;
    const struct version *newest = intent_newest(intent);
    struct text_record *record = arena_alloc(edit->arena, 1, sizeof *record);

    if (newest && strcmp(newest->key, intent->text_key) != 0)
        changes_put(edit->changes, RECORD_TEXT, intent->text_key, NULL);
    intent->spec_attrs = edit_written_attrs(edit, intent->text_key ? &intent->spec_attrs : NULL);
    intent->text_key = random_key(edit->changes->random, edit->arena);
    record->text = edit->command->text;
    changes_put(edit->changes, RECORD_TEXT, intent->text_key, record);
}

int job_register(struct edit *edit)
{
    const struct command *command = edit->command;
    struct intent *intent = edit->intent;
    const struct job_spec *previous = job_spec(edit->job);
    bool is_same =
        previous && bytes_equal(model_text(edit->model, intent->text_key), command->text);
    int rc = register_check(edit);

    if (rc < 0)
        return rc;
    if (!is_same || command->is_guarded) {
        edit_advance(edit);
        intent->spec_revision = intent->revision;
        edit_save(edit);
    }
    if (is_same) {
        intent->spec_attrs = edit_attrs(edit, intent->spec_attrs);
        edit_save_attrs(edit, edit->job->intent->spec_attrs, intent->spec_attrs, "spec");
        return 0;
    }
    text_replace(edit);
    if (!previous || strcmp(previous->json, command->spec->json) != 0)
        return version_add(edit);
    edit_event(edit, "rewrote spec; it means the same as version %d",
               intent_newest(intent)->number);
    return 0;
}
