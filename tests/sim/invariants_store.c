/* What must hold between the store and the model. */
#include <inttypes.h>
#include <string.h>

#include "sched/core/record.h"
#include "sched/core/services.h"
#include "tests/sim/world.h"

static void job_count_records(const struct job *job, size_t counts[N_RECORD_KINDS])
{
    const struct intent *intent = job->intent;
    const struct version *newest = intent_newest(intent);

    counts[RECORD_INTENT]++;
    counts[RECORD_SPEC] += intent->n_versions;
    counts[RECORD_TEXT] += intent->n_versions + intent->n_secrets +
                           (newest && strcmp(newest->key, intent->text_key) != 0);
    counts[RECORD_DEPLOYMENT] += job->deployment_revision != 0;
    counts[RECORD_ASSIGNMENT] += job->n_allocs;
    for (enum run_stage stage = 0; stage < N_RUN_STAGES; stage++) {
        for (const struct run *run = job_runs(job, stage).first; run; run = run->next) {
            counts[RECORD_RUN]++;
            counts[RECORD_TEXT] += run->record->payload_key && stage <= RUNS_BEGUN;
            counts[RECORD_DEPLOYMENT] += run->work && run->work->deployment_revision != 0;
            counts[RECORD_ASSIGNMENT] += run->work ? run->work->n_allocs : 0;
        }
    }
}

void check_leftovers(struct world *world)
{
    static const enum record_kind kinds[] = {RECORD_TEXT, RECORD_SPEC,       RECORD_INTENT,
                                             RECORD_RUN,  RECORD_DEPLOYMENT, RECORD_ASSIGNMENT};
    size_t counts[N_RECORD_KINDS] = {0};

    for (const struct job *job = world->model->jobs; job; job = job->hh.next)
        job_count_records(job, counts);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (store_count(world, kinds[i]) != counts[kinds[i]])
            world_fail(world, "the store has %zu records of kind %s, and %zu are in use",
                       store_count(world, kinds[i]), record_kind_name(kinds[i]), counts[kinds[i]]);
}

static uint64_t text_digest(const char *text)
{
    uint64_t digest = 0;

    for (; *text; text++)
        digest = digest * 1000003 + (unsigned char)*text;
    return digest;
}

static uint64_t job_digest(const struct model *model, const struct job *job, int64_t now_ms)
{
    SCOPED_ARENA arena = {0};
    SCOPED_TEXT out = {0};

    text_printf(&out, "%s %zu %zu %" PRId64, job->id, job->n_allocs, job->services.n_items,
                job->runs ? job->runs->payload_bytes : 0);
    if (job_spec(job) && !job->intent->removed_at_ms) {
        struct health health = job_health(&arena, model, job, now_ms);

        text_printf(&out, " %s %s", health_word_name(health.word), health.headline);
    }
    for (enum run_stage stage = 0; stage < N_RUN_STAGES; stage++)
        for (const struct run *run = job_runs(job, stage).first; run; run = run->next)
            text_printf(&out, " %s %s %zu", run->key, run_word(run),
                        run->work ? run->work->n_allocs + 1 : 0);
    return text_digest(out.data);
}

/* A sum, because the order of the jobs is not kept. */
uint64_t model_digest(const struct model *model, int64_t now_ms)
{
    SCOPED_ARENA arena = {0};
    size_t n_services = 0;
    const char **services = service_names(model, &arena, &n_services);
    uint64_t digest = HASH_COUNT(model->works) + HASH_COUNT(model->allocs);

    for (size_t i = 0; i < n_services; i++)
        digest += text_digest(services[i]);
    for (const struct job *job = model->jobs; job; job = job->hh.next)
        digest += job_digest(model, job, now_ms);
    for (const struct node *node = model->nodes; node; node = node->hh.next)
        digest += text_digest(arena_printf(&arena, "%s %d %" PRId64 " %" PRId64 " %" PRId64,
                                           node->name, node_state(node), node->used.memory_mb,
                                           node->leaving.memory_mb, node->reserved.memory_mb));
    return digest;
}
