#include "sched/node/docker/ports.h"

#include <errno.h>
#include <string.h>

static int port_publish(const struct setup *setup, json_t *blueprint, const json_t *map,
                        const char *label)
{
    static const char *const protocols[] = {"tcp", "udp"};
    const struct launch *launch = setup->launch;
    const char *numbers = pairs_find(launch->ports.items, launch->ports.count, label);
    const char *colon = numbers ? strchr(numbers, ':') : NULL;

    if (!colon)
        return fault_set(setup->fault, EINVAL, "its config names a port that it does not have",
                         label);

    const char *inner = *setting_text(map, label) ? setting_text(map, label) : colon + 1;
    json_t *all = json_object_get(json_object_get(blueprint, "HostConfig"), "PortBindings");
    for (size_t i = 0; i < COUNT_OF(protocols); i++) {
        const char *key = arena_printf(setup->arena, "%s/%s", inner, protocols[i]);

        json_object_set_new(json_object_get(blueprint, "ExposedPorts"), key, json_object());
        if (!json_object_get(all, key))
            json_object_set_new(all, key, json_array());
        json_array_append_new(json_object_get(all, key),
                              json_pack("{ssss#}", "HostIp", launch->address, "HostPort", numbers,
                                        (int)(colon - numbers)));
    }
    return 0;
}

static void labels_add(json_t *labels, const struct pairs *ports)
{
    for (size_t i = 0; i < ports->count; i++)
        json_object_set_new(labels, ports->items[i].key, json_true());
}

int ports_publish(const struct setup *setup, json_t *blueprint)
{
    const struct launch *launch = setup->launch;
    const char *mode = setting_text(setup->settings, "network_mode");
    json_auto_t *named = setting_list(setup->settings, "ports");
    json_auto_t *map = setting_map(setup->settings, "port_map");
    json_auto_t *labels = json_copy(map);
    const char *label = NULL;
    json_t *value = NULL;

    if (strcmp(mode, "host") == 0 || strcmp(mode, "none") == 0 ||
        strncmp(mode, "container:", strlen("container:")) == 0)
        return 0;
    for (size_t i = 0; i < json_array_size(named); i++)
        json_object_set_new(labels, json_string_value(json_array_get(named, i)), json_true());
    labels_add(labels, launch->is_bridged ? &launch->ports : &launch->own_ports);
    json_object_set_new(blueprint, "ExposedPorts", json_object());
    json_object_set_new(json_object_get(blueprint, "HostConfig"), "PortBindings", json_object());
    json_object_foreach (labels, label, value) {
        int rc = port_publish(setup, blueprint, map, label);

        if (rc < 0)
            return rc;
    }
    return 0;
}

void ports_rename(const struct setup *setup, char **envp)
{
    json_auto_t *map = setting_map(setup->settings, "port_map");
    const char *label = NULL;
    json_t *number = NULL;

    json_object_foreach (map, label, number) {
        char *start = arena_printf(setup->arena, "NOMAD_PORT_%s=", label);

        for (char *at = start; (at = strchr(at, '-'));)
            *at = '_';
        for (char **variable = envp; *variable; variable++)
            if (strncmp(*variable, start, strlen(start)) == 0)
                *variable = arena_printf(setup->arena, "%s%s", start, json_string_value(number));
    }
}
