/* What a valid file means, and that storing it loses nothing. */
#include <inttypes.h>

#include "sched/base/signals.h"
#include "sched/base/times.h"
#include "sched/spec/constraint.h"
#include "tests/unit/spec/rows.h"

static const struct row {
    const char *name;
    const char *text;
    const char *lines; /* Each is a line of job_print(). */
} meanings[] = {
    {"a service's defaults", IN_JOB(""),
     "job web web global default service 50 default pause 0 supersedes 0\ndatacenter *\n"
     "group g count 1 (default) in 0..50000, 100 MHz 300 MB\ntimes 0s 0s 1m\n"
     "reschedule 0 unlimited 1 in 0s delay 30s..1h function 1\n"
     "update 1 10s 5m 10m stagger 0s canary 0 flags 000\nmigrate 1 10s 5m\n"
     "task t raw_exec - run - SIGINT 5s 0s\nrestart 2 in 30m delay 15s mode 0\n"
     "logs 0 10 10485760\n0 constraints, 0 warnings"},
    {"a batch job's defaults", TYPED("batch", ""),
     "job web web global default batch 50 default pause 1 supersedes 0\n"
     "reschedule 1 unlimited 0 in 1d delay 5s..0s function 0\n"
     "update 0 0s 0s 0s stagger 0s canary 0 flags 000\nrestart 3 in 1d delay 15s mode 0"},
    {"a system job's defaults", TYPED("system", ""),
     "group g count 1 (default) in 0..1, 100 MHz 300 MB\n"
     "reschedule 0 unlimited 0 in 0s delay 0s..0s function 0\n"
     "update 1 10s 5m 10m stagger 0s canary 0 flags 000\nrestart 2 in 30m delay 15s mode 0"},
    {"a sysbatch job's defaults", TYPED("sysbatch", "update { stagger = \"1m\" }"),
     "reschedule 0 unlimited 0 in 0s delay 0s..0s function 0\n"
     "update 1 0s 0s 0s stagger 1m canary 0 flags 000\nrestart 3 in 1d delay 15s mode 0"},
    {"a job's own settings",
     IN_JOB("name = \"n\"\nregion = \"r\"\nnamespace = \"s\"\ntype = \"batch\"\npriority = 100\n"
            "node_pool = \"p\"\non_pause = \"finish\"\non_new_version = \"supersede\"\n"
            "datacenters = [\"a*\", 2]"),
     "job web n r s batch 100 p pause 2 supersedes 1\ndatacenter a*\ndatacenter 2"},
    {"a task's own settings",
     IN_TASK("user = \"u\"\nkill_signal = \"SIGTERM\"\nkill_timeout = \"10m\"\nshutdown_delay = 1\n"
             "logs {\nenabled = \"false\"\nmax_files = 2\nmax_file_size = 4096\n}"),
     "task t raw_exec u run - SIGTERM 10m 1ms\nlogs 1 2 4294967296"},
    {"a group's times", TYPED("batch", "shutdown_delay = \"2s\"\nmax_run_duration = \"1h\""),
     "times 2s 1h 1m"},
    {"a gradual batch run is not rescheduled", TYPED("batch", "update {}"),
     "update 1 0s 0s 0s stagger 0s canary 0 flags 000\n"
     "reschedule 0 unlimited 0 in 0s delay 0s..0s function 0"},
    {"unless it asks to be", JOB("type = \"batch\"\nreschedule { attempts = 2 }", "update {}", ""),
     "reschedule 2 unlimited 0 in 1d delay 5s..0s function 0"},
    {"update is inherited field by field",
     JOB("update {\ncanary = 2\nmax_parallel = 3\nauto_revert = true\non_scale = \"reject\"\n}",
         "update {\nmax_parallel = 4\nmin_healthy_time = \"0s\"\nauto_promote = true\n}", ""),
     "update 4 0s 5m 10m stagger 0s canary 2 flags 111"},
    {"so are migrate and restart",
     JOB("migrate { max_parallel = 2 }",
         "migrate { min_healthy_time = \"5m\" }\nrestart {\nmode = \"delay\"\ninterval = \"5s\"\n"
         "delay = \"1s\"\n}",
         "restart { attempts = 5 }"),
     "migrate 2 5m 5m\nrestart 5 in 5s delay 1s mode 1"},
    {"retries can be turned off",
     IN_GROUP("restart {\nattempts = 0\nmode = \"fail\"\n}\n"
              "reschedule {\nattempts = 0\nunlimited = false\n}"),
     "restart 0 in 30m delay 15s mode 0\nreschedule 0 unlimited 0 in 0s delay 30s..1h function 1"},
    {"a constant delay has no ceiling",
     IN_GROUP("reschedule {\ndelay = \"2h\"\ndelay_function = \"constant\"\n}"),
     "reschedule 0 unlimited 1 in 0s delay 2h..0s function 0"},
    {"a count may be a string", IN_GROUP("count = \"3\""),
     "group g count 3 in 0..50000, 100 MHz 300 MB"},
    {"count falls back on min", IN_GROUP("scaling {\nmin = 2\nmax = 99999\n}"),
     "group g count 2 (default) in 2..50000, 100 MHz 300 MB"},
    {"min falls back on count", IN_GROUP("count = 3\nscaling { max = 5 }"),
     "group g count 3 in 3..5, 100 MHz 300 MB"},
    {"resources add up", JOB("", TASK("u", "command = 1"), "resources { cpu = 1 }"),
     "group g count 1 (default) in 0..50000, 101 MHz 600 MB"},
    {"a task outside a group gets its own",
     IN_JOB(TASK("u", "command = 7\nwork_dir = \"/w\"\nargs = [1, 2.50, true, 1e30, \"${A}\"]")),
     "group u count 1 (default) in 0..50000, 100 MHz 300 MB\ntask u raw_exec - 7 /w SIGINT 5s 0s\n"
     "args 1 2.5 true 1000000000000000000000000000000 ${A}"},
    {"meta is merged, and maps are sorted",
     JOB("meta {\nc = 1\nb = 1\na = 1\n}", "meta = { b = 2, c = 2 }",
         "meta { c = 3 }\nenv = { Z = true, \"a.b\" = 1.0 }"),
     "meta a=1 b=2 c=3\nenv Z=true a.b=1"},
    {"constraints are gathered",
     JOB("constraint { distinct_hosts = true }\nconstraint { distinct_hosts = false }",
         "constraint {\ndistinct_property = \"${meta.rack}\"\nvalue = 2\n}",
         "constraint {\nattribute = attr.v\nversion = \"~> 1.2\"\n}"),
     "constraint  distinct_hosts true limit 0 wide 1\n"
     "constraint ${meta.rack} distinct_property 2 limit 2 wide 0\n"
     "constraint ${attr.v} version ~> 1.2 limit 0 wide 0\n3 constraints, 0 warnings"},
    {"so are preferences",
     JOB("spread {\nattribute = node.datacenter\ntarget \"a\" { percent = 70 }\n}",
         "affinity {\nattribute = meta.a\nvalue = 1\n}",
         "affinity {\nattribute = meta.b\nset_contains_any = \"x,y\"\nweight = -100\n}"),
     "spread ${node.datacenter} 50 a=70\naffinity ${meta.a} = 1 50\n"
     "affinity ${meta.b} set_contains_any x,y -100"},
    {"cosmetic fields are warnings",
     JOB("ui { description = \"d\" }\nupdate { stagger = \"1s\" }",
         "scaling {\nmax = 1\npolicy {\ncheck \"c\" { a = [1] }\n}\n}", ""),
     "ui has no effect: jobfs has no web interface\n"
     "update.stagger has no effect: min_healthy_time paces a rollout\n"
     "group \"g\" scaling.policy has no effect: it is for an autoscaler to read\n"
     "0 constraints, 3 warnings"},
    {"a default may be spelt out",
     JOB("all_at_once = false", "disconnect {\nlost_after = \"5s\"\nreplace = true\n}",
         "leader = false"),
     "times 0s 0s 5s\n0 constraints, 0 warnings"},
};

