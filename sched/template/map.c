/* A map is an AA tree: no choice of keys slows it down, and it needs no random seed. */
#include "sched/template/datum.h"

struct map_node {
    struct entry entry;
    struct map_node *left;
    struct map_node *right;
    unsigned level;
};

struct datum *map_find(struct work *work, const struct map *map, struct datum key)
{
    for (struct map_node *node = map->root; node && work_spend(work, datum_weight(key));) {
        int order = datum_order(key, node->entry.key);

        if (order == 0)
            return &node->entry.value;
        node = order < 0 ? node->left : node->right;
    }
    return NULL;
}

struct datum map_zero(struct work *work, const struct map *map)
{
    struct entry empty = {datum_string(""), datum_string("")};

    switch (map->kind) {
    case MAP_OF_STRINGS:
        return empty.value;
    case MAP_OF_LISTS:
        return datum_list((struct data){0});
    case MAP_OF_ITEMS:
        return (struct datum){DATUM_ITEM, .item = arena_copy(work->arena, &empty, 1, sizeof empty)};
    case MAP_OF_ANY:
    case MAP_SCRATCH:
        break;
    }
    return NO_DATUM;
}

static struct map_node *node_insert(struct map_node *root, struct map_node *node)
{
    if (!root)
        return node;
    if (datum_order(node->entry.key, root->entry.key) < 0)
        root->left = node_insert(root->left, node);
    else
        root->right = node_insert(root->right, node);

    struct map_node *left = root->left;
    if (left && left->level == root->level) {
        root->left = left->right;
        left->right = root;
        root = left;
    }

    struct map_node *right = root->right;
    if (right && right->right && right->right->level == root->level) {
        root->right = right->left;
        right->left = root;
        right->level++;
        root = right;
    }
    return root;
}

void map_set(struct work *work, struct map *map, struct datum key, struct datum value)
{
    struct datum *known = map_find(work, map, key);
    struct map_node node = {.entry = {key, value}};

    if (known) {
        *known = value;
    } else if (work_spend(work, 8 * STEP_COST)) {
        map->root = node_insert(map->root, arena_copy(work->arena, &node, 1, sizeof node));
        map->count++;
        map->sorted = NULL;
    }
}

static const struct entry **nodes_list(const struct map_node *node, const struct entry **next)
{
    if (!node)
        return next;
    next = nodes_list(node->left, next);
    *next = &node->entry;
    return nodes_list(node->right, next + 1);
}

const struct entry *const *map_entries(struct work *work, struct map *map)
{
    if (!map->sorted) {
        work_spend(work, map->count * STEP_COST);
        map->sorted = arena_alloc(work->arena, map->count, sizeof *map->sorted);
        nodes_list(map->root, map->sorted);
    }
    return map->sorted;
}

static struct datum map_column(struct work *work, struct map *map, bool wants_keys)
{
    const struct entry *const *entries = map_entries(work, map);
    struct data column = {0};

    for (size_t i = 0; i < map->count; i++)
        data_add(work, &column, wants_keys ? entries[i]->key : datum_plain(entries[i]->value));
    return datum_list(column);
}

struct datum map_keys(struct work *work, struct map *map)
{
    return map_column(work, map, true);
}

struct datum map_values(struct work *work, struct map *map)
{
    return map_column(work, map, false);
}
