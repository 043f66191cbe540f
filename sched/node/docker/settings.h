/* sched/node/docker/settings.h: reads the config block of a docker task.
 *
 * As in Nomad's JSON, a block or a map may be an object or a list of objects, and a number or a
 * bool may be a string. What is absent, or of another type, reads as zero or as empty. */
#pragma once

#include <jansson.h>

#include "sched/node/common/environment.h"

/* With `${...}` replaced in every string. A new reference; NULL if `config` is no object. */
json_t *settings_load(const char *config, struct environment *environment);

const char *setting_text(const json_t *block, const char *name);
int64_t setting_number(const json_t *block, const char *name);
bool setting_flag(const json_t *block, const char *name);

/* Of a repeated block; NULL past the last. One that is not repeated has the index 0. */
const json_t *setting_block(const json_t *block, const char *name, size_t index);

/* New references: a list of strings, and an object of strings. */
json_t *setting_list(const json_t *block, const char *name);
json_t *setting_map(const json_t *block, const char *name);

/* For what an engine is sent. These set the member unless the value is empty, zero or NULL, and the
 * last takes the reference. */
void member_set_text(json_t *object, const char *key, const char *text);
void member_set_number(json_t *object, const char *key, int64_t number);
void member_set(json_t *object, const char *key, json_t *value);

/* Bytes that are not UTF-8, which JSON cannot carry, become U+FFFD. */
json_t *string_new(const char *text);
