/* metrics.prom, in the text format of Prometheus.
 *
 * The format wants the samples of a family together, and a job's health is costly to find out. So
 * the jobs are walked once, and each family has a buffer of its own. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "fs/render/parts.h"

#define BYTES_PER_MB (INT64_C(1024) * 1024)
#define HZ_PER_MHZ INT64_C(1000000)
#define US_PER_SECOND 1e6
#define NS_PER_SECOND 1e9

enum family {
    BUILD_INFO,
    START_TIME,
    STORE_UP,
    LEADS,
    LEADER_INFO,
    COMMIT_TIME,
    COMMIT_CONFLICTS,
    COMMIT_FAILURES,
    RECONCILE_TIME,
    JOBS,
    JOB_INFO,
    JOB_HEALTH,
    JOB_VERSION,
    JOB_RESTARTS,
    JOB_TASK_FAILURES,
    JOB_ALLOC_FAILURES,
    JOB_LAST_SUCCESS,
    JOB_NEXT_LAUNCH,
    JOB_RUNS_QUEUED,
    JOB_RUNS_UNDER_WAY,
    GROUP_DESIRED,
    GROUP_HEALTHY,
    GROUP_RUNNING,
    GROUP_COMPLETE,
    GROUP_BLOCKED,
    NODE_STATE,
    NODE_CPU,
    NODE_CPU_ALLOCATED,
    NODE_MEMORY,
    NODE_MEMORY_ALLOCATED,
    N_FAMILIES,
};

static const struct {
    const char *name;
    const char *type;
    const char *help;
} families[N_FAMILIES] = {
    [BUILD_INFO] = {"jobfs_build_info", "gauge", "The release of this daemon."},
    [START_TIME] = {"jobfs_start_time_seconds", "gauge",
                    "When this daemon started, and its counters with it."},
    [STORE_UP] = {"jobfs_store_up", "gauge", "Whether this daemon can commit."},
    [LEADS] = {"jobfs_leads", "gauge", "Whether this daemon is the one that schedules."},
    [LEADER_INFO] = {"jobfs_leader_info", "gauge", "The host that is known to schedule."},
    [COMMIT_TIME] = {"jobfs_commit_duration_seconds", "histogram",
                     "How long this daemon's commits took to be durable and in its model."},
    [COMMIT_CONFLICTS] = {"jobfs_commit_conflicts_total", "counter",
                          "Commits that lost a race, and were decided again."},
    [COMMIT_FAILURES] = {"jobfs_commit_failures_total", "counter",
                         "Commits that the store refused or did not answer."},
    [RECONCILE_TIME] = {"jobfs_reconcile_duration_seconds", "histogram",
                        "How long it took to make one plan for one job."},
    [JOBS] = {"jobfs_jobs", "gauge", "Jobs, by the word of deployment/status."},
    [JOB_INFO] = {"jobfs_job_info", "gauge", "The type and the owner of a job."},
    [JOB_HEALTH] = {"jobfs_job_health", "gauge", "The word that deployment/status has now."},
    [JOB_VERSION] = {"jobfs_job_version", "gauge", "The version being run."},
    [JOB_RESTARTS] = {"jobfs_job_restarts_total", "counter",
                      "Starts of a task after its first in an alloc, for any reason."},
    [JOB_TASK_FAILURES] = {"jobfs_job_task_failures_total", "counter",
                           "Exits and start errors of tasks that nobody asked for."},
    [JOB_ALLOC_FAILURES] = {"jobfs_job_alloc_failures_total", "counter", "Allocs that failed."},
    [JOB_LAST_SUCCESS] = {"jobfs_job_last_success_timestamp_seconds", "gauge",
                          "When a run last completed; 0 if none has."},
    [JOB_NEXT_LAUNCH] = {"jobfs_job_next_launch_timestamp_seconds", "gauge",
                         "When the schedule launches next."},
    [JOB_RUNS_QUEUED] = {"jobfs_job_runs_queued", "gauge", "Runs that have not begun."},
    [JOB_RUNS_UNDER_WAY] = {"jobfs_job_runs_under_way", "gauge",
                            "Runs that have begun and not ended."},
    [GROUP_DESIRED] = {"jobfs_group_desired_allocs", "gauge", "Slots that are wanted."},
    [GROUP_HEALTHY] = {"jobfs_group_healthy_allocs", "gauge",
                       "Slots with a healthy alloc, of any version."},
    [GROUP_RUNNING] = {"jobfs_group_running_allocs", "gauge", "Batch slots at work."},
    [GROUP_COMPLETE] = {"jobfs_group_complete_allocs", "gauge", "Batch slots that succeeded."},
    [GROUP_BLOCKED] = {"jobfs_group_blocked_allocs", "gauge", "Slots that cannot be placed."},
    [NODE_STATE] = {"jobfs_node_state", "gauge", "Whether a node's status has that word."},
    [NODE_CPU] = {"jobfs_node_cpu_capacity_hertz", "gauge", "The CPU that a node hands out."},
    [NODE_CPU_ALLOCATED] = {"jobfs_node_cpu_allocated_hertz", "gauge",
                            "The CPU that its allocs hold."},
    [NODE_MEMORY] = {"jobfs_node_memory_capacity_bytes", "gauge",
                     "The memory that a node hands out."},
    [NODE_MEMORY_ALLOCATED] = {"jobfs_node_memory_allocated_bytes", "gauge",
                               "The memory that its allocs hold."},
};

struct sheet {
    struct text samples[N_FAMILIES];
    int64_t n_jobs[HEALTH_UNKNOWN + 1];
};

/* ---- Samples ---- */

