/* What is refused, where, and in which words. */
#include <errno.h>

#include "tests/unit/spec/rows.h"

struct row {
    const char *name;
    const char *text;
    const char *faults; /* How each line begins. */
};

static const struct row invalid[] = {
    {"a slip gets a hint, and no second fault", IN_GROUP(TASK("u", "comand = \"x\"")),
     "7:1: unknown attribute \"comand\" in config; did you mean \"command\"?"},
    {"a name in the wrong block", IN_GROUP("env {}"),
     "4:1: unknown block \"env\" in group; it belongs in task"},
    {"a home whose name is part of another's", IN_GROUP("read_only = true"),
     "4:1: unknown attribute \"read_only\" in group; it belongs in volume_mount or volume"},
    {"a block as an attribute", IN_TASK("resources = {}"), "6:1: resources is a block"},
    {"an attribute as a block", IN_GROUP("count {}"), "4:1: count is an attribute"},
    {"a block that jobfs cannot run", IN_GROUP("vault { any = 1 }"),
     "4:1: vault is not supported by jobfs"},
    {"a flag that jobfs cannot honour", IN_TASK("resources { cores = 1 }"),
     "6:21: resources.cores is not supported by jobfs; use cpu"},
    {"a variable without a value", "variable \"a\" {}\n" IN_JOB(""),
     "1:1: var.a has no value; give it a default, or use jobfs inspect --var a=VALUE"},
    {"an empty dynamic block", "job \"web\" {\ndynamic \"group\" {}\n}", "2:1: write dynamic"},
    {"another driver, whose config is not judged",
     IN_GROUP("task u {\ndriver = \"java\"\nconfig { class = 1 }\n}"),
     "5:10: driver must be \"raw_exec\", \"exec\" or \"docker\"; other drivers are not supported "
     "by "
     "jobfs (found \"java\")"},
    {"every fault, in order",
     JOB("priority = 101", "count = \"x\"", "kill_signal = \"NO\"\nfoo = 1"),
     "2:12: priority must be from 1 to 100\n4:9: count must be a whole number\n"
     "6:15: kill_signal must be\n7:1: unknown attribute \"foo\" in task"},
    {"columns count characters", IN_TASK("env = { \"\xc3\xa9\" = [] }"), "6:15: each item of env"},
    {"a byte order mark takes no column", "\xef\xbb\xbfjob {}",
     "1:1: job takes one\n1:1: this job"},
    {"an attribute twice", IN_GROUP("count = 1\ncount = 1"), "5:1: count is given twice"},
    {"a map twice", IN_TASK("env = {}\nenv {}"), "7:1: env is given twice"},
    {"a key twice", IN_TASK("env {\nA = 1\nA = 2\n}"), "8:1: A is given twice"},
    {"a job twice", IN_JOB("") IN_JOB(""), "12:1: job is given twice"},
    {"a task twice", IN_GROUP(TASK("t", "command = 1")), "10:1: another task already"},
    {"a loose task named like a group", IN_JOB(TASK("g", "command = 1")), "8:1: another group"},
    {"no group", "job \"web\" {}", "1:1: this job needs a group block"},
    {"no task", IN_JOB("group h {}"), "2:1: this group needs a task block"},
    {"no command", IN_GROUP(TASK("u", "command = null")), "6:1: this config needs command"},
    {"an empty command", IN_GROUP(TASK("u", "command = \"\"")), "7:11: command cannot be empty"},
    {"another job's label", "job db {\n" TASK("t", "command = 1") "\n}", "1:5: this is another"},
    {"another id", IN_JOB("id = \"db\""), "2:6: id must equal the job's label"},
    {"a slash in a name", IN_GROUP(TASK("a/b", "command = 1")), "4:1: a task's name becomes"},
    {"two dots as a name", IN_GROUP(TASK("..", "command = 1")), "4:1: a task's name becomes"},
    {"a newline in a name", IN_GROUP(TASK("a\\n", "command = 1")), "4:1: a task's name becomes"},
    {"an empty name", IN_GROUP(TASK("", "command = 1")), "4:1: a task's name must have 1 to 128"},
    {"a task named alloc", IN_GROUP(TASK("alloc", "command = 1")), "4:1: a task cannot be named"},
    {"a word without quotes", IN_JOB("type = batch"),
     "2:8: type must be \"service\", \"batch\", "
     "\"system\" or \"sysbatch\"; a word without quotes"},
    {"a fraction", IN_GROUP("count = 2.5"), "4:9: count must be a whole number"},
    {"a negative count", IN_GROUP("count = -1"), "4:9: count must be from 0 to 50000"},
    {"a duration without a unit", IN_TASK("kill_timeout = \"5\""), "6:16: kill_timeout must be a"},
    {"a string for a list", IN_JOB("datacenters = \"a\""), "2:15: datacenters must be a list"},
    {"too little memory", IN_TASK("resources { memory = 9 }"), "6:22: memory must be at least 10"},
    {"an equals sign in a name", IN_TASK("env = { \"A=B\" = 1 }"), "6:7: a name in env"},
    {"a relative work_dir", IN_GROUP(TASK("u", "command = 1\nwork_dir = \"a\"")), "8:12: work_dir"},
    {"manual health", IN_JOB("update { health_check = \"manual\" }"), "2:25: health_check must be"},
    {"canaries in a batch job", TYPED("batch", "update { canary = 1 }"),
     "4:19: canary is not supported by jobfs in a batch job"},
    {"reschedule in a system job", TYPED("system", "reschedule {}"), "4:1: reschedule is not"},
    {"migrate in a batch job", TYPED("batch", "migrate {}"), "4:1: migrate is not"},
    {"a run's limit in a service", IN_GROUP("max_run_duration = \"1h\""), "4:20: max_run_duration"},
    {"two times for a silent node",
     IN_GROUP("disconnect {\nlost_after = \"1h\"\nstop_on_client_after = \"1m\"\n}"),
     "5:14: lost_after cannot go with stop_on_client_after"},
    {"a deadline as short as the healthy time", IN_JOB("update { healthy_deadline = \"10s\" }"),
     "2:29: min_healthy_time (by default \"10s\") must be shorter than healthy_deadline"},
    {"an inherited fault is told once",
     IN_JOB("update { auto_promote = true }\n" TASK("u", "command = 1")), "2:25: auto_promote"},
    {"a kill_timeout past the deadline", IN_TASK("kill_timeout = \"601s\""),
     "6:16: kill_timeout is longer than update's progress_deadline"},
    {"restarts that do not fit",
     JOB("", "restart { interval = \"1m\" }", "restart { attempts = 5 }"),
     "6:22: attempts, each after delay (by default \"15s\"), do not fit in interval"},
    {"no restarts, yet delay", IN_GROUP("restart {\nattempts = 0\nmode = \"delay\"\n}"),
     "5:12: attempts = 0 needs"},
    {"attempts inherit unlimited", IN_GROUP("reschedule { attempts = 1 }"),
     "4:25: attempts contradicts unlimited (by default true)"},
    {"a quick reschedule", IN_GROUP("reschedule { delay = \"4s\" }"),
     "4:22: delay must be at least"},
    {"growing delays that do not fit",
     IN_GROUP("reschedule {\nattempts = 3\nunlimited = false\ninterval = \"2m\"\n}"),
     "5:12: attempts, each after"},
    {"bounds the wrong way round", IN_GROUP("scaling {\nmin = 3\nmax = 2\n}"),
     "5:7: scaling's min"},
    {"an unknown operator", IN_JOB("constraint { operator = \"~\" }"), "2:25: operator must be"},
    {"two operators", IN_JOB("constraint {\nregexp = \"1\"\nversion = \"1\"\n}"),
     "4:1: version contradicts"},
    {"a broken pattern", IN_JOB("constraint {\nattribute = meta.a\nregexp = \"(\"\n}"),
     "4:10: this is not a regular expression"},
    {"a costly pattern",
     IN_JOB("constraint {\nattribute = meta.a\nregexp = \"(?i)[a-\\\\x{10ffff}]\"\n}"),
     "4:10: this regular expression is too long, or its ranges too wide"},
    {"a broken range", IN_JOB("constraint {\nattribute = meta.a\nsemver = \"~> 1\"\n}"),
     "4:10: semver needs a range"},
    {"a reference that no node has", IN_JOB("constraint { distinct_property = \"${node.dc}\" }"),
     "2:34: a reference must be"},
    {"distinct hosts for a task", IN_TASK("constraint { distinct_hosts = true }"),
     "6:1: distinct_hosts belongs in"},
    {"more than all allocs",
     IN_JOB(
         "spread {\nattribute = meta.a\ntarget a { percent = 60 }\ntarget b { percent = 41 }\n}"),
     "2:1: the percents"},
    {"a word", "five\n", "1:5: found the end of the line, but expected \"=\""},
    {"a word that is still arriving", "five", "1:1: this is no job"},
    {"a number", "5", "1:1: this is no job"},
    {"an attribute alone", "count = 5\n", "1:1: unknown attribute \"count\" at the top level"},
    {"an open string", IN_JOB("name = \"a"), "2:10: a string is still open"},
    {"an open list", IN_JOB("datacenters = [\"a\""), "3:1: found a name, but expected \",\""},
    {"a brace too many", IN_JOB("") "}", "12:1: this } closes nothing"},
    {"a shell's default", IN_TASK("user = \"${A:-b}\""),
     "6:12: found \":\", but expected \"}\"; to"},
    {"blocks on one line", "job web { group g {} }", "1:17: found a name, but expected \"=\""},
    {"an unknown escape", IN_JOB("name = \"\\d\""), "2:9: an unknown escape"},
    {"an escaped NUL", IN_JOB("name = \"\\u0000\""), "2:9: a string cannot hold a NUL"},
    {"curly quotes", "job \xe2\x80\x9cweb\xe2\x80\x9d {", "1:5: a curly quote"},
    {"a no-break space", "job\xc2\xa0\"web\" {", "1:4: a no-break space"},
    {"Latin-1", IN_JOB("name = \"\xe9\""), "2:9: this byte is not UTF-8"},
    {"lines that end in CR", "job web {\rtype = 1\rname = 1\r}",
     "1:20: the lines of this file end in CR"},
    {"UTF-16", "\xff\xfej", "1:1: this file is UTF-16"},
    {"a program", "\177ELF", "1:1: a control character: this may be binary"},
    {"JSON that is no object", "\n[{\"Job\": {}}]", "2:1: this looks like JSON"},
    {"YAML", "apiVersion: v1\n", "1:11: this looks like YAML"},
    {"YAML with its marker", "---\njob: a\n", "1:1: this looks like YAML"},
};

