/* format and formatlist, with Go's verbs. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sched/spec/functions/call.h"
#include "sched/spec/hcl/json.h"
#include "sched/spec/hcl/number.h"
#include "sched/spec/hcl/types.h"

#define WIDTH_MAX 1000000

struct verb {
    char letter;
    struct bytes flags;
    size_t width;
    long precision; /* -1 for none. */
    size_t position; /* Of its argument, from 1; 0 for the next one. */
};

static bool verb_has(const struct verb *verb, char flag)
{
    return memchr(verb->flags.data, flag, verb->flags.length) != NULL;
}

static size_t digits_read(const char **next)
{
    size_t number = 0;

    for (; isdigit((unsigned char)**next); ++*next)
        number = MIN(number * 10 + (size_t)(**next - '0'), WIDTH_MAX);
    return number;
}

/* From behind the %. Returns where it ends, or NULL. */
static const char *verb_read(const char *next, struct verb *verb)
{
    *verb = (struct verb){.flags = {next, strspn(next, "0#+- ")}, .precision = -1};
    next += verb->flags.length;
    verb->width = digits_read(&next);
    if (*next == '.') {
        next++;
        verb->precision = (long)digits_read(&next);
    }
    if (*next == '[') {
        next++;
        verb->position = digits_read(&next);
        if (verb->position == 0 || *next++ != ']')
            return NULL;
    }
    verb->letter = *next;
    return *next && strchr("vtbdoxXeEfgGsq", *next) ? next + 1 : NULL;
}

static void repeat(struct text *out, char byte, size_t count)
{
    size_t length = out->length;

    text_resize(out, length + count);
    memset(out->data + length, byte, count);
}

/* `prefix` is a sign or a base, which zeros go behind. */
static void pad(struct text *out, const struct verb *verb, const char *prefix, struct bytes body,
                bool may_fill)
{
    size_t length = strlen(prefix) + characters_count(body);
    size_t n_missing = verb->width > length ? verb->width - length : 0;
    bool is_left = verb_has(verb, '-');
    bool fills = may_fill && verb_has(verb, '0') && !is_left;

    repeat(out, ' ', is_left || fills ? 0 : n_missing);
    text_puts(out, prefix);
    repeat(out, '0', fills ? n_missing : 0);
    text_append(out, body.data, body.length);
    repeat(out, ' ', is_left ? n_missing : 0);
}

/* Every digit, with an exponent only if the number is very small or large. */
static void shortest_print(struct text *out, const char *number)
{
    size_t n_zeros = strspn(number, "0.");
    long exponent = n_zeros > 0 ? 1 - (long)n_zeros : (long)strcspn(number, ".") - 1;
    size_t end = strlen(number);

    if (exponent >= -4 && exponent < 6) {
        text_puts(out, number);
        return;
    }
    while (number[end - 1] == '0')
        end--;
    for (size_t i = n_zeros; i < end; i++) {
        text_append(out, &number[i], number[i] != '.');
        text_puts(out, i == n_zeros && i + 1 < end ? "." : "");
    }
    text_printf(out, "e%+03ld", exponent);
}

static void real_print(struct text *out, const struct verb *verb, const char *number)
{
    int letter = tolower(verb->letter);
    int precision = verb->precision < 0 ? 6 : (int)verb->precision;
    long double real = strtold(number, NULL);

    if (letter == 'g' && verb->precision < 0)
        shortest_print(out, number);
    else
        text_printf(out,
                    letter == 'e'   ? "%.*Le"
                    : letter == 'f' ? "%.*Lf"
                                    : "%.*Lg",
                    precision, real);
}

static bool integer_print(struct text *out, const struct verb *verb, const char *number)
{
    int64_t integer = 0;
    SCOPED_TEXT digits = {0};

    if (verb->letter == 'd' ? strchr(number, '.') != NULL : !number_to_integer(number, &integer))
        return false;
    if (verb->letter == 'd')
        text_puts(&digits, number);
    else if (verb->letter != 'b')
        text_printf(&digits, verb->letter == 'o' ? "%llo" : "%llx", (unsigned long long)integer);
    for (int bit = 62; verb->letter == 'b' && bit >= 0; bit--)
        if (integer >> bit || bit == 0)
            text_puts(&digits, integer >> bit & 1 ? "1" : "0");
    repeat(out, '0', (size_t)MAX(verb->precision - (long)digits.length, 0));
    text_puts(out, text_string(&digits));
    return true;
}

