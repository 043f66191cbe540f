/* What a valid file means, and that storing it loses nothing. */
#include <inttypes.h>

#include "sched/base/signals.h"
#include "sched/base/times.h"
#include "sched/spec/constraint.h"
#include "tests/unit/spec/rows.h"

#define LOOSE_CONFIG                                                                              \
    "config {\"auth\":{\"username\":\"3\"},\"image\":\"1\",\"labels\":{\"a\":\"1\",\"b\":\"2\"}," \
    "\"mount\":[{\"readonly\":true,\"target\":\"/t\"}]}"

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
    {"an alloc that its node stops is replaced once it has had the time to",
     JOB("",
         "shutdown_delay = \"1s\"\ndisconnect {\nstop_on_client_after = \"10s\"\n"
         "reconcile = \"keep_original\"\n}",
         ""),
     "times 1s 0s 16s\n0 constraints, 1 warnings"},
    {"also where anything else is refused",
     JOB("type = \"batch\"\nupdate { canary = 0 }",
         "consul { namespace = \"default\" }\nnetwork {\nmode = \"\"\n"
         "port a { host_network = \"default\" }\n}",
         "identity { env = false }\nresources { cores = 0 }\nservice { cluster = \"default\" }"),
     "0 constraints, 0 warnings"},
    {"a batch run has no use for health",
     TYPED("batch", "update {\nmin_healthy_time = \"1h\"\nhealth_check = \"task_states\"\n}"),
     "update 1 0s 0s 0s stagger 0s canary 0 flags 000\n"
     "group \"g\" update.min_healthy_time has no effect: a batch alloc is judged by how it ends\n"
     "0 constraints, 2 warnings"},
    {"warnings reach every depth",
     JOB("", "network { mbits = 10 }\nephemeral_disk { sticky = true }",
         "identity { ttl = \"1h\" }\naction a { command = 1 }\nscaling cpu { min = 1 }\n"
         "service {\nweights { passing = 2 }\n}"),
     "group \"g\" network.mbits has no effect: Nomad ignores it too\n"
     "group \"g\" task \"t\" identity.ttl has no effect: tasks get no workload identity\n"
     "0 constraints, 6 warnings"},
    {"ports are the group's and its tasks'",
     JOB("update { health_check = \"task_states\" }",
         "network {\nport a { to = -1 }\nport b {\nstatic = 65535\nignore_collision = true\n}\n}",
         "resources {\nnetwork {\nport c { static = 1 }\n}\n}\nservice { port = \"c\" }"),
     "port a of - 0 to -1 collides 0\nport b of - 65535 to 0 collides 1\n"
     "port c of t 1 to 0 collides 0\nbridged 0 ignores checks 10\nservice web-g-t of t at :c"},
    {"services are named and tagged",
     JOB("name = \"n\"",
         "service {\ntags = [\"a\"]\nmeta { k = 1 }\n}\nservice {\nname = \"${BASE}-${meta.x}\"\n"
         "port = 80\naddress = \"h\"\nprovider = \"nomad\"\n}",
         "service {\nname = \"${TASK}-${TASKGROUP}-${JOB}\"\ntags = [\"b\"]\ncanary_tags = "
         "[\"c\"]\n"
         "canary_meta { k = 2 }\n}"),
     "service n-g of - at :\ntags a\ncanary tags a\nservice meta k=1\ncanary meta k=1\n"
     "service n-g-group-${meta.x} of - at h:80\nservice t-g-n of t at :\ntags b\ncanary tags c\n"
     "canary meta k=2"},
    {"a check's defaults, and what it takes from its service",
     IN_GROUP("service {\nport = 80\ntask = \"t\"\non_update = \"ignore_warnings\"\n"
              "check_restart {\nlimit = 3\nignore_warnings = true\n}\n"
              "check {\ntype = \"HTTP\"\npath = \"/\"\ninterval = \"1s\"\ntimeout = \"2s\"\n}\n"
              "check {\ntype = \"script\"\ncommand = \"c\"\nargs = [1]\ninterval = \"1s\"\n"
              "timeout = \"1s\"\ncheck_restart { grace = \"0s\" }\n}\n}"),
     "check http check 1: type 0 every 1s for 2s port 80 task t\nrequest 0 GET / [] [] 0\n"
     "http check 1: starts 0 needs 0 0 0 on update 1 restart 3 1s 1\nruns c 1\n"
     "script check 2: starts 0 needs 0 0 0 on update 1 restart 3 0s 1"},
    {"a check's own settings",
     IN_GROUP("service {\nport = 80\non_update = \"ignore\"\ncheck_restart { limit = 3 }\ncheck {\n"
              "name = \"c\"\ntype = \"http\"\nport = 81\npath = \"p\"\ninterval = \"1m\"\n"
              "timeout = \"1s\"\nprotocol = \"https\"\nmethod = \"post\"\nbody = \"b\"\n"
              "header {\nZ = [1, 2]\nA = [3]\n}\ntls_server_name = \"s\"\ntls_skip_verify = true\n"
              "initial_status = \"critical\"\nsuccess_before_passing = 2\n"
              "failures_before_warning = 3\nfailures_before_critical = 4\n"
              "on_update = \"require_healthy\"\ncheck_restart { limit = 5 }\n}\n}"),
     "check c: type 0 every 1m for 1s port 81 task -\nrequest 1 POST p [b] [s] 1\n"
     "headers A=3 Z=1 Z=2\nc: starts 3 needs 2 3 4 on update 0 restart 5 1s 0"},
    {"roles and limits",
     JOB("",
         "task u {\ndriver = \"exec\"\nconfig {\ncommand = 1\nipc_mode = \"host\"\ncap_add = "
         "[]\n}\n"
         "lifecycle {\nhook = \"poststart\"\nsidecar = true\n}\nresources { memory_max = -1 }\n}\n"
         "task v {\ndriver = \"exec\"\nconfig {\ncommand = 1\npid_mode = \"host\"\n}\n"
         "lifecycle {\nhook = \"poststop\"\nsidecar = true\n}\nresources { memory_max = 301 }\n}",
         "leader = true"),
     "u: hook 2 sidecar 1 leader 0 limit -1 shares 01\nv: hook 3 sidecar 0 leader 0 limit 301 "
     "shares 10\n"
     "t: hook 0 sidecar 0 leader 1 limit 300 shares 00\ntask u exec - 1 - SIGINT 5s 0s"},
    {"a template's defaults", IN_TASK("template {\ndata = \"d\"\ndestination = \"../alloc/a\"\n}"),
     "template d - to ../alloc/a 644 -1:-1 {{ }} flags 000\n"
     "change 1 signal 0 wait 0s..0s splay 5s script  5s 0"},
    {"a template's own settings",
     IN_TASK("template {\nsource = \"s\"\ndestination = \"a\"\nperms = 4750\nuid = 0\ngid = 2\n"
             "env = true\nerror_on_missing_key = true\nsplay = \"0s\"\nwait { min = \"2s\" }\n"
             "change_mode = \"script\"\nchange_script {\ncommand = \"c\"\nargs = [\"x\"]\n"
             "timeout = \"1m\"\nfail_on_error = true\n}\n}\n"
             "template {\ndata = \"{{\"\ndestination = \"b\"\nleft_delimiter = \"<\"\n"
             "right_delimiter = \">\"\nonce = true\nchange_mode = \"signal\"\n"
             "wait {\nmin = \"1s\"\nmax = \"1s\"\n}\n}"),
     "template - s to a 4750 0:2 {{ }} flags 101\nchange 3 signal 0 wait 2s..8s splay 0s script c "
     "1m 1\n"
     "script args x\ntemplate {{ - to b 644 -1:-1 < > flags 010\n"
     "change 2 signal 1 wait 1s..1s splay 5s script  5s 0"},
    {"artifacts",
     IN_TASK("artifact { source = \"${meta.url}\" }\nartifact {\nsource = \"http://h/a/b?c=/d\"\n"
             "mode = \"file\"\ninsecure = true\nchown = true\noptions { archive = false }\n"
             "headers { A = 1 }\n}"),
     "artifact ${meta.url} to local/ mode 0 insecure 0\n"
     "artifact http://h/a/b?c=/d to local/b mode 1 insecure 1\noptions archive=false\nheaders A=1"},
    {"volumes are read-only by either block",
     DRIVEN("exec",
            "volume z { source = \"s\" }\nvolume y {\ntype = \"host\"\nsource = \"r\"\n"
            "read_only = true\n}\nvolume x { source = \"s\" }",
            "volume_mount {\nvolume = \"y\"\ndestination = \"/a\"\n}\n"
            "volume_mount {\nvolume = \"z\"\ndestination = \"/b\"\nread_only = true\n}\n"
            "volume_mount {\nvolume = \"x\"\ndestination = \"/c\"\n}",
            "command = 1"),
     "volumes r s\nmount r at /a read-only 1\nmount s at /b read-only 1\nmount s at /c read-only "
     "0"},
    {"a config's maps and blocks, as blocks",
     DRIVEN("docker", "", "",
            "image = 1\nlabels { a = 1 }\nlabels { b = 2 }\nauth { username = 3 }\n"
            "mount {\ntarget = \"/t\"\nreadonly = \"true\"\n}"),
     LOOSE_CONFIG},
    {"as objects",
     DRIVEN("docker", "", "",
            "image = 1\nlabels = {a = 1, b = 2}\nauth = {username = 3}\nsysctl = {}\n"
            "mount = {target = \"/t\", readonly = true}"),
     LOOSE_CONFIG},
    {"as lists",
     DRIVEN("docker", "", "",
            "image = 1\nlabels = [{a = 1}, {b = 2}]\nauth = [{username = 3}]\ndevices = []\n"
            "mount = [{target = \"/t\", readonly = true, source = null}]"),
     LOOSE_CONFIG},
    {"a container",
     DRIVEN("docker", "network { mode = \"bridge\" }", "", "image = \"i\"\nargs = [1, true]"),
     "task t docker -  - - 5s 0s\nconfig {\"args\":[\"1\",\"true\"],\"image\":\"i\"}\n"
     "bridged 1 ignores checks 00"},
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

