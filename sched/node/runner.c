#include "sched/node/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "http/transfers.h"
#include "sched/base/fault_point.h"
#include "sched/base/times.h"
#include "sched/node/alloc_run.h"
#include "sched/node/allocs_folder.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "sched/node/remover.h"

#define STARTS_PER_TURN_NS (2 * NS_PER_MS)
#define PROBE_LIMIT_MS (30 * SECOND_MS)

enum queue { QUEUE_DUE, QUEUE_NEWS, QUEUE_TAKEN, QUEUE_WATCHING, N_QUEUES };

/* An entry's place in one queue. */
struct place {
    struct entry *entry; /* NULL while it is not in that queue. */
    struct place *prev, *next;
};

struct entry {
    char *id;
    struct runner *runner;
    struct alloc_run *run; /* NULL before it is wanted and once it is over; its files stay. */
    bool is_over;
    struct place places[N_QUEUES];
    UT_hash_handle hh;
};

struct runner {
    uv_idle_t starter;
    struct runner_config config;
    struct run_host host;
    struct remover *remover;
    struct remover *scrubber;
    struct entry *entries;
    struct place *queues[N_QUEUES];
    void (*on_halted)(void *context);
    void *halt_context;
};

/* Returns whether that has changed anything. */
static bool queue_set(struct entry *entry, enum queue queue, bool is_member)
{
    struct place *place = &entry->places[queue];

    if (is_member == (place->entry != NULL))
        return false;
    if (is_member)
        DL_APPEND(entry->runner->queues[queue], place);
    else
        DL_DELETE(entry->runner->queues[queue], place);
    place->entry = is_member ? entry : NULL;
    return true;
}

/* Takes out the first; NULL if there is none. */
static struct entry *queue_pop(struct runner *runner, enum queue queue)
{
    struct entry *entry = runner->queues[queue] ? runner->queues[queue]->entry : NULL;

    if (entry)
        queue_set(entry, queue, false);
    return entry;
}

static bool halt_is_done(const struct runner *runner)
{
    return runner->on_halted && runner->host.n_attempts == 0 && remover_is_idle(runner->remover);
}

/* Starts are spread over turns of the loop, so that the mount keeps answering. */
static void on_turn(uv_idle_t *handle)
{
    struct runner *runner = handle->data;
    uint64_t until_ns = uv_hrtime() + STARTS_PER_TURN_NS;
    struct entry *entry = NULL;

    while (uv_hrtime() < until_ns && (entry = queue_pop(runner, QUEUE_DUE)))
        if (!runner->host.is_halting)
            alloc_run_start(entry->run);
    if (!runner->queues[QUEUE_DUE])
        uv_idle_stop(handle);
    if (halt_is_done(runner)) {
        void (*done)(void *context) = runner->on_halted;

        runner->on_halted = NULL;
        done(runner->halt_context);
    }
}

static void turn_request(void *context)
{
    struct runner *runner = context;

    if (runner->queues[QUEUE_DUE] || halt_is_done(runner))
        uv_idle_start(&runner->starter, on_turn);
}

static void on_change(void *owner)
{
    struct entry *entry = owner;
    struct runner *runner = entry->runner;

    queue_set(entry, QUEUE_DUE, alloc_run_is_due(entry->run));
    queue_set(entry, QUEUE_WATCHING, alloc_run_watches_services(entry->run));
    turn_request(runner);
    if (alloc_run_has_report(entry->run) && queue_set(entry, QUEUE_NEWS, true))
        runner->config.on_reports(runner->config.context);
}

int runner_open(uv_loop_t *loop, const struct runner_config *config, struct runner **runner,
                struct error *err)
{
    SCOPED_ARENA arena = {0};
    const char *folder = layout_allocs(&arena, config->state_dir);
    struct spawner *spawner = NULL;

    if (host_boot_id()[0] == '\0')
        return error_set(err, ENOENT, "cannot read the boot id: tasks need /proc to be mounted");

    int rc = allocs_folder_make(config->state_dir, err);
    if (rc == 0)
        rc = spawner_open(loop, config->shim_path, &spawner, err);
    if (rc < 0)
        return rc;

    struct runner *opened = heap_alloc(1, sizeof *opened);
    opened->config = *config;
    opened->host = (struct run_host){.loop = loop,
                                     .spawner = spawner,
                                     .model = config->model,
                                     .state_dir = heap_strdup(config->state_dir),
                                     .setting = config->setting,
                                     .random = {host_entropy()},
                                     .on_change = on_change};
    opened->remover = remover_open(loop, spawner, "remove", folder, turn_request, opened);
    opened->scrubber = remover_open(loop, spawner, "scrub", folder, turn_request, opened);
    uv_idle_init(loop, &opened->starter);
    opened->starter.data = opened;
    *runner = opened;
    return 0;
}

static void entry_release_run(struct entry *entry, bool kills)
{
    for (enum queue queue = 0; queue < N_QUEUES; queue++)
        queue_set(entry, queue, false);
    if (entry->run)
        alloc_run_close(entry->run, kills);
    entry->run = NULL;
}

static void entry_free(struct entry *entry, bool kills)
{
    entry_release_run(entry, kills);
    free(entry->id);
    free(entry);
}

static void runner_free(uv_handle_t *handle)
{
    struct runner *runner = handle->data;

    free((char *)runner->host.state_dir);
    free(runner);
}