/* The text begins on line 5. */
#define NETWORK(text) IN_GROUP("network {\n" text "\n}")
#define SERVICE(text) IN_GROUP("service {\n" text "\n}")
/* The check begins on line 5, and the text on line 9. */
#define CHECK_OF(type, text) \
    "check {\ntype = \"" type "\"\ninterval = \"1s\"\ntimeout = \"1s\"\n" text "\n}\n"
#define CHECK(type, text) SERVICE(CHECK_OF(type, text) "port = 80")
#define OWN_PORT(text) "resources {\nnetwork {\n" text "\n}\n}"

static const struct row networking[] = {
    {"a label twice", NETWORK("port a { static = 1 }\nport a {}"),
     "6:1: another port of this group already has this label"},
    {"a label of the group in a task",
     JOB("", "network {\nport a {}\n}", OWN_PORT("port a {}") "\nservice { port = \"a\" }"),
     "10:1: another port"},
    {"a number twice",
     JOB("", "network {\nport a { static = 1 }\n}", OWN_PORT("port b { static = 1 }")),
     "10:19: another port of this group already has this number"},
    {"no such number", NETWORK("port a { static = 65536 }\nport b { to = -2 }\nport \"\" {}"),
     "5:19: static must be from 0 to 65535\n6:15: to must be from -1\n7:1: a port's label"},
    {"what needs CNI", NETWORK("mode = \"cni/a\"\ndns {}\nport a { host_network = \"b\" }"),
     "5:8: mode must be \"host\" or \"bridge\"; \"none\" and CNI\n6:1: dns is supported by jobfs "
     "only\n7:25: "
     "host_network is not supported"},
    {"a bridge for a process", NETWORK("mode = \"bridge\""),
     "5:8: mode = \"bridge\" is supported by jobfs only"},
    {"a bridge for a container and a process",
     DRIVEN("docker",
            "network { mode = \"bridge\" }\ntask u {\ndriver = \"exec\"\nconfig { command = 1 }\n}",
            "", "image = 1"),
     "4:18: mode = \"bridge\" is supported"},
    {"a bridge in a task", DRIVEN("docker", "", OWN_PORT("mode = \"bridge\""), "image = 1"),
     "8:8: mode = \"bridge\" belongs"},
    {"a shared port on a bridge",
     DRIVEN("docker",
            "network {\nmode = \"bridge\"\nport a {\nstatic = 1\nignore_collision = true\n}\n}", "",
            "image = 1"),
     "8:20: ignore_collision needs"},
    {"the mesh", SERVICE("connect {}"), "5:1: connect is not supported"},
    {"a namespace of Consul", IN_GROUP("consul { namespace = \"a\" }"),
     "4:22: consul.namespace is not supported"},
    {"a container's address", SERVICE("address_mode = \"driver\""),
     "5:16: address_mode is \"driver\" in a task's service"},
    {"a container's port on the node",
     DRIVEN("docker", "",
            "service {\nport = 80\naddress_mode = \"driver\"\n"
            "check {\ntype = \"tcp\"\ninterval = \"1s\"\ntimeout = \"1s\"\n}\n}",
            "image = 1"),
     "9:1: its service's port is a container's"},
    {"two addresses", SERVICE("address_mode = \"host\"\naddress = \"a\""), "5:16: address needs"},
    {"a name that is no file's", SERVICE("name = \"../a\""), "5:8: a service's name has"},
    {"a name that ends in a dash", SERVICE("name = \"${meta.a}-\""), "5:8: a service's name has"},
    {"a name too long", SERVICE("name = format(\"%064d\", 0)"), "5:8: a service's name has"},
    {"a default that is no name", JOB("name = \"a_b\"", "service {}", ""),
     "4:1: a service's name has"},
    {"a service twice", IN_GROUP("service { name = \"web-g\" }\nservice {}"),
     "5:1: another service"},
    {"a slip in a label", IN_GROUP("service { port = \"htp\" }\nnetwork {\nport http {}\n}"),
     "4:18: no port has this label; did you mean \"http\"?"},
    {"a slip in a container's port",
     DRIVEN("docker", "network {\nport http {}\n}", "", "image = 1\nports = [\"htp\"]"),
     "12:9: ports names a port that no network block declares; did you mean \"http\"?"},
    {"another task's port",
     JOB("", "task u {\ndriver = \"exec\"\nconfig { command = 1 }\n" OWN_PORT("port a {}") "\n}",
         "service { port = \"a\" }"),
     "14:18: no port has this label; declare it"},
    {"a number in a task's service", IN_TASK("service { port = 80 }"), "6:18: in a task's service"},
    {"a number too high", SERVICE("port = 65536"), "5:8: port must be a label, or from 1 to 65535"},
    {"another task's service", IN_TASK("service { task = \"u\" }"),
     "6:18: a task's service cannot"},
    {"a check for another task",
     IN_TASK("service {\n" CHECK_OF("script", "task = \"u\"\ncommand = 1") "}"),
     "11:8: a check of a task's service cannot name another task"},
    {"an empty check", SERVICE("check {}"),
     "5:1: this check needs type\n5:1: this check needs interval\n5:1: this check needs timeout"},
    {"a hasty check",
     SERVICE("check {\ntype = \"tcp\"\ninterval = \"999ms\"\ntimeout = \"999ms\"\n}"),
     "5:1: this check needs port\n7:12: interval must be at least 1s\n8:11: timeout must be at "
     "least 1s"},
    {"grpc", CHECK("grpc", ""),
     "6:8: type must be \"http\", \"tcp\" or \"script\"; grpc checks are not"},
    {"a check's own port", CHECK("tcp", "port = \"a\""), "9:8: no port has this label"},
    {"no path", CHECK("http", ""), "5:1: this http check needs path"},
    {"a whole URL", CHECK("http", "path = \"http://h/\""), "9:8: path must be relative"},
    {"what would break a request",
     CHECK("http",
           "path = \"/%a\"\nmethod = \"A B\"\nprotocol = \"ftp\"\nheader { A = [\"\\n\"] }"),
     "9:8: path cannot hold\n10:10: method must be\n11:12: protocol must be\n12:1: a header's "
     "name"},
    {"a script with nowhere to run", CHECK("script", "success_before_passing = 2"),
     "5:1: this script check needs command\n5:1: a script check of a group's service needs "
     "task\n9:26: success_before_passing is only for"},
    {"a script in no task", CHECK("script", "task = \"tt\"\ncommand = 1"),
     "9:8: this group has no task of that name; did you mean \"t\"?"},
    {"a restart for what is ignored", CHECK("tcp", "on_update = \"ignore\"\ncheck_restart {}"),
     "9:13: on_update = \"ignore\" contradicts"},
    {"a restart for a warning that is ignored",
     CHECK("tcp", "on_update = \"ignore_warnings\"\ncheck_restart {}"),
     "9:13: on_update = \"ignore_warnings\" needs"},
    {"a check twice",
     IN_TASK("service {\n" CHECK_OF("script", "name = 1\ncommand = 1")
                 CHECK_OF("script", "name = 1\ncommand = 2") "}"),
     "18:8: another check"},
};