static void strings_print(const char *title, const char *const *strings, size_t n_strings)
{
    text_printf(&out, "\n%s", title);
    for (size_t i = 0; i < n_strings; i++)
        text_printf(&out, " %s", strings[i]);
}

static const char *or_dash(const char *string)
{
    return string ? string : "-";
}

static void template_print(const struct template_spec *t)
{
    text_printf(&out, "\ntemplate %s %s to %s %o %d:%d %s %s flags %d%d%d", or_dash(t->data),
                or_dash(t->source), t->destination, t->mode, t->uid, t->gid, t->left_delimiter,
                t->right_delimiter, t->is_env, t->is_once, t->fails_on_missing_key);
    text_printf(&out, "\nchange %d signal %d wait %s..%s splay %s script %s %s %d", t->change_mode,
                t->change_signal, span(t->wait_min_ms), span(t->wait_max_ms), span(t->splay_ms),
                t->script.command, span(t->script.timeout_ms), t->script.fails_task);
    strings_print("script args", t->script.args, t->script.n_args);
}

static void files_print(const struct task_spec *t)
{
    for (size_t i = 0; i < t->n_artifacts; i++) {
        const struct artifact_spec *a = &t->artifacts[i];

        text_printf(&out, "\nartifact %s to %s mode %d insecure %d", a->source, a->destination,
                    a->mode, a->is_insecure);
        pairs_print("options", a->options, a->n_options);
        pairs_print("headers", a->headers, a->n_headers);
    }
    for (size_t i = 0; i < t->n_templates; i++)
        template_print(&t->templates[i]);
    for (size_t i = 0; i < t->n_mounts; i++)
        text_printf(&out, "\nmount %s at %s read-only %d", t->mounts[i].source,
                    t->mounts[i].destination, t->mounts[i].is_read_only);
}

