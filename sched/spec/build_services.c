#include <ctype.h>
#include <string.h>

#include "sched/spec/builder.h"

#define NAME_CUT_BYTES 1024

/* As in Nomad, "auto" is the container's address in a network that the user has made. */
static bool address_is_inner(struct view view, struct view task)
{
    static const char *const usual[] = {"", "bridge", "default", "host", "none"};

    if (!view_is(view, "address_mode", "auto"))
        return !view_is(view, "address_mode", "host");
    if (!view_exists(task) || !view_is(task, "driver", DRIVER_DOCKER) ||
        *view_string(view, "address"))
        return false;

    const char *mode = view_string(view_block(task, "config"), "network_mode");
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (strcmp(mode, usual[i]) == 0)
            return false;
    return !strchr(mode, ':') && !strstr(mode, "${");
}

/* The label, unless the task's port_map gives the number inside. */
static const char *port_build(struct builder *builder, const char *label, bool is_inner,
                              struct view task)
{
    bool has_map = is_inner && view_exists(task) && view_is(task, "driver", DRIVER_DOCKER);
    const json_t *number =
        has_map ? json_object_get(view_get(view_block(task, "config"), "port_map"), label) : NULL;

    return number ? scalar_string(builder->arena, number) : arena_strdup(builder->arena, label);
}

static void name_append(struct text *name, const char *part)
{
    if (name->length < NAME_CUT_BYTES)
        text_append(name, part, strnlen(part, NAME_CUT_BYTES));
}

static void name_expand(struct text *name, const char *pattern, const struct pair *words,
                        size_t n_words)
{
    while (*pattern && name->length < NAME_CUT_BYTES) {
        size_t i = 0;

        while (i < n_words && strncmp(pattern, words[i].key, strlen(words[i].key)) != 0)
            i++;
        if (i < n_words)
            name_append(name, words[i].value);
        else
            text_append(name, pattern, 1);
        pattern += i < n_words ? strlen(words[i].key) : 1;
    }
}

const char *service_name_build(struct arena *arena, struct view service, struct view task,
                               struct view group, struct view job)
{
    const char *pattern = view_string(service, "name");
    struct pair words[] = {
        {"${JOB}", view_string(job, *view_string(job, "name") ? "name" : "id")},
        {"${TASKGROUP}", view_label(group)},
        {"${TASK}", view_exists(task) ? view_label(task) : "group"},
        {"${BASE}", ""},
    };
    SCOPED_TEXT base = {0};
    SCOPED_TEXT name = {0};

    name_expand(&base, "${JOB}-${TASKGROUP}-${TASK}", words, COUNT_OF(words));
    words[COUNT_OF(words) - 1].value = text_string(&base);
    if (!*pattern)
        pattern = view_exists(task) ? "${BASE}" : "${JOB}-${TASKGROUP}";
    name_expand(&name, pattern, words, COUNT_OF(words));
    return arena_strdup(arena, text_string(&name));
}

static const struct pair *headers_build(struct builder *builder, struct view check,
                                        size_t *n_headers)
{
    size_t n_names = 0;
    const struct pair *names = pairs_build(builder, check, "header", &n_names);
    struct pair *headers = NULL;

    for (size_t i = 0; i < n_names; i++) {
        const json_t *values = json_object_get(view_get(check, "header"), names[i].key);

        for (size_t j = 0; j < json_array_size(values); j++)
            *ARENA_PUSH(builder->arena, headers, *n_headers) = (struct pair){
                names[i].key, scalar_string(builder->arena, json_array_get(values, j))};
    }
    return headers;
}

/* Nomad's JSON cannot tell 0 and false from nothing, so those do not override the service's. */
struct check_restart check_restart_build(struct view check, struct view service)
{
    struct view own = view_inherit(check, service, "check_restart");
    struct view outer = view_block(service, "check_restart");

    return (struct check_restart){
        .limit = view_int(view_int(own, "limit") ? own : outer, "limit"),
        .grace_ms = view_ms(own, "grace"),
        .ignores_warnings = view_int(own, "ignore_warnings") || view_int(outer, "ignore_warnings"),
    };
}

