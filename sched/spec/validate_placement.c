#include <string.h>

#include "sched/spec/constraint.h"
#include "sched/spec/validate.h"

static bool reference_is_known(const char *operand)
{
    static const char *const whole[] = {"${node.unique.id}", "${node.unique.name}", "${node.class}",
                                        "${node.datacenter}", "${node.pool}"};

    for (size_t i = 0; i < COUNT_OF(whole); i++)
        if (strcmp(operand, whole[i]) == 0)
            return true;
    return (strncmp(operand, "${attr.", 7) == 0 || strncmp(operand, "${meta.", 7) == 0) &&
           strchr(operand, '}') == operand + strlen(operand) - 1;
}

/* Any other reference would be compared as it stands, and never match. */
static void operand_check(struct source *source, struct view view, const char *name)
{
    const char *operand = view_string(view, name);

    if (strstr(operand, "${") && !reference_is_known(operand))
        source_fault(source, view, name,
                     "a reference must be the whole %s, and one of ${attr.KEY}, ${meta.KEY}, "
                     "${node.unique.id}, ${node.unique.name}, ${node.datacenter}, ${node.class} "
                     "and ${node.pool}",
                     name);
}

static bool operator_is_allowed(struct view match, struct view owner, enum constraint_operator op)
{
    bool is_distinct = op == CONSTRAINT_DISTINCT_HOSTS || op == CONSTRAINT_DISTINCT_PROPERTY;
    bool is_affinity = block_field(match.block, "weight") != NULL;

    return !is_distinct || (!is_affinity && owner.block != &task_block);
}

static void match_validate(struct source *source, struct view match, struct view owner)
{
    enum constraint_operator op = CONSTRAINT_EQUAL;
    struct error err;

    if (source_is_unsure(source, match))
        return;
    if (!constraint_operator_parse(view_string(match, "operator"), &op)) {
        source_fault(source, match, "operator",
                     "operator must be =, !=, <, <=, >, >=, regexp, version, semver, set_contains, "
                     "set_contains_any, is_set, is_not_set, distinct_hosts or distinct_property");
        return;
    }
    if (!operator_is_allowed(match, owner, op))
        source_fault(source, match, "", "%s belongs in a constraint of a job or a group",
                     constraint_operator_name(op));
    if (op != CONSTRAINT_DISTINCT_HOSTS && !*view_string(match, "attribute"))
        source_fault(source, match, "attribute", "the operator %s needs attribute = \"${...}\"",
                     constraint_operator_name(op));
    operand_check(source, match, "attribute");
    operand_check(source, match, "value");
    if (constraint_check_value(op, view_string(match, "value"), &err) < 0)
        source_fault(source, match, "value", "%s", err.message);
}

static void spread_validate(struct source *source, struct view spread)
{
    int64_t percent = 0;

    operand_check(source, spread, "attribute");
    labels_validate(source, spread, "target");
    for (size_t i = 0; i < view_count(spread, "target"); i++)
        percent += view_int(view_item(spread, "target", i), "percent");
    if (percent > 100)
        source_fault(source, spread, "", "the percents of these targets add up to more than 100");
}

void placement_validate(struct source *source, struct view owner)
{
    for (size_t i = 0; i < view_count(owner, "constraint"); i++)
        match_validate(source, view_item(owner, "constraint", i), owner);
    for (size_t i = 0; i < view_count(owner, "affinity"); i++) {
        struct view affinity = view_item(owner, "affinity", i);

        match_validate(source, affinity, owner);
        if (view_int(affinity, "weight") == 0)
            source_fault(source, affinity, "weight", "an affinity's weight cannot be 0");
    }
    for (size_t i = 0; owner.block != &task_block && i < view_count(owner, "spread"); i++)
        spread_validate(source, view_item(owner, "spread", i));
}
