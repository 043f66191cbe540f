#include "sched/core/query.h"

#include <stdlib.h>
#include <string.h>

#include "sched/core/runs.h"

/* No hold is longer. One that seems so has long ended, and the clock was set back since. */
#define HOLD_MAX_MS (10 * SECOND_MS)

const struct version *intent_version(const struct intent *intent, int number)
{
    for (size_t i = intent->n_versions; i-- > 0;)
        if (intent->versions[i].number == number)
            return &intent->versions[i];
    return NULL;
}

const struct secret_file *intent_secret(const struct intent *intent, const char *name)
{
    for (size_t i = 0; i < intent->n_secrets; i++)
        if (strcmp(intent->secrets[i].name, name) == 0)
            return &intent->secrets[i];
    return NULL;
}

const struct version *intent_newest(const struct intent *intent)
{
    return intent->n_versions > 0 ? &intent->versions[intent->n_versions - 1] : NULL;
}

const struct group_intent *intent_group(const struct intent *intent, const char *name)
{
    for (size_t i = 0; i < intent->n_groups; i++)
        if (strcmp(intent->groups[i].name, name) == 0)
            return &intent->groups[i];
    return NULL;
}

int64_t intent_clock_ms(const struct intent *intent, int64_t now_ms)
{
    return (intent->paused.exists ? intent->paused_at_ms : now_ms) - intent->paused_total_ms;
}

bool intent_is_held(const struct intent *intent, int64_t now_ms)
{
    return now_ms < intent->held_until_ms && intent->held_until_ms <= now_ms + HOLD_MAX_MS;
}

const struct alloc *job_last_begun(const struct job *job)
{
    const struct alloc *last = NULL;

    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
        if (alloc->want->desire != DESIRE_RESERVE &&
            (!last || alloc->want->serial > last->want->serial))
            last = alloc;
    return last;
}

const struct job_spec *job_spec(const struct job *job)
{
    const struct version *newest = intent_newest(job->intent);

    return newest ? newest->spec : NULL;
}

bool job_relies_on_version(const struct job *job, int number)
{
    const struct deployment *deployment = job->deployment;

    for (size_t i = 0; i < deployment->n_groups; i++)
        if (deployment->groups[i].canaries == CANARIES_RUNNING &&
            deployment->groups[i].base_version == number)
            return true;
    return number == deployment->version || number == deployment->stable_version ||
           job_has_run_of(job, number);
}

bool job_may_run_version(const struct job *job, int number)
{
    return number == intent_newest(job->intent)->number || number == job->intent->goal.version ||
           job_relies_on_version(job, number);
}

const char *job_blocked_reason(const struct job *job)
{
    for (size_t i = 0; i < job->deployment->n_groups; i++)
        if (job->deployment->groups[i].blocked_reason)
            return job->deployment->groups[i].blocked_reason;
    return NULL;
}

const struct job *job_predecessor(const struct model *model, const struct job *job)
{
    for (const struct job *other = model_namesakes(model, job->intent->name); other;
         other = other->namesake_next) {
        if (other->intent->removed_at_ms && strcmp(other->id, job_root(job)->intent->id) != 0 &&
            job_has_present_allocs(other))
            return other;
    }
    return NULL;
}

bool job_has_group(const struct job *job, const struct group_intent *group)
{
    const struct job_spec *newest = job_spec(job);
    const struct version *running = intent_version(job->intent, job->deployment->version);

    return !newest || job_spec_group(newest, group->name) ||
           (running && job_spec_group(running->spec, group->name));
}

const char *job_sole_group(const struct job *job)
{
    const struct deployment *deployment = job->deployment;
    const struct job_spec *spec = job_spec(job);

    if (deployment->is_revert && deployment->goal == job->intent->goal.number)
        spec = intent_version(job->intent, deployment->version)->spec;
    return spec && spec->n_groups == 1 ? spec->groups[0].name : NULL;
}

const struct control_file *job_count_file(const struct job *job)
{
    if (!job_spec(job))
        return job->intent->early_count.exists ? &job->intent->early_count : NULL;

    const char *name = job_sole_group(job);
    const struct group_intent *group = name ? intent_group(job->intent, name) : NULL;
    return group ? &group->file : NULL;
}

bool alloc_is_gone(const struct alloc *alloc)
{
    return alloc->seen->state >= ALLOC_COMPLETE || !alloc->node;
}

bool alloc_is_present(const struct alloc *alloc)
{
    return !alloc_is_gone(alloc) && alloc->want->stop_cause != STOP_LOST;
}

