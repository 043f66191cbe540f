#include <stdio.h>

#include "sched/spec/validate.h"

static const char *const port_fields[] = {"reserved_ports", "port"};

static struct blocks networks_of(const struct surroundings *around)
{
    return view_blocks(view_exists(around->task) ? view_block(around->task, "resources")
                                                 : around->group,
                       "network");
}

/* Such a task is over before the main tasks listen, or begins after them. */
static bool task_is_errand(struct view task)
{
    struct view lifecycle = view_block(task, "lifecycle");

    return view_is(lifecycle, "hook", "poststop") ||
           (view_is(lifecycle, "hook", "prestart") && !view_int(lifecycle, "sidecar"));
}

static void bridge_validate(struct source *source, const struct surroundings *around,
                            struct blocks network)
{
    bool has_process = false;

    for (struct blocks task = view_blocks(around->group, "task"); blocks_next(&task);)
        has_process |= view_get(task.view, "driver") &&
                       !view_is(task.view, "driver", DRIVER_DOCKER) && !task_is_errand(task.view);
    if (view_exists(around->task) || network.n_seen > 1)
        source_fault(source, network.view, "mode",
                     "mode = \"bridge\" belongs in the group's first network block");
    else if (has_process)
        source_fault(source, network.view, "mode",
                     "mode = \"bridge\" is supported by jobfs only in a group whose main tasks and "
                     "sidecars have the docker driver, since others run in the node's network; use "
                     "\"host\"");
}

static bool group_has_driver(struct view group, const char *driver)
{
    for (struct blocks task = view_blocks(group, "task"); blocks_next(&task);)
        if (view_is(task.view, "driver", driver))
            return true;
    return false;
}

/* `name` is "dns" or "hostname". Nomad gives the first to an exec task too. */
static void naming_validate(struct source *source, const struct surroundings *around,
                            struct blocks network, const char *name)
{
    bool is_dns = string_equal(name, "dns");

    if (view_exists(around->task) || network.n_seen > 1)
        source_fault(source, network.view, name, "%s belongs in the group's first network block",
                     name);
    else if (!group_has_driver(around->group, DRIVER_DOCKER) ||
             (is_dns && group_has_driver(around->group, DRIVER_EXEC)))
        source_fault(source, network.view, name,
                     "%s is supported by jobfs only for docker tasks; others have the node's",
                     name);
}

static void static_port_validate(struct source *source, const struct surroundings *around,
                                 struct view port, struct view network)
{
    bool may_collide = view_int(port, "ignore_collision");
    char number[16];

    snprintf(number, sizeof number, "%d", view_int(port, "static"));
    if (!set_add(around->numbers, number) && !may_collide)
        source_fault(source, port, "static", "another port of this group already has this number");
    if (may_collide && view_is(network, "mode", "bridge"))
        source_fault(source, port, "ignore_collision", "ignore_collision needs mode = \"host\"");
}

static void port_validate(struct source *source, const struct surroundings *around,
                          struct view port, struct view network)
{
    const char *label = view_label(port);

    if (!*label && !source_is_unsure(source, port))
        source_fault(source, port, "", "a port's label cannot be empty");
    else if (*label && json_object_get(around->ports, label))
        source_fault(source, port, "", "another port of this group already has this label");
    else
        json_object_set(around->ports, label, port.object);
    if (view_int(port, "static") > 0)
        static_port_validate(source, around, port, network);
}

void networks_validate(struct source *source, const struct surroundings *around)
{
    for (struct blocks network = networks_of(around); blocks_next(&network);) {
        if (view_is(network.view, "mode", "bridge"))
            bridge_validate(source, around, network);
        if (view_exists(view_block(network.view, "dns")))
            naming_validate(source, around, network, "dns");
        if (*view_string(network.view, "hostname"))
            naming_validate(source, around, network, "hostname");
        for (size_t i = 0; i < COUNT_OF(port_fields); i++)
            for (struct blocks each = view_blocks(network.view, port_fields[i]);
                 blocks_next(&each);)
                port_validate(source, around, each.view, network.view);
    }
}

void networks_forget(const struct surroundings *around)
{
    for (struct blocks network = networks_of(around); blocks_next(&network);)
        for (size_t i = 0; i < COUNT_OF(port_fields); i++)
            for (struct blocks each = view_blocks(network.view, port_fields[i]);
                 blocks_next(&each);)
                if (json_object_get(around->ports, view_label(each.view)) == each.view.object)
                    json_object_del(around->ports, view_label(each.view));
}
