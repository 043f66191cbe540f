#include "sched/spec/complete.h"

#include <strings.h>

#include "sched/spec/json_values.h"

/* Removes a member and returns it, or NULL. */
static json_t *member_take(json_t *object, const char *key)
{
    json_t *member = json_incref(json_object_get(object, key));

    if (member)
        json_object_del(object, key);
    return member;
}

static void tasks_inherit(json_t *group, json_t *vault, json_t *secrets)
{
    json_t *task = NULL;
    size_t i = 0;

    json_array_foreach (json_object_get(group, "Tasks"), i, task) {
        if (vault && !json_object_get(task, "Vault"))
            json_object_set(task, "Vault", vault);
        if (secrets)
            json_array_extend(array_ensure(task, "Secrets"), secrets);
    }
}

/* Nomad does this for a group and a task, but not for a sidecar's task. */
static void static_ports_separate(json_t *network)
{
    json_auto_t *ports = member_take(network, "DynamicPorts");
    json_t *port = NULL;
    size_t i = 0;

    if (ports)
        json_object_del(network, "ReservedPorts");
    json_array_foreach (ports, i, port) {
        bool is_static = json_integer_value(json_object_get(port, "Value")) > 0;

        json_array_append(array_ensure(network, is_static ? "ReservedPorts" : "DynamicPorts"),
                          port);
    }
}

static void networks_complete(json_t *owner)
{
    json_t *network = NULL;
    size_t i = 0;

    json_array_foreach (json_object_get(owner, "Networks"), i, network)
        static_ports_separate(network);
}

void group_complete(json_t *group)
{
    json_auto_t *vault = member_take(group, "Vault");
    json_auto_t *secrets = member_take(group, "Secrets");

    tasks_inherit(group, vault, secrets);
    networks_complete(group);
}

void job_complete(json_t *job)
{
    json_auto_t *vault = member_take(job, "Vault");
    json_auto_t *secrets = member_take(job, "Secrets");
    json_t *group = NULL;
    size_t i = 0;

    json_array_foreach (json_object_get(job, "TaskGroups"), i, group)
        tasks_inherit(group, vault, secrets);
}

/* The first identity without a name is the task's default one. */
void task_complete(json_t *task)
{
    json_t *identities = json_object_get(task, "Identities");
    json_t *identity = NULL;
    size_t i = 0;

    networks_complete(json_object_get(task, "Resources"));
    json_array_foreach (identities, i, identity) {
        const char *name = json_string_value(json_object_get(identity, "Name"));

        if (string_equal(name, "") || string_equal(name, "default")) {
            json_object_set(task, "Identity", identity);
            json_array_remove(identities, i);
            if (json_array_size(identities) == 0)
                json_object_del(task, "Identities");
            return;
        }
    }
}

void task_scaling_complete(json_t *scaling)
{
    const char *label = json_string_value(json_object_get(scaling, "Type"));

    if (label && (strcasecmp(label, "cpu") == 0 || strcasecmp(label, "mem") == 0))
        json_object_set_new(
            scaling, "Type",
            json_string(strcasecmp(label, "cpu") == 0 ? "vertical_cpu" : "vertical_mem"));
}

void periodic_complete(json_t *periodic)
{
    if (json_object_get(periodic, "Spec") || json_object_get(periodic, "Specs"))
        json_object_set_new(periodic, "SpecType", json_string("cron"));
}
