/* sched/spec/json_values.h: Jansson's values as strings, pairs and sets. Knows nothing of the
 * schema. */
#pragma once

#include <jansson.h>

#include "sched/base/text.h"

/* Reals survive a round trip through text with this many digits. */
#define REAL_DIGITS 15

/* A string, a number or a bool as a string in `arena`. */
const char *scalar_string(struct arena *arena, const json_t *value);

/* With sorted keys and no blanks, so that equal values give equal texts. */
const char *json_canonical(struct arena *arena, const json_t *value);

/* For people, with a final newline. */
const char *json_indented(struct arena *arena, const json_t *value);

/* The pairs of all the maps, sorted by key; the later map wins. A map may be NULL. */
const struct pair *maps_merge(struct arena *arena, json_t *const *maps, size_t n_maps,
                              size_t *n_pairs);

/* Spelt as in a job file, with sorted keys. */
void value_print(struct text *out, json_t *value); /* Every scalar as a string. */
void string_print(struct text *out, const char *string);

/* The array `key` of `object`, made if need be. */
json_t *array_ensure(json_t *object, const char *key);

/* Whether the object `set` lacked the key, which it then has. */
bool set_add(json_t *set, const char *key);
