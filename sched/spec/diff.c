#include "sched/spec/diff.h"

#include <string.h>

#include "sched/spec/view.h"

#define SHOWN_MAX_BYTES 4096

struct differ {
    struct text *out;
    struct arena *arena;
    json_t *replaced; /* The names of the groups whose allocs are replaced, as keys. */
};

/* The same block in both versions. It may be missing from either. */
struct sides {
    struct view old;
    struct view new;
    const char *path;
    bool replaces; /* Whether the allocs that it concerns are replaced. */
    bool is_vital; /* Whether any change in it is a reason for that. */
};

static void block_diff(struct differ *differ, const struct sides *sides);

bool group_change_is_destructive(const struct group_spec *old, const struct group_spec *new)
{
    return old != new &&strcmp(old->fingerprint, new->fingerprint) != 0;
}

static const char *shown(struct differ *differ, const char *text)
{
    return printable(differ->arena, bytes_of(text), SHOWN_MAX_BYTES);
}

static bool change_replaces(const struct sides *sides, const struct field *field)
{
    return sides->replaces && (sides->is_vital || field->flags & REPLACES);
}

/* Either value is NULL where it is not given. */
static void line_add(struct differ *differ, const char *path, const char *name, const char *old,
                     const char *new, bool replaces)
{
    const char *sign = !old ? "+" : !new ? "-" : "~";

    if (string_equal(old, new))
        return;
    text_printf(differ->out, "%s %s%s = %s%s%s%s\n", sign, path, shown(differ, name),
                shown(differ, old), old && new ? " -> " : "", shown(differ, new),
                replaces ? " (replaces allocs)" : "");
}

static const char *setting_text(struct differ *differ, struct view view, const struct field *field)
{
    SCOPED_TEXT text = {0};

    if (field->type == FIELD_OPAQUE)
        return json_canonical(differ->arena, view_get(view, field->name));
    view_print(&text, view, field);
    return arena_strdup(differ->arena, text_string(&text));
}

/* The JSON cannot tell a PRINTED default from one that the file gave. */
static bool is_given(struct view view, const struct field *field)
{
    const json_t *value = view_get(view, field->name);
    json_auto_t *filler = field->flags & PRINTED ? field_default(field, view.type) : NULL;

    return value && !json_equal(value, filler);
}

static const char *lines_text(struct differ *differ, const char *start, const char *end)
{
    SCOPED_TEXT text = {0};

    string_print(&text, arena_strndup(differ->arena, start, (size_t)(end - start)));
    return arena_strdup(differ->arena, text.data);
}

static const char *last_line(const char *start, const char *end)
{
    const char *newline = end > start ? memrchr(start, '\n', (size_t)(end - start) - 1) : NULL;

    return newline ? newline + 1 : start;
}

/* Shows two texts of several lines without the lines with which both begin and end. */
static void lines_diff(struct differ *differ, const struct sides *sides, const struct field *field,
                       const char *old, const char *new)
{
    const char *old_end = old + strlen(old);
    const char *new_end = new + strlen(new);
    int line = 1;

    for (;; line++) {
        size_t length = strcspn(old, "\n") + 1;

        if (!old[length - 1] || strncmp(old, new, length) != 0)
            break;
        old += length;
        new += length;
    }
    while (old_end > old && new_end > new) {
        const char *old_last = last_line(old, old_end);
        const char *new_last = last_line(new, new_end);

        if (!bytes_equal((struct bytes){old_last, (size_t)(old_end - old_last)},
                         (struct bytes){new_last, (size_t)(new_end - new_last)}))
            break;
        old_end = old_last;
        new_end = new_last;
    }
    line_add(differ, sides->path, arena_printf(differ->arena, "%s from line %d", field->name, line),
             lines_text(differ, old, old_end), lines_text(differ, new, new_end),
             change_replaces(sides, field));
}

