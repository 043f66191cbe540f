/* bench-scale [--nodes N] [SHAPE...]: the CPU time and memory that the core takes to place 200
 * allocs a node and see them healthy, on a simulated cluster. It fails if the result is wrong. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "sched/core/health.h"
#include "sched/core/query.h"
#include "tests/bench/scale/fleet.h"

#define NODES_DEFAULT 5000
#define NODES_STEP 50 /* Makes every shape's jobs and counts whole. */
#define ALLOCS_PER_NODE 200
#define ROOM_PER_NODE 250
#define TRANSACTION_MAX 128
#define COMMITS_PER_JOIN 2

#define ON_WORKERS "constraint {\nattribute = \"${node.class}\"\nvalue = \"worker\"\n}\n"
#define ON_LINUX "constraint {\nattribute = \"${attr.kernel.name}\"\nvalue = \"linux\"\n}\n"

static const struct shape {
    const char *name;
    int n_jobs; /* They share the allocs evenly, on any number of nodes. */
    const char *rules;
    bool is_system;
    bool is_distinct;
    bool is_spread;
    bool has_late_nodes; /* Half of them join once the others are full. */
    bool is_loaded; /* What is measured is a start from the records that this leaves. */
} shapes[] = {
    {"plain", 1000, .rules = ON_WORKERS},
    {"small-jobs", 10000, .rules = ON_WORKERS},
    {"large-jobs", 20, .rules = ON_WORKERS},
    {"system", ALLOCS_PER_NODE, "type = \"system\"\n" ON_LINUX, .is_system = true},
    {"spread", 1000, ON_WORKERS "spread {\nattribute = \"${meta.rack}\"\n}\n", .is_spread = true},
    {"distinct", 1000, ON_WORKERS "constraint {\ndistinct_hosts = true\n}\n", .is_distinct = true},
    {"join", 1000, ON_WORKERS, .has_late_nodes = true},
    {"load", 1000, ON_WORKERS, .is_loaded = true},
};

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void jobs_add(struct fleet *fleet, const struct shape *shape, int count)
{
    for (int i = 0; i < shape->n_jobs; i++) {
        SCOPED_ARENA arena = {0};
        const char *name = arena_printf(&arena, "job-%d", i);

        fleet_add_job(fleet, name,
                      arena_printf(&arena,
                                   "job \"%s\" {\n%sgroup \"g\" {\ncount = %d\ntask \"main\" {\n"
                                   "driver = \"raw_exec\"\nconfig {\ncommand = \"x\"\n}\n"
                                   "resources {\ncpu = %d\nmemory = %d\n}\n}\n}\n}\n",
                                   name, shape->rules, shape->is_system ? 1 : count, ALLOC_CPU_MHZ,
                                   ALLOC_MEMORY_MB));
    }
}

static void fleet_settle(struct fleet *fleet)
{
    while (fleet_step(fleet))
        continue;
}

/* ---- Checks, which go by the assignments and not by the model's totals ---- */

static int node_number(const struct alloc *alloc)
{
    return (int)strtol(strchr(alloc->want->node, '-') + 1, NULL, 10);
}

static void racks_check(const struct job *job, const int *n_in_rack)
{
    for (int rack = 0; rack < FLEET_RACKS; rack++)
        if (rack % 10 != 9 && abs(n_in_rack[rack] - n_in_rack[0]) > 1)
            bench_fail("%s has %d allocs in one rack and %d in another", job->intent->name,
                       n_in_rack[0], n_in_rack[rack]);
}

static void job_check(const struct fleet *fleet, const struct shape *shape, const struct job *job,
                      int count)
{
    SCOPED_ARENA arena = {0};
    const char *name = job->intent->name;
    bool *has_node = arena_alloc(&arena, (size_t)fleet->n_nodes, sizeof *has_node);
    bool *has_slot = arena_alloc(&arena, (size_t)count, sizeof *has_slot);
    int n_in_rack[FLEET_RACKS] = {0};

    if (job->n_allocs != (size_t)count || job->deployment->state != DEPLOYMENT_SUCCEEDED)
        bench_fail("%s has %zu of %d allocs, or has not succeeded", name, job->n_allocs, count);
    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next) {
        int node = node_number(alloc);
        int slot = shape->is_system ? node : alloc->want->index;

        if (!alloc_is_healthy(alloc) || slot >= count || has_slot[slot])
            bench_fail("slot %d of %s has not just one alloc, a healthy one", slot, name);
        if ((shape->is_distinct && has_node[node]) ||
            (!shape->is_system && strcmp(alloc->node->facts->node_class, "worker") != 0))
            bench_fail("%s breaks a constraint on %s", name, alloc->want->node);
        has_slot[slot] = has_node[node] = true;
        n_in_rack[node % FLEET_RACKS]++;
    }
    if (shape->is_spread)
        racks_check(job, n_in_rack);
}

