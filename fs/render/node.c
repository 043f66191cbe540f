/* A node's status and attributes. */
#include <string.h>

#include "fs/render/parts.h"

#define FAULT_MAX_BYTES 512

static const char *file_value(struct arena *arena, const struct control_file *file)
{
    struct bytes value = bytes_trim(file->text);

    return value.length > 0 ? arena_strndup(arena, value.data, value.length) : "";
}

/* The files under meta/, and then the flags that none of them overrides. */
static struct pair *effective_meta(struct arena *arena, const struct node *node, size_t *n_meta)
{
    struct pair *meta = NULL;

    *n_meta = 0;
    for (size_t i = 0; i < node->intent->n_meta; i++)
        *ARENA_PUSH(arena, meta, *n_meta) = (struct pair){
            node->intent->meta[i].key, file_value(arena, &node->intent->meta[i].file)};
    for (size_t i = 0; i < node->facts->n_meta; i++)
        if (!pairs_find(meta, *n_meta, node->facts->meta[i].key))
            *ARENA_PUSH(arena, meta, *n_meta) = node->facts->meta[i];
    return meta;
}

static void print_marks(const struct view *view, struct text *out)
{
    const struct node_intent *intent = view->node->intent;

    if (view->node->facts->silent_since_ms) {
        print_mark(view, out, "silent", view->node->facts->silent_since_ms, (struct bytes){0});
        text_printf(out,
                    "its daemon has ended, hangs or cannot reach etcd; its tasks may still run\n"
                    "if the host is gone for good, `rmdir nodes/%s` gives up its allocs\n",
                    view->node->name);
    }
    if (intent->cordoned.exists)
        print_mark(view, out, "cordoned", intent->cordoned.attrs.mtime_ns / NS_PER_MS,
                   intent->cordoned.text);
    if (intent->drain.exists)
        print_mark(view, out, "drain", intent->drain.attrs.mtime_ns / NS_PER_MS,
                   intent->drain.text);
    if (node_state(view->node) == NODE_DRAINING && intent->drain_deadline_at_ms)
        text_printf(out, "what is left at %s is stopped\n",
                    time_text(view->arena, intent->drain_deadline_at_ms));
    else if (node_state(view->node) == NODE_DRAINING)
        text_puts(
            out,
            "batch allocs may finish, services leave by their migrate policy, system jobs last;\n"
            "`echo deadline=1m > drain` stops what is left after that time\n");
}

static void print_means(const struct view *view, struct text *out)
{
    const size_t n_shown_max = 20;
    const struct node_facts *facts = view->node->facts;

    if (facts->limits_fault)
        text_printf(out, "resource limits are not enforced, and count only for placement: %s\n",
                    printable(view->arena, bytes_of(facts->limits_fault), FAULT_MAX_BYTES));
    else
        text_puts(out, "resource limits are enforced\n");
    if (!pairs_find(facts->attributes, facts->n_attributes, "driver." DRIVER_EXEC))
        text_puts(out, "no exec: it needs a daemon that is root and may make namespaces, and "
                       "Linux 5.12\n");
    if (facts->docker_fault)
        text_printf(out, "no docker: %s\n",
                    printable(view->arena, bytes_of(facts->docker_fault), FAULT_MAX_BYTES));
    for (size_t i = 0; i < facts->n_volumes && i < n_shown_max; i++)
        text_printf(out, "host volume %s: %s\n", facts->volumes[i].key,
                    user_text(view->arena, bytes_of(facts->volumes[i].value)));
    if (facts->n_volumes > n_shown_max)
        text_printf(out, "and %zu more; status.json has all\n", facts->n_volumes - n_shown_max);
}

const char *leader_name(const struct view *view)
{
    const struct model *model = view->model;

    if (!engine_is_clustered(view->engine))
        return engine_node_name(view->engine);
    return model->leader && model->outage.lag != LAG_CLUSTER ? model->leader->name : NULL;
}

static bool node_leads(const struct view *view)
{
    return view->model->leader && strcmp(view->model->leader->name, view->node->name) == 0;
}

void render_leader(const struct view *view, struct text *out)
{
    if (leader_name(view))
        text_printf(out, "%s\n", leader_name(view));
}