static const char *method_build(struct builder *builder, struct view check)
{
    char *method = arena_strdup(builder->arena, view_string(check, "method"));

    for (char *letter = method; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return method;
}

/* Leaves `name` empty, and `task` NULL, where the check does not give them. */
static struct check_spec check_build(struct builder *builder, struct view check,
                                     struct view service, struct view task)
{
    const char *port = view_string(*view_string(check, "port") ? check : service, "port");
    bool is_inner = address_is_inner(check, task);
    bool has_on_update = json_string_length(view_get(check, "on_update")) > 0;
    struct check_spec spec = {
        .name = string_build(builder, check, "name"),
        .type = (enum check_type)view_choice(check, "type"),
        .interval_ms = view_ms(check, "interval"),
        .timeout_ms = view_ms(check, "timeout"),
        .port = port_build(builder, port, is_inner, task),
        .is_inner = is_inner,
        .is_https = strcasecmp(view_string(check, "protocol"), "https") == 0,
        .method = method_build(builder, check),
        .path = string_build(builder, check, "path"),
        .body = string_build(builder, check, "body"),
        .tls_server_name = string_build(builder, check, "tls_server_name"),
        .tls_skip_verify = view_int(check, "tls_skip_verify"),
        .task = string_or_null_build(builder, check, "task"),
        .command = string_build(builder, check, "command"),
        .initial_state = (enum check_state)(CHECK_PASSING + view_choice(check, "initial_status")),
        .success_before_passing = view_int(check, "success_before_passing"),
        .failures_before_warning = view_int(check, "failures_before_warning"),
        .failures_before_critical = view_int(check, "failures_before_critical"),
        .on_update =
            (enum check_on_update)view_choice(has_on_update ? check : service, "on_update"),
        .restart = check_restart_build(check, service),
    };

    spec.headers = headers_build(builder, check, &spec.n_headers);
    spec.args = strings_build(builder, check, "args", &spec.n_args);
    return spec;
}

static void checks_build(struct builder *builder, struct service_spec *spec, struct view service,
                         struct view owner)
{
    const char *task = string_or_null_build(builder, service, "task");
    struct check_spec *checks =
        arena_alloc(builder->arena, view_count(service, "check"), sizeof *checks);

    for (struct blocks each = view_blocks(service, "check"); blocks_next(&each);) {
        struct check_spec check = check_build(builder, each.view, service, owner);

        if (view_choice(each.view, "type") < 0)
            builder->has_unknown_word = true;
        else if (!*check.name)
            check.name = arena_printf(builder->arena, "%s check %zu",
                                      block_field(each.view.block, "type")->choices[check.type],
                                      each.n_seen);
        check.task = spec->task ? spec->task : check.task ? check.task : task;
        checks[spec->n_checks++] = check;
    }
    spec->checks = checks;
}

static struct service_spec service_build(struct builder *builder, struct view service,
                                         struct view task, struct view group)
{
    bool is_inner = address_is_inner(service, task);
    bool has_canary_tags = view_count(service, "canary_tags") > 0;
    struct service_spec spec = {
        .name = service_name_build(builder->arena, service, task, group, builder->job),
        .task = view_exists(task) ? arena_strdup(builder->arena, view_label(task)) : NULL,
        .port = port_build(builder, view_string(service, "port"), is_inner, task),
        .is_inner = is_inner,
        .address = string_build(builder, service, "address"),
    };

    spec.tags = strings_build(builder, service, "tags", &spec.n_tags);
    spec.canary_tags = strings_build(builder, service, has_canary_tags ? "canary_tags" : "tags",
                                     &spec.n_canary_tags);
    spec.meta = pairs_build(builder, service, "meta", &spec.n_meta);
    spec.canary_meta =
        pairs_build(builder, service, view_get(service, "canary_meta") ? "canary_meta" : "meta",
                    &spec.n_canary_meta);
    checks_build(builder, &spec, service, task);
    return spec;
}

void services_build(struct builder *builder, struct group_spec *spec, struct view group)
{
    struct service_spec *services = NULL;

    for (struct blocks each = view_blocks(group, "service"); blocks_next(&each);)
        *ARENA_PUSH(builder->arena, services, spec->n_services) =
            service_build(builder, each.view, (struct view){0}, group);
    for (struct blocks task = view_blocks(group, "task"); blocks_next(&task);)
        for (struct blocks each = view_blocks(task.view, "service"); blocks_next(&each);)
            *ARENA_PUSH(builder->arena, services, spec->n_services) =
                service_build(builder, each.view, task.view, group);
    spec->services = services;
}
