#include "fs/cli/config_file.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>

#include "sched/spec/settings.h"

struct reader {
    struct parser *command_line;
    /* Takes every setting too, so that one which is overridden is judged all the same. */
    struct options alone;
    uint64_t seen;
    struct evaluator *evaluator;
    const struct flag *flag;
};

static const char *setting_name(struct arena *arena, const struct flag *flag)
{
    char *name = arena_strdup(arena, flag->name + strlen("--"));

    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

static const struct flag *flag_find(struct evaluator *evaluator, const struct setting *setting)
{
    struct suggestion suggestion = {.word = setting->name};
    const char *shown = hcl_name_shown(evaluator, setting->name);

    for (const struct flag *flag = flags; flag->name; flag++) {
        const char *name = setting_name(evaluator->arena, flag);

        if (string_equal(name, "config"))
            continue;
        if (string_equal(name, setting->name))
            return flag;
        suggestion_offer(&suggestion, name);
    }
    if (suggestion.best)
        evaluator_fail(evaluator, setting->at, "unknown setting `%s`; did you mean `%s`?", shown,
                       suggestion.best);
    else
        evaluator_fail(evaluator, setting->at, "unknown setting `%s`; see man jobfs.hcl", shown);
    return NULL;
}

static void type_refuse(const struct reader *reader, const struct value *value, const char *wanted)
{
    if (value->type != VALUE_FAILED)
        evaluator_fail(reader->evaluator, value->at, "%s takes %s, not %s",
                       setting_name(reader->evaluator->arena, reader->flag), wanted,
                       value_type_name(value->type));
}

/* `key` is that of a pair, or NULL. */
static void text_take(struct reader *reader, uint32_t at, const char *key, const char *text)
{
    const struct flag *flag = reader->flag;
    struct parser *parser = reader->command_line;
    struct error err;
    struct parser judge = {parser->arena, &reader->alone, &err, flag, 0};

    text = arena_strdup(parser->arena, text);
    parser->flag = flag;
    if (flag->take(&judge, text) < 0)
        evaluator_fail(reader->evaluator, at, "%s%s", setting_name(parser->arena, flag),
                       err.message + strlen(flag->name));
    else if (key ? !flag_has_key(parser, key) : !(parser->given & flag_bit(flag)))
        flag->take(parser, text);
}

static void pairs_take(struct reader *reader, const struct value *value)
{
    if (value->type != VALUE_OBJECT) {
        type_refuse(reader, value, "an object, as in { name = \"value\" }");
        return;
    }
    for (const struct value *item = value->items; item < value->items + value->n_items; item++) {
        if (!item->text)
            type_refuse(reader, item, "a string for each key");
        else if (strchr(item->key, '='))
            evaluator_fail(reader->evaluator, item->at, "a key cannot have `=` in it");
        else
            text_take(reader, item->at, item->key,
                      arena_printf(reader->evaluator->arena, "%s=%s", item->key, item->text));
    }
}

static void list_take(struct reader *reader, const struct value *value)
{
    SCOPED_TEXT joined = {0};

    for (size_t i = 0; i < value->n_items; i++) {
        if (value->items[i].type != VALUE_STRING) {
            type_refuse(reader, &value->items[i], "strings in its list");
            return;
        }
        text_printf(&joined, "%s%s", i > 0 ? "," : "", value->items[i].text);
    }
    if (value->n_items > 0)
        text_take(reader, value->at, NULL, text_string(&joined));
    else if (string_equal(reader->flag->name, "--preempt")) /* The others are empty by default. */
        text_take(reader, value->at, NULL, "none");
}

/* A service has no working folder to speak of, so a path counts from the file. */
static void path_take(struct reader *reader, const struct value *value)
{
    struct arena *arena = reader->evaluator->arena;
    const char *folder = dirname(arena_strdup(arena, reader->command_line->options->config));
    const char *path = value->text;

    if (*path == '~')
        evaluator_fail(reader->evaluator, value->at, "only a shell knows `~`; write the path out");
    else
        text_take(reader, value->at, NULL,
                  *path && *path != '/' ? arena_printf(arena, "%s/%s", folder, path) : path);
}

static void value_take(struct reader *reader, const struct value *value)
{
    enum flag_kind kind = flag_kind(reader->flag);

    if (kind == FLAG_PAIRS)
        pairs_take(reader, value);
    else if (kind == FLAG_LIST && value->type == VALUE_LIST)
        list_take(reader, value);
    else if (kind == FLAG_SWITCH && value->type != VALUE_BOOL)
        type_refuse(reader, value, "true or false");
    else if (kind != FLAG_SWITCH && value->type != VALUE_STRING && value->type != VALUE_NUMBER)
        type_refuse(reader, value, kind == FLAG_PLAIN ? "a string or a number" : "a string");
    else if (kind == FLAG_PATH)
        path_take(reader, value);
    else
        text_take(reader, value->at, NULL, value->text);
}

static void setting_take(void *context, struct evaluator *evaluator, const struct setting *setting)
{
    struct reader *reader = context;

    reader->evaluator = evaluator;
    reader->flag = flag_find(evaluator, setting);
    if (!reader->flag)
        return;
    if (reader->seen & flag_bit(reader->flag))
        evaluator_fail(evaluator, setting->at, "%s is set twice", setting->name);
    else if (setting->value.type != VALUE_NULL)
        value_take(reader, &setting->value);
    reader->seen |= flag_bit(reader->flag);
}

/* Stops past the limit, which is enough for the text to be refused. */
static int file_read(const char *path, struct text *text, struct error *err)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return error_from_errno(err, "--config: cannot read %s", path);
    text_resize(text, SPEC_MAX_BYTES + 1);
    text_resize(text, fread(text->data, 1, text->length, file));

    int rc = ferror(file) ? error_from_errno(err, "--config: cannot read %s", path) : 0;
    (void)fclose(file);
    return rc;
}

int config_file_take(struct parser *parser)
{
    SCOPED_ARENA arena = {0};
    SCOPED_TEXT text = {0};
    SCOPED_TEXT faults = {0};
    struct reader reader = {.command_line = parser};
    const char *path = parser->options->config;
    int rc = file_read(path, &text, parser->err);

    if (rc < 0)
        return rc;

    struct spec_result result = settings_read(&arena, text_bytes(&text), setting_take, &reader);
    if (result.verdict == SPEC_VALID)
        return 0;
    spec_faults_print(&faults, path, &result);
    parser->options->config_faults = arena_strdup(parser->arena, text_string(&faults));
    return error_set(parser->err, EINVAL, "cannot use the settings in %s", path);
}
