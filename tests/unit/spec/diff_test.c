#include "sched/spec/diff.h"
#include "tests/unit/spec/rows.h"

#define PLAIN IN_JOB("")
#define T "group \"g\" task \"t\" "
#define U "group \"g\" task \"u\" "
#define REPLACES " (replaces allocs)\n"

static const struct row {
    const char *name;
    const char *old;
    const char *new;
    bool is_destructive;
    const char *diff;
} rows[] = {
    {"nothing", PLAIN, PLAIN, false, ""},
    {"count", IN_GROUP("count = 1"), IN_GROUP("count = 2"), false,
     "~ group \"g\" count = 1 -> 2\n"},
    {"policies", PLAIN,
     JOB("priority = 9", "update { min_healthy_time = \"1.5s\" }",
         "kill_signal = \"SIGHUP\"\nrestart { delay = \"60s\" }\nlogs { max_files = 1 }"),
     false,
     "+ priority = 9\n+ group \"g\" update.min_healthy_time = \"1500ms\"\n"
     "+ " T "restart.delay = \"1m\"\n+ " T "kill_signal = \"SIGHUP\"\n+ " T "logs.max_files = 1\n"},
    {"a constraint", IN_JOB("constraint { distinct_hosts = true }"), PLAIN, false,
     "- constraint\n- constraint.operator = \"distinct_hosts\"\n- constraint.value = \"true\"\n"},
    {"an empty block", TYPED("batch", ""), TYPED("batch", "update {}"), false,
     "+ group \"g\" update\n"},
    {"env", IN_TASK("env = {A = 1, B = 1}"), IN_TASK("env = {B = \"\\n\", C = \"\"}"), true,
     "- " T "env.A = \"1\"" REPLACES "~ " T "env.B = \"1\" -> \"\\n\"" REPLACES "+ " T
     "env.C = \"\"" REPLACES},
    {"the job's meta", PLAIN, IN_JOB("meta { a = 1 }"), true, "+ meta.a = \"1\"" REPLACES},
    {"meta that only moves", IN_JOB("meta { a = 1 }"), IN_TASK("meta { a = 1 }"), false,
     "- meta.a = \"1\"\n+ " T "meta.a = \"1\"\n"},
    {"user", PLAIN, IN_TASK("user = \"u\""), true, "+ " T "user = \"u\"" REPLACES},
    {"resources, but not a default spelt out", PLAIN,
     IN_TASK("resources {\ncpu = 100\nmemory = 64\n}"), true,
     "+ " T "resources.cpu = 100\n+ " T "resources.memory = 64" REPLACES},
    {"logs turned off", PLAIN, IN_TASK("logs { disabled = true }"), true,
     "+ " T "logs.disabled = true" REPLACES},
    {"the other spelling of that", IN_TASK("logs { enabled = false }"),
     IN_TASK("logs { disabled = true }"), false,
     "+ " T "logs.disabled = true\n- " T "logs.enabled = false\n"},
    {"arguments split differently", IN_GROUP(TASK("u", "command = 1\nargs = [\"a\", \"b\"]")),
     IN_GROUP(TASK("u", "command = \"1\"\nargs = [\"a\\\", \\\"b\"]")), true,
     "~ " U "config.args = [\"a\", \"b\"] -> [\"a\\\", \\\"b\"]" REPLACES},
    {"a task more", PLAIN, IN_GROUP(TASK("u", "command = 1")), true,
     "+ group \"g\" task \"u\"" REPLACES "+ " U "driver = \"raw_exec\"\n"
     "+ " U "config.command = \"1\"\n"},
    {"tasks in another order", IN_GROUP(TASK("u", "command = 1") "\n" TASK("v", "command = 2")),
     IN_GROUP(TASK("v", "command = 2") "\n" TASK("u", "command = 1")), false, ""},
    {"the type", PLAIN, TYPED("batch", ""), true, "+ type = \"batch\"" REPLACES},
    {"a first version", NULL, PLAIN, false,
     "+ id = \"web\"\n+ name = \"web\"\n+ group \"g\"\n+ group \"g\" task \"t\"\n"
     "+ " T "driver = \"raw_exec\"\n+ " T "config.command = \"run\"\n"},
};

static void row_run(void **state)
{
    const struct row *row = *state;
    const struct job_spec *old = row->old ? job_of(row->old) : NULL;
    const struct job_spec *new = job_of(row->new);

    spec_diff(&out, old, new);
    assert_string_equal(text_string(&out), row->diff);
    if (old)
        assert_int_equal(group_change_is_destructive(old->groups, new->groups),
                         row->is_destructive);
}

int main(void)
{
    return ROWS_RUN(rows, row_run);
}