static void check_print(const struct check_spec *c)
{
    text_printf(&out, "\ncheck %s: type %d every %s for %s port %s task %s", c->name, c->type,
                span(c->interval_ms), span(c->timeout_ms), c->port, or_dash(c->task));
    text_printf(&out, "\nrequest %d %s %s [%s] [%s] %d", c->is_https, c->method, c->path, c->body,
                c->tls_server_name, c->tls_skip_verify);
    pairs_print("headers", c->headers, c->n_headers);
    strings_print(arena_printf(&arena, "runs %s", c->command), c->args, c->n_args);
    text_printf(&out, "\n%s: starts %d needs %d %d %d on update %d restart %d %s %d", c->name,
                c->initial_state, c->success_before_passing, c->failures_before_warning,
                c->failures_before_critical, c->on_update, c->restart.limit,
                span(c->restart.grace_ms), c->restart.ignores_warnings);
}

static void network_print(const struct group_spec *g)
{
    text_printf(&out, "\nbridged %d ignores checks %d%d", g->is_bridged, g->update.ignores_checks,
                g->migrate.ignores_checks);
    for (size_t i = 0; i < g->n_ports; i++)
        text_printf(&out, "\nport %s of %s %d to %d collides %d", g->ports[i].label,
                    or_dash(g->ports[i].task), g->ports[i].number, g->ports[i].to,
                    g->ports[i].ignores_collision);
    for (size_t i = 0; i < g->n_services; i++) {
        const struct service_spec *s = &g->services[i];

        text_printf(&out, "\nservice %s of %s at %s:%s", s->name, or_dash(s->task), s->address,
                    s->port);
        strings_print("tags", s->tags, s->n_tags);
        strings_print("canary tags", s->canary_tags, s->n_canary_tags);
        pairs_print("service meta", s->meta, s->n_meta);
        pairs_print("canary meta", s->canary_meta, s->n_canary_meta);
        for (size_t j = 0; j < s->n_checks; j++)
            check_print(&s->checks[j]);
    }
}

