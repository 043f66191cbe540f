#include "sched/spec/spec.h"

#include <errno.h>

#include "sched/spec/build.h"
#include "sched/spec/decode.h"
#include "sched/spec/hcl/json.h"
#include "sched/spec/hcl/variables.h"
#include "sched/spec/reading.h"
#include "sched/spec/settings.h"
#include "sched/spec/validate.h"

static struct spec_result result_too_big(struct arena *arena)
{
    struct spec_fault fault = {1, 1, "a job file has at most 1 MiB", NULL};

    return (struct spec_result){SPEC_INVALID, .faults = arena_copy(arena, &fault, 1, sizeof fault),
                                .n_faults = 1, .code = EFBIG};
}

struct assignments {
    struct assignment *items;
    size_t count;
};

static void pairs_assign(struct arena *arena, struct assignments *all, const struct pair *pairs,
                         size_t n_pairs, struct assignment kind)
{
    for (size_t i = 0; i < n_pairs; i++) {
        kind.name = pairs[i].key;
        kind.text = pairs[i].value;
        *ARENA_PUSH(arena, all->items, all->count) = kind;
    }
}

/* Returns the file of variables that has faults, if one has. */
static const struct var_file *inputs_assign(struct faults *faults, const struct spec_inputs *inputs,
                                            struct assignments *all)
{
    struct arena *arena = faults->arena;

    pairs_assign(arena, all, inputs->environment, inputs->n_environment,
                 (struct assignment){.origin = "the environment", .may_be_unused = true});
    for (size_t i = 0; i < inputs->n_var_files; i++) {
        const struct var_file *file = &inputs->var_files[i];
        struct value object = var_file_read(faults, file->text);

        if (faults->n_items > 0)
            return file;
        for (size_t j = 0; j < object.n_items; j++)
            *ARENA_PUSH(arena, all->items, all->count) =
                (struct assignment){object.items[j].key, file->name, .value = object.items[j]};
    }
    pairs_assign(arena, all, inputs->vars, inputs->n_vars, (struct assignment){.origin = "--var"});
    return NULL;
}

/* Returns whether there is a fault that no more text could mend. */
static bool job_judge(struct source *source, json_t *json, const char *job_name)
{
    const struct evaluator *evaluator = &source->evaluator;
    const struct faults *faults = evaluator->faults;
    size_t n_mendable = 0;

    for (size_t i = 0; i < faults->n_items; i++)
        n_mendable += fault_is_mendable(&faults->items[i]);
    /* With values missing, the rules that relate them would mislead. */
    if (!source->is_inspected && n_mendable == 0 && !evaluator->is_exhausted &&
        view_exists(view_of_job(json)))
        job_validate(source, view_of_job(json), job_name);
    return evaluator->is_exhausted || (faults->n_items > n_mendable && !evaluator->is_provisional);
}

static json_t *hcl_read(struct source *source, struct assignments assignments, const char *job_name,
                        bool *is_final)
{
    struct evaluator *evaluator = &source->evaluator;
    struct hcl_file file = hcl_parse(evaluator->arena, evaluator->text);

    variables_declare(evaluator, &file.root, assignments.items, assignments.count);

    json_t *json = file_decode(source, &file.root);
    *is_final = job_judge(source, json, job_name);
    *is_final |=
        syntax_judge(evaluator->faults, evaluator->text, &file, json_object_size(json) > 0);
    return json;
}

static json_t *json_read(struct source *source, struct assignments assignments,
                         const char *job_name, bool *is_final)
{
    struct evaluator *evaluator = &source->evaluator;
    struct json_text text = json_text_read(evaluator, evaluator->text, NULL);

    *is_final = text.state != HCL_CUT_OFF || evaluator->faults->n_items > 0;
    if (text.fault)
        evaluator_fail(evaluator, text.fault_at, "%s", text.fault);
    if (text.value.type != VALUE_OBJECT)
        return NULL;
    variables_declare(evaluator, &(struct hcl_node){0}, assignments.items, assignments.count);

    json_t *json = json_file_decode(source, &text.value);
    job_judge(source, json, job_name);
    return json;
}

static struct spec_result text_read(struct arena *arena, struct bytes text, const char *job_name,
                                    const struct spec_inputs *inputs, bool is_inspected)
{
    if (text.length > SPEC_MAX_BYTES)
        return result_too_big(arena);

    SCOPED_ARENA scratch = {0};
    struct faults faults = {.arena = &scratch};
    struct source source = {{&scratch, text, &faults, .host = inputs->host},
                            .zones = inputs->zones,
                            .is_inspected = is_inspected};
    struct assignments assignments = {0};
    const struct var_file *faulty = inputs_assign(&faults, inputs, &assignments);
    bool is_final = false;

    if (faulty) {
        struct spec_result result = result_of_faults(arena, faulty->text, &faults, SPEC_INVALID);

        result.file = arena_strdup(arena, faulty->name);
        return result;
    }

    json_auto_t *json =
        (text_is_json(text, 0) ? json_read : hcl_read)(&source, assignments, job_name, &is_final);
    if (faults.n_items > 0)
        return result_of_faults(arena, text, &faults, is_final ? SPEC_INVALID : SPEC_INCOMPLETE);
    arena_release(&scratch); /* Building can use its memory. */
    if (is_inspected)
        return (struct spec_result){SPEC_VALID, .json = json_indented(arena, json)};
    return (struct spec_result){SPEC_VALID, .spec = job_build(arena, json)};
}

struct spec_result spec_parse(struct arena *arena, struct bytes text, const char *job_name)
{
    return spec_parse_zoned(arena, text, job_name, NULL);
}

struct spec_result spec_parse_zoned(struct arena *arena, struct bytes text, const char *job_name,
                                    const struct zone_finder *zones)
{
    return text_read(arena, text, job_name, &(struct spec_inputs){.zones = zones}, false);
}

struct spec_result spec_validate(struct arena *arena, struct bytes text,
                                 const struct spec_inputs *inputs)
{
    return text_read(arena, text, NULL, inputs, false);
}

struct spec_result spec_inspect(struct arena *arena, struct bytes text,
                                const struct spec_inputs *inputs)
{
    return text_read(arena, text, NULL, inputs, true);
}

void spec_faults_print(struct text *out, const char *file, const struct spec_result *result)
{
    for (size_t i = 0; i < result->n_faults; i++) {
        const struct spec_fault *fault = &result->faults[i];

        text_printf(out, "%s:%d:%d: %s", result->file ? result->file : file, fault->line,
                    fault->column, fault->message);
        if (fault->value)
            text_printf(out, " (found \"%s\")", fault->value);
        text_puts(out, "\n");
    }
}