static void setting_diff(struct differ *differ, const struct sides *sides,
                         const struct field *field)
{
    bool had = is_given(sides->old, field);
    bool has = is_given(sides->new, field);
    bool is_type = field == block_field(&job_block, "type");
    const char *old_string = json_string_value(view_get(sides->old, field->name));
    const char *new_string = json_string_value(view_get(sides->new, field->name));

    if (!had && !has)
        return;
    if (old_string && new_string && strchr(old_string, '\n') && strchr(new_string, '\n')) {
        lines_diff(differ, sides, field, old_string, new_string);
        return;
    }

    const char *old = setting_text(differ, sides->old, field);
    const char *new = setting_text(differ, sides->new, field);
    line_add(differ, sides->path, field->name, had ? old : NULL, has ? new : NULL,
             (is_type ? sides->replaces : change_replaces(sides, field)) && strcmp(old, new) != 0);
}

static const char *entry_text(struct differ *differ, const json_t *map, const char *key)
{
    json_t *value = json_object_get(map, key);
    SCOPED_TEXT text = {0};

    if (value)
        value_print(&text, value);
    return arena_strdup(differ->arena, text.data);
}

static void map_diff(struct differ *differ, const struct sides *sides, const struct field *field)
{
    json_t *maps[] = {view_get(sides->old, field->name), view_get(sides->new, field->name)};
    const char *path = arena_printf(differ->arena, "%s%s.", sides->path, field->name);
    size_t n_pairs = 0;
    const struct pair *pairs = maps_merge(differ->arena, maps, COUNT_OF(maps), &n_pairs);

    for (size_t i = 0; i < n_pairs; i++)
        line_add(differ, path, pairs[i].key, entry_text(differ, maps[0], pairs[i].key),
                 entry_text(differ, maps[1], pairs[i].key), change_replaces(sides, field));
}

static const struct field *identifying_field(const struct block *block)
{
    for (size_t i = 0; i < block->n_fields; i++)
        if (block->fields[i].flags & IDENTIFIES)
            return &block->fields[i];
    return NULL;
}

/* With what identifies the block in place of a label, as in `template "local/a" `. */
static const char *path_extend(struct differ *differ, const char *path, const struct field *field,
                               struct view block)
{
    const struct field *mark = identifying_field(block.block);

    if (!mark || mark->choices || view_is_default(block, mark))
        return path_enter(differ->arena, path, field, block);
    return arena_printf(
        differ->arena, "%s%s \"%s\" ", path, field->name,
        printable(differ->arena, bytes_of(view_string(block, mark->name)), NAME_MAX_BYTES));
}

static void inner_diff(struct differ *differ, const struct sides *outer, const struct field *field,
                       struct view old, struct view new)
{
    struct view present = view_exists(new) ? new : old;
    struct sides sides = {old, new, path_extend(differ, outer->path, field, present),
                          outer->replaces, outer->is_vital || field->flags &REPLACES};
    bool comes_or_goes = view_exists(old) != view_exists(new);

    if (field->block == &group_block)
        sides.replaces = json_object_get(differ->replaced, view_label(present)) != NULL;
    if (comes_or_goes && (field->type == FIELD_BLOCKS || json_object_size(present.object) == 0)) {
        text_printf(differ->out, "%s %.*s%s\n", view_exists(new) ? "+" : "-",
                    (int)strlen(sides.path) - 1, sides.path,
                    (field->block == &task_block || sides.is_vital) && sides.replaces
                        ? " (replaces allocs)"
                        : "");
        sides.replaces = false;
    }
    if (old.block != new.block) {
        /* The configs of two drivers have nothing in common. */
        sides.new = (struct view){old.block, .type = new.type};
        block_diff(differ, &sides);
        sides.old = (struct view){new.block, .type = old.type};
        sides.new = new;
    }
    if (!json_equal(sides.old.object, sides.new.object) && view_exists(present))
        block_diff(differ, &sides);
}

/* A block is known by its label, by one of its fields, or else by all that it holds. */
static const char *block_identity(struct differ *differ, struct view view)
{
    const struct field *mark = identifying_field(view.block);

    if (view.block->label_key)
        return view_label(view);
    return mark ? view_string(view, mark->name) : json_canonical(differ->arena, view.object);
}

