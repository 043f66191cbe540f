#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "sched/base/unicode.h"
#include "sched/spec/functions/call.h"

#define JOINER 0x200d

static bool is_flag_letter(uint32_t code)
{
    return code >= 0x1f1e6 && code <= 0x1f1ff;
}

static bool code_extends(uint32_t code)
{
    if (code < 0x300)
        return false;
    return code == JOINER || (code >= 0x1f3fb && code <= 0x1f3ff) || code_is(code, "combining");
}

/* Where the character that begins at `at` ends, with its accents and modifiers. */
static size_t character_end(struct bytes text, size_t at)
{
    uint32_t last = code_read(text, &at);

    for (bool is_second = true; at < text.length; is_second = false) {
        size_t end = at;
        uint32_t code = code_read(text, &end);

        if (!code_extends(code) && !(last == JOINER && code >= 0x2600) &&
            !(last == '\r' && code == '\n') &&
            !(is_second && is_flag_letter(last) && is_flag_letter(code)))
            break;
        last = code;
        at = end;
    }
    return at;
}

size_t characters_count(struct bytes text)
{
    size_t count = 0;

    for (size_t at = 0; at < text.length; at = character_end(text, at))
        count++;
    return count;
}

size_t characters_skip(struct bytes text, size_t at, size_t n_characters)
{
    for (; n_characters > 0 && at < text.length; n_characters--)
        at = character_end(text, at);
    return at;
}

static struct value case_run(struct call *call)
{
    struct bytes text = bytes_of(call->args[0].text);
    bool lowers = call_is(call, "lower");
    bool is_title = call_is(call, "title");
    bool in_word = false;
    SCOPED_TEXT out = {0};

    for (size_t at = 0; at < text.length;) {
        uint32_t code = code_read(text, &at);

        if (is_title && in_word)
            utf8_append(&out, code);
        else
            utf8_append(&out, lowers ? code_lower(code) : code_upper(code));
        in_word = code < 0x80 ? isalnum((int)code) || code == '_' : !code_is_space(code);
    }
    return call_string(call, text_bytes(&out));
}

static struct value strlen_run(struct call *call)
{
    return value_integer(call->arena, call->at,
                         (int64_t)characters_count(bytes_of(call->args[0].text)));
}

static struct value strrev_run(struct call *call)
{
    struct bytes text = bytes_of(call->args[0].text);
    char *reversed = arena_alloc(call->arena, text.length + 1, 1);

    for (size_t at = 0; at < text.length;) {
        size_t end = character_end(text, at);

        memcpy(reversed + text.length - end, text.data + at, end - at);
        at = end;
    }
    return value_scalar(call->at, VALUE_STRING, reversed);
}

static struct value substr_run(struct call *call)
{
    struct bytes text = bytes_of(call->args[0].text);
    int64_t offset = call_integer(call, 1);
    int64_t length = call_integer(call, 2);

    if (offset < 0)
        offset = MAX(offset + (int64_t)characters_count(text), 0);

    size_t start = characters_skip(text, 0, (size_t)offset);
    size_t end = length < 0 ? text.length : characters_skip(text, start, (size_t)length);
    return call_string(call, (struct bytes){text.data + start, end - start});
}

static struct value chomp_run(struct call *call)
{
    struct bytes text = bytes_of(call->args[0].text);

    while (text.length > 0 && strchr("\r\n", text.data[text.length - 1]))
        text.length--;
    return call_string(call, text);
}

static struct value trim_run(struct call *call)
{
    struct bytes text = {call->args[0].text, strlen(call->args[0].text)};
    struct bytes cut = bytes_of(call->n_args > 1 ? call->args[1].text : "");
    struct bytes kept = {NULL, 0};

    for (size_t at = 0; at < text.length && call_spend(call, cut.length);) {
        size_t start = at;
        uint32_t code = code_read(text, &at);

        if (call->n_args > 1 ? memmem(cut.data, cut.length, text.data + start, at - start) != NULL
                             : code_is_space(code))
            continue;
        if (!kept.data)
            kept.data = text.data + start;
        kept.length = (size_t)(text.data + at - kept.data);
    }
    return call_string(call, kept);
}

static struct value affix_run(struct call *call)
{
    struct bytes text = bytes_of(call->args[0].text);
    struct bytes affix = bytes_of(call->args[1].text);