/* The text begins on line 7. */
#define TEMPLATE(text) IN_TASK("template {\n" text "\ndestination = \"a\"\n}")
#define ARTIFACT(text) IN_TASK("artifact {\n" text "\n}")
#define CHECKSUM(sum) ARTIFACT("options { checksum = \"" sum "\" }\nsource = \"http://h\"")

static const struct row equipment[] = {
    {"two leaders",
     JOB("", "task u {\ndriver = \"exec\"\nconfig { command = 1 }\nleader = true\n}",
         "leader = true"),
     "10:10: another task already leads"},
    {"only hooks", IN_TASK("lifecycle { hook = \"prestart\" }"),
     "3:1: this group needs a main task"},
    {"no hook", IN_TASK("lifecycle { sidecar = true }"), "6:1: this lifecycle needs hook"},
    {"a limit below the reservation", IN_TASK("resources { memory_max = 299 }"),
     "6:26: memory_max must be at least memory (by default 300)"},
    {"another driver's field", IN_GROUP(TASK("u", "command = 1\npid_mode = \"host\"")),
     "8:1: unknown attribute \"pid_mode\" in config"},
    {"a capability", DRIVEN("exec", "", "", "command = 1\ncap_add = [\"a\"]"),
     "10:11: config.cap_add is not supported"},
    {"a config's block of the wrong shape",
     DRIVEN("docker", "", "", "image = 1\nauth = [{}, {}]\nlabels = [1]\nmount = 1"),
     "10:13: auth is given twice\n11:11: labels must be an object\n12:9: mount needs an object"},
    {"no image", DRIVEN("docker", "", "", "command = 1"), "8:1: this config needs image"},
    {"an empty template", IN_TASK("template {}"),
     "6:1: this template needs data or source\n6:1: this template needs destination"},
    {"a template twice over", TEMPLATE("source = \"a\"\ndata = \"b\""),
     "7:10: this template needs data or source, not both"},
    {"two templates for one file",
     IN_TASK("template {\ndata = 1\ndestination = 1\n}\ntemplate {\ndata = 2\ndestination = 1\n}"),
     "12:15: another template"},
    {"ways out of the alloc",
     IN_TASK("template {\nsource = \"/a/.././../../b\"\ndestination = \"..//../a\"\n}"),
     "7:10: source leads out\n8:15: destination leads out"},
    {"perms in letters", TEMPLATE("perms = \"rw\"\ndata = 1"), "7:9: perms must be in octal"},
    {"perms too high", TEMPLATE("perms = 10000\ndata = 1"), "7:9: perms must be in octal"},
    {"a signal for the environment",
     TEMPLATE("change_mode = \"signal\"\nchange_signal = \"NO\"\nenv = true\ndata = 1"),
     "7:15: a signal cannot change\n8:17: change_signal must be"},
    {"no script", TEMPLATE("change_mode = \"script\"\ndata = 1"),
     "7:15: change_mode = \"script\" needs"},
    {"an empty script", TEMPLATE("change_script {}\nchange_mode = \"script\"\ndata = 1"),
     "7:1: this change_script needs command"},
    {"a wait the wrong way round", TEMPLATE("wait {\nmin = \"2s\"\nmax = \"1s\"\n}\ndata = 1"),
     "8:7: wait's min"},
    {"a function of Consul, where the heredoc has it",
     TEMPLATE("data = <<-X\n    a\n      \xc3\xa9 {{ key \"b\" }}\n    X"),
     "9:12: line 2 of this template: "},
    {"a broken template in a string", TEMPLATE("data = \"a\\n{{ end }}\""),
     "7:8: line 2 of this template: "},
    {"an empty artifact", ARTIFACT("destination = \"../../a\""),
     "6:1: this artifact needs source\n7:15: destination leads out"},
    {"a repository", ARTIFACT("source = \"git::${meta.url}\""),
     "7:10: source must begin with http"},
    {"a checksum of no kind", CHECKSUM("00"), "7:1: checksum must be"},
    {"a checksum cut short", CHECKSUM("sha1:00"), "7:1: checksum needs 40 hex digits"},
    {"a CSI volume", IN_GROUP("volume v { type = \"csi\" }"), "4:19: type must be \"host\"; CSI"},
    {"a volume twice", IN_GROUP("volume v { source = 1 }\nvolume v { source = 2 }"),
     "5:1: another volume already has this name"},
    {"a volume for each alloc", IN_GROUP("volume v { per_alloc = true }"),
     "4:1: this volume needs source\n4:24: per_alloc is not supported"},
    {"a reader that may write",
     IN_GROUP("volume v {\nsource = 1\naccess_mode = \"single-node-reader-only\"\n}"),
     "6:15: this access_mode needs"},
    {"a mount of nothing, for a process", IN_TASK("volume_mount { volume = \"v\" }"),
     "6:1: this volume_mount needs destination\n6:1: volume_mount needs the exec or docker\n6:25: "
     "this group has no volume"},
};

