#include <string.h>

#include "sched/calendar/cron.h"
#include "sched/spec/builder.h"

static void cron_add(struct builder *builder, const char *text, const struct cron ***crons,
                     size_t *n_crons)
{
    struct error err;

    if (cron_parse(builder->arena, text, ARENA_PUSH(builder->arena, *crons, *n_crons), &err) < 0)
        builder->has_unknown_word = true;
}

static const struct periodic_spec *periodic_build(struct builder *builder, struct view periodic)
{
    struct periodic_spec spec = {
        .time_zone = string_build(builder, periodic, "time_zone"),
        .is_enabled = view_int(periodic, "enabled"),
        .prohibits_overlap = view_int(periodic, "prohibit_overlap"),
        .catches_up = view_is(periodic, "catch_up", "once"),
    };
    const struct cron **crons = NULL;
    json_t *text = NULL;
    size_t i = 0;

    if (*view_string(periodic, "cron"))
        cron_add(builder, view_string(periodic, "cron"), &crons, &spec.n_crons);
    json_array_foreach (view_get(periodic, "crons"), i, text)
        cron_add(builder, json_string_value(text), &crons, &spec.n_crons);
    spec.crons = crons;
    return arena_copy(builder->arena, &spec, 1, sizeof spec);
}

static const struct parameterized_spec *parameterized_build(struct builder *builder,
                                                            struct view block)
{
    struct parameterized_spec *spec = arena_alloc(builder->arena, 1, sizeof *spec);

    spec->payload = (enum payload_rule)view_choice(block, "payload");
    spec->meta_required = strings_build(builder, block, "meta_required", &spec->n_meta_required);
    spec->meta_optional = strings_build(builder, block, "meta_optional", &spec->n_meta_optional);
    spec->max_concurrent = view_int(block, "max_concurrent");
    return spec;
}

void runs_build(struct builder *builder, struct job_spec *spec)
{
    struct view job = builder->job;
    struct dependency *dependencies = NULL;

    if (view_get(job, "periodic"))
        spec->periodic = periodic_build(builder, view_block(job, "periodic"));
    if (view_get(job, "parameterized"))
        spec->parameterized = parameterized_build(builder, view_block(job, "parameterized"));
    if ((spec->periodic || spec->parameterized) && !view_get(job, "on_pause"))
        spec->on_pause = PAUSE_FINISH;
    for (struct blocks each = view_blocks(job, "depends_on"); blocks_next(&each);)
        *ARENA_PUSH(builder->arena, dependencies, spec->n_dependencies) =
            (struct dependency){arena_strdup(builder->arena, view_label(each.view)),
                                (enum dependency_condition)view_choice(each.view, "condition")};
    spec->dependencies = dependencies;
}

const char *payload_file_build(struct builder *builder, struct view task)
{
    const char *file = string_or_null_build(builder, view_block(task, "dispatch_payload"), "file");

    return file ? file + strspn(file, "/") : NULL;
}