bool alloc_is_live(const struct alloc *alloc)
{
    return alloc_is_present(alloc) && alloc->want->desire != DESIRE_STOP;
}

bool alloc_has_started(const struct alloc *alloc)
{
    return alloc_is_live(alloc) && alloc->want->desire != DESIRE_RESERVE;
}

bool alloc_is_unknown(const struct alloc *alloc)
{
    return !alloc_is_gone(alloc) && alloc->node->facts->silent_since_ms != 0;
}

bool alloc_was_taken_away(const struct alloc *alloc)
{
    enum stop_cause cause = alloc->want->stop_cause;

    return cause == STOP_PREEMPTED || cause == STOP_DRAINED || cause == STOP_LOST;
}

bool alloc_is_healthy(const struct alloc *alloc)
{
    return alloc->seen->healthy && alloc->seen->state == ALLOC_RUNNING &&
           alloc->seen->edition >= alloc->want->restart_edition &&
           alloc->want->desire != DESIRE_STOP && !alloc_is_gone(alloc) && !alloc_is_unknown(alloc);
}

bool alloc_may_execute(const struct alloc *alloc)
{
    bool is_held = alloc->seen->state == ALLOC_HELD && alloc->seen->edition == alloc->want->edition;

    return alloc_is_present(alloc) && alloc->want->desire != DESIRE_RESERVE && !is_held;
}

const char *alloc_word(const struct alloc *alloc)
{
    bool is_final = alloc->seen->state >= ALLOC_COMPLETE;

    if (!is_final && !alloc_is_present(alloc))
        return "lost";
    if (alloc_is_unknown(alloc))
        return "unknown";
    if (!is_final && alloc->want->desire == DESIRE_STOP)
        return "stopping";
    switch (alloc->seen->state) {
    case ALLOC_PENDING:
        return "pending";
    case ALLOC_RUNNING:
        return "running";
    case ALLOC_HELD:
        return alloc->want->desire == DESIRE_FINISH ? "pending" : "frozen";
    case ALLOC_STOPPING:
        return "stopping";
    case ALLOC_COMPLETE:
        return "complete";
    case ALLOC_FAILED:
        return "failed";
    case ALLOC_STOPPED:
        break;
    }
    return "stopped";
}

/* A job keeps its type for life, so any version can tell. */
static bool alloc_is_per_node(const struct alloc *alloc)
{
    return job_type_is_system(job_spec(job_root(alloc->job))->type);
}

const char *alloc_slot_name(struct arena *arena, const struct alloc *alloc)
{
    if (alloc_is_per_node(alloc))
        return arena_printf(arena, "%s.%s", alloc->want->group, alloc->want->node);
    return arena_printf(arena, "%s.%d", alloc->want->group, alloc->want->index);
}

const char *alloc_label(struct arena *arena, const struct alloc *alloc)
{
    return arena_printf(arena, "%s (%s)", alloc_slot_name(arena, alloc), alloc->short_id);
}

static int slot_compare(const struct alloc *a, const struct alloc *b)
{
    int order = strcmp(a->want->group, b->want->group);

    if (order != 0)
        return order;
    return alloc_is_per_node(a) ? strcmp(a->want->node, b->want->node)
                                : a->want->index - b->want->index;
}

static int alloc_compare(const void *left, const void *right)
{
    const struct alloc *a = *(const struct alloc *const *)left;
    const struct alloc *b = *(const struct alloc *const *)right;
    int order = slot_compare(a, b);

    if (order != 0)
        return order;
    return (a->want->serial > b->want->serial) - (a->want->serial < b->want->serial);
}

static bool slot_is_wanted(const struct job *job, const struct alloc *alloc)
{
    const struct group_intent *group = intent_group(job->intent, alloc->want->group);

    return group && job_has_group(job, group) && alloc->node && alloc->want->index < group->count;
}