static const struct row out_of_range[] = {
    {"above the limit", IN_GROUP("count = 50001"), "4:9: count must be from 0 to 50000"},
    {"far above it", IN_GROUP("count = 1e30"), "4:9: count must be from 0 to 50000"},
    {"above it in sum", JOB(TASK("u", "command = 1"), "count = 50000", ""), "1:1: the groups'"},
    {"above max", IN_GROUP("count = 3\nscaling { max = 2 }"), "4:9: count is outside"},
    {"below min", IN_GROUP("count = 0\nscaling {\nmin = 1\nmax = 2\n}"), "4:9: count is outside"},
    {"two on each node", TYPED("system", "count = 2"), "4:9: count must be 0 or 1"},
};

static const struct row incomplete[] = {
    {"nothing", "", "1:1: there is no job here"},
    {"comments", "# a\n// b\n/* c */\n", "1:1: there is no job here"},
    {"a comment that CR does not end", "# a\rjob web {}", "1:1: the lines of this file end in CR"},
    {"an open block", "job web {\n  group g {\n    count = 1\n",
     "2:3: the text ends inside the group block that begins here"},
    {"an open heredoc", "job web {\nname = <<X\n}\n", "2:8: the text ends inside the heredoc"},
    {"an open comment", IN_JOB("") "/* a", "12:1: the text ends inside the comment"},
};

