/* The lines that drive a world. The table at the end lists them, but for assertions.c's. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sched/spec/spec.h"
#include "tests/sim/script.h"

static struct words words_after(struct words words, size_t n_skipped)
{
    return n_skipped < words.count
               ? (struct words){words.items + n_skipped, words.count - n_skipped}
               : (struct words){0};
}

const char *words_join(struct arena *arena, struct words words)
{
    const char *text = "";

    for (size_t i = 0; i < words.count; i++)
        text = arena_printf(arena, "%s%s%s", text, i > 0 ? " " : "", words.items[i]);
    return text;
}

int64_t number_of(const char *text)
{
    return strtoll(text, NULL, 10);
}

/* ---- Operators ---- */

static int job_command(struct line *line, enum command_kind kind)
{
    return world_command(
        line->world,
        (struct command){.kind = kind, .job = line->subject, .text = bytes_of(line->text)});
}

static int do_mkdir(struct line *line)
{
    int code = job_command(line, COMMAND_CREATE);

    while (line->world->commits && !model_job(line->world->model, line->subject))
        store_land_next(line->world, true);
    return code;
}

static int do_spec(struct line *line)
{
    const char *text = blueprint_text(line->arena, line->subject, line->rest);
    struct spec_result parsed = spec_parse(line->arena, bytes_of(text), line->subject);

    if (parsed.verdict != SPEC_VALID) {
        world_fail(line->world, "the spec is not valid: %s", parsed.faults[0].message);
        return EINVAL;
    }
    if (!model_job(line->world->model, line->subject))
        do_mkdir(line);
    return world_command(line->world, (struct command){.kind = COMMAND_REGISTER,
                                                       .job = line->subject,
                                                       .text = bytes_of(text),
                                                       .spec = parsed.spec});
}

static int do_count(struct line *line)
{
    return world_command(line->world,
                         (struct command){.kind = COMMAND_SCALE,
                                          .job = line->subject,
                                          .group = setting_of(line->rest, "group", NULL),
                                          .text = bytes_of(line->rest.items[0])});
}

static int do_pause(struct line *line)
{
    return job_command(line, COMMAND_PAUSE);
}

static int do_resume(struct line *line)
{
    return world_command(
        line->world,
        (struct command){.kind = COMMAND_RESUME, .job = line->subject, .hold_ms = RESUME_HOLD_MS});
}

static int do_remove(struct line *line)
{
    return job_command(line, COMMAND_REMOVE);
}

static int do_restore(struct line *line)
{
    line->text = "restore";
    return job_command(line, COMMAND_REMOVED_VERB);
}

/* A payload file holds its own name. */
static int do_ctl(struct line *line)
{
    const char *file = command_payload_file(line->arena, bytes_of(line->text));

    return world_command(line->world, (struct command){.kind = COMMAND_JOB_VERB,
                                                       .job = line->subject,
                                                       .text = bytes_of(line->text),
                                                       .has_payload = file != NULL,
                                                       .payload = bytes_of(file ? file : "")});
}

static int do_flood(struct line *line)
{
    int code = 0;

    for (int64_t i = 0; i < number_of(line->rest.items[0]) && code == 0; i++) {
        line->text = arena_printf(line->arena, "dispatch r%d", (int)i);
        code = do_ctl(line);
        while (line->world->commits)
            store_land_next(line->world, true);
    }
    return code;
}

static int do_cancel(struct line *line)
{
    return world_command(line->world, (struct command){.kind = COMMAND_RUN_VERB,
                                                       .job = line->subject,
                                                       .run = line->text,
                                                       .text = bytes_of("cancel")});
}

static int do_secret(struct line *line)
{
    return world_command(line->world, (struct command){.kind = *line->text ? COMMAND_SECRET_WRITE
                                                                           : COMMAND_SECRET_UNLINK,
                                                       .job = line->subject,
                                                       .key = "key",
                                                       .text = bytes_of(line->text)});
}