    if (call_is(call, "trimprefix") && bytes_start_with(text, affix))
        text = bytes_between(text, affix.length, text.length);
    else if (call_is(call, "trimsuffix") && bytes_end_with(text, affix))
        text.length -= affix.length;
    return call_string(call, text);
}

/* The length of the first piece of `text`. An empty separator stands between any two codes. */
static size_t piece_length(struct bytes text, struct bytes separator)
{
    const char *found = memmem(text.data, text.length, separator.data, separator.length);
    size_t length = 0;

    if (separator.length > 0)
        return found ? (size_t)(found - text.data) : text.length;
    if (text.length > 0)
        code_read(text, &length);
    return length;
}

/* Moves `*text` past a piece and its separator. False if the piece was the last. */
static bool piece_take(struct bytes *text, struct bytes separator, struct bytes *piece)
{
    *piece = (struct bytes){text->data, piece_length(*text, separator)};
    if (piece->length == text->length)
        return false;
    text->data += piece->length + separator.length;
    text->length -= piece->length + separator.length;
    return true;
}

static struct value split_run(struct call *call)
{
    struct bytes separator = bytes_of(call->args[0].text);
    struct bytes text = bytes_of(call->args[1].text);
    struct values pieces = {0};
    struct bytes piece;

    for (bool has_more = text.length + separator.length > 0; has_more && call_spend(call, 128);) {
        has_more = piece_take(&text, separator, &piece);
        values_add(call->arena, &pieces, call_string(call, piece));
    }
    return call_list(call, pieces, SHAPE_UNIFORM);
}

static struct value substitute(struct call *call, struct bytes text, struct bytes old,
                               struct bytes new)
{
    SCOPED_TEXT out = {0};
    struct bytes piece;

    if (old.length == 0 && text.length > 0)
        call_append(call, &out, new);
    for (bool has_more = true; has_more && call_spend(call, 8);) {
        has_more = piece_take(&text, old, &piece);
        call_append(call, &out, piece);
        if (has_more || old.length == 0)
            call_append(call, &out, new);
    }
    return call_string(call, text_bytes(&out));
}

static struct value replace_run(struct call *call)
{
    return substitute(call, bytes_of(call->args[0].text), bytes_of(call->args[1].text),
                      bytes_of(call->args[2].text));
}

static struct value indent_run(struct call *call)
{
    int64_t n_blanks = call_integer(call, 0);

    if (n_blanks < 0)
        return call_fail(call, "cannot take a negative number");
    if (!call_spend(call, (size_t)n_blanks))
        return value_failed(call->at);

    char *margin =
        memset(arena_alloc(call->arena, (size_t)n_blanks + 1, 1), ' ', (size_t)n_blanks + 1);
    *margin = '\n';
    return substitute(call, bytes_of(call->args[1].text), bytes_of("\n"),
                      (struct bytes){margin, (size_t)n_blanks + 1});
}

static struct value join_run(struct call *call)
{
    struct bytes separator = bytes_of(call->args[0].text);
    SCOPED_TEXT out = {0};
    size_t n_joined = 0;

    for (size_t i = 1; i < call->n_args; i++) {
        for (size_t j = 0; j < call->args[i].n_items; j++) {
            if (n_joined++ > 0)
                call_append(call, &out, separator);
            call_append(call, &out, bytes_of(call->args[i].items[j].text));
        }
    }
    return call_string(call, text_bytes(&out));
}

const struct function string_functions[] = {
    {"chomp", "s", chomp_run, PURE},
    {"indent", "is", indent_run, PURE},
    {"join", "sSS*", join_run, PURE},
    {"lower", "s", case_run, PURE},
    {"replace", "sss", replace_run, PURE},
    {"reverse", "s", strrev_run, PURE}, /* In Nomad it takes no list. */
    {"split", "ss", split_run, PURE},
    {"strlen", "s", strlen_run, PURE},
    {"strrev", "s", strrev_run, PURE},
    {"substr", "sii", substr_run, PURE},
    {"title", "s", case_run, PURE},
    {"trim", "ss", trim_run, PURE},
    {"trimprefix", "ss", affix_run, PURE},
    {"trimspace", "s", trim_run, PURE},
    {"trimsuffix", "ss", affix_run, PURE},
    {"upper", "s", case_run, PURE},
    {0},
};
