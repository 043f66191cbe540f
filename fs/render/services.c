/* An alloc's ports, services and checks, and the files of services/. */
#include <string.h>

#include "fs/render/parts.h"
#include "fs/table.h"
#include "sched/core/services.h"

#define UNSERVED_SHOWN_MAX 10

static const char *check_word(enum check_state state)
{
    switch (state) {
    case CHECK_PENDING:
        return "pending";
    case CHECK_PASSING:
        return "passing";
    case CHECK_WARNING:
        return "warning";
    case CHECK_CRITICAL:
        break;
    }
    return "critical";
}

static const char *alloc_address(const struct alloc *alloc)
{
    return alloc->node ? node_address(alloc->node) : NULL;
}

static bool check_is_good(const struct check_report *check)
{
    return check->state == CHECK_PASSING || check->state == CHECK_WARNING;
}

/* An alloc leaves its services before its node has heard that it is to stop. */
static const char *service_word(const struct alloc *alloc, const struct service_report *service)
{
    if (!service->is_up || alloc->want->desire == DESIRE_STOP)
        return "down";
    for (size_t i = 0; i < service->n_checks; i++)
        if (!check_is_good(&service->checks[i]))
            return "unhealthy";
    return "healthy";
}

static const char *cell(const struct view *view, const char *text)
{
    return text ? user_text(view->arena, bytes_of(text)) : "";
}

const char *alloc_check_note(const struct view *view, const struct alloc *alloc)
{
    for (size_t i = 0; i < alloc->seen->n_services; i++) {
        const struct service_report *service = &alloc->seen->services[i];

        for (size_t j = 0; j < service->n_checks; j++)
            if (!check_is_good(&service->checks[j]) && service->checks[j].note)
                return arena_printf(view->arena, "check \"%s\": %s",
                                    cell(view, service->checks[j].name), service->checks[j].note);
    }
    return NULL;
}

/* The service of a hook that ends is down most of the time, as it should be. */
static bool service_is_lasting(const struct group_spec *group, size_t index)
{
    const char *name = group && index < group->n_services ? group->services[index].task : NULL;
    const struct task_spec *task = name ? group_spec_task(group, name) : NULL;

    return !task || task->hook == HOOK_NONE || task->is_sidecar;
}

/* Other jobs may offer the name too, but a job's files do not change with theirs. */
void print_unserved(const struct view *view, struct text *out)
{
    json_t *served = json_object();
    size_t n_shown = 0;
    const char *name;
    json_t *is_served;

    for (const struct alloc *alloc = view->job->allocs; alloc; alloc = alloc->job_next) {
        for (size_t i = 0; alloc->want->desire == DESIRE_RUN && i < alloc->seen->n_services; i++) {
            const struct service_report *service = &alloc->seen->services[i];
            bool serves =
                !alloc_is_unknown(alloc) && strcmp(service_word(alloc, service), "healthy") == 0;

            if (service_is_lasting(alloc->group, i) &&
                (serves || !json_object_get(served, service->name)))
                json_object_set_new_nocheck(served, service->name, json_boolean(serves));
        }
    }
    json_object_foreach (served, name, is_served)
        if (json_is_false(is_served) && n_shown++ < UNSERVED_SHOWN_MAX)
            text_printf(out, "service %s has no healthy instance in this job\n", cell(view, name));
    json_decref(served);
}

/* Cuts the table to the lines that the status has left. */
static void print_table(struct table *table, struct text *out)
{
    size_t n_rows = table->n_cells / table->n_columns;
    size_t room = lines_left(out);

    if (n_rows == 1 || room < 3)
        return;
    text_puts(out, "\n");
    if (n_rows >= room)
        table->n_cells = (room - 2) * table->n_columns;
    table_print(table, out);
    if (n_rows >= room)
        text_printf(out, "and %zu more; status.json has all\n", n_rows - (room - 2));
}

void print_ports(const struct view *view, struct text *out)
{
    const struct assignment *want = view->alloc->want;
    const char *address = alloc_address(view->alloc);
    struct table table = table_with_headings(view->arena, "PORT ADDRESS NUMBER");

    for (size_t i = 0; i < want->n_ports; i++) {
        table_add(&table, cell(view, want->ports[i].label));
        table_add(&table, address ? address : "-");
        table_addf(&table, "%d", want->ports[i].number);
    }
    print_table(&table, out);
}

void print_services(const struct view *view, struct text *out)
{
    const struct report *seen = view->alloc->seen;
    struct table services = table_with_headings(view->arena, "SERVICE STATUS ADDRESS");
    struct table checks = table_with_headings(view->arena, "CHECK SERVICE STATUS NOTE");

    for (size_t i = 0; i < seen->n_services; i++) {
        const struct service_report *service = &seen->services[i];

        table_add(&services, cell(view, service->name));
        table_add(&services, service_word(view->alloc, service));
        table_add(&services,
                  cell(view, endpoint_format(view->arena, service->address, service->port)));
        for (size_t j = 0; j < service->n_checks; j++) {
            table_add(&checks, cell(view, service->checks[j].name));
            table_add(&checks, cell(view, service->name));
            table_add(&checks, check_word(service->checks[j].state));
            table_add(&checks, cell(view, service->checks[j].note));
        }
    }
    print_table(&services, out);
    print_table(&checks, out);
}

json_t *json_of_ports(struct arena *arena, const struct alloc *alloc)
{
    json_t *ports = json_array();

    for (size_t i = 0; i < alloc->want->n_ports; i++) {
        const struct port_grant *grant = &alloc->want->ports[i];
        json_t *port = json_object();

        json_put(port, "label", json_of_string(arena, grant->label));
        json_put(port, "task", json_of_string(arena, grant->task));
        json_put(port, "address", json_of_string(arena, alloc_address(alloc)));
        json_put(port, "number", json_integer(grant->number));
        json_array_append_new(ports, port);
    }
    return ports;
}

static json_t *json_of_checks(struct arena *arena, const struct service_report *service)
{
    json_t *checks = json_array();

    for (size_t i = 0; i < service->n_checks; i++) {
        json_t *check = json_object();

        json_put(check, "status", json_string(check_word(service->checks[i].state)));
        json_put(check, "name", json_of_string(arena, service->checks[i].name));
        json_put(check, "note", json_of_string(arena, service->checks[i].note));
        json_array_append_new(checks, check);
    }
    return checks;
}

json_t *json_of_services(struct arena *arena, const struct alloc *alloc)
{
    json_t *services = json_array();

    for (size_t i = 0; i < alloc->seen->n_services; i++) {
        const struct service_report *service = &alloc->seen->services[i];
        json_t *object = json_object();

        json_put(object, "status", json_string(service_word(alloc, service)));
        json_put(object, "name", json_of_string(arena, service->name));
        json_put(object, "address", json_of_string(arena, service->address));
        json_put(object, "port", service->port ? json_integer(service->port) : json_null());
        json_put(object, "checks", json_of_checks(arena, service));
        json_array_append_new(services, object);
    }
    return services;
}

void render_service(const struct view *view, struct text *out)
{
    size_t n_instances;
    const struct service_instance *instances =
        service_instances(view->model, view->arena, view->word, &n_instances);
    const char *previous = NULL;

    for (size_t i = 0; i < n_instances; i++) {
        const struct service_report *service = instances[i].service;

        if (!instances[i].is_healthy)
            continue;

        const char *endpoint = endpoint_format(view->arena, service->address, service->port);

        if (!string_equal(endpoint, previous))
            text_printf(out, "%s\n", user_text(view->arena, bytes_of(endpoint)));
        previous = endpoint;
    }
}
