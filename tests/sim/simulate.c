/* simulate [FIRST_SEED [N_SEEDS]]: random histories, each from its seed alone.
 *
 * A history is a storm of writes and faults, and then a calm in which every job must converge. The
 * seeds that 3 divides add periodic and parameterized jobs, dependencies and a clock that jumps.
 * The first seed that fails prints its trace; `simulate SEED` prints that seed's trace in any case.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sim/world.h"

#define N_JOBS 4
#define STORM_STEPS 60
#define CALM_ROUNDS 90 /* Minutes. A gradual sysbatch run may take three on each node. */

struct storm {
    struct world *world;
    struct random random; /* Apart from the world's, so that the draws do not depend on the core. */
    struct arena arena;
    const char *types[N_JOBS];
    const char *specs[N_JOBS]; /* The settings of each job's latest spec. */
    int n_builds;
    bool has_runs;
    enum launcher { LAUNCHES_NOTHING, LAUNCHES_BY_CRON, LAUNCHES_BY_DISPATCH } launchers[N_JOBS];
    int n_names; /* Runs are called r0, r1 and so on. */
};

static int draw(struct storm *storm, int limit)
{
    return (int)random_below(&storm->random, (uint64_t)limit);
}

#define PICK(storm, ...) \
    ((const char *[]){__VA_ARGS__})[draw(storm, COUNT_OF(((const char *[]){__VA_ARGS__})))]

__attribute__((format(printf, 2, 3))) static void storm_say(struct storm *storm, const char *format,
                                                            ...)
{
    va_list arguments;

    va_start(arguments, format);
    script_run(storm->world, arena_vprintf(&storm->arena, format, arguments));
    va_end(arguments);
}

/* ---- Specs ---- */

static void setting_draw(struct storm *storm, struct text *out, int one_in, const char *key,
                         const char *value)
{
    if (draw(storm, one_in) == 0)
        text_printf(out, " %s=%s", key, value);
}

static void service_draw(struct storm *storm, struct text *out, bool is_system)
{
    text_puts(out, PICK(storm, " healthy_deadline=30s progress_deadline=1m",
                        " healthy_deadline=20s progress_deadline=0s", ""));
    setting_draw(storm, out, 2, "parallel", PICK(storm, "1", "2", "3"));
    setting_draw(storm, out, 3, "auto_revert", "true");
    setting_draw(storm, out, 10, "on_scale", "reject");
    if (draw(storm, 2) == 0) {
        text_printf(out, " canary=%s", is_system ? "40" : PICK(storm, "1", "2", "5"));
        setting_draw(storm, out, 3, "auto_promote", "true");
    }
    if (!is_system)
        setting_draw(storm, out, 4, "migrate", "2");
}

static void batch_draw(struct storm *storm, struct text *out)
{
    if (draw(storm, 2) == 0) {
        text_printf(out, " parallel=%d", 1 + draw(storm, 2));
        setting_draw(storm, out, 2, "stagger", "5s");
    }
    setting_draw(storm, out, 2, "work", PICK(storm, "1s", "40s", "3m"));
    setting_draw(storm, out, 5, "on_new_version", "supersede");
}

static const char *spec_draw(struct storm *storm, const char *type)
{
    SCOPED_TEXT out = {0};
    bool is_per_node = strncmp(type, "sys", 3) == 0;

    text_printf(&out, "type=%s build=%d", type, storm->n_builds++);
    if (strstr(type, "batch"))
        batch_draw(storm, &out);
    else
        service_draw(storm, &out, is_per_node);
    if (!is_per_node) {
        setting_draw(storm, &out, 1, "count", PICK(storm, "1", "2", "3", "4", "5"));
        setting_draw(storm, &out, 5, "attempts", PICK(storm, "0", "1"));
        setting_draw(storm, &out, 6, "spread", "rack");
        setting_draw(storm, &out, 6, "hosts", "true");
    }
    setting_draw(storm, &out, 5, "mode", PICK(storm, "crash", "crash", "sick"));
    setting_draw(storm, &out, 2, "memory", PICK(storm, "200", "300"));
    setting_draw(storm, &out, is_per_node ? 1 : 3, "priority",
                 is_per_node ? "90" : PICK(storm, "20", "70"));
    setting_draw(storm, &out, 3, "on_pause", PICK(storm, "stop", "freeze", "finish"));
    setting_draw(storm, &out, 8, "rack", PICK(storm, "r1", "r2"));
    setting_draw(storm, &out, 12, "per_rack", "3");
    setting_draw(storm, &out, 5, draw(storm, 5) ? "port" : "shared_port",
                 PICK(storm, "80", "80", "20000"));
    setting_draw(storm, &out, 6, "dynamic", "2");
    setting_draw(storm, &out, 4, "service", PICK(storm, "s0", "s1"));
    setting_draw(storm, &out, 6, "groups", PICK(storm, "gh", "h"));
    return arena_strdup(&storm->arena, out.data);
}