static void task_print(const struct task_spec *t)
{
    text_printf(&out, "\ntask %s %s %s %s %s %s %s %s", t->name, t->driver, or_dash(t->user),
                t->command, or_dash(t->work_dir),
                t->kill_signal ? signal_name(t->kill_signal) : "-", span(t->kill_timeout_ms),
                span(t->shutdown_delay_ms));
    text_printf(&out, "\nrestart %d in %s delay %s mode %d", t->restart.attempts,
                span(t->restart.interval_ms), span(t->restart.delay_ms), t->restart.mode);
    text_printf(&out, "\nlogs %d %d %" PRId64, t->logs_disabled, t->log_max_files,
                t->log_max_file_bytes);
    text_printf(&out, "\n%s: hook %d sidecar %d leader %d limit %" PRId64 " shares %d%d", t->name,
                t->hook, t->is_sidecar, t->is_leader, t->memory_max_mb, t->shares_pids,
                t->shares_ipc);
    text_printf(&out, "\nconfig %s", or_dash(t->config));
    files_print(t);
    strings_print("args", t->args, t->n_args);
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
    network_print(g);
    strings_print("volumes", g->volumes, g->n_volumes);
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
    assert_string_equal(job_load(job->json)->groups->fingerprint, job->groups->fingerprint);

    struct spec_result inspected =
        spec_inspect(&arena, bytes_of(row->text), &(struct spec_inputs){0});
    assert_string_equal(job_of(inspected.json)->json, job->json);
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
     "a block is not an object"},
    {"a nameless group", "{\"Job\":{\"ID\":\"web\",\"TaskGroups\":[{}]}}", "\"Name\" is missing"},
    {"an unknown member", STORED("\"Future\":1,", ""), "\"Future\""},
    {"a member that would be ignored", STORED("", "\"Vault\":{},"), "\"Vault\""},
    {"a check without a type", STORED("", "\"Services\":[{\"Checks\":[{}]}],"),
     "this release lacks"},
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
    job_load(STORED("", "\"Templates\":[{\"DestPath\":\"a\",\"EmbeddedTmpl\":\"{{\"}],"));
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
