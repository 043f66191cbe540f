#include "sched/spec/diff.h"
#include "tests/unit/spec/rows.h"

#define PLAIN IN_JOB("")
#define T "group \"g\" task \"t\" "
#define G "group \"g\" "
#define U "group \"g\" task \"u\" "
#define REPLACES " (replaces allocs)\n"
#define TEMPLATE(destination, data) \
    "template {\ndata = " data "\ndestination = \"" destination "\"\n}\n"
#define SERVICE(tag, header)                                                              \
    "service {\nport = 1\ntags = [\"" tag "\"]\ncheck {\ntype = \"http\"\npath = \"/\"\n" \
    "interval = \"1s\"\ntimeout = \"1s\"\nheader { H = [\"" header "\"] }\n}\n}"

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
    {"a port", IN_GROUP("network {\nport a {}\n}"), IN_GROUP("network {\nport a { static = 1 }\n}"),
     true,
     "- " G "network.port \"a\"" REPLACES "+ " G "network.port \"a\"" REPLACES "+ " G
     "network.port \"a\" static = 1\n"},
    {"ports in another order, and a default spelt out",
     IN_GROUP("network {\nport a {}\nport b {}\n}"),
     IN_GROUP("network {\nmode = \"host\"\nport b {}\nport a {}\n}"), false,
     "+ " G "network.mode = \"host\"\n"},
    {"a service and its check", IN_GROUP(SERVICE("a", "x")), IN_GROUP(SERVICE("b", "y")), false,
     "~ " G "service.tags = [\"a\"] -> [\"b\"]\n"
     "~ " G "service.check.header.H = [\"x\"] -> [\"y\"]\n"},
    {"a template", IN_TASK(TEMPLATE("a", "1") TEMPLATE("b", "2")),
     IN_TASK(TEMPLATE("a", "1") TEMPLATE("b", "3")), true,
     "~ " T "template \"b\" data = \"2\" -> \"3\"" REPLACES},
    {"one line of a template", IN_TASK(TEMPLATE("a", "\"a\\nb\\nlisten 80\\nc\\n\"")),
     IN_TASK(TEMPLATE("a", "\"a\\nb\\nlisten 8080\\nc\\n\"")), true,
     "~ " T "template \"a\" data from line 3 = \"listen 80\\n\" -> \"listen 8080\\n\"" REPLACES},
    {"a line that is repeated", IN_TASK(TEMPLATE("a", "\"a\\na\\n\"")),
     IN_TASK(TEMPLATE("a", "\"a\\na\\na\\n\"")), true,
     "~ " T "template \"a\" data from line 3 = \"\" -> \"a\\n\"" REPLACES},
    {"a first line, and one that only ends alike", IN_TASK(TEMPLATE("a", "\"x\\nb\\nc\"")),
     IN_TASK(TEMPLATE("a", "\"yb\\nc\"")), true,
     "~ " T "template \"a\" data from line 1 = \"x\\nb\\n\" -> \"yb\\n\"" REPLACES},
    {"a template less", IN_TASK(TEMPLATE("a", "1")), PLAIN, true,
     "- " T "template \"a\"" REPLACES "- " T "template \"a\" data = \"1\"\n"
     "- " T "template \"a\" destination = \"a\"\n"},
    {"templates in another order", IN_TASK(TEMPLATE("a", "1") TEMPLATE("b", "2")),
     IN_TASK(TEMPLATE("b", "2") TEMPLATE("a", "1")), true,
     "~ " T "template blocks are in another order" REPLACES},
    {"an artifact's option", IN_TASK("artifact { source = \"http://h\" }"),
     IN_TASK("artifact {\nsource = \"http://h\"\noptions { a = 1 }\n}"), true,
     "+ " T "artifact \"http://h\" options.a = \"1\"" REPLACES},
    {"a volume", IN_GROUP("volume v { source = 1 }"), IN_GROUP("volume v { source = 2 }"), true,
     "~ " G "volume \"v\" source = \"1\" -> \"2\"" REPLACES},
    {"the hard limit, but not the leader", PLAIN,
     IN_TASK("leader = true\nresources { memory_max = 400 }"), true,
     "+ " T "resources.memory_max = 400" REPLACES "+ " T "leader = true\n"},
    {"an image", DRIVEN("docker", "", "", "image = 1"), DRIVEN("docker", "", "", "image = 2"), true,
     "~ " T "config.image = \"1\" -> \"2\"" REPLACES},
    {"the driver", PLAIN, DRIVEN("docker", "", "", "image = 1"), true,
     "~ " T "driver = \"raw_exec\" -> \"docker\"" REPLACES "- " T
     "config.command = \"run\"" REPLACES "+ " T "config.image = \"1\"" REPLACES},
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