static const char *launcher_draw(struct storm *storm, int job)
{
    SCOPED_TEXT out = {0};

    if (storm->launchers[job] == LAUNCHES_BY_CRON) {
        text_printf(&out, " cron=%s", PICK(storm, "*_*_*_*_*", "*/30_*_*_*_*_*_*", "*/3_*_*_*_*"));
        setting_draw(storm, &out, 2, "alone", "true");
        setting_draw(storm, &out, 3, "catch_up", "skip");
        setting_draw(storm, &out, 12, "enabled", "false");
    } else if (storm->launchers[job] == LAUNCHES_BY_DISPATCH) {
        text_printf(&out, " payload=%s", PICK(storm, "optional", "optional", "required"));
        setting_draw(storm, &out, 1, "concurrent", PICK(storm, "0", "1", "1", "2", "3"));
    }
    if (storm->launchers[job])
        text_puts(&out, " on_new_version=wait");
    if (draw(storm, 3) == 0)
        text_printf(&out, " %s=j%d", PICK(storm, "needs", "needs", "after"),
                    (job + 1 + draw(storm, N_JOBS - 1)) % N_JOBS);
    return arena_strdup(&storm->arena, text_string(&out));
}

/* ---- The storm ---- */

static void node_add(struct storm *storm, const char *memory)
{
    int index = (int)storm->world->n_machines;

    storm_say(storm, "node n%d memory=%s rack=r%d", index, memory, 1 + index % 2);
}

static void node_disturb(struct storm *storm)
{
    const struct machine *machine =
        &storm->world->machines[draw(storm, (int)storm->world->n_machines)];

    if (machine->is_destroyed)
        storm_say(storm, "? rmnode %s", machine->facts.name);
    else if (machine->is_cut_off)
        storm_say(storm, "revive %s", machine->facts.name);
    else if (draw(storm, 6) == 0)
        storm_say(storm, "? %s %s %s", draw(storm, 2) ? "drain" : "rack", machine->facts.name,
                  PICK(storm, "deadline=30s", "r1", "r2"));
    else
        storm_say(storm, "? %s %s",
                  PICK(storm, "cordon", "uncordon", "uncordon", "drain", "undrain", "undrain",
                       "silence", "destroy"),
                  machine->facts.name);
}

static void alloc_disturb(struct storm *storm, int job)
{
    const char *slot = strncmp(storm->types[job], "sys", 3) == 0
                           ? arena_printf(&storm->arena, "g.n%d", draw(storm, 4))
                           : arena_printf(&storm->arena, "g.%d", draw(storm, 3));

    if (draw(storm, 3) == 0)
        storm_say(storm, "? alloc j%d %s %s", job, slot,
                  PICK(storm, "stop", "restart", "signal HUP"));
    else
        storm_say(storm, "? %s j%d %s", PICK(storm, "crash", "crash", "stumble", "ail"), job, slot);
}

static void job_deploy(struct storm *storm, int job)
{
    if (storm->specs[job] && draw(storm, 4) == 0)
        storm->specs[job] = arena_printf(&storm->arena, "%s kill_timeout=%ds", storm->specs[job],
                                         1 + draw(storm, 9));
    else
        storm->specs[job] = spec_draw(storm, storm->types[job]);
    storm_say(storm, "? spec j%d %s%s", job, storm->specs[job],
              storm->has_runs ? launcher_draw(storm, job) : "");
}

static void run_order(struct storm *storm, int job)
{
    int name = draw(storm, 4) == 0 ? draw(storm, storm->n_names + 1) : storm->n_names++;

    if (storm->launchers[job] == LAUNCHES_BY_DISPATCH)
        storm_say(storm, "? ctl j%d dispatch r%d%s", job, name, PICK(storm, "", " --payload p"));
    else if (draw(storm, 2) == 0)
        storm_say(storm, "? ctl j%d launch r%d", job, name);
    else
        storm_say(storm, "? ctl j%d launch", job);
}

static void run_cancel_one(struct storm *storm, int index)
{
    const struct job *job =
        model_job(storm->world->model, arena_printf(&storm->arena, "j%d", index));
    struct run_line line =
        job ? job_runs(job, draw(storm, 2) ? RUNS_BEGUN : RUNS_QUEUED) : (struct run_line){0};
    const struct run *run = draw(storm, 2) ? line.first : line.last;

    if (run)
        storm_say(storm, "? cancel j%d %s", index, run->record->name);
}