/* Those that are known by the same are numbered. */
static json_t *blocks_index(struct differ *differ, struct view owner, const struct field *field)
{
    json_auto_t *counts = json_object();
    json_t *index = json_object();

    for (struct blocks each = view_field_blocks(owner, field); blocks_next(&each);) {
        const char *identity = block_identity(differ, each.view);
        json_int_t count = json_integer_value(json_object_get(counts, identity)) + 1;

        json_object_set_new(counts, identity, json_integer(count));
        json_object_set(index,
                        arena_printf(differ->arena, "%" JSON_INTEGER_FORMAT " %s", count, identity),
                        each.view.object);
    }
    return index;
}

/* Of the blocks that both have. */
static bool orders_agree(json_t *olds, json_t *news)
{
    void *old = json_object_iter(olds);

    for (void *new = json_object_iter(news); new; new = json_object_iter_next(news, new)) {
        if (!json_object_get(olds, json_object_iter_key(new)))
            continue;
        while (old && strcmp(json_object_iter_key(old), json_object_iter_key(new)) != 0)
            old = json_object_iter_next(olds, old);
        if (!old)
            return false;
    }
    return true;
}

static void blocks_diff(struct differ *differ, const struct sides *sides, const struct field *field)
{
    json_auto_t *olds = blocks_index(differ, sides->old, field);
    json_auto_t *news = blocks_index(differ, sides->new, field);
    struct view old = {.block = field->block, .type = sides->old.type};
    struct view new = {.block = field->block, .type = sides->new.type};
    const char *identity = NULL;

    json_object_foreach (olds, identity, old.object)
        if (!json_object_get(news, identity))
            inner_diff(differ, sides, field, old, new);
    json_object_foreach (news, identity, new.object) {
        old.object = json_object_get(olds, identity);
        inner_diff(differ, sides, field, old, new);
    }
    if (!field->block->label_key && change_replaces(sides, field) && !orders_agree(olds, news))
        text_printf(differ->out, "~ %s%s blocks are in another order (replaces allocs)\n",
                    sides->path, field_name(field));
}

static void block_diff(struct differ *differ, const struct sides *sides)
{
    for (size_t i = 0; i < sides->new.block->n_fields; i++) {
        const struct field *field = &sides->new.block->fields[i];

        if (!field_name(field) || field->flags & SHORTHAND || field_is_unread(field))
            continue;
        if (field->type == FIELD_BLOCKS || field->flags & MOVED)
            blocks_diff(differ, sides, field);
        else if (field->type == FIELD_BLOCK)
            inner_diff(differ, sides, field, view_block(sides->old, field->name),
                       view_block(sides->new, field->name));
        else if (field->type == FIELD_MAP)
            map_diff(differ, sides, field);
        else
            setting_diff(differ, sides, field);
    }
}

static json_t *replaced_groups(const struct job_spec *old, const struct job_spec *new)
{
    json_auto_t *indexes = json_object();
    json_t *replaced = json_object();

    for (size_t i = 0; old && i < old->n_groups; i++)
        json_object_set_new(indexes, old->groups[i].name, json_integer((json_int_t)i));
    for (size_t i = 0; old && i < new->n_groups; i++) {
        const struct group_spec *group = &new->groups[i];
        const json_t *index = json_object_get(indexes, group->name);

        if (index && group_change_is_destructive(&old->groups[json_integer_value(index)], group))
            json_object_set_new(replaced, group->name, json_true());
    }
    return replaced;
}

void spec_diff(struct text *out, const struct job_spec *old, const struct job_spec *new)
{
    SCOPED_ARENA arena = {0};
    json_auto_t *old_file = old ? json_loads(old->json, 0, NULL) : NULL;
    json_auto_t *new_file = json_loads(new->json, 0, NULL);
    json_auto_t *replaced = replaced_groups(old, new);
    struct differ differ = {out, &arena, replaced};
    struct sides sides = {view_of_job(old_file), view_of_job(new_file), "",
                          .replaces = json_object_size(replaced) > 0};

    block_diff(&differ, &sides);
}