void runner_close(struct runner *runner)
{
    struct entry *entry = runner->entries;

    HASH_CLEAR(hh, runner->entries);
    for (struct entry *next = NULL; entry; entry = next) {
        next = entry->hh.next;
        entry_free(entry, false);
    }
    remover_close(runner->remover);
    remover_close(runner->scrubber);
    if (runner->host.transfers)
        transfers_close(runner->host.transfers);
    spawner_close(runner->host.spawner);
    uv_close((uv_handle_t *)&runner->starter, runner_free);
}

static struct entry *entry_find(const struct runner *runner, const char *alloc_id)
{
    struct entry *entry = NULL;

    HASH_FIND_STR(runner->entries, alloc_id, entry);
    return entry;
}

void runner_sync(struct runner *runner, const struct alloc *alloc)
{
    struct entry *entry = entry_find(runner, alloc->want->id);

    if (!entry) {
        entry = heap_alloc(1, sizeof *entry);
        *entry = (struct entry){.id = heap_strdup(alloc->want->id),
                                .runner = runner,
                                .is_over = report_is_final(alloc->seen)};
        HASH_ADD_KEYPTR(hh, runner->entries, entry->id, strlen(entry->id), entry);
        /* An earlier daemon may have ended before its scrub, or a power loss undone that. */
        if (entry->is_over)
            remover_add(runner->scrubber, entry->id);
    }
    if (entry->is_over || alloc->want->desire == DESIRE_RESERVE || runner->host.is_halting)
        return;
    if (!entry->run)
        entry->run = alloc_run_open(&runner->host, alloc, entry);
    alloc_run_step(entry->run, alloc);
}

bool runner_has_begun(const struct runner *runner, const char *alloc_id)
{
    const struct entry *entry = entry_find(runner, alloc_id);

    return entry && (entry->run || entry->is_over);
}

void runner_note_services(struct runner *runner)
{
    struct place *place = NULL;
    struct place *next = NULL;

    DL_FOREACH_SAFE (runner->queues[QUEUE_WATCHING], place, next)
        alloc_run_step(place->entry->run, model_alloc(runner->host.model, place->entry->id));
}

void runner_forget(struct runner *runner, const char *alloc_id)
{
    struct entry *entry = entry_find(runner, alloc_id);

    FAULT_POINT("alloc-forgotten");
    remover_add(runner->remover, alloc_id);
    if (!entry)
        return;
    HASH_DEL(runner->entries, entry);
    entry_free(entry, true);
}

void runner_sweep(struct runner *runner)
{
    SCOPED_ARENA arena = {0};
    size_t n_ids = 0;
    size_t n_unknown = 0;
    const char **ids =
        folder_names(&arena, AT_FDCWD, layout_allocs(&arena, runner->host.state_dir), &n_ids);

    for (size_t i = 0; i < n_ids; i++)
        if (!entry_find(runner, ids[i])) {
            remover_add(runner->remover, ids[i]);
            n_unknown++;
        }
    if (n_unknown > 0)
        (void)fprintf(stderr,
                      "jobfs: removing %zu alloc%s that the store does not know, with any "
                      "processes and logs\n",
                      n_unknown, n_unknown == 1 ? "" : "s");
}

size_t runner_take_reports(struct runner *runner, struct arena *arena, size_t limit,
                           const struct report **reports)
{
    struct report *taken = NULL;
    size_t count = 0;

    for (struct entry *entry = NULL; count < limit && (entry = queue_pop(runner, QUEUE_NEWS));) {
        *ARENA_PUSH(arena, taken, count) = alloc_run_take_report(entry->run, arena);
        queue_set(entry, QUEUE_TAKEN, true);
    }
    *reports = taken;
    return count;
}

void runner_settle(struct runner *runner, bool committed)
{
    for (struct entry *entry = NULL; (entry = queue_pop(runner, QUEUE_TAKEN));) {
        entry->is_over = alloc_run_settle(entry->run, committed);
        if (entry->is_over && alloc_run_was_supplied(entry->run))
            remover_add(runner->scrubber, entry->id);
        if (entry->is_over)
            entry_release_run(entry, false);
        else
            queue_set(entry, QUEUE_NEWS, alloc_run_has_report(entry->run));
    }
    if (runner->queues[QUEUE_NEWS])
        runner->config.on_reports(runner->config.context);
}

struct errand *runner_probe_docker(struct runner *runner, answer_fn *done, void *context)
{
    const struct run_host *host = &runner->host;
    const struct errand_config config = {
        host->loop,   host->spawner,     PROGRAM_DOCKER, "probe", .limit_ms = PROBE_LIMIT_MS,
        .done = done, .context = context};

    return errand_start(&config, &(struct launch){.alloc_folder = "",
                                                  .task = "",
                                                  .owner = "",
                                                  .command = "",
                                                  .docker_host = host->setting.docker_host});
}

size_t runner_count_tasks(const struct runner *runner)
{
    return runner->host.n_attempts;
}

void runner_halt(struct runner *runner, void (*done)(void *context), void *context)
{
    runner->host.is_halting = true;
    runner->on_halted = done;
    runner->halt_context = context;
    for (struct entry *entry = runner->entries; entry; entry = entry->hh.next)
        if (entry->run)
            alloc_run_halt(entry->run);
    turn_request(runner);
}
