/* What scenario scripts cannot say: guards, callers, and what `error` and `events` hold. */
#include <errno.h>
#include <string.h>

#include "sched/core/observe.h"
#include "sched/core/preview.h"
#include "sched/core/services.h"
#include "sched/spec/spec.h"
#include "tests/sim/world.h"
#include "tests/unit/unit.h"

#define ALICE 1000
#define BOB 1001

static struct world *world;

static int setup(void **state)
{
    (void)state;
    world = world_new(1);
    script_run(world, "node a; mkdir web");
    return 0;
}

static int teardown(void **state)
{
    bool has_failed = world->failure != NULL;

    (void)state;
    world_free(world);
    return has_failed;
}

static const struct job *web(void)
{
    return model_job(world->model, "web");
}

static int submit(struct command command)
{
    command.job = "web";

    int code = world_command(world, command);
    world_run(world, 0);
    return code;
}

static struct command registration(const char *settings)
{
    struct arena *arena = &world->arena;
    struct bytes text =
        bytes_of(blueprint_text(arena, "web", words_split(arena, bytes_of(settings))));

    return (struct command){COMMAND_REGISTER, .text = text,
                            .spec = spec_parse(arena, text, "web").spec};
}

static struct command scale(const char *text)
{
    return (struct command){COMMAND_SCALE, .text = bytes_of(text)};
}

static struct command guarded(struct command command, int64_t revision)
{
    command.is_guarded = true;
    command.guard_revision = revision;
    return command;
}

static struct command by(uint32_t uid, struct command command)
{
    command.caller.uid = uid;
    return command;
}

static void a_spec_guard_ignores_scaling_and_admits_one_writer(void **state)
{
    (void)state;
    assert_int_equal(submit(guarded(registration(""), 0)), 0);
    assert_int_equal(submit(guarded(registration(""), 0)), ESTALE);

    int64_t revision = web()->intent->revision;
    assert_int_equal(submit(scale("2")), 0);
    assert_int_equal(submit(guarded(registration(""), web()->intent->revision + 1)), ESTALE);
    assert_int_equal(submit(guarded(registration(""), revision)), 0);
    assert_int_equal(submit(guarded(registration("build=2"), revision)), ESTALE);
    assert_int_equal(intent_newest(web()->intent)->number, 0);
}

static void a_count_guard_fails_after_any_change(void **state)
{
    (void)state;
    script_run(world, "spec web");

    int64_t revision = web()->intent->revision;
    assert_int_equal(submit(guarded(scale("1\n"), revision)), 0);
    assert_int_equal(submit(guarded(scale("3\n"), revision)), ESTALE);
    revision = web()->intent->revision;
    script_run(world, "pause web");
    assert_int_equal(submit(guarded(scale("3\n"), revision)), ESTALE);
}

static void a_job_that_is_made_again_does_not_reuse_revisions(void **state)
{
    (void)state;
    script_run(world, "spec web; count web 2; count web 3");

    int64_t revision = web()->intent->revision;
    script_run(world, "remove web; run 200h; failover; spec web");
    assert_true(web()->intent->revision > revision);
    assert_int_equal(submit(guarded(registration("build=2"), revision)), ESTALE);
}

static void the_same_bytes_commit_nothing(void **state)
{
    (void)state;
    script_run(world, "spec web; count web 2; pause web; run 1m");

    int64_t revision = world->revision;
    script_run(world, "spec web; count web 2; pause web");
    assert_int_equal(world->revision, revision);
}

static void a_refusal_stands_until_its_file_is_accepted(void **state)
{
    (void)state;
    script_run(world, "spec web; EINVAL count web five");
    assert_non_null(strstr(web()->refusal->message, "count:1:1: \"five\""));
    script_run(world, "spec web build=2; pause web; failover");
    assert_non_null(web()->refusal);
    script_run(world, "count web 1 group=g");
    assert_null(web()->refusal);

    script_run(world, "EINVAL ctl web promote; count web 2");
    assert_string_equal(web()->refusal->file, "ctl");
    script_run(world, "spec web build=3");
    assert_null(web()->refusal);
}

static void only_the_owner_and_root_change_what_runs(void **state)
{
    struct command chown = {COMMAND_SET_ATTRS, .file = JOB_FILE_DIRECTORY, .attrs = {.uid = ALICE},
                            .attrs_mask = ATTRS_UID, .owner = "alice"};
    struct command revert = {COMMAND_JOB_VERB, .text = bytes_of("revert 0")};

    (void)state;
    assert_int_equal(submit(by(ALICE, chown)), EPERM);
    assert_int_equal(submit(chown), 0);
    assert_int_equal(submit(by(BOB, registration(""))), EACCES);
    assert_int_equal(submit(by(ALICE, registration(""))), 0);
    assert_int_equal(web()->allocs->want->uid, ALICE);
    assert_int_equal(submit(by(BOB, scale("2"))), 0);
    assert_int_equal(submit(by(BOB, revert)), EACCES);
    assert_int_equal(submit(by(BOB, (struct command){.kind = COMMAND_REMOVE})), EACCES);
}

