#include "sched/spec/source.h"

#include <errno.h>
#include <stdio.h>

#define UNSURE "?" /* No field has this name. */

struct place_key {
    char text[64];
};

static struct place_key place_key(const json_t *object, const char *name)
{
    struct place_key key;

    snprintf(key.text, sizeof key.text, "%p %s", (const void *)object, name);
    return key;
}

static const json_t *place_find(const struct source *source, struct view view, const char *name)
{
    struct place_key own = place_key(view.object, name);
    struct place_key inherited = place_key(view.inherited, name);
    const json_t *place = json_object_get(source->places, own.text);

    return place ? place : json_object_get(source->places, inherited.text);
}

void source_place(struct source *source, const json_t *object, const char *name, uint32_t at)
{
    struct place_key key = place_key(object, name);

    json_object_set_new_nocheck(source->places, key.text, json_integer(at));
}

void source_mark_unsure(struct source *source, const json_t *object)
{
    source_place(source, object, UNSURE, 0);
}

bool source_is_unsure(const struct source *source, struct view view)
{
    return place_find(source, view, UNSURE) != NULL;
}

__attribute__((format(printf, 5, 0))) static void fault_add(struct source *source, int code,
                                                            struct view view, const char *name,
                                                            const char *format, va_list arguments)
{
    const json_t *place = place_find(source, view, name);
    const char *value = *name ? json_string_value(view_get(view, name)) : NULL;

    if (!place)
        place = place_find(source, view, "");
    faults_vadd(source->evaluator.faults, code, (uint32_t)json_integer_value(place),
                value && *value ? value : NULL, format, arguments);
}

void source_fault(struct source *source, struct view view, const char *name, const char *format,
                  ...)
{
    va_list arguments;

    va_start(arguments, format);
    fault_add(source, EINVAL, view, name, format, arguments);
    va_end(arguments);
}

void source_fault_as(struct source *source, int code, struct view view, const char *name,
                     const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fault_add(source, code, view, name, format, arguments);
    va_end(arguments);
}
