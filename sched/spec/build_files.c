#include <stdlib.h>
#include <string.h>

#include "sched/base/signals.h"
#include "sched/spec/builder.h"

#define MODE_MAX 07777
#define WAIT_MAX_FACTOR 4

/* As in Nomad, a file without a destination keeps the last name of its source. */
static const char *destination_build(struct builder *builder, struct view artifact)
{
    const char *source = view_string(artifact, "source");
    size_t end = strcspn(source, "?#");
    size_t at = end;

    if (view_get(artifact, "destination") || view_choice(artifact, "mode") != ARTIFACT_FILE)
        return string_build(builder, artifact, "destination");
    while (at > 0 && source[at - 1] != '/')
        at--;
    return arena_printf(builder->arena, "local/%.*s", (int)(end - at), source + at);
}

static struct artifact_spec artifact_build(struct builder *builder, struct view artifact)
{
    struct artifact_spec spec = {
        .source = string_build(builder, artifact, "source"),
        .destination = destination_build(builder, artifact),
        .mode = (enum artifact_mode)view_choice(artifact, "mode"),
        .is_insecure = view_int(artifact, "insecure"),
    };

    spec.options = pairs_build(builder, artifact, "options", &spec.n_options);
    spec.headers = pairs_build(builder, artifact, "headers", &spec.n_headers);
    return spec;
}

int template_mode_build(struct view template)
{
    const char *perms = view_string(template, "perms");
    unsigned long mode = strtoul(perms, NULL, 8);

    return perms[strspn(perms, "01234567")] == '\0' && mode <= MODE_MAX ? (int)mode : -1;
}

static struct change_script script_build(struct builder *builder, struct view script)
{
    struct change_script spec = {
        .command = string_build(builder, script, "command"),
        .timeout_ms = view_ms(script, "timeout"),
        .fails_task = view_int(script, "fail_on_error"),
    };

    spec.args = strings_build(builder, script, "args", &spec.n_args);
    return spec;
}

static struct template_spec template_build(struct builder *builder, struct view template)
{
    struct view wait = view_block(template, "wait");
    struct template_spec spec = {
        .source = string_or_null_build(builder, template, "source"),
        .destination = string_build(builder, template, "destination"),
        .mode = (unsigned)template_mode_build(template) & MODE_MAX,
        .uid = view_int(template, "uid"),
        .gid = view_int(template, "gid"),
        .left_delimiter = string_build(builder, template, "left_delimiter"),
        .right_delimiter = string_build(builder, template, "right_delimiter"),
        .is_env = view_int(template, "env"),
        .is_once = view_int(template, "once"),
        .fails_on_missing_key = view_int(template, "error_on_missing_key"),
        .wait_min_ms = view_ms(wait, "min"),
        .wait_max_ms = view_ms(wait, "max"),
        .splay_ms = view_ms(template, "splay"),
        .change_mode = (enum change_mode)view_choice(template, "change_mode"),
        .script = script_build(builder, view_block(template, "change_script")),
    };

    if (!spec.source)
        spec.data = string_build(builder, template, "data");
    if (!view_get(wait, "max"))
        spec.wait_max_ms = WAIT_MAX_FACTOR * spec.wait_min_ms;
    if (spec.change_mode == CHANGE_SIGNAL)
        spec.change_signal = signal_parse(view_string(template, "change_signal"));
    if ((spec.change_mode == CHANGE_SIGNAL && !spec.change_signal) ||
        template_mode_build(template) < 0)
        builder->has_unknown_word = true;
    return spec;
}

static struct volume_mount mount_build(struct builder *builder, struct view mount,
                                       struct view group)
{
    struct view volume = view_keyed(group, "volume", view_string(mount, "volume"));

    return (struct volume_mount){
        .source = string_build(builder, volume, "source"),
        .destination = string_build(builder, mount, "destination"),
        .is_read_only = view_int(volume, "read_only") || view_int(mount, "read_only"),
    };
}

void files_build(struct builder *builder, struct task_spec *spec, struct view task,
                 struct view group)
{
    struct arena *arena = builder->arena;
    struct artifact_spec *artifacts =
        arena_alloc(arena, view_count(task, "artifact"), sizeof *artifacts);
    struct template_spec *templates =
        arena_alloc(arena, view_count(task, "template"), sizeof *templates);
    struct volume_mount *mounts =
        arena_alloc(arena, view_count(task, "volume_mount"), sizeof *mounts);

    for (struct blocks each = view_blocks(task, "artifact"); blocks_next(&each);)
        artifacts[spec->n_artifacts++] = artifact_build(builder, each.view);
    for (struct blocks each = view_blocks(task, "template"); blocks_next(&each);)
        templates[spec->n_templates++] = template_build(builder, each.view);
    for (struct blocks each = view_blocks(task, "volume_mount"); blocks_next(&each);)
        mounts[spec->n_mounts++] = mount_build(builder, each.view, group);
    spec->artifacts = artifacts;
    spec->templates = templates;
    spec->mounts = mounts;
}

void volumes_build(struct builder *builder, struct group_spec *spec, struct view group)
{
    json_auto_t *set = json_object();

    for (struct blocks each = view_blocks(group, "volume"); blocks_next(&each);)
        json_object_set_new(set, view_string(each.view, "source"), json_true());

    const struct pair *sorted = maps_merge(builder->arena, &set, 1, &spec->n_volumes);
    const char **sources = arena_alloc(builder->arena, spec->n_volumes, sizeof *sources);
    for (size_t i = 0; i < spec->n_volumes; i++)
        sources[i] = sorted[i].key;
    spec->volumes = sources;
}
