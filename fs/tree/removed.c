/* removed/JOB/. */
#include "fs/tree/rows.h"

static enum verdict removed_judge(const struct view *view, struct wait_memory *memory,
                                  struct text *out)
{
    (void)memory;
    if (job_has_present_allocs(view->job))
        return VERDICT_PENDING;
    text_printf(out, "stopped\nno process of job %s is left\n", view->job->intent->name);
    return VERDICT_REACHED;
}

static const struct row removed_job_rows[] = {
    {.name = "spec",
     .kind = ROW_TEXT,
     .flags = ROW_PRIVATE,
     .render = render_version_spec,
     .help = "Its last job file."},
    {.name = "events",
     .kind = ROW_STREAM,
     .flags = ROW_PRIVATE,
     .stream = &events_stream,
     .help = "Its events."},
    {.name = "ctl",
     .kind = ROW_CTL,
     .verbs = COMMAND_REMOVED_VERB,
     .help = "Takes `restore`, which brings the job back, paused."},
    LINK_TO_UNLISTED("wait"),
    {.name = ".wait",
     .kind = ROW_WAIT,
     .flags = ROW_UNLISTED | ROW_PRIVATE,
     .judge = removed_judge,
     .help = "Opens once its processes have ended."},
    {0},
};

/* Whoever has one open keeps it, even when a later job of the name is removed too. */
static bool removed_match(struct place *place, const char *name)
{
    const struct model *model = place->view.model;
    const struct job *job = place->pinned_job ? model_job_by_id(model, place->pinned_job)
                                              : model_removed_job(model, name);

    if (job && job->intent->removed_at_ms != 0)
        place->view.job = job;
    return place->view.job != NULL;
}

static void removed_list(const struct place *parent, struct names *names)
{
    for (const struct job *job = parent->view.model->jobs; job; job = job->hh.next)
        if (job == model_removed_job(parent->view.model, job->intent->name))
            names_add(parent, names, job->intent->name);
}

const struct row removed_rows[] = {
    {.name = "JOB",
     .match = removed_match,
     .list = removed_list,
     .children = removed_job_rows,
     .help = "A removed job, kept for 7 days."},
    {0},
};