static int do_chown(struct line *line)
{
    return world_command(line->world,
                         (struct command){.kind = COMMAND_SET_ATTRS,
                                          .job = line->subject,
                                          .attrs = {.uid = (uint32_t)number_of(line->text)},
                                          .attrs_mask = ATTRS_UID});
}

/* In a job with runs, the slot is that of the oldest under way. */
static const struct alloc *line_alloc(struct line *line)
{
    const struct job *job = model_job(line->world->model, line->subject);

    if (job && job_runs(job, RUNS_BEGUN).first)
        job = job_runs(job, RUNS_BEGUN).first->work;

    size_t n_links = 0;
    const struct slot_link *links = job ? job_slot_links(line->arena, job, &n_links) : NULL;

    for (size_t i = 0; i < n_links; i++)
        if (strcmp(links[i].name, line->rest.items[0]) == 0)
            return links[i].newest;
    return NULL;
}

static int do_alloc(struct line *line)
{
    const struct alloc *alloc = line_alloc(line);

    if (!alloc)
        return ENOENT;
    return world_command(
        line->world,
        (struct command){.kind = COMMAND_ALLOC_VERB,
                         .job = line->subject,
                         .alloc = alloc->want->id,
                         .text = bytes_of(words_join(line->arena, words_after(line->rest, 1)))});
}

static int do_node_file(struct line *line)
{
    bool is_undo = strncmp(line->verb, "un", 2) == 0;

    return world_command(
        line->world, (struct command){.kind = is_undo ? COMMAND_NODE_UNLINK : COMMAND_NODE_WRITE,
                                      .node = line->subject,
                                      .file = strstr(line->verb, "drain")    ? NODE_FILE_DRAIN
                                              : strstr(line->verb, "cordon") ? NODE_FILE_CORDONED
                                                                             : NODE_FILE_META,
                                      .key = "rack",
                                      .text = bytes_of(line->text)});
}

static int do_rmnode(struct line *line)
{
    return world_command(line->world,
                         (struct command){.kind = COMMAND_NODE_REMOVE, .node = line->subject});
}

/* ---- The world ---- */

/* With any of these settings it is a node of a cluster, which has answered for one owner and for
 * one task's user, or for neither. */
static struct node_users users_of(struct arena *arena, struct words settings)
{
    const char *has = setting_of(settings, "has", NULL);
    const char *uid = setting_of(settings, "lacks", has);
    const char *has_user = setting_of(settings, "has_user", NULL);
    const char *user = setting_of(settings, "lacks_user", has_user);
    const char *sole = setting_of(settings, "daemon", NULL);
    struct owner_answer owner = {uid ? (uint32_t)number_of(uid) : 0, has != NULL};
    struct task_user_answer task_user = {arena_strdup(arena, user), has_user != NULL};

    return (struct node_users){
        .is_told = uid || user || sole,
        .sole_uid = sole ? (uint32_t)number_of(sole) : 0,
        .owners = arena_copy(arena, &owner, 1, sizeof owner),
        .n_owners = uid != NULL,
        .task_users = arena_copy(arena, &task_user, 1, sizeof task_user),
        .n_task_users = user != NULL,
    };
}

