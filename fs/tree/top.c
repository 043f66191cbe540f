/* The top directory, and the README that describes every row. */
#include <string.h>

#include "fs/table.h"
#include "fs/tree/rows.h"

static struct tail events_tail(const struct view *view)
{
    if (view->alloc)
        return view->alloc->seen->events;
    return journal_tail(view->job ? &view->job->events : &view->model->events);
}

const struct stream events_stream = {.tail = events_tail};

static void describe_rows(struct table *table, const struct row *rows, const char *indent)
{
    for (; rows->name; rows++) {
        bool is_written =
            rows->kind == ROW_CONTROL || rows->kind == ROW_CTL || rows->kind == ROW_SCRATCH;
        const char *name = rows->name + (rows->name[0] == '.');

        if (rows->help) {
            table_addf(table, "%s%s%s%s", is_written ? "* " : "  ", indent, name,
                       rows->children ? "/" : "");
            table_add(table, rows->help);
        }
        if (rows->children)
            describe_rows(table, rows->children, arena_printf(table->arena, "%s  ", indent));
    }
}

static void render_readme(const struct view *view, struct text *out)
{
    struct table table = {.arena = view->arena, .n_columns = 2};

    text_puts(out, "This is jobfs " JOBFS_VERSION ", a job scheduler that you drive with files.\n"
                   "\n"
                   "  cd jobs\n"
                   "  mkdir web && cp ~/web.nomad.hcl web/spec   # register a job\n"
                   "  echo 5 > web/count                         # scale it\n"
                   "  cat web/deployment/status                  # how it is doing, and why\n"
                   "  cat web/deployment/wait && echo shipped    # wait for the outcome\n"
                   "  touch web/paused; rm web/paused            # suspend, resume\n"
                   "  rm -r web                                  # stop and remove\n"
                   "\n"
                   "A write that succeeds is durable. One that is refused changes nothing, and\n"
                   "`error` says why. Write `spec` with cp or cat: a shell's echo cannot see that\n"
                   "a text was left incomplete. Every `status` begins with one word, and has a\n"
                   "`status.json` beside it. You write the files that are marked with *.\n"
                   "\n");
    describe_rows(&table, top_row.children, "");
    table_print(&table, out);
}

static void jobs_mkdir(struct command *command, const char *name)
{
    command->kind = COMMAND_CREATE;
    command->job = name;
}

static bool leader_match(struct place *place, const char *name)
{
    return engine_is_clustered(place->view.engine) && strcmp(name, "leader") == 0;
}

static void leader_list(const struct place *parent, struct names *names)
{
    if (engine_is_clustered(parent->view.engine))
        names_add(parent, names, "leader");
}

static const struct row bell_rows[] = {
    {.name = BELL_BLANK, .kind = ROW_TEXT, .flags = ROW_UNLISTED, .target = ""},
    {0},
};

static const struct row top_rows[] = {
    {.name = "README", .kind = ROW_TEXT, .render = render_readme, .help = "This text."},
    {.name = "summary",
     .kind = ROW_TEXT,
     .render = render_summary,
     .help = "A table of all jobs; also as summary.json."},
    {.name = "summary.json", .kind = ROW_TEXT, .render = render_summary_json},
    {.name = "events",
     .kind = ROW_STREAM,
     .stream = &events_stream,
     .help = "What happened to any job or node, a line each."},
    {.name = "error",
     .kind = ROW_TEXT,
     .render = render_error,
     .help = "Why the latest write outside a job was refused."},
    {.name = "metrics.prom",
     .kind = ROW_TEXT,
     .render = render_metrics,
     .help = "Health, counts and timings, for Prometheus."},
    {.name = "leader",
     .kind = ROW_TEXT,
     .match = leader_match,
     .list = leader_list,
     .render = render_leader,
     .help = "In a cluster: which host schedules; empty while none is known to."},
    {.name = "jobs",
     .flags = ROW_CONSTANT | ROW_SHARED,
     .children = jobs_rows,
     .mkdir = jobs_mkdir,
     .no_files = "a job is a directory: `mkdir NAME`, then copy the job file to NAME/spec; "
                 "tell rsync to --exclude any other file",
     .help = ""},
    {.name = "allocs", .flags = ROW_CONSTANT, .children = allocs_rows, .help = ""},
    {.name = "nodes", .flags = ROW_CONSTANT, .children = nodes_rows, .help = ""},
    {.name = "services",
     .children = services_rows,
     .no_files = "a service comes from a `service` block in a job's spec",
     .help = ""},
    {.name = "removed", .flags = ROW_CONSTANT, .children = removed_rows, .help = ""},
    {.name = BELL_FOLDER, .flags = ROW_CONSTANT | ROW_UNLISTED, .children = bell_rows},
    {0},
};

/* Not constant: asking the daemon for its attributes is what makes a dead mount fail at once. */
const struct row top_row = {
    .name = "", .children = top_rows, .no_files = "jobs are made in jobs/; README says how"};
