#include "sched/spec/builder.h"

struct ports {
    struct port_spec *items;
    size_t count;
};

static void ports_add(struct builder *builder, struct ports *all, struct blocks ports,
                      const char *task)
{
    while (blocks_next(&ports))
        *ARENA_PUSH(builder->arena, all->items, all->count) = (struct port_spec){
            .label = arena_strdup(builder->arena, view_label(ports.view)),
            .task = task,
            .number = view_int(ports.view, "static"),
            .to = view_int(ports.view, "to"),
            .ignores_collision = view_int(ports.view, "ignore_collision"),
        };
}

static void networks_add(struct builder *builder, struct ports *all, struct view owner,
                         const char *task)
{
    for (struct blocks each = view_blocks(owner, "network"); blocks_next(&each);) {
        ports_add(builder, all, view_blocks(each.view, "reserved_ports"), task);
        ports_add(builder, all, view_blocks(each.view, "port"), task);
    }
}

void network_build(struct builder *builder, struct group_spec *spec, struct view group)
{
    struct ports ports = {0};

    networks_add(builder, &ports, group, NULL);
    for (size_t i = 0; i < spec->n_tasks; i++)
        networks_add(builder, &ports, view_block(view_item(group, "task", i), "resources"),
                     spec->tasks[i].name);
    spec->ports = ports.items;
    spec->n_ports = ports.count;
    spec->is_bridged = view_is(view_item(group, "network", 0), "mode", "bridge");
}

json_t *config_with_network(struct view config, struct view group)
{
    static const struct pair lists[] = {
        {"servers", "dns_servers"}, {"searches", "dns_search_domains"}, {"options", "dns_options"}};
    struct view network = view_item(group, "network", 0);
    json_t *whole = json_copy(config.object);

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        json_t *list = view_get(view_block(network, "dns"), lists[i].key);

        if (json_array_size(list) > 0)
            json_object_set(whole, lists[i].value, list);
    }
    if (*view_string(network, "hostname"))
        json_object_set(whole, "hostname", view_get(network, "hostname"));
    return whole;
}
