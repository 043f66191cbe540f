#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/spec/build.h"
#include "sched/spec/validate.h"

#define SERVICE_NAME_MAX_BYTES 63
#define REFERENCE_BYTES 7 /* What Nomad reckons for a `${...}` in a name. */

/* A label of DNS, and so a good name for a file too. */
static bool service_name_is_valid(const char *name)
{
    size_t length = 0;
    char last = '-';

    for (const char *next = name; *next && length <= SERVICE_NAME_MAX_BYTES; next++) {
        const char *end = strncmp(next, "${", 2) == 0 ? strchr(next, '}') : NULL;

        if (!end && !isalnum((unsigned char)*next) && (*next != '-' || length == 0))
            return false;
        length += end ? REFERENCE_BYTES : 1;
        next = end ? end : next;
        last = *next;
    }
    return last != '-' && length <= SERVICE_NAME_MAX_BYTES;
}

/* Here and below, `view` is a service or a check. */
static void address_mode_validate(struct source *source, const struct surroundings *around,
                                  struct view view)
{
    if (view_is(view, "address_mode", view_exists(around->task) ? "alloc" : "driver"))
        source_fault(source, view, "address_mode",
                     "address_mode is \"driver\" in a task's service, and \"alloc\" in a group's");
}

static void port_use_validate(struct source *source, const struct surroundings *around,
                              struct view view)
{
    const char *port = view_string(view, "port");
    unsigned long number = strtoul(port, NULL, 10);

    if (!*port || json_object_get(around->ports, port) || strstr(port, "${"))
        return;
    if (port[strspn(port, "0123456789")] != '\0')
        source_fault(source, view, "port", "no port has this label%s",
                     name_hint(source, around->ports, port,
                               "; declare it in the group: network { port \"LABEL\" {} }"));
    else if (view_exists(around->task) && !view_is(view, "address_mode", "driver"))
        source_fault(source, view, "port",
                     "in a task's service, port must be a label; give the number to a port in the "
                     "group's network block, or set address_mode = \"driver\"");
    else if (number == 0 || number > PORT_MAX)
        source_fault(source, view, "port", "port must be a label, or from 1 to %d", PORT_MAX);
}

/* `kind` names the block, as it stands in a task. */
static void task_use_validate(struct source *source, const struct surroundings *around,
                              struct view view, const char *kind)
{
    const char *task = view_string(view, "task");

    if (!*task)
        return;
    if (view_exists(around->task) && strcmp(task, view_label(around->task)) != 0)
        source_fault(source, view, "task", "%s cannot name another task", kind);
    else if (!json_object_get(around->tasks, task))
        source_fault(source, view, "task", "this group has no task of that name%s",
                     name_hint(source, around->tasks, task, ""));
}

static void pace_validate(struct source *source, struct view check, const char *name)
{
    if (view_number(check, name) == 0)
        source_fault(source, check, name, "this check needs %s = DURATION, of at least 1s", name);
    else if (view_number(check, name) < SECOND_MS * NS_PER_MS)
        source_fault(source, check, name, "%s must be at least 1s", name);
}

static bool escapes_are_valid(const char *path)
{
    for (size_t i = 0; path[i] && path[i] != '?'; i++)
        if (path[i] == '%' &&
            !(isxdigit((unsigned char)path[i + 1]) && isxdigit((unsigned char)path[i + 2])))
            return false;
    return true;
}

static bool has_control(const char *string)
{
    while (*string && (!iscntrl((unsigned char)*string) || *string == '\t'))
        string++;
    return *string != '\0';
}

static bool is_http_token(const char *word)
{
    size_t length = 0;

    while (isalnum((unsigned char)word[length]) ||
           (word[length] && strchr("!#$%&'*+-.^_`|~", word[length])))
        length++;
    return length > 0 && (word[length] == '\0' || strstr(word, "${"));
}

static bool headers_are_valid(json_t *headers)
{
    const char *name = NULL;
    json_t *values = NULL;

    json_object_foreach (headers, name, values) {
        if (!is_http_token(name))
            return false;
        for (size_t i = 0; i < json_array_size(values); i++)
            if (has_control(json_string_value(json_array_get(values, i))))
                return false;
    }
    return true;
}

static void http_validate(struct source *source, struct view check)
{
    const char *path = view_string(check, "path");
    const char *protocol = view_string(check, "protocol");

    presence_validate(source, check, "http check", "path");
    if (isalpha((unsigned char)*path) && path[strcspn(path, ":/?#$")] == ':')
        source_fault(source, check, "path",
                     "path must be relative, such as \"/health\"; protocol and port give the rest");
    else if (has_control(path) || !escapes_are_valid(path))
        source_fault(source, check, "path",
                     "path cannot hold a control character, or a %% without two hex digits");
    if (strcasecmp(protocol, "http") != 0 && strcasecmp(protocol, "https") != 0)
        source_fault(source, check, "protocol", "protocol must be \"http\" or \"https\"");
    if (!is_http_token(view_string(check, "method")))
        source_fault(source, check, "method", "method must be one word, such as \"GET\"");
    if (!headers_are_valid(view_get(check, "header")))
        source_fault(source, check, "header",
                     "a header's name must be one word, and each of its values one line");
}