const struct slot_link *job_slot_links(struct arena *arena, const struct job *job, size_t *n_links)
{
    const struct alloc **allocs = arena_alloc(arena, job->n_allocs, sizeof *allocs);
    struct slot_link *links = arena_alloc(arena, job->n_allocs, sizeof *links);
    size_t n_allocs = 0;

    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
        allocs[n_allocs++] = alloc;
    qsort(allocs, n_allocs, sizeof *allocs, alloc_compare);

    *n_links = 0;
    for (size_t first = 0, i = 0; first < n_allocs; first = i) {
        struct slot_link link = {.newest = allocs[first]};
        bool in_use = slot_is_wanted(job, allocs[first]);

        for (; i < n_allocs && slot_compare(allocs[first], allocs[i]) == 0; i++) {
            bool is_spent_canary =
                allocs[i]->want->is_canary &&
                (alloc_is_gone(allocs[i]) || allocs[i]->want->desire == DESIRE_STOP);

            if (!is_spent_canary || alloc_is_gone(link.newest))
                link.newest = allocs[i];
            if (allocs[i]->seen->state == ALLOC_FAILED)
                link.failed = allocs[i];
            in_use = in_use || !alloc_is_gone(allocs[i]);
        }
        link.name = alloc_slot_name(arena, link.newest);
        if (in_use)
            links[(*n_links)++] = link;
    }
    return links;
}

enum node_state node_state(const struct node *node)
{
    if (node->facts->silent_since_ms)
        return NODE_DOWN;
    if (node->intent->drain.exists)
        return node->allocs ? NODE_DRAINING : NODE_DRAINED;
    return node->intent->cordoned.exists ? NODE_CORDONED : NODE_READY;
}

const char *node_state_word(enum node_state state)
{
    static const char *const words[] = {
        [NODE_READY] = "ready",     [NODE_CORDONED] = "cordoned", [NODE_DRAINING] = "draining",
        [NODE_DRAINED] = "drained", [NODE_DOWN] = "down",
    };

    return words[state];
}

static const char *node_meta(struct arena *arena, const struct node *node, const char *key)
{
    for (size_t i = 0; i < node->intent->n_meta; i++) {
        if (strcmp(node->intent->meta[i].key, key) == 0) {
            struct bytes value = bytes_trim(node->intent->meta[i].file.text);

            return arena_strndup(arena, value.data, value.length);
        }
    }
    return pairs_find(node->facts->meta, node->facts->n_meta, key);
}

/* clang-format off */
#define NODE_BUILTINS(facts)                                                                \
    {{"node.unique.id", (facts)->id}, {"node.unique.name", (facts)->name},                  \
     {"node.datacenter", (facts)->datacenter}, {"node.class", (facts)->node_class},         \
     {"node.pool", (facts)->pool}}
/* clang-format on */

const char *node_property(struct arena *arena, const struct node *node, const char *name)
{
    const struct node_facts *facts = node->facts;
    const struct pair builtin[] = NODE_BUILTINS(facts);

    if (strncmp(name, "attr.", strlen("attr.")) == 0)
        return pairs_find(facts->attributes, facts->n_attributes, name + strlen("attr."));
    if (strncmp(name, "meta.", strlen("meta.")) == 0)
        return node_meta(arena, node, name + strlen("meta."));
    return pairs_find(builtin, COUNT_OF(builtin), name);
}

const struct pair *node_properties(struct arena *arena, const struct node *node,
                                   size_t *n_properties)
{
    const struct node_facts *facts = node->facts;
    const struct pair builtin[] = NODE_BUILTINS(facts);
    struct pair *all = NULL;

    *n_properties = 0;
    for (size_t i = 0; i < COUNT_OF(builtin); i++)
        *ARENA_PUSH(arena, all, *n_properties) = builtin[i];
    for (size_t i = 0; i < facts->n_attributes; i++)
        *ARENA_PUSH(arena, all, *n_properties) = (struct pair){
            arena_printf(arena, "attr.%s", facts->attributes[i].key), facts->attributes[i].value};
    for (size_t i = 0; i < node->intent->n_meta + facts->n_meta; i++) {
        const char *key =
            i < facts->n_meta ? facts->meta[i].key : node->intent->meta[i - facts->n_meta].key;

        *ARENA_PUSH(arena, all, *n_properties) =
            (struct pair){arena_printf(arena, "meta.%s", key), node_meta(arena, node, key)};
    }
    return all;
}

const char *node_address(const struct node *node)
{
    const char *address =
        pairs_find(node->facts->attributes, node->facts->n_attributes, NODE_ADDRESS_ATTRIBUTE);

    return address ? address : "127.0.0.1";
}

const char *endpoint_format(struct arena *arena, const char *address, int port)
{
    return arena_printf(arena, strchr(address, ':') ? "[%s]:%d" : "%s:%d", address, port);
}

const char *resources_shortage(struct resources capacity, struct resources load,
                               struct resources need)
{
    if (load.memory_mb + need.memory_mb > capacity.memory_mb)
        return "too little memory";
    return load.cpu_mhz + need.cpu_mhz > capacity.cpu_mhz ? "too little CPU" : NULL;
}