static const char *span(int64_t duration_ms)
{
    return duration_format(&arena, duration_ms);
}

static void pairs_print(const char *title, const struct pair *pairs, size_t n_pairs)
{
    text_printf(&out, "\n%s", title);
    for (size_t i = 0; i < n_pairs; i++)
        text_printf(&out, " %s=%s", pairs[i].key, pairs[i].value);
}

static void task_print(const struct task_spec *t)
{
    text_printf(&out, "\ntask %s %s %s %s %s %s %s %s", t->name, t->driver, t->user ? t->user : "-",
                t->command, t->work_dir ? t->work_dir : "-", signal_name(t->kill_signal),
                span(t->kill_timeout_ms), span(t->shutdown_delay_ms));
    text_printf(&out, "\nrestart %d in %s delay %s mode %d", t->restart.attempts,
                span(t->restart.interval_ms), span(t->restart.delay_ms), t->restart.mode);
    text_printf(&out, "\nlogs %d %d %" PRId64 "\nargs", t->logs_disabled, t->log_max_files,
                t->log_max_file_bytes);
    for (size_t i = 0; i < t->n_args; i++)
        text_printf(&out, " %s", t->args[i]);
    pairs_print("env", t->env, t->n_env);
    pairs_print("meta", t->meta, t->n_meta);
}

