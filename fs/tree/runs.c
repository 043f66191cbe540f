/* jobs/JOB/runs/. */
#include <string.h>

#include "fs/tree/rows.h"

static enum verdict run_judge(const struct view *view, struct wait_memory *memory, struct text *out)
{
    enum verdict verdict = run_wait_verdict(view->run);

    (void)memory;
    if (verdict == VERDICT_REACHED)
        render_run_status(view, out);
    return verdict;
}

/* ---- stdout and stderr ---- */

static bool log_match(struct place *place, const char *name)
{
    if ((strcmp(name, "stdout") != 0 && strcmp(name, "stderr") != 0) ||
        !run_telling_alloc(place->view.run))
        return false;
    place->view.word = name;
    return true;
}

static void log_list(const struct place *parent, struct names *names)
{
    names_add(parent, names, "stdout");
    names_add(parent, names, "stderr");
}

static void render_log_target(const struct view *view, struct text *out)
{
    text_printf(out, "../../../../allocs/%s/%s", run_telling_alloc(view->run)->want->id,
                view->word);
}

static const struct row run_rows[] = {
    STATUS_ROWS(render_run_status, render_run_json, "What has become of the run, and its allocs."),
    {.name = "ctl", .kind = ROW_CTL, .verbs = COMMAND_RUN_VERB, .help = "Takes `cancel`."},
    LINK_TO_UNLISTED("wait"),
    {.name = ".wait",
     .kind = ROW_WAIT,
     .flags = ROW_UNLISTED,
     .judge = run_judge,
     .help = "Opens once it is complete; fails if it will not be."},
    {.name = "stdout",
     .kind = ROW_LINK,
     .match = log_match,
     .list = log_list,
     .render = render_log_target,
     .help = "That of its newest alloc, or of the one that failed; also stderr."},
    {.name = "allocs", .children = slot_rows, .help = ""},
    {0},
};

/* ---- The runs ---- */

static bool run_match(struct place *place, const char *name)
{
    place->view.run = job_run(place->view.job, name);
    return place->view.run != NULL;
}

static void run_list(const struct place *parent, struct names *names)
{
    for (int stage = N_RUN_STAGES - 1; stage >= 0; stage--)
        for (const struct run *run = job_runs(parent->view.job, (enum run_stage)stage).first; run;
             run = run->next)
            names_add(parent, names, run->record->name);
}

static bool latest_match(struct place *place, const char *name)
{
    return strcmp(name, RUN_LATEST) == 0 && job_latest_run(place->view.job);
}

static void latest_list(const struct place *parent, struct names *names)
{
    names_add(parent, names, RUN_LATEST);
}

static void render_latest_target(const struct view *view, struct text *out)
{
    text_puts(out, job_latest_run(view->job)->record->name);
}

const struct row runs_rows[] = {
    {.name = "RUN",
     .match = run_match,
     .list = run_list,
     .children = run_rows,
     .no_files = "a run has no control file but ctl, which takes `cancel`",
     .help = "A launch or a dispatch."},
    {.name = RUN_LATEST,
     .kind = ROW_LINK,
     .match = latest_match,
     .list = latest_list,
     .render = render_latest_target,
     .help = "The run that was made last."},
    {0},
};
