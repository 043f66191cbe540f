/* What scenario scripts cannot say: guards, callers, and what `error` and `events` hold. */
#include <errno.h>
#include <string.h>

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
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