static bool number_print(struct call *call, struct text *out, const struct verb *verb,
                         const char *number)
{
    bool is_real = strchr("eEfgG", verb->letter) != NULL;
    char prefix[4] = {(char)(*number == '-'        ? '-'
                             : verb_has(verb, '+') ? '+'
                             : verb_has(verb, ' ') ? ' '
                                                   : 0)};
    SCOPED_TEXT body = {0};

    number += *number == '-';
    if (is_real) {
        real_print(&body, verb, number);
    } else if (!integer_print(&body, verb, number)) {
        call_fail(call, "needs a whole number for %%%c", verb->letter);
        return false;
    }
    for (size_t i = 0; isupper(verb->letter) && i < body.length; i++)
        body.data[i] = (char)toupper(body.data[i]);
    if (verb_has(verb, '#') && strchr("boxX", verb->letter))
        memcpy(prefix + strlen(prefix),
               (char[]){'0', (char)(verb->letter == 'o' ? 0 : verb->letter)}, 2);
    pad(out, verb, prefix, text_bytes(&body), is_real || verb->precision < 0);
    return true;
}

static bool verb_print(struct call *call, struct text *out, const struct verb *verb,
                       struct value value)
{
    char letter = verb->letter;
    SCOPED_TEXT body = {0};

    if (!call_spend(call, 256 + 4 * (verb->width + (size_t)(verb->precision + 1) + value.size)))
        return false;
    if (letter != 'v')
        value = value_require(call->evaluator, value,
                              letter == 't'          ? VALUE_BOOL
                              : strchr("sq", letter) ? VALUE_STRING
                                                     : VALUE_NUMBER,
                              arena_printf(call->arena, "the value for %%%c", letter));
    if (value.type == VALUE_FAILED)
        return false;
    if (!strchr("vtsq", letter))
        return number_print(call, out, verb, value.text);
    if (strchr("sq", letter) && verb->precision > 0)
        value.text =
            arena_strndup(call->arena, value.text,
                          characters_skip(bytes_of(value.text), 0, (size_t)verb->precision));
    if (letter == 'q' || (letter == 'v' && (verb_has(verb, '#') || !value.text))) {
        if (!json_text_write(call->evaluator, &body, &value))
            return false;
    } else if (value.type == VALUE_NUMBER) {
        text_puts(&body, *value.text == '-' ? "-" : "");
        shortest_print(&body, value.text + (*value.text == '-'));
    } else {
        text_puts(&body, value.text);
    }
    pad(out, verb, "", text_bytes(&body), true);
    return true;
}

static struct value format_apply(struct call *call, const struct value *args)
{
    const char *next = call->args[0].text;
    size_t position = 0;
    size_t highest = 0;
    SCOPED_TEXT out = {0};

    while (*next) {
        size_t n_plain = strcspn(next, "%");
        struct verb verb;

        if (n_plain > 0 || next[1] == '%') {
            text_append(&out, next, MAX(n_plain, 1));
            next += n_plain > 0 ? n_plain : 2;
            continue;
        }
        next = verb_read(next + 1, &verb);
        if (!next)
            return call_fail(call, "has a %% that begins no verb, such as %%s, %%d or %%%%");
        position = verb.position ? verb.position : position + 1;
        highest = MAX(highest, position);
        if (position >= call->n_args)
            return call_fail(call, "has more verbs than values");
        if (!verb_print(call, &out, &verb, args[position]))
            return value_failed(call->at);
    }
    if (highest + 1 < call->n_args)
        return call_fail(call, "has more values than verbs");
    return call_string(call, text_bytes(&out));
}

static struct value format_run(struct call *call)
{
    return format_apply(call, call->args);
}

static struct value formatlist_run(struct call *call)
{
    struct value *row = arena_copy(call->arena, call->args, call->n_args, sizeof *row);
    const struct value *list = NULL;
    struct values lines = {0};

    for (size_t i = 1; i < call->n_args; i++) {
        if (call->args[i].type != VALUE_LIST)
            continue;
        if (list && list->n_items != call->args[i].n_items)
            return call_fail(call, "needs lists of equal length");
        list = &call->args[i];
    }
    for (size_t line = 0; line < (list ? list->n_items : 1); line++) {
        for (size_t i = 1; i < call->n_args; i++)
            if (call->args[i].type == VALUE_LIST)
                row[i] = call->args[i].items[line];
        values_add(call->arena, &lines, format_apply(call, row));
        if (!lines.items[line].text || !call_spend(call, row->size + call->n_args * sizeof *row))
            break;
    }
    return call_list(call, lines, SHAPE_UNIFORM);
}

const struct function format_functions[] = {
    {"format", "s?*", format_run, PURE},
    {"formatlist", "s?*", formatlist_run, PURE},
    {0},
};
