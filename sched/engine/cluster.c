/* This daemon's part in a cluster: its presence, the lead, and as the leader, the roll of nodes. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sched/base/times.h"
#include "sched/core/membership.h"
#include "sched/engine/internal.h"

/* A stall of etcd's disk ends healthy leases, and a daemon that is restarted is gone for a moment.
 * Either is back within this time, and then nothing has happened. */
#define ABSENCE_GRACE_MS (3 * SECOND_MS)

#define SILENCED_PER_COMMIT 32

struct absence {
    const char *node;
    int64_t due_at_ms;
};

int cluster_open(struct engine *engine, struct error *err)
{
    struct stat folder;

    if (fstat(engine->lock_fd, &folder) < 0)
        return error_from_errno(err, "cannot use the state folder %s", engine->state_dir);
    engine->cluster.self = (struct presence){
        .name = engine->node.name,
        .node_id = engine->node.id,
        .place = arena_printf(&engine->arena, "%s %ju:%ju %s", host_boot_id(),
                              (uintmax_t)folder.st_dev, (uintmax_t)folder.st_ino, engine->node.id),
        .session = random_uuid(&engine->random, &engine->arena),
    };
    return member_check(engine->model, &engine->cluster.self, !engine->runs_no_tasks, err);
}

bool engine_leads(const struct engine *engine)
{
    return !engine_is_clustered(engine) || member_leads(engine->model, &engine->cluster.self);
}

bool engine_is_present(const struct engine *engine)
{
    return !engine_is_clustered(engine) || member_is_present(engine->model, &engine->cluster.self);
}

/* ---- The roll ---- */

static int64_t absence_due_at_ms(const struct cluster *cluster, const char *node)
{
    for (size_t i = 0; i < cluster->n_absences; i++)
        if (strcmp(cluster->absences[i].node, node) == 0)
            return cluster->absences[i].due_at_ms;
    return host_monotonic_ms() + ABSENCE_GRACE_MS;
}

static void roll_call(struct engine *engine)
{
    struct cluster *cluster = &engine->cluster;
    struct arena arena = {0};
    struct absence *absences = NULL;
    size_t n_absences = 0;

    for (const struct node *node = engine->model->nodes; cluster->leads && node;
         node = node->hh.next)
        if (node_is_absent(engine->model, node))
            *ARENA_PUSH(&arena, absences, n_absences) = (struct absence){
                arena_strdup(&arena, node->name), absence_due_at_ms(cluster, node->name)};
    arena_release(&cluster->arena);
    cluster->arena = arena;
    cluster->absences = absences;
    cluster->n_absences = n_absences;
}

int64_t cluster_wake_at_ms(const struct engine *engine)
{
    int64_t wake_at_ms = TIME_NEVER;

    for (size_t i = 0; i < engine->cluster.n_absences; i++)
        wake_at_ms = time_min(wake_at_ms, engine->cluster.absences[i].due_at_ms);
    return wake_at_ms;
}

void cluster_silence_send(struct engine *engine)
{
    const struct cluster *cluster = &engine->cluster;
    int64_t now_ms = host_monotonic_ms();
    size_t n_silenced = 0;

    if (cluster_wake_at_ms(engine) > now_ms || flight_is_out(engine, CARGO_PLAN))
        return;

    struct flight *flight = flight_new(engine, CARGO_PLAN);
    for (size_t i = 0; i < cluster->n_absences && n_silenced < SILENCED_PER_COMMIT; i++) {
        if (cluster->absences[i].due_at_ms > now_ms)
            continue;
        node_silence(engine->model, model_node(engine->model, cluster->absences[i].node),
                     &flight->changes);
        n_silenced++;
    }
    flight_send_if_any(flight);
}

/* ---- What happens to it ---- */

/* Nobody was able to act before now, so what has become due meanwhile is not held against anyone.
 */
static void lead_begin(struct engine *engine)
{
    const struct model *model = engine->model;

    engine->options.leader_since_ms = engine_now_ms();
    engine->cluster.n_absences = 0;
    for (const struct job *job = model->jobs; job; job = job->hh.next)
        agenda_mark(model->agenda, job);
    for (const struct job *work = model->works; work; work = work->hh.next)
        agenda_mark(model->agenda, work);
}

void cluster_notice(struct engine *engine)
{
    struct cluster *cluster = &engine->cluster;
    bool leads = engine_leads(engine);
    struct error err;

    /* Another can have the name only once all allocs here were given up, or are its own. */
    if (member_check(engine->model, &cluster->self, !engine->runs_no_tasks, &err) < 0) {
        cluster->is_displaced = true;
        engine_fail(engine, &err);
    }
    if (leads && !cluster->leads)
        lead_begin(engine);
    cluster->leads = leads;
    engine->has_node_news = true;
    roll_call(engine);
}

void cluster_on_touch(void *context, enum store_touch touch, const struct error *fault)
{
    struct engine *engine = context;

    if (fault)
        store_note_fault(engine, fault, touch != engine->cluster.touch);
    else
        store_note_working(engine);
    engine->cluster.touch = touch;
    if (!fault && engine->cluster.leads) {
        lead_begin(engine);
        roll_call(engine);
    }
    engine_wake(engine);
}
