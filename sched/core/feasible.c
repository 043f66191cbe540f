#include "sched/core/feasible.h"

#include <string.h>

#include "sched/core/query.h"
#include "sched/spec/constraint.h"

#define FAULT_MAX_BYTES 300

static bool pattern_matches(const char *pattern, const char *text)
{
    const char *star = NULL;
    const char *resume = NULL;

    while (*text) {
        if (*pattern == '*') {
            star = ++pattern;
            resume = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (star) {
            pattern = star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static bool datacenter_matches(const struct node *node, const struct job_spec *spec)
{
    for (size_t i = 0; i < spec->n_datacenters; i++)
        if (pattern_matches(spec->datacenters[i], node->facts->datacenter))
            return true;
    return false;
}

static bool node_has_driver(const struct node *node, const char *driver)
{
    const char prefix[] = "driver.";

    for (size_t i = 0; i < node->facts->n_attributes; i++) {
        const char *key = node->facts->attributes[i].key;

        if (*key == *prefix && strncmp(key, prefix, strlen(prefix)) == 0 &&
            strcmp(key + strlen(prefix), driver) == 0)
            return true;
    }
    return false;
}

static const char *missing_driver_phrase(struct arena *arena, const struct node *node,
                                         const char *driver)
{
    const char *fault = strcmp(driver, DRIVER_DOCKER) == 0 ? node->facts->docker_fault : NULL;

    if (!fault)
        return arena_printf(arena, "the missing driver %s", driver);
    return arena_printf(arena, "the missing driver %s (%s)", driver,
                        printable(arena, bytes_of(fault), FAULT_MAX_BYTES));
}

static bool is_reference(const char *operand)
{
    return strncmp(operand, "${", 2) == 0 && operand[strlen(operand) - 1] == '}';
}

const char *operand_value(struct arena *arena, const struct node *node, const char *operand)
{
    if (!is_reference(operand))
        return operand;
    return node_property(arena, node, arena_strndup(arena, operand + 2, strlen(operand) - 3));
}

bool node_satisfies(struct arena *arena, const struct node *node,
                    const struct constraint *constraint)
{
    if (constraint->op == CONSTRAINT_DISTINCT_HOSTS)
        return true;
    if (constraint->op == CONSTRAINT_DISTINCT_PROPERTY)
        return operand_value(arena, node, constraint->left) != NULL;
    return constraint_holds(constraint->op, operand_value(arena, node, constraint->left),
                            operand_value(arena, node, constraint->right));
}

const char *constraint_phrase(struct arena *arena, const struct constraint *constraint)
{
    const char *op = constraint_operator_name(constraint->op);
    const char *reference = is_reference(constraint->left) ? constraint->left : constraint->right;

    if (constraint->op == CONSTRAINT_DISTINCT_HOSTS || !is_reference(reference))
        return arena_printf(arena, "the constraint %s", op);
    return arena_printf(arena, "the constraint on %s (%s)",
                        printable(arena, bytes_of(reference), NAME_MAX_BYTES), op);
}

const char *node_mismatch(struct arena *arena, const struct node *node, const struct job_spec *spec,
                          const struct group_spec *group)
{
    if (!datacenter_matches(node, spec))
        return "the datacenter";
    if (strcmp(spec->node_pool, "all") != 0 && strcmp(spec->node_pool, node->facts->pool) != 0)
        return "the node pool";
    for (size_t i = 0; i < group->n_tasks; i++)
        if (!node_has_driver(node, group->tasks[i].driver))
            return missing_driver_phrase(arena, node, group->tasks[i].driver);
    for (size_t i = 0; i < group->n_volumes; i++)
        if (!pairs_find(node->facts->volumes, node->facts->n_volumes, group->volumes[i]))
            return arena_printf(arena, "the missing host volume %s",
                                printable(arena, bytes_of(group->volumes[i]), NAME_MAX_BYTES));
    for (size_t i = 0; i < group->n_constraints; i++)
        if (!node_satisfies(arena, node, &group->constraints[i]))
            return constraint_phrase(arena, &group->constraints[i]);
    return NULL;
}

/* ---- Users ---- */

const char *task_other_user(const struct intent *intent, const struct task_spec *task)
{
    return intent->directory.uid == 0 && strcmp(task->driver, DRIVER_DOCKER) != 0 ? task->user
                                                                                  : NULL;
}

const struct owner_answer *node_users_owner(const struct node_users *users, uint32_t uid)
{
    for (size_t i = 0; i < users->n_owners; i++)
        if (users->owners[i].uid == uid)
            return &users->owners[i];
    return NULL;
}

const struct task_user_answer *node_users_task_user(const struct node_users *users,
                                                    const char *user)
{
    for (size_t i = 0; i < users->n_task_users; i++)
        if (string_equal(users->task_users[i].user, user))
            return &users->task_users[i];
    return NULL;
}

/* A task's `user` is a value of the spec, and so is not quoted. */
static const char *users_mismatch(struct arena *arena, const struct node_users *users,
                                  const struct intent *intent, const struct group_spec *group)
{
    const struct owner_answer *owner = node_users_owner(users, intent->directory.uid);

    if (users->sole_uid != 0 && users->sole_uid != intent->directory.uid)
        return "a daemon that runs only its own user's jobs";
    if (owner && !owner->exists)
        return arena_printf(arena, "the missing user %s",
                            printable(arena, bytes_of(intent->owner), NAME_MAX_BYTES));
    for (size_t i = 0; i < group->n_tasks; i++) {
        const struct task_user_answer *answer =
            node_users_task_user(users, task_other_user(intent, &group->tasks[i]));

        if (answer && !answer->exists)
            return arena_printf(arena, "the missing user of task %s",
                                printable(arena, bytes_of(group->tasks[i].name), NAME_MAX_BYTES));
    }
    return NULL;
}

const char *node_unfitness(struct arena *arena, const struct node *node,
                           const struct intent *intent, const struct job_spec *spec,
                           const struct group_spec *group)
{
    const char *mismatch = node_mismatch(arena, node, spec, group);

    return mismatch ? mismatch : users_mismatch(arena, &node->facts->users, intent, group);
}

static bool users_lack_answer(const struct node_users *users, const struct intent *intent,
                              const struct job_spec *spec)
{
    if (!users->is_told || users->sole_uid != 0)
        return false;
    if (intent->directory.uid != 0)
        return !node_users_owner(users, intent->directory.uid);
    for (size_t i = 0; i < spec->n_groups; i++) {
        for (size_t j = 0; j < spec->groups[i].n_tasks; j++) {
            const char *user = task_other_user(intent, &spec->groups[i].tasks[j]);

            if (user && !node_users_task_user(users, user))
                return true;
        }
    }
    return false;
}

bool nodes_owe_answer(const struct model *model, const struct intent *intent,
                      const struct job_spec *spec)
{
    /* What a node that has answered nothing does not owe, none does. */
    if (!users_lack_answer(&(struct node_users){.is_told = true}, intent, spec))
        return false;
    for (const struct node *node = model->nodes; node; node = node->hh.next)
        if (node_state(node) == NODE_READY && users_lack_answer(&node->facts->users, intent, spec))
            return true;
    return false;
}

/* ---- Reasons ---- */

const char *node_unreadiness(const struct node *node)
{
    switch (node_state(node)) {
    case NODE_READY:
        break;
    case NODE_CORDONED:
        return "being cordoned";
    case NODE_DRAINING:
    case NODE_DRAINED:
        return "being drained";
    case NODE_DOWN:
        return "being down";
    }
    return NULL;
}

const char *obstacles_format(struct arena *arena, const struct census *obstacles)
{
    const char *text = NULL;

    for (size_t i = 0; i < obstacles->n_entries; i++) {
        const struct census_entry *entry = &obstacles->entries[i];

        text = arena_printf(arena, "%s%s%s rules out %d node%s", text ? text : "", text ? "; " : "",
                            entry->text, entry->count, plural(entry->count));
    }
    return text ? text : "there is no node";
}
