#include "sched/spec/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define UNSURE "?" /* No field has this name. */

struct source_place {
    const json_t *object;
    const char *name;
    uint32_t at;
    uint32_t order;
};

/* The latest comes first, since a freed object's address can be used again. */
static int place_compare(const void *a, const void *b)
{
    const struct source_place *first = a;
    const struct source_place *second = b;

    if (first->object != second->object)
        return (uintptr_t)first->object < (uintptr_t)second->object ? -1 : 1;
    return (first->order < second->order) - (first->order > second->order);
}

/* Most jobs have no fault, so the places are sorted only when one is sought. */
static const struct source_place *object_place(struct source *source, const json_t *object,
                                               const char *name)
{
    size_t low = 0;

    if (source->n_sorted < source->n_places)
        qsort(source->places, source->n_places, sizeof *source->places, place_compare);
    source->n_sorted = source->n_places;
    for (size_t high = source->n_places; low < high;) {
        size_t middle = low + (high - low) / 2;

        if ((uintptr_t)source->places[middle].object < (uintptr_t)object)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < source->n_places && source->places[low].object == object; low++) {
        if (strcmp(source->places[low].name, name) == 0)
            return &source->places[low];
        if (!*source->places[low].name)
            break; /* The block begins here. */
    }
    return NULL;
}

static const struct source_place *place_find(struct source *source, struct view view,
                                             const char *name)
{
    const struct source_place *place = object_place(source, view.object, name);

    return place ? place : object_place(source, view.inherited, name);
}

void source_place(struct source *source, const json_t *object, const char *name, uint32_t at)
{
    struct source_place place = {object, name, at, (uint32_t)source->n_places};

    *ARENA_PUSH(source->evaluator.arena, source->places, source->n_places) = place;
}

void source_mark_unsure(struct source *source, const json_t *object)
{
    source_place(source, object, UNSURE, 0);
}

bool source_is_unsure(struct source *source, struct view view)
{
    return source->evaluator.faults->n_found > 0 && place_find(source, view, UNSURE) != NULL;
}

uint32_t source_offset(struct source *source, struct view view, const char *name)
{
    const struct source_place *place = place_find(source, view, name);

    if (!place)
        place = place_find(source, view, "");
    return place ? place->at : 0;
}

__attribute__((format(printf, 5, 0))) static void fault_add(struct source *source, int code,
                                                            struct view view, const char *name,
                                                            const char *format, va_list arguments)
{
    const char *value = *name ? json_string_value(view_get(view, name)) : NULL;

    faults_vadd(source->evaluator.faults, code, source_offset(source, view, name),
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