static void match_print(const char *title, const struct constraint *c)
{
    text_printf(&out, "\n%s %s %s %s", title, c->left, constraint_operator_name(c->op), c->right);
}

static void placement_print(const struct group_spec *g)
{
    for (size_t i = 0; i < g->n_constraints; i++) {
        const struct constraint *c = &g->constraints[i];

        match_print("constraint", c);
        text_printf(&out, " limit %d wide %d", c->limit, c->is_job_wide);
    }
    for (size_t i = 0; i < g->n_affinities; i++) {
        match_print("affinity", &g->affinities[i].match);
        text_printf(&out, " %d", g->affinities[i].weight);
    }
    for (size_t i = 0; i < g->n_spreads; i++) {
        const struct spread *s = &g->spreads[i];

        text_printf(&out, "\nspread %s %d", s->attribute, s->weight);
        for (size_t j = 0; j < s->n_targets; j++)
            text_printf(&out, " %s=%d", s->targets[j].value, s->targets[j].percent);
    }
}

static void group_print(const struct group_spec *g)
{
    const struct reschedule_policy *r = &g->reschedule;
    const struct update_policy *u = &g->update;

    text_printf(&out, "\ngroup %s count %d%s in %d..%d, %" PRId64 " MHz %" PRId64 " MB", g->name,
                g->count, g->has_count ? "" : " (default)", g->count_min, g->count_max,
                g->resources.cpu_mhz, g->resources.memory_mb);
    text_printf(&out, "\ntimes %s %s %s", span(g->shutdown_delay_ms), span(g->max_run_duration_ms),
                span(g->lost_after_ms));
    text_printf(&out, "\nreschedule %d unlimited %d in %s delay %s..%s function %d", r->attempts,
                r->unlimited, span(r->interval_ms), span(r->delay_ms), span(r->max_delay_ms),
                r->delay_function);
    text_printf(&out, "\nupdate %d %s %s %s stagger %s canary %d flags %d%d%d", u->max_parallel,
                span(u->min_healthy_time_ms), span(u->healthy_deadline_ms),
                span(u->progress_deadline_ms), span(u->stagger_ms), u->canary, u->auto_promote,
                u->auto_revert, u->reject_scale);
    text_printf(&out, "\nmigrate %d %s %s", g->migrate.max_parallel,
                span(g->migrate.min_healthy_time_ms), span(g->migrate.healthy_deadline_ms));
    placement_print(g);
    for (size_t i = 0; i < g->n_tasks; i++)
        task_print(&g->tasks[i]);
}

static const char *job_print(const struct job_spec *j)
{
    text_resize(&out, 0);
    text_printf(&out, "\njob %s %s %s %s %s %d %s pause %d supersedes %d", j->id, j->name,
                j->region, j->namespace_name, job_type_name(j->type), j->priority, j->node_pool,
                j->on_pause, j->supersedes);
    for (size_t i = 0; i < j->n_datacenters; i++)
        text_printf(&out, "\ndatacenter %s", j->datacenters[i]);
    for (size_t i = 0; i < j->n_groups; i++)
        group_print(&j->groups[i]);
    for (size_t i = 0; i < j->n_warnings; i++)
        text_printf(&out, "\n%s", j->warnings[i]);
    text_printf(&out, "\n%zu constraints, %zu warnings\n", j->groups->n_constraints, j->n_warnings);
    return arena_strdup(&arena, text_string(&out));
}

static const struct job_spec *job_load(const char *json)
{
    const struct job_spec *job = NULL;
    struct error err;

    if (spec_load(&arena, json, &job, &err) < 0)
        fail_msg("%s", err.message);
    return job;
}

static void meaning_run(void **state)
{
    const struct row *row = *state;
    const struct job_spec *job = job_of(row->text);
    const char *printed = job_print(job);

    for (const char *line = row->lines; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");

        if (!strstr(printed, arena_printf(&arena, "\n%.*s\n", length, line)))
            fail_msg("no line \"%.*s\" in%s", length, line, printed);
        line += length;
    }
    assert_string_equal(job_print(job_load(job->json)), printed);
    assert_string_equal(job_load(job->json)->json, job->json);
}