static void fleet_check(const struct fleet *fleet, const struct shape *shape, int count)
{
    SCOPED_ARENA arena = {0};
    const struct model *model = fleet->model;
    int *n_on_node = arena_alloc(&arena, (size_t)fleet->n_nodes, sizeof *n_on_node);

    if (HASH_COUNT(model->allocs) != (unsigned)(fleet->n_nodes * ALLOCS_PER_NODE))
        bench_fail("there are %u allocs", HASH_COUNT(model->allocs));
    for (const struct job *job = model->jobs; job; job = job->hh.next)
        job_check(fleet, shape, job, count);
    for (const struct alloc *alloc = model->allocs; alloc; alloc = alloc->hh.next)
        if (++n_on_node[node_number(alloc)] > ROOM_PER_NODE)
            bench_fail("%s is over its capacity", alloc->want->node);
    if (fleet->largest_plan > TRANSACTION_MAX)
        bench_fail("a plan has %zu operations", fleet->largest_plan);
}

/* ---- Running ---- */

static void fleet_fill(struct fleet *fleet, const struct shape *shape, int n_nodes, int count)
{
    while (fleet->n_nodes < (shape->has_late_nodes ? n_nodes / 2 : n_nodes))
        fleet_add_node(fleet, ROOM_PER_NODE);
    jobs_add(fleet, shape, count);
    fleet_settle(fleet);
    while (fleet->n_nodes < n_nodes) {
        fleet_add_node(fleet, ROOM_PER_NODE);
        for (int i = 0; i < COMMITS_PER_JOIN; i++)
            fleet_step(fleet);
    }
    fleet_settle(fleet);
}

/* Returns the CPU time at which the start began. */
static double fleet_restart(struct fleet *fleet)
{
    SCOPED_ARENA arena = {0};
    struct stored stored = stored_take(&arena, fleet->model);

    model_free(fleet->model);

    double began = cpu_seconds();
    fleet->model = model_new();
    fleet->n_plans = 0;
    stored_load(fleet, stored);
    if (fleet_step(fleet))
        bench_fail("a new leader finds something to change");
    return began;
}

static void shape_run(const struct shape *shape, int n_nodes)
{
    struct fleet fleet = fleet_new();
    int count = n_nodes * ALLOCS_PER_NODE / shape->n_jobs;
    double began = cpu_seconds();
    struct rusage usage;

    fleet_fill(&fleet, shape, n_nodes, count);
    if (shape->is_loaded)
        began = fleet_restart(&fleet);

    double seconds = cpu_seconds() - began;
    getrusage(RUSAGE_SELF, &usage);
    fleet_check(&fleet, shape, count);
    printf("%-10s %6d %6d %6d %8u %7d %7.1f %8ld\n", shape->name, n_nodes, shape->n_jobs, count,
           HASH_COUNT(fleet.model->allocs), fleet.n_plans, seconds, usage.ru_maxrss / 1024);
    model_free(fleet.model);
}

/* In a process of its own, so that the peak of memory is this shape's. */
static void shape_measure(const struct shape *shape, int n_nodes)
{
    int status = 0;

    (void)fflush(stdout);

    pid_t child = fork();
    if (child == 0) {
        shape_run(shape, n_nodes);
        exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        bench_fail("the shape %s has failed", shape->name);
}

static const struct shape *shape_find(const char *name)
{
    SCOPED_TEXT names = {0};

    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        if (strcmp(shapes[i].name, name) == 0)
            return &shapes[i];
        text_printf(&names, " %s", shapes[i].name);
    }
    bench_fail("usage: bench-scale [--nodes N] [SHAPE...]; the shapes are%s", names.data);
}

static int nodes_parse(const char *text)
{
    char *end = NULL;
    long n_nodes = strtol(text, &end, 10);

    if (*end || n_nodes < NODES_STEP || n_nodes > NODES_DEFAULT || n_nodes % NODES_STEP != 0)
        bench_fail("--nodes takes a multiple of %d up to %d", NODES_STEP, NODES_DEFAULT);
    return (int)n_nodes;
}

int main(int argc, char **argv)
{
    bool has_nodes = argc > 2 && strcmp(argv[1], "--nodes") == 0;
    int n_nodes = has_nodes ? nodes_parse(argv[2]) : NODES_DEFAULT;
    int first = has_nodes ? 3 : 1;

    for (int i = first; i < argc; i++)
        shape_find(argv[i]);
    printf("simulated   nodes   jobs  count   allocs   plans   CPU s peak MiB\n");
    for (int i = first; i < argc; i++)
        shape_measure(shape_find(argv[i]), n_nodes);
    for (size_t i = 0; first == argc && i < COUNT_OF(shapes); i++)
        shape_measure(&shapes[i], n_nodes);
    return 0;
}