static void faults_check(const struct row *row, enum spec_verdict verdict, int code)
{
    struct spec_result result = spec_parse(&arena, bytes_of(row->text), "web");
    const char *wanted = row->faults;

    spec_faults_print(&out, "", &result);
    for (const char *line = text_string(&out); *line || *wanted; line = strchr(line, '\n') + 1) {
        size_t length = strcspn(wanted, "\n");

        if (!*line || length == 0 || strncmp(line + 1, wanted, length) != 0)
            fail_msg("wanted\n%s\nbut got\n%s", row->faults, text_string(&out));
        wanted += length + (wanted[length] == '\n');
    }
    assert_int_equal(result.verdict, verdict);
    assert_int_equal(result.code, code);
}

static void invalid_run(void **state)
{
    faults_check(*state, SPEC_INVALID, EINVAL);
}

static void out_of_range_run(void **state)
{
    faults_check(*state, SPEC_INVALID, ERANGE);
}

static void incomplete_run(void **state)
{
    faults_check(*state, SPEC_INCOMPLETE, EINVAL);
}

static struct spec_result out_parse(void)
{
    return spec_parse(&arena, text_bytes(&out), NULL);
}

static void a_file_has_at_most_a_mebibyte(void **state)
{
    (void)state;
    text_printf(&out, "%*s", (int)SPEC_MAX_BYTES, IN_JOB(""));
    assert_int_equal(out_parse().verdict, SPEC_VALID);
    text_puts(&out, " ");
    assert_int_equal(out_parse().code, EFBIG);
}

