/* The summary of all jobs, and its JSON twin. */
#include <stdlib.h>
#include <string.h>

#include "fs/render/parts.h"
#include "fs/table.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const struct job *const *)a)->intent->name,
                  (*(const struct job *const *)b)->intent->name);
}

static const struct job **sorted_jobs(const struct view *view, size_t *n_jobs)
{
    const struct job **jobs = NULL;

    *n_jobs = 0;
    for (const struct job *job = view->model->jobs; job; job = job->hh.next)
        if (job->intent->removed_at_ms == 0)
            *ARENA_PUSH(view->arena, jobs, *n_jobs) = job;
    if (jobs)
        qsort(jobs, *n_jobs, sizeof *jobs, compare_names);
    return jobs;
}

static const char *summary_line(const struct view *view, const struct health *health)
{
    SCOPED_TEXT out = {0};

    text_puts(&out, health->headline);
    if (health->word == HEALTH_WAITING && view->job->deployment->awaited)
        text_printf(&out, "; waits for %s", view->job->deployment->awaited);
    if (health->launches)
        text_printf(&out, "; %s", launches_line(view, health->launches));
    if (refused_file(view))
        text_puts(&out, "; a write was refused");
    return arena_strdup(view->arena, text_string(&out));
}

void render_summary(const struct view *view, struct text *out)
{
    struct table table = table_with_headings(view->arena, "JOB TYPE OWNER STATUS DEPLOYMENT NOW");
    size_t n_jobs;
    const struct job **jobs = sorted_jobs(view, &n_jobs);
    struct view one = *view;

    for (size_t i = 0; i < n_jobs; i++) {
        const struct job_spec *spec = job_spec(jobs[i]);
        struct health health = job_health(view->arena, view->model, jobs[i], view->now_ms);

        one.job = jobs[i];
        table_add(&table, jobs[i]->intent->name);
        table_add(&table, spec ? job_type_name(spec->type) : "-");
        table_add(&table, user_text(view->arena, bytes_of(jobs[i]->intent->owner)));
        table_add(&table, job_word_name(health.job_word));
        table_add(&table, health_word_name(health.word));
        table_add(&table, summary_line(&one, &health));
    }
    table_print(&table, out);
    print_outage(view, out);
}

void render_summary_json(const struct view *view, struct text *out)
{
    size_t n_jobs;
    const struct job **jobs = sorted_jobs(view, &n_jobs);
    json_t *array = json_array();
    struct view one = *view;

    for (size_t i = 0; i < n_jobs; i++) {
        one.job = jobs[i];
        json_array_append_new(array, json_of_job(&one));
    }
    json_print(out, json_pack("{so}", "jobs", array));
}