static void runs_disturb(struct storm *storm, int job)
{
    int dice = draw(storm, 100);

    if (dice < 60)
        for (int n = 1 + draw(storm, 3); n > 0 && storm->launchers[job]; n--)
            run_order(storm, job);
    else if (dice < 76)
        run_cancel_one(storm, job);
    else if (dice < 82)
        storm_say(storm, "? secret j%d %s", job, PICK(storm, "", "a", "b"));
    else if (dice < 88)
        storm_say(storm, "? chown j%d %s", job, PICK(storm, "0", "1000"));
    else if (dice < 95)
        storm_say(storm, "%s %s", PICK(storm, "clock", "boot"),
                  PICK(storm, "40s", "90s", "90s", "1h", "200h"));
    else
        storm_say(storm, "clock -%ds", 1 + draw(storm, 200));
}

static void storm_step(struct storm *storm)
{
    int job = draw(storm, N_JOBS);
    int dice = draw(storm, 100);

    if (storm->has_runs && draw(storm, 2) == 0)
        runs_disturb(storm, draw(storm, N_JOBS));
    if (dice < 20)
        job_deploy(storm, job);
    else if (dice < 27)
        storm_say(storm, "files j%d %s", job, PICK(storm, "good", "good", "bad"));
    else if (dice < 38)
        storm_say(storm, "? count j%d %d group=g", job, draw(storm, draw(storm, 2) ? 7 : 2));
    else if (dice < 50)
        storm_say(storm, "? %s j%d", PICK(storm, "pause", "resume", "resume"), job);
    else if (dice < 65)
        storm_say(storm, "? ctl j%d %s", job,
                  PICK(storm, "promote", "promote", "promote", "fail", "retry", "retry", "revert 0",
                       "revert 1", "restart", "signal HUP", "rerun", "supersede"));
    else if (dice < 76)
        alloc_disturb(storm, job);
    else if (dice < 88)
        node_disturb(storm);
    else if (dice < 92)
        node_add(storm, PICK(storm, "400", "700", "1500"));
    else if (dice < 96)
        storm_say(storm, "? %s j%d", PICK(storm, "remove", "restore", "restore"), job);
    else
        storm_say(storm, "failover");
    storm_say(storm, "run %s", PICK(storm, "0s", "3ms", "1s", "5s", "12s", "12s", "45s"));
}

/* ---- The calm ---- */

static void nodes_mend(struct storm *storm)
{
    storm_say(storm, "run 2s; set flaky 0; run 2s");
    for (size_t i = 0; i < storm->world->n_machines; i++) {
        const char *name = storm->world->machines[i].facts.name;

        if (storm->world->machines[i].is_destroyed)
            storm_say(storm, "? rmnode %s", name);
        else
            storm_say(storm, "revive %s; ? uncordon %s; ? undrain %s", name, name, name);
    }
    node_add(storm, "20000");
    node_add(storm, "20000");
}

/* What an operator would do. True once the job has arrived. */
static bool job_nudge(struct storm *storm, int index)
{
    const struct model *model = storm->world->model;
    const struct job *job = model_job(model, arena_printf(&storm->arena, "j%d", index));
    enum health_word word = job_health(&storm->arena, model, job, storm->world->now_ms).word;

    if (word == HEALTH_WAITING)
        storm_say(storm, "? ctl j%d supersede", index);
    if (word == HEALTH_DEGRADED && storm->launchers[index] == LAUNCHES_BY_DISPATCH)
        storm_say(storm, "ctl j%d dispatch r%d", index, ++storm->n_names);
    for (const struct run *run = job_runs(job, RUNS_BEGUN).first; run; run = run->next) {
        /* It has begun with a version that may never fit. */
        if (run_blocked_reason(run) && !run->record->is_canceled &&
            run->record->version != job->intent->goal.version) {
            storm_say(storm, "? cancel j%d %s", index, run->record->name);
            return job_nudge(storm, index);
        }
    }
    return word == HEALTH_HEALTHY || word == HEALTH_COMPLETE;
}

static void calm_deploy(struct storm *storm, int job, bool is_enabled)
{
    static const char *const settings[] = {
        [LAUNCHES_NOTHING] = "",
        [LAUNCHES_BY_CRON] = " work=1s cron=*/2_*_*_*_* enabled=",
        [LAUNCHES_BY_DISPATCH] = " work=1s concurrent=3",
    };

    /* A job for every node may need room that the old version of its dependent holds. */
    bool has_dependency =
        storm->has_runs && job % 2 && strncmp(storm->types[job - 1], "sys", 3) != 0;

    storm_say(storm, "spec j%d type=%s memory=20 priority=100 build=calm%s%s%s; ? resume j%d", job,
              storm->types[job], settings[storm->launchers[job]],
              storm->launchers[job] != LAUNCHES_BY_CRON ? ""
              : is_enabled                              ? "true"
                                                        : "false",
              has_dependency ? arena_printf(&storm->arena, " needs=j%d", job - 1) : "", job);
}