static void script_validate(struct source *source, const struct surroundings *around,
                            struct view check, struct view service)
{
    static const char *const counts[] = {"success_before_passing", "failures_before_warning",
                                         "failures_before_critical"};

    presence_validate(source, check, "script check", "command");
    if (!view_exists(around->task) && !*view_string(check, "task") &&
        !*view_string(service, "task"))
        source_fault(source, check, "",
                     "a script check of a group's service needs task = NAME, to run in");
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (view_int(check, counts[i]) > 0)
            source_fault(source, check, counts[i], "%s is only for http and tcp checks", counts[i]);
}

/* A rollout cannot overlook a state that restarts the task. */
static void on_update_validate(struct source *source, struct view check, struct view service)
{
    struct view owner = json_string_length(view_get(check, "on_update")) > 0 ? check : service;

    if (!view_exists(view_inherit(check, service, "check_restart")))
        return;
    if (view_choice(owner, "on_update") == ON_UPDATE_IGNORE)
        source_fault(source, owner, "on_update",
                     "on_update = \"ignore\" contradicts check_restart; remove one of them");
    else if (view_choice(owner, "on_update") == ON_UPDATE_IGNORE_WARNINGS &&
             !check_restart_build(check, service).ignores_warnings)
        source_fault(source, owner, "on_update",
                     "on_update = \"ignore_warnings\" needs ignore_warnings = true in "
                     "check_restart");
}

static void check_validate(struct source *source, const struct surroundings *around,
                           struct view check, struct view service)
{
    int type = view_choice(check, "type");

    if (source_is_unsure(source, check))
        return;
    presence_validate(source, check, "check", "type");
    pace_validate(source, check, "interval");
    pace_validate(source, check, "timeout");
    on_update_validate(source, check, service);
    task_use_validate(source, around, check, "a check of a task's service");
    if (type == CHECK_SCRIPT)
        script_validate(source, around, check, service);
    if (type == CHECK_HTTP)
        http_validate(source, check);
    if (type != CHECK_HTTP && type != CHECK_TCP)
        return;
    address_mode_validate(source, around, check);
    port_use_validate(source, around, check);
    if (*view_string(check, "port"))
        return;

    const char *port = view_string(service, "port");
    if (!*port)
        source_fault(source, check, "", "this check needs port = LABEL, here or in its service");
    else if (view_is(service, "address_mode", "driver") && view_is(check, "address_mode", "host") &&
             port[strspn(port, "0123456789")] == '\0' && !json_object_get(around->ports, port))
        source_fault(source, check, "",
                     "its service's port is a container's, so this check needs address_mode = "
                     "\"driver\" too, or a port of its own");
}

static void checks_validate(struct source *source, const struct surroundings *around,
                            struct view service)
{
    json_auto_t *names = json_object();

    for (struct blocks each = view_blocks(service, "check"); blocks_next(&each);) {
        const char *name = view_string(each.view, "name");

        check_validate(source, around, each.view, service);
        if (view_exists(around->task) && *name && !set_add(names, name))
            source_fault(source, each.view, "name",
                         "another check of this service already has this name");
    }
}

static void service_validate(struct source *source, const struct surroundings *around,
                             struct view service, json_t *seen)
{
    SCOPED_ARENA arena = {0};
    const char *name =
        service_name_build(&arena, service, around->task, around->group, around->job);

    if (!service_name_is_valid(name))
        source_fault(
            source, service, "name",
            "a service's name has 1 to %d letters, digits and \"-\", with no \"-\" at "
            "either end%s",
            SERVICE_NAME_MAX_BYTES,
            *view_string(service, "name")
                ? ""
                : "; the default, made of the job's and the group's, is none, so give one");
    else if (!set_add(seen, arena_printf(&arena, "%s %s", name, view_string(service, "port"))))
        source_fault(source, service, "", "another service here already has this name and port");
    task_use_validate(source, around, service, "a task's service");
    if (*view_string(service, "address") && !view_is(service, "address_mode", "auto"))
        source_fault(source, service, "address_mode", "address needs address_mode = \"auto\"");
    address_mode_validate(source, around, service);
    port_use_validate(source, around, service);
    checks_validate(source, around, service);
}

void services_validate(struct source *source, const struct surroundings *around)
{
    struct view owner = view_exists(around->task) ? around->task : around->group;
    json_auto_t *seen = json_object();

    for (struct blocks each = view_blocks(owner, "service"); blocks_next(&each);)
        if (!source_is_unsure(source, each.view))
            service_validate(source, around, each.view, seen);
}
