#include "tests/unit/node/sample.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sched/base/times.h"
#include "sched/core/record.h"
#include "tests/unit/unit.h"

static struct pair attributes[] = {{"kernel.name", "linux"}};
static struct pair meta[] = {{"rack", "r7"}};
static const struct node_facts facts = {.name = "node1",
                                        .id = "node-id",
                                        .datacenter = "dc9",
                                        .node_class = "",
                                        .pool = "default",
                                        .attributes = attributes,
                                        .n_attributes = COUNT_OF(attributes),
                                        .meta = meta,
                                        .n_meta = COUNT_OF(meta)};
static const struct node_intent intent;
static struct node node = {.facts = &facts, .intent = &intent};

struct sample *sample_new(struct arena *arena, const char *id, enum job_type type)
{
    struct sample *sample = arena_alloc(arena, 1, sizeof *sample);

    sample->want = (struct assignment){.id = id,
                                       .group = "group",
                                       .index = 2,
                                       .edition = 1,
                                       .owner = "owner",
                                       .uid = geteuid(),
                                       .gid = getegid(),
                                       .desire = DESIRE_RUN,
                                       .orders = sample->orders};
    sample->job = (struct job_spec){
        .id = "web", .name = "Web", .region = "global", .namespace_name = "default", .type = type};
    sample->group = (struct group_spec){.name = "group", .tasks = sample->tasks};
    sample->alloc = (struct alloc){.want = &sample->want,
                                   .seen = &sample->seen,
                                   .node = &node,
                                   .spec = &sample->job,
                                   .group = &sample->group};
    sample_add_task(sample, "app");
    return sample;
}

struct task_spec *sample_add_task(struct sample *sample, const char *name)
{
    struct task_spec *task = &sample->tasks[sample->group.n_tasks++];

    *task = (struct task_spec){.name = name,
                               .resources = {100, 300},
                               .restart = {.interval_ms = HOUR_MS},
                               .kill_signal = SIGINT,
                               .kill_timeout_ms = HOUR_MS,
                               .log_max_files = 10,
                               .log_max_file_bytes = 1 << 20};
    return task;
}

void sample_desire(struct sample *sample, enum desire desire)
{
    sample->want.edition++;
    sample->want.desire = desire;
    sample->want.stop_note = desire == DESIRE_STOP ? "scaled down" : NULL;
}

void sample_order(struct sample *sample, enum order_kind kind, const char *task, int signal)
{
    sample->orders[sample->want.n_orders++] =
        (struct order){++sample->want.edition, kind, task, signal};
}

void sample_commit(struct sample *sample, struct arena *arena, const struct report *report)
{
    void *decoded = NULL;
    struct error err;

    assert_true(sample->seen.state < ALLOC_COMPLETE);
    assert_true(report->edition >= sample->seen.edition);
    assert_int_equal(record_decode(arena, RECORD_REPORT,
                                   record_encode(arena, RECORD_REPORT, report), &decoded, &err),
                     0);
    sample->seen = *(const struct report *)decoded;
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text ? text : "(NULL)");
}