static void a_job_preempts_only_its_owners_jobs(void **state)
{
    (void)state;
    script_run(world, "spec other memory=1000 priority=10");
    assert_int_equal(submit((struct command){COMMAND_SET_ATTRS, .attrs = {.uid = ALICE},
                                             .attrs_mask = ATTRS_UID}),
                     0);
    script_run(world, "spec web type=system priority=90; run 1m; is web blocked; runs other v0");
}

static void events_are_bounded_and_keep_their_offsets(void **state)
{
    (void)state;
    script_run(world, "spec web; pause web; run 1m");
    for (int i = 0; i < 500; i++)
        script_run(world, "count web 2; count web 3");

    struct tail tail = journal_tail(&web()->events);
    assert_in_range(web()->events.n_entries, 200, 256);
    assert_true(tail.offset > 0);

    const char *kept = arena_strndup(&world->arena, tail.bytes.data, tail.bytes.length);
    script_run(world, "failover");
    assert_string_equal(journal_tail(&web()->events).bytes.data, kept);
}

static struct command secret(const char *key, struct bytes text)
{
    return (struct command){COMMAND_SECRET_WRITE, .key = key, .text = text};
}

static struct bytes secret_text(const char *key)
{
    return model_text(world->model, intent_secret(web()->intent, key)->text_key);
}

static void secrets_hold_any_bytes_and_are_named_but_never_quoted(void **state)
{
    const struct bytes binary = {"hunter2\0\xff\n", 10};

    (void)state;
    assert_int_equal(submit(secret("count", bytes_of("first"))), 0);
    assert_int_equal(submit(secret("api.key", bytes_of(""))), 0);

    const char *first = arena_strdup(&world->arena, web()->intent->secrets[1].text_key);
    int64_t revision = web()->intent->revision;
    assert_int_equal(submit(secret("count", binary)), 0);
    assert_int_equal(model_text(world->model, first).length, 0);
    assert_true(web()->intent->revision > revision);
    assert_int_equal(web()->intent->secrets_revision, web()->intent->revision);

    revision = world->revision;
    assert_int_equal(submit(secret("count", binary)), 0);
    assert_int_equal(world->revision, revision);
    script_run(world, "spec web; remove web; run 1h; failover; restore web;"
                      "logged web root changed the secret count");
    assert_true(bytes_equal(secret_text("count"), binary));
    assert_string_equal(web()->intent->secrets[0].name, "api.key");
    assert_int_equal(web()->intent->secrets[0].attrs.mode, 0600);
    assert_null(strstr(web()->events.text.data, "hunter2"));

    struct command unlink = {COMMAND_SECRET_UNLINK, .key = "api.key"};
    assert_int_equal(submit(by(BOB, unlink)), EACCES);
    assert_int_equal(submit(by(BOB, secret("count", binary))), EACCES);
    assert_int_equal(submit(unlink), 0);
    assert_int_equal(submit(unlink), ENOENT);
    assert_true(bytes_equal(secret_text("count"), binary));
}

static void secrets_are_bounded_and_go_with_their_job(void **state)
{
    struct arena *arena = &world->arena;
    const char *zeros = arena_alloc(arena, SECRET_MAX_BYTES + 1, 1);

    (void)state;
    assert_int_equal(submit(secret("..", bytes_of("x"))), EPERM);
    assert_int_equal(submit(secret("a/b", bytes_of("x"))), EPERM);
    assert_int_equal(submit(secret("big", (struct bytes){zeros, SECRET_MAX_BYTES + 1})), EFBIG);
    assert_string_equal(web()->refusal->file, "secrets/big");
    assert_int_equal(submit(secret("big", (struct bytes){zeros, SECRET_MAX_BYTES})), 0);
    assert_null(web()->refusal);
    for (int i = 1; i < SECRETS_MAX; i++)
        assert_int_equal(submit(secret(arena_printf(arena, "k%d", i), bytes_of("x"))), 0);
    assert_int_equal(submit(secret("more", bytes_of("x"))), EFBIG);
    assert_int_equal(submit(secret("k1", bytes_of("y"))), 0);
    script_run(world, "spec web; remove web; run 200h; is web gone");
    assert_null(world->model->sources);
}

static void a_preview_tells_of_a_taken_port(void **state)
{
    SCOPED_TEXT out = {0};

    (void)state;
    script_run(world, "spec other port=80");
    job_preview(&out, world->model, web(), registration("port=80").spec, &world->options,
                world->now_ms);
    assert_non_null(strstr(out.data, "1 would be blocked: the taken static port http rules out"));
}