#define STORED(job, task)                                                                       \
    "{\"Job\":{\"Dispatched\":false,\"ID\":\"web\",\"Name\":\"web\"," job "\"TaskGroups\":[{"   \
    "\"Name\":\"g\",\"Tasks\":[{\"Config\":{\"command\":\"run\"},\"Driver\":\"raw_exec\"," task \
    "\"KillSignal\":\"\",\"Kind\":\"\",\"Leader\":false,\"Name\":\"t\",\"ShutdownDelay\":0,"    \
    "\"User\":\"\"}]}]}}"

/* Releases have stored these: a change here would give every job a new version. */
static const struct row stored_forms[] = {
    {"the least job", IN_JOB(""), STORED("", "")},
    {"settings", JOB("priority = \"7\"\non_pause = \"freeze\"", "", "env {\nB = 2\nA = 1\n}"),
     STORED("\"OnPause\":\"freeze\",\"Priority\":7,", "\"Env\":{\"A\":\"1\",\"B\":\"2\"},")},
    {"what says nothing is left out", JOB("meta {}", "count = null", "shutdown_delay = \"0s\""),
     STORED("", "")},
    {"layout does not count",
     "\xef\xbb\xbf# \xe9\r\njob web {\r\n\tgroup g { // a\r\n\ttask t {\r\nconfig {\r\n"
     "command=\"r\\u0075n\" /* b */\r\n}\r\n\r\ndriver=\"raw_exec\"\r\n}\r\n}\r\n}",
     STORED("", "")},
};

static void stored_form_run(void **state)
{
    const struct row *row = *state;

    assert_string_equal(job_of(row->text)->json, row->lines);
}

static const struct row unloadable[] = {
    {"cut off", "{\"Job\":{", "not a job in JSON"},
    {"no groups", "{\"Job\":{\"ID\":\"web\"}}", "\"TaskGroups\" is missing"},
    {"a number for a group", "{\"Job\":{\"ID\":\"web\",\"TaskGroups\":[1]}}",
     "\"Name\" is missing"},
    {"an unknown member", STORED("\"Future\":1,", ""), "\"Future\""},
    {"a member that would be ignored", STORED("", "\"Templates\":[{}],"), "\"Templates\""},
    {"an unknown type", STORED("\"Type\":\"cron\",", ""), "\"Type\""},
    {"a wrong type", STORED("\"Priority\":\"7\",", ""), "\"Priority\""},
    {"an unknown operator", STORED("\"Constraints\":[{\"Operand\":\"~\"}],", ""), "operator"},
};

static void unloadable_run(void **state)
{
    const struct row *row = *state;
    const struct job_spec *job = NULL;
    struct error err;

    assert_true(spec_load(&arena, row->text, &job, &err) < 0);
    assert_non_null(strstr(err.message, row->lines));
}

static void loading_does_not_validate(void **state)
{
    (void)state;
    assert_int_equal(job_load(STORED("\"Priority\":500,", ""))->priority, 500);
}

static void a_count_of_one_differs_from_none(void **state)
{
    (void)state;
    assert_string_not_equal(job_of(IN_GROUP("count = 1"))->json, job_of(IN_GROUP(""))->json);
}

static void names_are_looked_up_and_judged(void **state)
{
    const struct job_spec *job = job_of(IN_GROUP(TASK("u", "command = 1")));

    (void)state;
    assert_ptr_equal(group_spec_task(job_spec_group(job, "g"), "t"), &job->groups->tasks[1]);
    assert_null(job_spec_group(job, "t"));
    assert_null(group_spec_task(job->groups, "g"));
    assert_true(job_name_is_valid("_a.B-9"));
    assert_false(job_name_is_valid("") || job_name_is_valid(".a") || job_name_is_valid("-a") ||
                 job_name_is_valid("a b") || job_name_is_valid("\xc3\xa9"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(loading_does_not_validate, teardown),
        cmocka_unit_test_teardown(a_count_of_one_differs_from_none, teardown),
        cmocka_unit_test_teardown(names_are_looked_up_and_judged, teardown),
    };

    return ROWS_RUN(meanings, meaning_run) + ROWS_RUN(stored_forms, stored_form_run) +
           ROWS_RUN(unloadable, unloadable_run) + cmocka_run_group_tests(tests, NULL, NULL);
}