void render_node_status(const struct view *view, struct text *out)
{
    const struct node *node = view->node;
    const struct node_facts *facts = node->facts;

    text_printf(out, "%s\nnode %s at %s, in datacenter %s, pool %s",
                node_state_word(node_state(node)), node->name, node_address(node),
                user_text(view->arena, bytes_of(facts->datacenter)),
                user_text(view->arena, bytes_of(facts->pool)));
    if (*facts->node_class)
        text_printf(out, ", class %s", user_text(view->arena, bytes_of(facts->node_class)));
    if (node_leads(view))
        text_puts(out, "; it leads the cluster");
    text_printf(out, "\nallocated: %lld of %lld MHz, %lld of %lld MB\n",
                (long long)node->used.cpu_mhz, (long long)facts->capacity.cpu_mhz,
                (long long)node->used.memory_mb, (long long)facts->capacity.memory_mb);
    print_means(view, out);
    print_outage(view, out);
    print_marks(view, out);
    print_allocs(view, out);
}

static json_t *json_of_pairs(struct arena *arena, const struct pair *pairs, size_t n_pairs)
{
    json_t *object = json_object();

    for (size_t i = 0; i < n_pairs; i++)
        json_put(object, user_text(arena, bytes_of(pairs[i].key)),
                 json_of_string(arena, pairs[i].value));
    return object;
}

void render_node_json(const struct view *view, struct text *out)
{
    struct arena *arena = view->arena;
    const struct node *node = view->node;
    const struct node_facts *facts = node->facts;
    const struct node_intent *intent = node->intent;
    json_t *object = json_object();
    size_t n_meta;
    const struct pair *meta = effective_meta(arena, node, &n_meta);

    json_put(object, "status", json_string(node_state_word(node_state(node))));
    json_put(object, "name", json_of_string(arena, node->name));
    json_put(object, "id", json_of_string(arena, facts->id));
    json_put(object, "address", json_of_string(arena, node_address(node)));
    json_put(object, "leads", json_boolean(node_leads(view)));
    json_put(object, "datacenter", json_of_string(arena, facts->datacenter));
    json_put(object, "pool", json_of_string(arena, facts->pool));
    json_put(object, "class", json_of_string(arena, facts->node_class));
    json_put(object, "capacity", json_of_resources(facts->capacity));
    json_put(object, "allocated", json_of_resources(node->used));
    json_put(object, "limits_enforced", json_boolean(!facts->limits_fault));
    json_put(object, "limits_fault", json_of_string(arena, facts->limits_fault));
    json_put(object, "docker_fault", json_of_string(arena, facts->docker_fault));
    json_put(object, "volumes", json_of_pairs(arena, facts->volumes, facts->n_volumes));
    json_put(object, "cordoned", json_boolean(intent->cordoned.exists));
    json_put(object, "drain", json_boolean(intent->drain.exists));
    json_put(object, "drain_deadline_at",
             json_of_instant(arena, intent->drain.exists ? intent->drain_deadline_at_ms : 0));
    json_put(object, "silent_since", json_of_instant(arena, facts->silent_since_ms));
    json_put(object, "attributes", json_of_pairs(arena, facts->attributes, facts->n_attributes));
    json_put(object, "meta", json_of_pairs(arena, meta, n_meta));
    json_put(object, "allocs", json_of_allocs(view));
    json_print(out, object);
}

static void print_pairs(struct arena *arena, struct text *out, const char *prefix,
                        const struct pair *pairs, size_t n_pairs)
{
    for (size_t i = 0; i < n_pairs; i++)
        text_printf(out, "%s%s=%s\n", prefix, user_text(arena, bytes_of(pairs[i].key)),
                    printable(arena, bytes_of(pairs[i].value), CONTROL_FILE_MAX_BYTES));
}

/* Under the names that constraints use. */
void render_node_attributes(const struct view *view, struct text *out)
{
    const struct node_facts *facts = view->node->facts;
    const struct pair own[] = {
        {"class", facts->node_class}, {"datacenter", facts->datacenter}, {"pool", facts->pool},
        {"unique.id", facts->id},     {"unique.name", facts->name},
    };
    size_t n_meta;
    const struct pair *meta = effective_meta(view->arena, view->node, &n_meta);

    print_pairs(view->arena, out, "node.", own, COUNT_OF(own));
    print_pairs(view->arena, out, "attr.", facts->attributes, facts->n_attributes);
    print_pairs(view->arena, out, "meta.", meta, n_meta);
}
