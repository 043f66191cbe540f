#include <errno.h>

#include "sched/spec/build.h"
#include "sched/spec/validate.h"

/* Each heir gets its own copy of what it inherits, so a small text could describe a huge job. */
#define INHERITED_MAX_BYTES ((size_t)16 * 1024 * 1024)

static uint64_t field_bytes(struct view view, const char *name)
{
    const json_t *value = view_get(view, name);

    return value ? json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY) : 0;
}

/* A check takes its service's port, and in a task both may take theirs from `port_map`. */
static uint64_t ports_inherited_bytes(struct view owner)
{
    bool has_map = owner.block == &task_block && view_is(owner, "driver", DRIVER_DOCKER);
    uint64_t map_bytes = has_map ? field_bytes(view_block(owner, "config"), "port_map") : 0;
    uint64_t bytes = 0;

    for (struct blocks each = view_blocks(owner, "service"); blocks_next(&each);)
        bytes += map_bytes +
                 view_count(each.view, "check") * (field_bytes(each.view, "port") + map_bytes);
    return bytes;
}

/* What its tasks and checks take from the group and from each other. */
static uint64_t group_inherited_bytes(struct view group)
{
    struct view network = view_item(group, "network", 0);
    uint64_t task_bytes =
        field_bytes(group, "meta") + field_bytes(network, "dns") + field_bytes(network, "hostname");
    uint64_t bytes = ports_inherited_bytes(group);

    for (struct blocks each = view_blocks(group, "task"); blocks_next(&each);)
        bytes += task_bytes + ports_inherited_bytes(each.view);
    return bytes;
}

void totals_validate(struct source *source, struct view job)
{
    uint64_t meta_bytes = field_bytes(job, "meta");
    uint64_t placement_bytes =
        field_bytes(job, "constraint") + field_bytes(job, "affinity") + field_bytes(job, "spread");
    uint64_t inherited_bytes = 0;
    int64_t count = 0;

    for (struct blocks each = view_blocks(job, "group"); blocks_next(&each);) {
        struct group_spec counts = {0};

        counts_build(&counts, each.view);
        count += counts.count;
        inherited_bytes += placement_bytes + view_count(each.view, "task") * meta_bytes +
                           group_inherited_bytes(each.view);
    }
    if (count > JOB_COUNT_MAX)
        source_fault_as(source, ERANGE, job, "", "the groups' counts add up to more than %d",
                        JOB_COUNT_MAX);
    if (inherited_bytes > INHERITED_MAX_BYTES)
        source_fault_as(source, EFBIG, job, "",
                        "the meta, constraints and network settings that its groups, tasks and "
                        "checks inherit add up to more than 16 MiB; split the job");
}