static void inheritance_cannot_blow_a_job_up(void **state)
{
    static const char task[] = "task t%d {\ndriver = \"docker\"\nconfig { image = 1 }\n}\n";
    static const char check[] = CHECK_OF("tcp", "name = %d");
    static const struct {
        const char *source; /* Of 100 kB. */
        const char *heir;
        const char *end;
    } rows[] = {
        {"meta { a = \"%0*d\" }\n", task, ""},
        {"network { hostname = \"%0*d\" }\n", task, ""},
        {"network {\ndns { searches = [\"%0*d\"] }\n}\n", task, ""},
        {"service {\nport = \"$${%0*d}\"\n", check, "}\n"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (int n_heirs = 150; n_heirs <= 200; n_heirs += 50) {
            text_resize(&out, 0);
            text_puts(&out, "job web {\ngroup g {\n" TASK("t", "command = 1") "\n");
            text_printf(&out, rows[i].source, 100000, 0);
            for (int heir = 0; heir < n_heirs; heir++)
                text_printf(&out, rows[i].heir, heir);
            text_printf(&out, "%s}\n}\n", rows[i].end);
            assert_int_equal(out_parse().code, n_heirs == 150 ? 0 : EFBIG);
        }
    }
}

/* Comparing each unknown label with each port would take minutes for a large file. */
static void no_hint_is_sought_among_very_many_ports(void **state)
{
    const char *text = DRIVEN("docker",
                              "network {\ndynamic port {\nfor_each = range(300)\nlabels = "
                              "[\"p${port.key}\"]\ncontent {}\n}\n}",
                              "", "image = 1\nports = [\"q1\"]");

    (void)state;
    assert_non_null(
        strstr(spec_parse(&arena, bytes_of(text), NULL).faults->message, "; add a port block"));
}

static void a_name_has_at_most_128_bytes(void **state)
{
    (void)state;
    for (int length = NAME_MAX_BYTES; length <= NAME_MAX_BYTES + 1; length++) {
        text_resize(&out, 0);
        text_printf(&out, "job \"%0*d\" {\n" TASK("%0*d", "command = 1") "\n}", length, 0, length,
                    0);
        assert_int_equal(out_parse().n_faults, length == NAME_MAX_BYTES ? 0 : 3);
    }
}

static void a_flood_of_faults_is_cut_short(void **state)
{
    (void)state;
    for (int i = 0; i < 1000; i++)
        text_puts(&out, "a = 1\n");

    struct spec_result result = out_parse();
    assert_int_equal(result.n_faults, 101);
    assert_string_equal(result.faults[100].message, "there are more faults than these");
}

static void nul_bytes_name_their_cause(void **state)
{
    static const char utf16[] = "j\0o\0b\0";
    static const char holed[] = "job web {\n# \0";

    (void)state;
    assert_non_null(
        strstr(spec_parse(&arena, (struct bytes){utf16, 6}, NULL).faults->message, "UTF-16"));
    assert_non_null(
        strstr(spec_parse(&arena, (struct bytes){holed, 13}, NULL).faults->message, "binary"));
}

static void a_message_keeps_the_value_apart(void **state)
{
    struct spec_result result = spec_parse(&arena, bytes_of(IN_JOB("type = \"secret\\n\"")), NULL);

    (void)state;
    assert_null(strstr(result.faults->message, "secret"));
    assert_string_equal(result.faults->value, "secret\\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_file_has_at_most_a_mebibyte, teardown),
        cmocka_unit_test_teardown(inheritance_cannot_blow_a_job_up, teardown),
        cmocka_unit_test_teardown(no_hint_is_sought_among_very_many_ports, teardown),
        cmocka_unit_test_teardown(a_name_has_at_most_128_bytes, teardown),
        cmocka_unit_test_teardown(a_flood_of_faults_is_cut_short, teardown),
        cmocka_unit_test_teardown(nul_bytes_name_their_cause, teardown),
        cmocka_unit_test_teardown(a_message_keeps_the_value_apart, teardown),
    };

    return ROWS_RUN(invalid, invalid_run) + ROWS_RUN(networking, invalid_run) +
           ROWS_RUN(equipment, invalid_run) + ROWS_RUN(out_of_range, out_of_range_run) +
           ROWS_RUN(incomplete, incomplete_run) + cmocka_run_group_tests(tests, NULL, NULL);
}
