/* The files of `env = true`. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "sched/base/encoding.h"
#include "sched/base/unicode.h"
#include "sched/template/builtin.h"

/* The length of the escape at `at`, or 0 if it stands for nothing that a variable can hold. */
static size_t escape_append(struct text *out, struct bytes value, size_t at)
{
    uint32_t code = 0;
    size_t length = json_escape_read(value, at, &code);

    if (length == 0 || code == 0 || code_is_surrogate(code))
        return 0;
    utf8_append(out, code);
    return length;
}

static bool value_read(struct work *work, struct bytes value, struct text *out)
{
    size_t kept = 0; /* Without the blanks before a comment. */
    char quote = '\0';

    for (size_t at = 0, length = 1; at < value.length; at += length) {
        char c = value.data[at];

        length = 1;
        if ((unsigned char)c < ' ')
            return work_fail(work, "the value has a control character; write it with toJSON");
        if (c == '#' && !quote) {
            text_resize(out, kept);
            break;
        }
        if (quote ? c == quote : c == '"' || c == '\'') {
            quote = (char)(quote ? '\0' : c);
            continue;
        }
        if (c != '\\' || quote != '"')
            text_append(out, &c, 1);
        else if ((length = escape_append(out, value, at)) == 0)
            return work_fail(work, "the value has an unknown escape, or a NUL; write \\\\ for a "
                                   "backslash");
        if (quote || c != ' ')
            kept = out->length;
    }
    return !quote ||
           work_fail(work, "a quote in the value is not closed on its line; write it with toJSON");
}

static bool name_is_valid(struct bytes name)
{
    for (size_t i = 0; i < name.length; i++) {
        unsigned char c = (unsigned char)name.data[i];

        if (!isalpha(c) && c != '_' && (i == 0 || !(isdigit(c) || c == '.' || c == '/')))
            return false;
    }
    return name.length > 0;
}

static void line_read(struct work *work, struct bytes line, struct map *variables)
{
    size_t equals = bytes_search(line, 0, bytes_of("="));
    struct bytes name = spaces_trim(work, bytes_between(line, 0, equals));
    SCOPED_TEXT value = {0};

    if (line.length == 0 || line.data[0] == '#')
        return;
    if (bytes_start_with(name, bytes_of("export ")))
        name = bytes_between(name, strlen("export "), name.length);
    if (equals == line.length)
        work_fail(work, "the line is not NAME=value; write a value of several lines with toJSON");
    else if (!name_is_valid(name))
        work_fail(work,
                  "a name begins with a letter or _, and goes on with those, digits, . and /");
    else if (value_read(work, spaces_trim(work, bytes_between(line, equals + 1, line.length)),
                        &value))
        map_set(work, variables, datum_bytes(name), datum_text(work, &value));
}

int template_parse_env(struct arena *arena, struct bytes rendered, struct pair **pairs,
                       size_t *n_pairs, struct template_fault *fault)
{
    SCOPED_ARENA scratch = {0};
    struct work work = {.arena = &scratch, .source = rendered, .fault = fault};
    struct map variables = {0};

    *fault = (struct template_fault){0};
    *pairs = NULL;
    *n_pairs = 0;
    while (work.at < rendered.length && work_is_sound(&work)) {
        size_t end = bytes_search(rendered, work.at, bytes_of("\n"));

        if (work_spend(&work, STEP_COST + 8 * (end - work.at)))
            line_read(&work, spaces_trim(&work, bytes_between(rendered, work.at, end)), &variables);
        work.at = end + 1;
    }

    const struct entry *const *entries = map_entries(&work, &variables);
    if (!work_is_sound(&work))
        return -EINVAL;
    *pairs = arena_alloc(arena, variables.count, sizeof **pairs);
    *n_pairs = variables.count;
    for (size_t i = 0; i < variables.count; i++) {
        struct bytes name = entries[i]->key.string;

        (*pairs)[i] = (struct pair){arena_strndup(arena, name.data, name.length),
                                    arena_strdup(arena, entries[i]->value.string.data)};
    }
    return 0;
}
