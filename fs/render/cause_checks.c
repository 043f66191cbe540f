/* What deployment/cause says of checks. Unlike a status, it quotes the spec. */
#include <string.h>

#include "fs/render/parts.h"
#include "sched/node/common/environment.h"
#include "sched/node/machine/offer_resolve.h"

#define QUESTION_MAX_BYTES 1000

static const char *method_of(const struct check_spec *spec)
{
    return *spec->method ? spec->method : "GET";
}

static const char *command_line(struct arena *arena, const struct check_spec *spec)
{
    SCOPED_TEXT line = {0};

    text_puts(&line, spec->command);
    for (size_t i = 0; i < spec->n_args; i++)
        text_printf(&line, " %s", spec->args[i]);
    return arena_strdup(arena, text_string(&line));
}

static const char *shown(struct arena *arena, const char *text)
{
    return printable(arena, bytes_of(text), QUESTION_MAX_BYTES);
}

static void print_port_hint(struct arena *arena, const struct group_spec *group, const char *label,
                            struct text *out)
{
    text_puts(out, "  its task must listen there");
    for (size_t i = 0; i < group->n_ports; i++) {
        if (string_equal(group->ports[i].label, label)) {
            text_printf(out, "; it gets the port in NOMAD_PORT_%s", environment_name(arena, label));
            break;
        }
    }
    text_puts(out, "\n");
}

/* ---- Of an alloc that runs ---- */

static const char *question_at(struct arena *arena, const struct check_spec *spec,
                               const char *endpoint)
{
    switch (spec->type) {
    case CHECK_HTTP:
        return arena_printf(arena, "%s %s", method_of(spec), check_url(arena, spec, endpoint));
    case CHECK_TCP:
        return arena_printf(arena, "a TCP connection to %s", endpoint);
    case CHECK_SCRIPT:
        break;
    }
    return command_line(arena, spec);
}

/* A container's address is reported only as that of a service. */
static const char *check_endpoint(struct arena *arena, const struct alloc *alloc, size_t service,
                                  const struct check_machine *check)
{
    const char *address = check->address;

    if (check->spec.is_inner)
        address = alloc->group->services[service].is_inner ? alloc->seen->services[service].address
                                                           : "TASK_ADDRESS";
    return endpoint_format(arena, address, check->port);
}

/* `offered` is NULL if the report is not of the version that the alloc is to run. */
static void print_service_checks(struct arena *arena, const struct alloc *alloc, size_t service,
                                 const struct offered *offered, struct text *out)
{
    const struct service_report *report = &alloc->seen->services[service];

    for (size_t i = 0; i < report->n_checks; i++) {
        const struct check_report *seen = &report->checks[i];

        if (seen->note && offered && i < offered->report.n_checks) {
            const struct check_machine *check = &offered->checks[i];
            const char *endpoint = check_endpoint(arena, alloc, service, check);

            text_printf(out, "  check \"%s\" asks: %s\n", user_text(arena, bytes_of(seen->name)),
                        shown(arena, question_at(arena, &check->spec, endpoint)));
            if (strcmp(seen->note, CHECK_UNHEARD_NOTE) == 0)
                print_port_hint(arena, alloc->group, alloc->group->services[service].checks[i].port,
                                out);
        }
        if (seen->output)
            text_printf(out, "  a check's script said: %s\n", seen->output);
    }
}

void print_failing_checks(const struct view *view, const struct alloc *alloc, struct text *out)
{
    const struct report *seen = alloc->seen;
    bool is_current = alloc->group && alloc->node && seen->version == alloc->want->version &&
                      seen->n_services == alloc->group->n_services;
    const struct offered *offered = is_current ? offer_resolve(view->arena, alloc) : NULL;

    for (size_t i = 0; i < seen->n_services; i++)
        print_service_checks(view->arena, alloc, i, offered ? &offered[i] : NULL, out);
}

/* ---- Of a version that no longer runs ---- */

static const char *question_as_written(struct arena *arena, const struct check_spec *spec)
{
    const char *port = arena_printf(arena, "the port %s", spec->port ? spec->port : "");

    return spec->type == CHECK_HTTP
               ? arena_printf(arena, "%s %s on %s", method_of(spec), spec->path, port)
               : question_at(arena, spec, port);
}

static void print_named_checks(struct arena *arena, const struct group_spec *group,
                               const char *failure, struct text *out)
{
    for (size_t i = 0; i < group->n_services; i++) {
        const struct service_spec *service = &group->services[i];

        for (size_t j = 0; j < service->n_checks; j++) {
            const struct check_spec *check = &service->checks[j];
            const char *title =
                arena_printf(arena, "check \"%s\"", user_text(arena, bytes_of(check->name)));

            if (!strstr(failure, title))
                continue;
            text_printf(out, "  %s of the service %s asked: %s\n", title,
                        user_text(arena, bytes_of(service->name)),
                        shown(arena, question_as_written(arena, check)));
            if (strstr(failure, CHECK_UNHEARD_NOTE))
                print_port_hint(arena, group, check->port, out);
        }
    }
}

/* No alloc is left that could tell, but the failure names the check. */
void print_reverted_check(const struct view *view, struct text *out)
{
    const struct deployment *deployment = view->job->deployment;
    const struct goal *goal = &view->job->intent->goal;
    const struct version *failed = intent_version(view->job->intent, goal->version);
    SCOPED_TEXT checks = {0};

    if (!deployment->failure || !failed || deployment->goal != goal->number ||
        deployment->version == goal->version)
        return;
    for (size_t i = 0; i < failed->spec->n_groups; i++)
        print_named_checks(view->arena, &failed->spec->groups[i], deployment->failure, &checks);
    if (checks.length > 0)
        text_printf(out, "%s\n%s", deployment->failure, text_string(&checks));
}