static int do_node(struct line *line)
{
    static struct pair attributes[] = {{"driver.docker", "1"}, {"driver.raw_exec", "1"}};
    struct world *world = line->world;
    struct arena *arena = &world->arena;
    struct pair rack = {"rack", arena_strdup(arena, setting_of(line->rest, "rack", "r1"))};
    struct pair volume = {arena_strdup(arena, setting_of(line->rest, "volume", NULL)), "/srv"};
    bool has_docker = setting_of(line->rest, "docker", NULL) != NULL;
    struct machine *machine = machine_find(world, line->subject);

    if (!machine)
        machine = ARENA_PUSH(arena, world->machines, world->n_machines);
    *machine =
        (struct machine){.facts = {
                             .name = arena_strdup(arena, line->subject),
                             .datacenter = arena_strdup(arena, setting_of(line->rest, "dc", "dc1")),
                             .node_class = "",
                             .pool = arena_strdup(arena, setting_of(line->rest, "pool", "default")),
                             .capacity = {number_of(setting_of(line->rest, "cpu", "100000")),
                                          number_of(setting_of(line->rest, "memory", "1000"))},
                             .attributes = attributes + !has_docker,
                             .n_attributes = COUNT_OF(attributes) - !has_docker,
                             .meta = arena_copy(arena, &rack, 1, sizeof rack),
                             .n_meta = 1,
                             .volumes = arena_copy(arena, &volume, 1, sizeof volume),
                             .n_volumes = volume.key != NULL,
                             .docker_fault = has_docker ? NULL : "no engine answers",
                             .users = users_of(arena, line->rest),
                         }};
    machine_announce(world, machine);
    return 0;
}

static int do_presence(struct line *line)
{
    struct machine *machine = machine_find(line->world, line->subject);

    if (!machine || machine->is_destroyed)
        return ENOENT;
    machine->is_cut_off = strcmp(line->verb, "revive") != 0;
    if (!machine->is_cut_off || !machine->facts.silent_since_ms)
        machine->facts.silent_since_ms = machine->is_cut_off ? line->world->now_ms : 0;
    if (strcmp(line->verb, "destroy") == 0)
        machine_destroy(line->world, machine);
    machine_announce(line->world, machine);
    return 0;
}

static int do_crash(struct line *line)
{
    const struct alloc *alloc = line_alloc(line);
    struct process *process = NULL;

    if (alloc)
        HASH_FIND_STR(line->world->processes, alloc->want->id, process);
    if (!process || !process->exists || process->is_frozen)
        return ENOENT;
    if (strcmp(line->verb, "crash") == 0)
        process_fail(line->world, process);
    else if (strcmp(line->verb, "ail") == 0)
        process_fall_ill(process);
    else
        process_stumble(line->world, process);
    return 0;
}

static int do_files(struct line *line)
{
    files_change(line->world, line->subject, strcmp(line->text, "good") == 0);
    return 0;
}

static int do_failover(struct line *line)
{
    world_crash_leader(line->world);
    return 0;
}

static int do_catchup(struct line *line)
{
    if (!line->world->laggard)
        laggard_open(line->world, 0, 0);
    laggard_check(line->world);
    return 0;
}

static int do_set(struct line *line)
{
    struct world *world = line->world;
    int64_t value = number_of(line->text);

    if (strcmp(line->subject, "outage") == 0)
        world->has_outage = value;
    else if (strcmp(line->subject, "flaky") == 0)
        world->has_flaky_store = value;
    else if (strcmp(line->subject, "preempt_all") == 0)
        world->options.preempt_types = value ? ~0U : 1U << JOB_SYSTEM;
    else if (strcmp(line->subject, "plan_size") == 0)
        world->options.max_changes = (size_t)value;
    else
        return EINVAL;
    return 0;
}

static int do_run(struct line *line)
{
    int64_t duration_ns = 0;

    if (!duration_parse(line->subject, &duration_ns))
        return EINVAL;
    world_run(line->world, duration_ns / NS_PER_MS);
    return 0;
}

static int do_clock(struct line *line)
{
    struct tm date = {0};
    int64_t by_ns = 0;

    if (strptime(line->subject, "%Y-%m-%dT%H:%M:%SZ", &date))
        world_step_clock(line->world, timegm(&date) * SECOND_MS - line->world->now_ms);
    else if (duration_parse(line->subject, &by_ns))
        world_step_clock(line->world, by_ns / NS_PER_MS);
    else
        return EINVAL;
    if (strcmp(line->verb, "boot") == 0)
        world_crash_leader(line->world);
    return 0;
}

