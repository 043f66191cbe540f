/* The config block of the docker driver. A value with `${...}` is judged when the task starts. */
#include <stdlib.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/spec/validate.h"

#define DIGITS_MAX 18

static bool is_final(const char *text)
{
    return text && !strstr(text, "${");
}

/* Returns what follows it, or NULL if there is none. */
static const char *number_skip(const char *text)
{
    size_t length = strspn(text, "0123456789");

    return length > 0 && length <= DIGITS_MAX ? text + length : NULL;
}

static bool is_number(const char *text)
{
    return string_equal(number_skip(text), "");
}

static void size_validate(struct source *source, struct view view, const char *name)
{
    const char *text = json_string_value(view_get(view, name));

    if (is_final(text) && !is_number(text))
        source_fault(source, view, name, "%s must be a whole number of bytes", name);
}

static void image_validate(struct source *source, struct view config)
{
    const char *image = json_string_value(view_get(config, "image"));
    const char *timeout = view_string(config, "image_pull_timeout");
    int64_t timeout_ns = 0;

    if (is_final(image) && strpbrk(image, " \t\n"))
        source_fault(source, config, "image", "image must be a name such as \"redis:7\"");
    if (is_final(timeout) && (!duration_parse(timeout, &timeout_ns) || timeout_ns <= 0))
        source_fault(source, config, "image_pull_timeout",
                     "image_pull_timeout must be a duration such as \"30s\" or \"5m\"");
}

static void label_validate(struct source *source, struct view config, const char *name,
                           const char *label, json_t *ports)
{
    if (is_final(label) && !json_object_get(ports, label))
        source_fault(source, config, name, "%s names a port that no network block declares%s", name,
                     name_hint(source, ports, label,
                               "; add a port block with that label to the group's network"));
}

static void ports_validate(struct source *source, struct view config, json_t *ports)
{
    const char *label = NULL;
    json_t *item = NULL;
    size_t index = 0;

    json_array_foreach (view_get(config, "ports"), index, item)
        label_validate(source, config, "ports", json_string_value(item), ports);
    json_object_foreach (view_get(config, "port_map"), label, item) {
        const char *text = json_string_value(item);
        long long number = text && is_number(text) ? strtoll(text, NULL, 10) : 0;

        label_validate(source, config, "port_map", label, ports);
        if (is_final(text) && (number < 1 || number > PORT_MAX))
            source_fault(source, config, "port_map", "each item of port_map must be from 1 to %d",
                         PORT_MAX);
    }
}

static const char *limit_skip(const char *text)
{
    return strncmp(text, "-1", 2) == 0 ? text + 2 : number_skip(text);
}

static void ulimits_validate(struct source *source, struct view config)
{
    const char *name = NULL;
    json_t *item = NULL;

    json_object_foreach (view_get(config, "ulimit"), name, item) {
        const char *text = json_string_value(item);
        const char *rest = is_final(text) ? limit_skip(text) : "";

        if (!string_equal(rest && *rest == ':' ? limit_skip(rest + 1) : rest, ""))
            source_fault(source, config, "ulimit",
                         "each item of ulimit must be a number, or two as in \"1024:4096\"");
    }
}

static void volumes_check(struct source *source, struct view config)
{
    json_t *item = NULL;
    size_t index = 0;

    json_array_foreach (view_get(config, "volumes"), index, item) {
        const char *text = json_string_value(item);
        const char *colon = is_final(text) ? strchr(text, ':') : NULL;

        if (is_final(text) && (!colon || colon == text || colon[1] != '/'))
            source_fault(source, config, "volumes",
                         "each item of volumes must be \"SOURCE:/TARGET\", perhaps with \":ro\"");
    }
}

static void mount_validate(struct source *source, struct view mount)
{
    static const struct pair options[] = {
        {"bind", "bind_options"}, {"tmpfs", "tmpfs_options"}, {"volume", "volume_options"}};
    const char *target = json_string_value(view_get(mount, "target"));
    bool has_source = *view_string(mount, "source") != '\0';

    if (source_is_unsure(source, mount))
        return;
    if (is_final(target) && *target != '/')
        source_fault(source, mount, "target", "target must be an absolute path");
    if (view_is(mount, "type", "bind") && !has_source)
        source_fault(source, mount, "source", "a mount of type \"bind\" needs source");
    if (view_is(mount, "type", "tmpfs") && has_source)
        source_fault(source, mount, "source", "a mount of type \"tmpfs\" takes no source");
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (view_get(mount, options[i].value) && !view_is(mount, "type", options[i].key))
            source_fault(source, mount, options[i].value, "%s needs type = \"%s\"",
                         options[i].value, options[i].key);
    size_validate(source, view_block(mount, "tmpfs_options"), "size");
}

void docker_validate(struct source *source, struct view task, struct view group, json_t *ports)
{
    static const char *const spellings[] = {"mount", "mounts"};
    struct view config = view_block(task, "config");

    image_validate(source, config);
    if (!source_is_unsure(source, group))
        ports_validate(source, config, ports);
    ulimits_validate(source, config);
    volumes_check(source, config);
    size_validate(source, config, "shm_size");
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        for (struct blocks each = view_blocks(config, spellings[i]); blocks_next(&each);)
            mount_validate(source, each.view);
}
