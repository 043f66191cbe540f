#include "sched/node/machine/offer_resolve.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/core/query.h"
#include "sched/node/common/environment.h"
#include "sched/node/machine/task_launch.h"

struct resolver {
    struct arena *arena;
    const struct alloc *alloc;
    const char *task;
    struct environment *environment;
};

static const char *string_resolve(const struct resolver *resolver, const char *string)
{
    return arena_strdup(resolver->arena,
                        environment_substitute(resolver->environment, string ? string : ""));
}

static struct pair *pairs_resolve(const struct resolver *resolver, const struct pair *pairs,
                                  size_t n_pairs)
{
    struct pair *resolved = arena_alloc(resolver->arena, n_pairs, sizeof *resolved);

    for (size_t i = 0; i < n_pairs; i++)
        resolved[i] = (struct pair){string_resolve(resolver, pairs[i].key),
                                    string_resolve(resolver, pairs[i].value)};
    return resolved;
}

/* Its `to`; 0 if it has none. */
static int port_inside(const struct resolver *resolver, const char *label)
{
    const struct group_spec *group = resolver->alloc->group;

    for (const struct port_spec *port = group->ports; port < group->ports + group->n_ports; port++)
        if (port->to > 0 && string_equal(port->label, label) &&
            (!port->task || string_equal(port->task, resolver->task)))
            return port->to;
    return 0;
}

/* A label, else a number; 0 for anything else. */
static int port_resolve(const struct resolver *resolver, const char *written, bool is_inner)
{
    const char *label = string_resolve(resolver, written);
    int inner = is_inner ? port_inside(resolver, label) : 0;
    int port = inner ? inner : alloc_port(resolver->alloc, resolver->task, label);
    char *end = NULL;
    long number = strtol(label, &end, 10);

    return port == 0 && *end == '\0' && number > 0 && number <= PORT_MAX ? (int)number : port;
}

/* A script gets its `${...}` replaced where it runs. */
static struct check_machine check_resolve(const struct resolver *resolver,
                                          const struct check_spec *spec, const char *address)
{
    struct arena *arena = resolver->arena;
    struct check_machine check = {*spec, address,
                                  port_resolve(resolver, spec->port, spec->is_inner), .note = ""};
    const char **args = arena_alloc(arena, spec->n_args, sizeof *args);

    for (size_t i = 0; i < spec->n_args; i++)
        args[i] = arena_strdup(arena, spec->args[i]);
    check.spec.args = args;
    check.spec.command = arena_strdup(arena, spec->command);
    check.spec.task = arena_strdup(arena, spec->task);
    check.spec.port = NULL;
    check.spec.name = string_resolve(resolver, spec->name);
    check.spec.method = string_resolve(resolver, spec->method);
    check.spec.path = string_resolve(resolver, spec->path);
    check.spec.body = string_resolve(resolver, spec->body);
    check.spec.tls_server_name = string_resolve(resolver, spec->tls_server_name);
    check.spec.headers = pairs_resolve(resolver, spec->headers, spec->n_headers);
    check_machine_end(&check);
    return check;
}

static struct offered service_resolve(const struct resolver *resolver,
                                      const struct service_spec *spec)
{
    const struct alloc *alloc = resolver->alloc;
    bool is_canary = alloc->want->is_canary;
    const char *node = arena_strdup(resolver->arena, alloc->node ? node_address(alloc->node) : "");
    const char *outer = *spec->address ? string_resolve(resolver, spec->address) : node;
    char *inner = arena_alloc(resolver->arena, INNER_ADDRESS_BYTES, 1);
    struct service_report report = {
        .name = string_resolve(resolver, spec->name),
        .address = spec->is_inner ? inner : outer,
        .port = port_resolve(resolver, spec->port, spec->is_inner),
        .n_tags = is_canary ? spec->n_canary_tags : spec->n_tags,
        .n_meta = is_canary ? spec->n_canary_meta : spec->n_meta,
        .n_checks = spec->n_checks,
    };
    struct check_machine *checks = arena_alloc(resolver->arena, spec->n_checks, sizeof *checks);

    report.meta =
        pairs_resolve(resolver, is_canary ? spec->canary_meta : spec->meta, report.n_meta);
    report.tags = arena_alloc(resolver->arena, report.n_tags, sizeof *report.tags);
    for (size_t i = 0; i < report.n_tags; i++)
        report.tags[i].text =
            string_resolve(resolver, is_canary ? spec->canary_tags[i] : spec->tags[i]);
    for (size_t i = 0; i < spec->n_checks; i++)
        checks[i] =
            check_resolve(resolver, &spec->checks[i], spec->checks[i].is_inner ? inner : outer);
    snprintf(inner, INNER_ADDRESS_BYTES, "%s", node);
    return (struct offered){.report = report,
                            .task = arena_strdup(resolver->arena, spec->task),
                            .checks = checks,
                            .node_address = node,
                            .inner_address = inner};
}

/* A service of the group sees what all its tasks have in common, as a task that says nothing would.
 */
static struct task_spec task_for(const struct alloc *alloc, const struct service_spec *service)
{
    const struct task_spec *task =
        service->task ? group_spec_task(alloc->group, service->task) : NULL;

    if (task)
        return *task;
    return (struct task_spec){
        .name = "", .meta = alloc->group->meta, .n_meta = alloc->group->n_meta};
}

struct offered *offer_resolve(struct arena *arena, const struct alloc *alloc)
{
    const struct group_spec *group = alloc->group;
    struct offered *services = arena_alloc(arena, group->n_services, sizeof *services);

    for (size_t i = 0; i < group->n_services; i++) {
        SCOPED_ARENA scratch = {0};
        struct task_spec task = task_for(alloc, &group->services[i]);
        struct launch launch = task_launch(&scratch, alloc, &task, "");
        SCOPED_ENVIRONMENT environment = environment_open(&scratch, &launch, NULL);

        services[i] =
            service_resolve(&(struct resolver){arena, alloc, group->services[i].task, environment},
                            &group->services[i]);
    }
    return services;
}

static const char *question_of(struct arena *arena, const struct check_machine *check)
{
    const struct check_spec *spec = &check->spec;
    SCOPED_TEXT out = {0};

    text_printf(&out, "%d %d %d %d\n%s\n%s\n%s\n%s\n%s\n", spec->type, check->port, spec->is_https,
                spec->tls_skip_verify, check->address, spec->method, spec->path, spec->body,
                spec->tls_server_name);
    for (size_t i = 0; i < spec->n_headers; i++)
        text_printf(&out, "%s: %s\n", spec->headers[i].key, spec->headers[i].value);
    if (spec->type == CHECK_SCRIPT)
        text_printf(&out, "%s\n%s\n", spec->task, spec->command);
    for (size_t i = 0; i < spec->n_args; i++)
        text_printf(&out, "%s\n", spec->args[i]);
    return arena_strdup(arena, text_string(&out));
}

bool checks_ask_alike(const struct check_machine *a, const struct check_machine *b)
{
    SCOPED_ARENA arena = {0};

    return strcmp(question_of(&arena, a), question_of(&arena, b)) == 0;
}
