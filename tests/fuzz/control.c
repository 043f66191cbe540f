/* Any bytes written to each control file, on a small simulated cluster. A refusal changes nothing
 * but `error` and `events`, every record can be stored, and what is accepted breaks no invariant.
 */
#include <string.h>

#include "sched/core/record.h"
#include "tests/fuzz/fuzz.h"
#include "tests/sim/world.h"

/* A service with a canary, a batch run behind another, a job that was removed, a schedule, and a
 * queue. */
static const char scene[] =
    "node a; node b; spec web count=2 max=6; spec report type=batch work=1h; spec old; run 20s;"
    "spec web count=2 max=6 canary=1 build=2; spec report type=batch build=2; remove old; run 20s;"
    "spec cron type=batch cron=@daily; spec queue type=batch concurrent=1 optional=k; flood queue "
    "1";

static const struct target {
    struct command command;
    bool is_free_text; /* It accepts nearly anything, so following it up would take all the time. */
} targets[] = {
    {.command = {COMMAND_SCALE, .job = "web", .file = JOB_FILE_COUNT}},
    {.command = {COMMAND_JOB_VERB, .job = "web"}},
    {.command = {COMMAND_JOB_VERB, .job = "report"}},
    {.command = {COMMAND_JOB_VERB, .job = "cron"}},
    {.command = {COMMAND_JOB_VERB, .job = "queue"}},
    {.command = {COMMAND_RUN_VERB, .job = "queue", .run = "r0"}},
    {.command = {COMMAND_ALLOC_VERB, .job = "web"}},
    {.command = {COMMAND_REMOVED_VERB, .job = "old"}},
    {.command = {COMMAND_NODE_WRITE, .node = "a", .file = NODE_FILE_DRAIN}},
    {{COMMAND_PAUSE, .job = "web", .file = JOB_FILE_PAUSED}, true},
    {{COMMAND_NODE_WRITE, .node = "a", .key = "rack", .file = NODE_FILE_META}, true},
    {{COMMAND_NODE_WRITE, .node = "a", .file = NODE_FILE_CORDONED}, true},
};

static void world_check(const struct world *world)
{
    if (world->failure)
        fuzz_fail(__FILE__, __LINE__, text_string(&world->trace));
}

static struct world *scene_new(void)
{
    struct world *world = world_new(1);

    script_run(world, scene);
    world_check(world);
    return world;
}

static struct command command_of(const struct world *world, const struct target *target,
                                 struct bytes text)
{
    SCOPED_ARENA arena = {0};
    struct command command = target->command;

    command.text = text;
    command.caller.name = "root";
    command.has_payload = command_payload_file(&arena, text) != NULL;
    command.payload = command.has_payload ? text : bytes_of("");
    if (command.kind == COMMAND_ALLOC_VERB)
        command.alloc = model_job(world->model, command.job)->allocs->want->id;
    return command;
}

static void change_check(struct arena *arena, const struct change *change)
{
    void *decoded = NULL;
    struct error err;

    if (!change->record)
        return;

    const char *body = record_encode(arena, change->kind, change->record);
    REQUIRE(record_decode(arena, change->kind, body, &decoded, &err) == 0);
    REQUIRE(record_equal(change->kind, decoded, change->record));
}

static bool command_is_accepted(const struct world *world, const struct command *command)
{
    SCOPED_ARENA arena = {0};
    struct changes changes = {&arena, &(struct random){1}, .now_ms = world->now_ms};
    struct error err = {0};
    int rc = command_decide(world->model, command, &changes, &err);

    for (size_t i = 0; i < changes.n_items; i++) {
        enum record_kind kind = changes.items[i].kind;

        REQUIRE(rc == 0 || kind == RECORD_REFUSAL || kind == RECORD_EVENTS);
        change_check(&arena, &changes.items[i]);
    }
    REQUIRE(rc == 0 || (rc == -err.code && *err.message && !strchr(err.message, '\n')));
    REQUIRE(rc == 0 || bytes_are_utf8(bytes_of(err.message)));
    return rc == 0;
}

static void target_follow(const struct target *target, struct bytes text)
{
    struct world *world = scene_new();

    REQUIRE(world_command(world, command_of(world, target, text)) == 0);
    script_run(world, "run 1m; failover; run 1m");
    world_check(world);
    world_free(world);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct world *unchanging;
    struct bytes text = {(const char *)data, size};

    if (!unchanging)
        unchanging = scene_new();
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        struct command command = command_of(unchanging, &targets[i], text);

        if (command_is_accepted(unchanging, &command) && !targets[i].is_free_text)
            target_follow(&targets[i], text);
    }
    return 0;
}