/* With room for all and a good spec, nothing may stay stuck, and nothing may keep changing. */
static void calm_run(struct storm *storm)
{
    struct world *world = storm->world;
    int n_arrived = 0;

    nodes_mend(storm);
    if (world->now_ms < world->set_back_from_ms)
        storm_say(storm, "clock %" PRId64 "ms", world->set_back_from_ms - world->now_ms);
    for (int job = 0; job < N_JOBS; job++) {
        storm_say(storm, "files j%d good", job);
        calm_deploy(storm, job, true);
        if (storm->launchers[job])
            storm_say(storm, "count j%d 1", job);
    }
    for (int round = 0; round < CALM_ROUNDS && n_arrived < N_JOBS && !world->failure; round++) {
        if (round == 0)
            storm_say(storm, "run 15s; files j%d good", draw(storm, N_JOBS));
        storm_say(storm, "run 1m");
        n_arrived = 0;
        for (int job = 0; job < N_JOBS; job++)
            n_arrived += job_nudge(storm, job);
    }
    if (n_arrived < N_JOBS)
        world_fail(world, "the jobs do not converge");
    for (int job = 0; job < N_JOBS; job++)
        if (storm->launchers[job] == LAUNCHES_BY_CRON)
            calm_deploy(storm, job, false);

    int64_t revision = world->revision;
    storm_say(storm, "failover; run 24h");
    if (world->revision != revision)
        world_fail(world, "the plan does not stay empty");
}

static void purge_run(struct storm *storm)
{
    for (int job = 0; job < N_JOBS; job++)
        storm_say(storm, "remove j%d", job);
    storm_say(storm, "run 169h");
    check_leftovers(storm->world);
    if (storm->world->model->jobs)
        world_fail(storm->world, "a removed job is never purged");
}

static void statuses_print(const struct world *world, struct arena *arena)
{
    for (const struct job *job = world->model->jobs; job; job = job->hh.next) {
        if (job->intent->removed_at_ms)
            continue;

        struct health health = job_health(arena, world->model, job, world->now_ms);
        printf("%s: %s: %s\n", job->intent->name, health_word_name(health.word), health.headline);
        for (size_t i = 0; i < health.n_notes; i++)
            printf("    %s\n", health.notes[i]);
    }
}

static bool seed_run(uint64_t seed, bool is_verbose)
{
    struct storm storm = {.world = world_new(seed), .random = {~seed}, .has_runs = seed % 3 == 0};

    if (seed % 4 == 0)
        laggard_open(storm.world, seed, seed % 8 == 0 ? 40 : 400);
    storm_say(&storm, "set preempt_all %d", draw(&storm, 2));
    storm_say(&storm, "set plan_size %s", PICK(&storm, "96", "96", "7"));
    for (int n_nodes = 2 + draw(&storm, 4); n_nodes > 0; n_nodes--)
        node_add(&storm, PICK(&storm, "400", "700", "1500"));
    storm_say(&storm, "set flaky %d", draw(&storm, 3) > 0);
    for (int job = 0; job < N_JOBS; job++) {
        storm.types[job] =
            PICK(&storm, "service", "service", "service", "batch", "batch", "system", "sysbatch");
        if (storm.has_runs && draw(&storm, 5) < 3) {
            storm.types[job] = PICK(&storm, "batch", "batch", "batch", "sysbatch");
            storm.launchers[job] = draw(&storm, 2) ? LAUNCHES_BY_CRON : LAUNCHES_BY_DISPATCH;
        }
        job_deploy(&storm, job);
    }
    storm_say(&storm, "run 20s");
    for (int step = 0; step < STORM_STEPS && !storm.world->failure; step++)
        storm_step(&storm);
    if (!storm.world->failure)
        calm_run(&storm);
    if (!storm.world->failure && storm.has_runs)
        purge_run(&storm);

    bool has_passed = !storm.world->failure;
    if (!has_passed || is_verbose) {
        printf("%s", text_string(&storm.world->trace));
        statuses_print(storm.world, &storm.arena);
    }
    if (!has_passed)
        printf("seed %" PRIu64 " fails: %s\n", seed, storm.world->failure);
    world_free(storm.world);
    arena_release(&storm.arena);
    return has_passed;
}

int main(int argc, char **argv)
{
    uint64_t first = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : argc > 1 ? 1 : 1000;

    for (uint64_t seed = first; seed < first + count; seed++)
        if (!seed_run(seed, argc == 2))
            return EXIT_FAILURE;
    printf("seeds %" PRIu64 " to %" PRIu64 " pass\n", first, first + count - 1);
    return EXIT_SUCCESS;
}
