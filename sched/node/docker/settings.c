#include "sched/node/docker/settings.h"

#include <stdlib.h>
#include <string.h>

#include "sched/base/unicode.h"

#define REAL_DIGITS 15

json_t *string_new(const char *text)
{
    SCOPED_TEXT valid = {0};
    struct bytes bytes = bytes_of(text);

    for (size_t at = 0; at < bytes.length;)
        utf8_append(&valid, code_read(bytes, &at));
    return json_string(text_string(&valid));
}

/* Every scalar becomes a string, so that no reader needs to mind how it was written. */
static json_t *value_resolve(json_t *value, struct environment *environment)
{
    const char *key = NULL;
    json_t *item = NULL;
    size_t index = 0;

    if (json_is_string(value))
        return string_new(environment_substitute(environment, json_string_value(value)));
    if (json_is_number(value) || json_is_boolean(value)) {
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(REAL_DIGITS));
        json_t *string = json_string(text);

        free(text);
        return string;
    }
    json_array_foreach (value, index, item)
        json_array_set_new(value, index, value_resolve(item, environment));
    json_object_foreach (value, key, item)
        json_object_set_new(value, key, value_resolve(item, environment));
    return json_incref(value);
}

json_t *settings_load(const char *config, struct environment *environment)
{
    json_t *written = config ? json_loads(config, 0, NULL) : NULL;
    json_t *settings = json_is_object(written) ? value_resolve(written, environment) : NULL;

    json_decref(written);
    return settings;
}

const char *setting_text(const json_t *block, const char *name)
{
    const char *text = json_string_value(json_object_get(block, name));

    return text ? text : "";
}

int64_t setting_number(const json_t *block, const char *name)
{
    return strtoll(setting_text(block, name), NULL, 10);
}

bool setting_flag(const json_t *block, const char *name)
{
    return strcmp(setting_text(block, name), "true") == 0 || setting_number(block, name) != 0;
}

const json_t *setting_block(const json_t *block, const char *name, size_t index)
{
    const json_t *value = json_object_get(block, name);

    if (json_is_object(value))
        return index == 0 ? value : NULL;
    return json_array_get(value, index);
}

json_t *setting_list(const json_t *block, const char *name)
{
    json_t *list = json_array();
    json_t *item = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(block, name), index, item)
        if (json_is_string(item))
            json_array_append(list, item);
    return list;
}

json_t *setting_map(const json_t *block, const char *name)
{
    json_t *map = json_object();
    const json_t *part = NULL;

    for (size_t i = 0; (part = setting_block(block, name, i)); i++) {
        const char *key = NULL;
        json_t *item = NULL;

        json_object_foreach ((json_t *)part, key, item)
            if (json_is_string(item))
                json_object_set(map, key, item);
    }
    return map;
}

void member_set_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, string_new(text));
}

void member_set_number(json_t *object, const char *key, int64_t number)
{
    if (number != 0)
        json_object_set_new(object, key, json_integer(number));
}

void member_set(json_t *object, const char *key, json_t *value)
{
    if (json_array_size(value) > 0 || json_object_size(value) > 0 || json_is_true(value))
        json_object_set(object, key, value);
    json_decref(value);
}
