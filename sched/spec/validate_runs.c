#include <limits.h>
#include <string.h>

#include "sched/calendar/cron.h"
#include "sched/spec/validate.h"

/* Finding a job's next launch takes time for each. */
#define CRONS_MAX 100
#define DEPENDENCIES_MAX 100

static void crons_validate(struct source *source, struct view periodic)
{
    struct arena *arena = source->evaluator.arena;
    const char *single = view_string(periodic, "cron");
    size_t n_crons = view_count(periodic, "crons");
    const struct cron *cron = NULL;
    struct error err;

    if (*single && n_crons > 0)
        source_fault(source, periodic, "cron", "give cron or crons, not both");
    else if (*single && cron_parse(arena, single, &cron, &err) < 0)
        source_fault(source, periodic, "cron", "cron: %s", err.message);
    else if (!*single && n_crons == 0 && view_int(periodic, "enabled") &&
             !source_is_unsure(source, periodic))
        source_fault(source, periodic, "crons",
                     "this periodic needs a schedule, such as crons = [\"30 2 * * *\"]");
    if (n_crons > CRONS_MAX)
        source_fault(source, periodic, "crons", "crons holds at most %d schedules", CRONS_MAX);
    for (size_t i = 0; i < n_crons && i < CRONS_MAX; i++) {
        const char *text = json_string_value(json_array_get(view_get(periodic, "crons"), i));

        if (cron_parse(arena, text, &cron, &err) < 0)
            faults_add(source->evaluator.faults, source_offset(source, periodic, "crons"), text,
                       "crons[%zu]: %s", i, err.message);
    }
}

static void time_zone_validate(struct source *source, struct view periodic)
{
    const char *name = view_string(periodic, "time_zone");

    if (!source->zones || source->zones->find(name))
        return;

    const char *meant = source->zones->suggest(source->evaluator.arena, name);
    if (meant)
        source_fault(source, periodic, "time_zone",
                     "time_zone is not in this machine's tzdata; did you mean \"%s\"?", meant);
    else
        source_fault(source, periodic, "time_zone",
                     "time_zone is not in this machine's tzdata; use a name such as "
                     "\"Europe/Berlin\", and check that tzdata is installed");
}

/* Leaves the names in `names`. */
static void meta_names_validate(struct source *source, struct view block, const char *list,
                                json_t *names)
{
    json_t *item = NULL;
    size_t i = 0;

    json_array_foreach (view_get(block, list), i, item) {
        const char *name = json_string_value(item);
        const char *earlier = json_string_value(json_object_get(names, name));
        const char *cause = NULL;

        if (!*name || strchr(name, '='))
            cause = "cannot be empty or hold \"=\"";
        else if (earlier && strcmp(earlier, list) != 0)
            cause = "is in meta_required too; keep it in one list";
        if (cause)
            faults_add(source->evaluator.faults, source_offset(source, block, list),
                       *name ? name : NULL, "a name in %s %s", list, cause);
        json_object_set_new(names, name, json_string(list));
    }
}

static void dependencies_validate(struct source *source, struct view job)
{
    labels_validate(source, job, "depends_on");
    if (view_count(job, "depends_on") > DEPENDENCIES_MAX)
        source_fault(source, view_item(job, "depends_on", DEPENDENCIES_MAX), "",
                     "a job has at most %d depends_on blocks", DEPENDENCIES_MAX);
    for (struct blocks each = view_blocks(job, "depends_on"); blocks_next(&each);) {
        const char *name = view_label(each.view);

        if (!json_object_get(each.view.object, each.view.block->label_key))
            continue;
        if (!job_name_is_valid(name))
            source_fault(source, each.view, "",
                         "the label of depends_on is a job's name: 1 to %d letters, digits, \"_\", "
                         "\".\" and \"-\", beginning with neither of the last two",
                         NAME_MAX_BYTES);
        else if (strcmp(name, view_label(job)) == 0)
            source_fault(source, each.view, "", "a job cannot depend on itself");
    }
}

void runs_validate(struct source *source, struct view job)
{
    struct view periodic = view_block(job, "periodic");
    struct view parameterized = view_block(job, "parameterized");
    json_auto_t *names = json_object();

    dependencies_validate(source, job);
    if (view_exists(periodic)) {
        crons_validate(source, periodic);
        time_zone_validate(source, periodic);
    }
    meta_names_validate(source, parameterized, "meta_required", names);
    meta_names_validate(source, parameterized, "meta_optional", names);
    if (view_exists(periodic) && view_exists(parameterized))
        source_fault(source, parameterized, "",
                     "a job that is both periodic and parameterized is not supported by jobfs; let "
                     "a periodic job dispatch this one");
    if ((view_exists(periodic) || view_exists(parameterized)) && job_type_is_batch(job.type) &&
        view_is(job, "on_new_version", "supersede"))
        source_fault(source, job, "on_new_version",
                     "a %s job cannot supersede: a new version applies to the runs that have not "
                     "begun",
                     view_exists(periodic) ? "periodic" : "parameterized");
}

static bool path_names_file_inside(const char *path)
{
    for (;; path++) {
        size_t length = strcspn(path, "/");
        bool is_dots = length <= 2 && strspn(path, ".") == length;

        if (length > NAME_MAX || (is_dots && (length == 2 || !path[length])))
            return false;
        path += length;
        if (!*path)
            return true;
    }
}

void payload_validate(struct source *source, struct view task, struct view job)
{
    struct view payload = view_block(task, "dispatch_payload");
    struct view parameterized = view_block(job, "parameterized");
    const char *file = view_string(payload, "file");

    if (!view_exists(payload))
        return;
    presence_validate(source, payload, "dispatch_payload", "file");
    if (*file && !path_names_file_inside(file))
        source_fault(source, payload, "file",
                     "file must name a file inside the task's local/, such as \"input.json\", "
                     "without \"..\"");
    if (view_is(parameterized, "payload", "forbidden"))
        source_fault(source, payload, "",
                     "dispatch_payload contradicts payload = \"forbidden\"; remove one of them");
    else if (!view_exists(parameterized))
        source_fault(source, payload, "",
                     "dispatch_payload needs a parameterized block in the job");
}
