#include "sched/engine/meters.h"

#include <stdlib.h>
#include <uv.h>

#include "sched/core/runs.h"

#define NS_PER_US 1000

const int64_t histogram_bounds_us[N_HISTOGRAM_BOUNDS] = {
    25, 100, 250, 1000, 2500, 5000, 10000, 25000, 100000, 250000, 1000000, 5000000,
};

struct job_entry {
    char *job_id;
    struct job_meter meter;
    UT_hash_handle hh;
};

void histogram_add_since(struct histogram *histogram, uint64_t began_ns)
{
    uint64_t took_ns = uv_hrtime() - began_ns;
    size_t i = 0;

    while (i < N_HISTOGRAM_BOUNDS && took_ns > (uint64_t)histogram_bounds_us[i] * NS_PER_US)
        i++;
    histogram->counts[i]++;
    histogram->sum_ns += took_ns;
}

static struct job_entry *entry_find(const struct meters *meters, const char *job_id)
{
    struct job_entry *entry = NULL;

    HASH_FIND_STR(meters->jobs, job_id, entry);
    return entry;
}

static struct job_meter *meter_open(struct meters *meters, const char *job_id)
{
    struct job_entry *entry = entry_find(meters, job_id);

    if (!entry) {
        entry = heap_alloc(1, sizeof *entry);
        entry->job_id = heap_strdup(job_id);
        HASH_ADD_STR(meters->jobs, job_id, entry);
    }
    return &entry->meter;
}

static void entry_free(struct job_entry *entry)
{
    free(entry->job_id);
    free(entry);
}

static struct job_meter meter_of_report(const struct report *report)
{
    struct job_meter meter = {.n_alloc_failures = report->state == ALLOC_FAILED};

    for (size_t i = 0; i < report->n_tasks; i++) {
        const struct task_report *task = &report->tasks[i];

        meter.n_restarts += task->attempt > 1 ? (uint64_t)task->attempt - 1 : 0;
        meter.n_task_failures += (uint64_t)task->n_failures;
    }
    return meter;
}

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

static void report_count(struct meters *meters, const struct alloc *alloc,
                         const struct report *report)
{
    struct job_meter before = meter_of_report(alloc->seen);
    struct job_meter after = meter_of_report(report);

    if (after.n_restarts + after.n_task_failures + after.n_alloc_failures == 0)
        return;

    struct job_meter *meter = meter_open(meters, job_root(alloc->job)->id);
    meter->n_restarts += growth(before.n_restarts, after.n_restarts);
    meter->n_task_failures += growth(before.n_task_failures, after.n_task_failures);
    meter->n_alloc_failures += growth(before.n_alloc_failures, after.n_alloc_failures);
}

void meters_notice(struct meters *meters, const struct model *model, const struct change *change)
{
    bool is_report = change->kind == RECORD_REPORT && change->record;
    bool is_purge = change->kind == RECORD_INTENT && !change->record;
    const struct alloc *alloc = is_report ? model_alloc(model, change->key) : NULL;
    struct job_entry *purged = is_purge ? entry_find(meters, change->key) : NULL;

    if (alloc)
        report_count(meters, alloc, change->record);
    if (purged) {
        HASH_DEL(meters->jobs, purged);
        entry_free(purged);
    }
}

struct job_meter meters_of_job(const struct meters *meters, const struct job *job)
{
    const struct job_entry *entry = entry_find(meters, job->id);

    return entry ? entry->meter : (struct job_meter){0};
}

void meters_release(struct meters *meters)
{
    struct job_entry *entry = meters->jobs;

    HASH_CLEAR(hh, meters->jobs);
    while (entry) {
        struct job_entry *next = entry->hh.next;

        entry_free(entry);
        entry = next;
    }
}