static void a_services_stamp_changes_only_with_its_instances(void **state)
{
    (void)state;
    script_run(world, "spec web service=web dynamic=1 check=require_healthy");

    uint64_t stamp = service_stamp(world->model, "web");
    uint64_t of_all = service_stamp(world->model, NULL);
    script_run(world, "run 1m; is web healthy; ctl web signal HUP; spec other; node b; cordon a");
    assert_int_equal(service_stamp(world->model, NULL), of_all);
    script_run(world, "spec other service=other");
    assert_int_not_equal(service_stamp(world->model, NULL), of_all);
    assert_int_equal(service_stamp(world->model, "web"), stamp);
    script_run(world, "ail web g.0");
    assert_int_not_equal(service_stamp(world->model, "web"), stamp);
}

/* The simulated nodes run one task, so this speaks for one that is cut off. */
static void hooks_report(struct task_report main, struct task_report init, bool is_healthy)
{
    struct changes changes = world_changes(world, &world->arena);
    struct task_report tasks[] = {main, init, {.name = "sweep", .activity = "waiting for the end"}};

    tasks[0].name = "main";
    tasks[1].name = "init";
    observe_report(world->model,
                   &(struct report){web()->allocs->want->id, .edition = 1, .state = ALLOC_RUNNING,
                                    .healthy = is_healthy, .first_healthy_at_ms = is_healthy,
                                    .tasks = tasks, .n_tasks = COUNT_OF(tasks)},
                   &changes);
    store_send(world, &changes);
    world_run(world, 0);
}

static void status_says_what_tasks_wait_for_and_passes_over_hooks(void **state)
{
#define TASK(name, hook) \
    "task \"" name "\" {\ndriver = \"raw_exec\"\nconfig { command = \"x\" }\n" hook "\n}\n"
    struct bytes text =
        bytes_of("job \"web\" {\ngroup \"g\" {\n" TASK("main", "")
                     TASK("init", "lifecycle { hook = \"prestart\" }")
                         TASK("sweep", "lifecycle { hook = \"poststop\" }") "}\n}\n");
    struct task_report done = {
        .state = TASK_DEAD, .completed = true, .n_failures = 1, .exit_note = "exited with code 0"};

    (void)state;
    machine_find(world, "a")->is_cut_off = true;
    assert_int_equal(submit((struct command){COMMAND_REGISTER, .text = text,
                                             .spec = spec_parse(&world->arena, text, "web").spec}),
                     0);
    hooks_report((struct task_report){.activity = "waiting its turn"},
                 (struct task_report){.activity = "fetching its artifacts"}, false);
    script_run(world, "is web progressing; says web task init is fetching its artifacts");
    hooks_report((struct task_report){0}, (struct task_report){.state = TASK_RUNNING}, false);
    script_run(world, "says web the prestart task init has not ended");
    hooks_report((struct task_report){.activity = "waiting for the secret key"}, done, false);
    script_run(world, "says web task main is waiting for the secret key");
    hooks_report((struct task_report){.state = TASK_RUNNING}, done, true);
    script_run(world, "is web healthy");
    assert_int_equal(job_health(&world->arena, world->model, web(), world->now_ms).n_problems, 0);
}

static void a_fork_of_changes_leaves_the_original_alone(void **state)
{
    struct changes original = {&world->arena, &(struct random){0}, .now_ms = world->now_ms};

    (void)state;
    changes_put(&original, RECORD_INTENT, "id", web()->intent);
    changes_guard(&original, RECORD_INTENT, "id", 7);
    changes_event(&original, web(), "decided");

    struct changes fork = changes_fork(&original);
    changes_put(&fork, RECORD_INTENT, "id", NULL);
    changes_event(&fork, web(), "planned");

    const struct event_batch *kept = original.items[1].record;
    const struct event_batch *forked = fork.items[1].record;
    assert_ptr_equal(changes_find(&original, RECORD_INTENT, "id"), web()->intent);
    assert_null(strstr(kept->lines, "planned"));
    assert_true(strstr(forked->lines, "decided") && strstr(forked->lines, "planned"));
    assert_int_equal(fork.n_guards, 1);
    assert_int_equal(fork.guards[0].revision, 7);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)
    const struct CMUnitTest tests[] = {
        TEST(a_spec_guard_ignores_scaling_and_admits_one_writer),
        TEST(a_count_guard_fails_after_any_change),
        TEST(a_job_that_is_made_again_does_not_reuse_revisions),
        TEST(the_same_bytes_commit_nothing),
        TEST(a_refusal_stands_until_its_file_is_accepted),
        TEST(only_the_owner_and_root_change_what_runs),
        TEST(a_job_preempts_only_its_owners_jobs),
        TEST(events_are_bounded_and_keep_their_offsets),
        TEST(secrets_hold_any_bytes_and_are_named_but_never_quoted),
        TEST(secrets_are_bounded_and_go_with_their_job),
        TEST(a_preview_tells_of_a_taken_port),
        TEST(a_services_stamp_changes_only_with_its_instances),
        TEST(status_says_what_tasks_wait_for_and_passes_over_hooks),
        TEST(a_fork_of_changes_leaves_the_original_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