/* `labels`, which may be NULL, with one more. */
static const char *labels_add(struct arena *arena, const char *labels, const char *name,
                              const char *value)
{
    SCOPED_TEXT out = {0};

    text_printf(&out, "%s%s%s=\"", labels ? labels : "", labels ? "," : "", name);
    for (const char *at = printable(arena, bytes_of(value), strlen(value) * 4); *at; at++) {
        if (*at == '"' || *at == '\\')
            text_puts(&out, "\\");
        text_append(&out, at, 1);
    }
    text_puts(&out, "\"");
    return arena_strdup(arena, out.data);
}

static void sample_add(struct sheet *sheet, enum family family, const char *labels, int64_t value)
{
    struct text *out = &sheet->samples[family];

    if (labels)
        text_printf(out, "%s{%s} %" PRId64 "\n", families[family].name, labels, value);
    else
        text_printf(out, "%s %" PRId64 "\n", families[family].name, value);
}

static void histogram_print(struct sheet *sheet, enum family family,
                            const struct histogram *histogram)
{
    struct text *out = &sheet->samples[family];
    const char *name = families[family].name;
    uint64_t count = 0;

    for (size_t i = 0; i < N_HISTOGRAM_BOUNDS; i++) {
        count += histogram->counts[i];
        text_printf(out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name,
                    (double)histogram_bounds_us[i] / US_PER_SECOND, count);
    }
    count += histogram->counts[N_HISTOGRAM_BOUNDS];
    text_printf(out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
    text_printf(out, "%s_sum %.6f\n", name, (double)histogram->sum_ns / NS_PER_SECOND);
    text_printf(out, "%s_count %" PRIu64 "\n", name, count);
}

/* ---- Jobs ---- */

/* In a rollout the allocs of the older version serve too, so they must not raise an alert. */
static void group_sample(struct sheet *sheet, const char *labels, const struct tally *tally,
                         bool is_batch)
{
    sample_add(sheet, GROUP_DESIRED, labels, tally->wanted);
    sample_add(sheet, GROUP_BLOCKED, labels, tally->blocked);
    if (is_batch) {
        sample_add(sheet, GROUP_RUNNING, labels, tally->running);
        sample_add(sheet, GROUP_COMPLETE, labels, tally->complete);
    } else {
        sample_add(sheet, GROUP_HEALTHY, labels, tally->healthy + tally->outdated_healthy);
    }
}

static void launches_sample(struct sheet *sheet, const char *labels,
                            const struct launch_tally *launches)
{
    sample_add(sheet, JOB_RUNS_QUEUED, labels, (int64_t)launches->n_queued);
    sample_add(sheet, JOB_RUNS_UNDER_WAY, labels, (int64_t)launches->n_begun);
    sample_add(sheet, JOB_LAST_SUCCESS, labels, launches->last_success_at_ms / SECOND_MS);
    if (launches->next_launch_at_ms)
        sample_add(sheet, JOB_NEXT_LAUNCH, labels, launches->next_launch_at_ms / SECOND_MS);
}

static int64_t completed_at_ms(const struct job *job)
{
    int64_t at_ms = 0;

    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
        if (alloc->seen->state == ALLOC_COMPLETE)
            at_ms = MAX(at_ms, alloc->seen->ended_at_ms);
    return at_ms;
}

static const char *job_kind(const struct job_spec *spec)
{
    return spec->periodic        ? "periodic"
           : spec->parameterized ? "parameterized"
                                 : job_type_name(spec->type);
}

/* Prometheus keeps the label `job` for the target that it scrapes. */
static void job_sample(struct sheet *sheet, const struct view *view, const struct job *job)
{
    SCOPED_ARENA arena = {0};
    const struct job_spec *spec = job_spec(job);
    struct health health = job_health(&arena, view->model, job, view->now_ms);
    struct job_meter meter = meters_of_job(engine_meters(view->engine), job);
    const char *labels = labels_add(&arena, NULL, "job_name", job->intent->name);

    sheet->n_jobs[health.word]++;
    sample_add(sheet, JOB_HEALTH,
               labels_add(&arena, labels, "status", health_word_name(health.word)), 1);
    if (!spec)
        return;
    sample_add(sheet, JOB_INFO,
               labels_add(&arena, labels_add(&arena, labels, "type", job_kind(spec)), "owner",
                          job->intent->owner),
               1);
    sample_add(sheet, JOB_VERSION, labels, health.version);
    sample_add(sheet, JOB_RESTARTS, labels, (int64_t)meter.n_restarts);
    sample_add(sheet, JOB_TASK_FAILURES, labels, (int64_t)meter.n_task_failures);
    sample_add(sheet, JOB_ALLOC_FAILURES, labels, (int64_t)meter.n_alloc_failures);
    if (health.launches)
        launches_sample(sheet, labels, health.launches);
    else if (health.word == HEALTH_COMPLETE)
        sample_add(sheet, JOB_LAST_SUCCESS, labels, completed_at_ms(job) / SECOND_MS);
    for (size_t i = 0; i < health.n_groups; i++)
        group_sample(sheet, labels_add(&arena, labels, "group", health.groups[i].name),
                     &health.groups[i].tally, job_type_is_batch(spec->type));
}

static void jobs_sample(struct sheet *sheet, const struct view *view)
{
    for (const struct job *job = view->model->jobs; job; job = job->hh.next)
        if (job->intent->removed_at_ms == 0)
            job_sample(sheet, view, job);
    for (enum health_word word = 0; word < COUNT_OF(sheet->n_jobs); word++)
        sample_add(sheet, JOBS, labels_add(view->arena, NULL, "status", health_word_name(word)),
                   sheet->n_jobs[word]);
}

/* ---- Nodes, and this daemon ---- */

static void node_sample(struct sheet *sheet, struct arena *arena, const struct node *node)
{
    const char *labels = labels_add(arena, NULL, "node", node->name);
    enum node_state now = node_state(node);

    for (enum node_state state = NODE_READY; state <= NODE_DOWN; state++)
        sample_add(sheet, NODE_STATE, labels_add(arena, labels, "state", node_state_word(state)),
                   state == now);
    sample_add(sheet, NODE_CPU, labels, node->facts->capacity.cpu_mhz * HZ_PER_MHZ);
    sample_add(sheet, NODE_CPU_ALLOCATED, labels, node->used.cpu_mhz * HZ_PER_MHZ);
    sample_add(sheet, NODE_MEMORY, labels, node->facts->capacity.memory_mb * BYTES_PER_MB);
    sample_add(sheet, NODE_MEMORY_ALLOCATED, labels, node->used.memory_mb * BYTES_PER_MB);
}

static void daemon_sample(struct sheet *sheet, const struct view *view)
{
    const struct meters *meters = engine_meters(view->engine);
    const char *leader = leader_name(view);

    sample_add(sheet, BUILD_INFO, labels_add(view->arena, NULL, "version", JOBFS_VERSION), 1);
    sample_add(sheet, START_TIME, NULL, meters->since_ms / SECOND_MS);
    sample_add(sheet, STORE_UP, NULL, !view->model->outage.cause);
    sample_add(sheet, LEADS, NULL, string_equal(leader, engine_node_name(view->engine)));
    if (leader)
        sample_add(sheet, LEADER_INFO, labels_add(view->arena, NULL, "node", leader), 1);
    histogram_print(sheet, COMMIT_TIME, &meters->commits);
    sample_add(sheet, COMMIT_CONFLICTS, NULL, (int64_t)meters->n_conflicts);
    sample_add(sheet, COMMIT_FAILURES, NULL, (int64_t)meters->n_commit_failures);
    histogram_print(sheet, RECONCILE_TIME, &meters->reconciles);
}

void render_metrics(const struct view *view, struct text *out)
{
    struct sheet sheet = {0};
    size_t n_nodes;
    const struct node **nodes = model_nodes(view->model, view->arena, &n_nodes);

    daemon_sample(&sheet, view);
    jobs_sample(&sheet, view);
    for (size_t i = 0; i < n_nodes; i++)
        node_sample(&sheet, view->arena, nodes[i]);
    for (enum family family = 0; family < N_FAMILIES; family++) {
        struct text *samples = &sheet.samples[family];
        const char *name = families[family].name;

        if (samples->length == 0)
            continue;
        text_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, families[family].help, name,
                    families[family].type);
        text_append(out, samples->data, samples->length);
        text_release(samples);
    }
}