static const struct script_verb actions[] = {
    {"mkdir", "JOB", do_mkdir},
    {"spec", "JOB [SETTING...]", do_spec},
    {"count", "JOB N [group=G]", do_count},
    {"pause", "JOB", do_pause},
    {"resume", "JOB", do_resume},
    {"remove", "JOB", do_remove},
    {"restore", "JOB", do_restore},
    {"chown", "JOB UID", do_chown},
    {"ctl", "JOB VERB [WORD...]", do_ctl},
    {"flood", "JOB N", do_flood}, /* Dispatches r0, r1 and so on, before any plan. */
    {"cancel", "JOB RUN", do_cancel},
    {"secret", "JOB [TEXT]", do_secret},
    {"alloc", "JOB SLOT VERB", do_alloc},
    {"cordon", "NODE", do_node_file},
    {"uncordon", "NODE", do_node_file},
    {"drain", "NODE [deadline=D]", do_node_file},
    {"undrain", "NODE", do_node_file},
    {"rack", "NODE VALUE", do_node_file},
    {"rmnode", "NODE", do_rmnode},

    {"node",
     "NODE "
     "[memory=|cpu=|rack=|dc=|pool=|volume=|docker=|daemon=|has=|lacks=|has_user=|lacks_user=]",
     do_node}, /* Or its new facts. */
    {"silence", "NODE", do_presence}, /* It is cut off, and its tasks go on. */
    {"revive", "NODE", do_presence},
    {"destroy", "NODE", do_presence},
    {"crash", "JOB SLOT", do_crash}, /* The alloc fails. */
    {"stumble", "JOB SLOT", do_crash}, /* Its task restarts. */
    {"ail", "JOB SLOT", do_crash}, /* Its check fails. */
    {"files", "JOB good|bad", do_files}, /* What its templates give changes. */
    {"failover", "", do_failover},
    {"catchup", "", do_catchup}, /* A host that has heard nothing since the last one. */
    {"set", "outage|flaky|preempt_all|plan_size N", do_set},
    {"run", "DURATION", do_run},
    {"clock", "DURATION|INSTANT", do_clock}, /* It steps, either way. */
    {"boot", "DURATION|INSTANT", do_clock}, /* The same while there is no leader. */
    {0},
};

static size_t usage_count_required(struct arena *arena, const char *usage)
{
    return words_split(arena, (struct bytes){usage, strcspn(usage, "[")}).count;
}

static int line_run(struct world *world, struct arena *arena, struct words words)
{
    struct words rest = words_after(words, 2);
    struct line line = {world,          arena,
                        words.items[0], words.count > 1 ? words.items[1] : "",
                        rest,           words_join(arena, rest)};
    const struct script_verb *tables[] = {actions, script_assertions};

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct script_verb *verb = tables[i]; verb->name; verb++)
            if (strcmp(verb->name, line.verb) == 0 &&
                words.count > usage_count_required(arena, verb->usage))
                return verb->run(&line);
    world_fail(world, "there is no such script line");
    return 0;
}

/* "ERRNO line" expects a refusal, and "? line" takes whatever comes. */
static void statement_run(struct world *world, struct bytes statement)
{
    SCOPED_ARENA arena = {0};
    struct words words = words_split(&arena, statement);

    if (words.count == 0)
        return;
    world_trace(world, "%s", words_join(&arena, words));

    const char *prefix = strchr("E?", words.items[0][0]) && words.count > 1 ? words.items[0] : NULL;
    int code = line_run(world, &arena, words_after(words, prefix != NULL));
    const char *answer = code ? strerrorname_np(code) : NULL;
    if (!string_equal(prefix, "?") && !string_equal(prefix, answer))
        world_fail(world, "the answer was %s", answer ? answer : "success");
    if (!world->has_flaky_store && strcmp(words.items[0], "run") != 0)
        world_run(world, 0);
}

void script_run(struct world *world, const char *script)
{
    while (*script && !world->failure) {
        size_t length = strcspn(script, ";\n");

        statement_run(world, (struct bytes){script, length});
        script += length + (script[length] != '\0');
    }
}
