#include <ctype.h>

#include "sched/base/unicode.h"
#include "sched/template/builtin.h"
#include "sched/template/print.h"
#include "sched/template/spelling.h"

#define CHARACTER_COST 16

enum { LOWER, UPPER, TITLE, SPACELESS };
enum { PREFIX, SUFFIX, ANYWHERE };
enum { OF_CONSUL, OF_SPRIG, AS_MAP, ON_NEW_LINE };

static bool character_is_among(struct work *work, struct bytes character, const struct bytes *set)
{
    size_t at = 0;

    if (!work_spend(work, CHARACTER_COST + (set ? set->length : 0)))
        return false;
    return set ? bytes_search(*set, 0, character) < set->length
               : code_is_space(code_read(character, &at));
}

/* Without a `set`, trims white space. */
static struct bytes characters_trim(struct work *work, struct bytes string, const struct bytes *set)
{
    size_t start = 0;
    size_t end = string.length;

    for (size_t next = 0; start < end; start = next) {
        code_read(string, &next);
        if (!character_is_among(work, bytes_between(string, start, next), set))
            break;
    }
    for (size_t last = end; start < end; end = last) {
        do
            last--;
        while (last > start && end - last < 4 && (string.data[last] & 0xc0) == 0x80);
        if (!character_is_among(work, bytes_between(string, last, end), set))
            break;
    }
    return bytes_between(string, start, end);
}

struct bytes spaces_trim(struct work *work, struct bytes string)
{
    return characters_trim(work, string, NULL);
}

static struct datum trim_run(struct invocation *call)
{
    const struct bytes *set = call->n_args > 1 ? &call->args[0].string : NULL;

    return datum_bytes(characters_trim(call->work, call->args[call->n_args - 1].string, set));
}

static struct datum has_run(struct invocation *call)
{
    struct bytes part = call->args[0].string;
    struct bytes string = call->args[1].string;

    if (call->variant == ANYWHERE)
        return datum_bool(part.length == 0 || bytes_search(string, 0, part) < string.length);
    return datum_bool((call->variant == PREFIX ? bytes_start_with : bytes_end_with)(string, part));
}

static struct datum affix_trim_run(struct invocation *call)
{
    struct bytes string = call->args[1].string;
    size_t cut = has_run(call).truth ? call->args[0].string.length : 0;

    return datum_bytes(call->variant == PREFIX ? bytes_between(string, cut, string.length)
                                               : bytes_between(string, 0, string.length - cut));
}

/* Raises the first letter of each word. Digits, underscores and one ' . or : do not end a word. */
static struct datum title_run(struct invocation *call)
{
    struct bytes string = call->args[0].string;
    SCOPED_TEXT out = {0};
    bool in_word = false;
    bool was_joiner = false;

    for (size_t at = 0; at < string.length && work_spend(call->work, CODE_CLASS_COST);) {
        uint32_t code = code_read(string, &at);
        bool is_joiner = code == '\'' || code == '.' || code == ':' || code == 0x2019;
        bool is_letter = code < 0x80 ? isalpha((int)code) : code_is(code, "alpha");

        utf8_append(&out, in_word ? code : code_upper(code));
        in_word =
            is_letter ||
            (in_word && (is_joiner ? !was_joiner : code == '_' || (code >= '0' && code <= '9')));
        was_joiner = is_joiner;
    }
    return datum_text(call->work, &out);
}

static struct datum recase_run(struct invocation *call)
{
    struct bytes string = call->args[0].string;
    SCOPED_TEXT out = {0};
    bool in_word = false;

    for (size_t at = 0; at < string.length && work_spend(call->work, CHARACTER_COST);) {
        uint32_t code = code_read(string, &at);
        bool stays = call->variant == SPACELESS || (call->variant == TITLE && in_word);

        if (call->variant != SPACELESS || !code_is_space(code))
            utf8_append(&out, stays                    ? code
                              : call->variant == LOWER ? code_lower(code)
                                                       : code_upper(code));
        in_word = code < 0x80 ? isalnum((int)code) || code == '_' : !code_is_space(code);
    }
    return datum_text(call->work, &out);
}

struct data pieces_split(struct work *work, struct bytes string, struct bytes separator)
{
    struct data pieces = {0};

    for (size_t start = 0, end = 0; start < string.length + (separator.length > 0);
         start = end + separator.length) {
        if (separator.length > 0)
            end = bytes_search(string, start, separator);
        else
            code_read(string, &end);
        if (!data_add(work, &pieces, datum_bytes(bytes_between(string, start, end))))
            break;
    }
    return pieces;
}

static struct datum split_run(struct invocation *call)
{
    struct work *work = call->work;
    struct bytes string = call->args[1].string;

    if (call->variant == OF_CONSUL && (string = spaces_trim(work, string)).length == 0)
        return datum_list((struct data){0});

    struct data pieces = pieces_split(work, string, call->args[0].string);
    if (call->variant != AS_MAP)
        return datum_list(pieces);

    struct datum map = datum_map(work, MAP_OF_STRINGS);
    for (size_t i = 0; i < pieces.count && work_spend(work, 8 * STEP_COST); i++)
        map_set(work, map.map, datum_string(arena_printf(work->arena, "_%zu", i)), pieces.items[i]);
    return map;
}

static struct datum split_to_map_run(struct invocation *call)
{
    struct work *work = call->work;
    struct bytes separator = call->args[1].string;
    struct data pieces =
        pieces_split(work, spaces_trim(work, call->args[2].string), call->args[0].string);
    struct datum map = datum_map(work, MAP_OF_STRINGS);

    for (size_t i = 0; i < pieces.count; i++) {
        struct bytes piece = pieces.items[i].string;
        size_t at = bytes_search(piece, 0, separator);

        if (at < piece.length)
            map_set(work, map.map, datum_bytes(bytes_between(piece, 0, at)),
                    datum_bytes(bytes_between(piece, at + separator.length, piece.length)));
    }
    return map;
}

/* Leaves out what has no value. With a `quote`, puts it around each. */
static struct datum joined(struct work *work, struct list items, struct bytes separator, char quote)
{
    SCOPED_TEXT out = {0};
    size_t count = 0;

    for (size_t i = 0; i < items.count && work_spend(work, STEP_COST); i++) {
        if (items.items[i].kind == DATUM_NIL)
            continue;
        if (count++ > 0)
            work_append(work, &out, separator);
        if (quote == '"') {
            spelling_quote(work, &out, print_to_string(work, items.items[i]).string, quote, false);
            continue;
        }
        text_append(&out, &quote, quote != '\0');
        print_datum(work, &out, items.items[i]);
        text_append(&out, &quote, quote != '\0');
    }
    return datum_text(work, &out);
}

static struct datum join_run(struct invocation *call)
{
    struct datum *items = &call->args[1];

    return joined(call->work, items->kind == DATUM_LIST ? items->list : (struct list){items, 1},
                  call->args[0].string, '\0');
}

static struct datum cat_run(struct invocation *call)
{
    return joined(call->work, (struct list){call->args, call->n_args}, bytes_of(" "),
                  (char)call->variant);
}

static struct datum replaced(struct work *work, struct bytes old, struct bytes new,
                             struct bytes string)
{
    SCOPED_TEXT out = {0};
    size_t copied = 0;

    for (size_t at = 0; work_is_sound(work);) {
        at = bytes_search(string, at, old);
        if (at == string.length && old.length > 0)
            break;
        work_append(work, &out, bytes_between(string, copied, at));
        work_append(work, &out, new);
        copied = at += old.length;
        if (at == string.length)
            break;
        if (old.length == 0)
            code_read(string, &at);
    }
    work_append(work, &out, bytes_between(string, copied, string.length));
    return datum_text(work, &out);
}

static struct datum replace_run(struct invocation *call)
{
    return replaced(call->work, call->args[0].string, call->args[1].string, call->args[2].string);
}

/* Sprig indents empty lines too. */
static struct datum indent_run(struct invocation *call)
{
    struct bytes string = call->args[1].string;
    SCOPED_TEXT out = {0};

    if (call->args[0].integer < 0)
        return builtin_fail(call, "needs a count that is not negative");
    text_puts(&out, call->variant == ON_NEW_LINE ? "\n" : "");
    for (size_t start = 0, end = 0; start <= string.length && work_is_sound(call->work);
         start = end + 1) {
        end = bytes_search(string, start, bytes_of("\n"));
        if (end > start || call->variant != OF_CONSUL)
            work_repeat(call->work, &out, ' ', (size_t)call->args[0].integer);
        work_append(call->work, &out, bytes_between(string, start, end + (end < string.length)));
    }
    return datum_text(call->work, &out);
}

static struct datum repeat_run(struct invocation *call)
{
    struct bytes string = call->args[1].string;
    SCOPED_TEXT out = {0};

    if (call->args[0].integer < 0)
        return builtin_fail(call, "needs a count that is not negative");
    for (int64_t i = 0; i < call->args[0].integer && string.length > 0; i++)
        if (!work_append(call->work, &out, string))
            break;
    return datum_text(call->work, &out);
}

static struct datum substr_run(struct invocation *call)
{
    struct bytes string = call->args[2].string;
    size_t start = call->args[0].integer < 0 ? 0 : (size_t)call->args[0].integer;
    size_t end = (size_t)call->args[1].integer;

    if (end > string.length)
        end = string.length;
    if (start > end)
        return builtin_fail(call, "got a start that is beyond the end");
    return datum_bytes(bytes_between(string, start, end));
}

static struct datum trunc_run(struct invocation *call)
{
    struct bytes string = call->args[1].string;
    int64_t count = call->args[0].integer;
    int64_t length = (int64_t)string.length;

    if (count < 0 && length + count > 0)
        string = bytes_between(string, (size_t)(length + count), string.length);
    else if (count >= 0 && count < length)
        string.length = (size_t)count;
    return datum_bytes(string);
}

static struct datum to_string_run(struct invocation *call)
{
    return call->args[0];
}

const struct builtin builtins_for_strings[] = {
    {"indent", "is", indent_run, OF_CONSUL},
    {"join", "sl", join_run, 0},
    {"replaceAll", "sss", replace_run, 0},
    {"split", "ss", split_run, OF_CONSUL},
    {"splitToMap", "sss", split_to_map_run, 0},
    {"toLower", "s", recase_run, LOWER},
    {"toTitle", "s", title_run, 0},
    {"toUpper", "s", recase_run, UPPER},
    {"trim", "ss", trim_run, 0},
    {"trimPrefix", "ss", affix_trim_run, PREFIX},
    {"trimSpace", "s", trim_run, 0},
    {"trimSuffix", "ss", affix_trim_run, SUFFIX},
    {"sprig_cat", "a*", cat_run, '\0'},
    {"sprig_contains", "ss", has_run, ANYWHERE},
    {"sprig_hasPrefix", "ss", has_run, PREFIX},
    {"sprig_hasSuffix", "ss", has_run, SUFFIX},
    {"sprig_indent", "is", indent_run, OF_SPRIG},
    {"sprig_join", "sa", join_run, 0},
    {"sprig_lower", "s", recase_run, LOWER},
    {"sprig_nindent", "is", indent_run, ON_NEW_LINE},
    {"sprig_nospace", "s", recase_run, SPACELESS},
    {"sprig_quote", "a*", cat_run, '"'},
    {"sprig_repeat", "is", repeat_run, 0},
    {"sprig_replace", "sss", replace_run, 0},
    {"sprig_split", "ss", split_run, AS_MAP},
    {"sprig_splitList", "ss", split_run, OF_SPRIG},
    {"sprig_squote", "a*", cat_run, '\''},
    {"sprig_substr", "iis", substr_run, 0},
    {"sprig_title", "s", recase_run, TITLE},
    {"sprig_toString", "S", to_string_run, 0},
    {"sprig_trim", "s", trim_run, 0},
    {"sprig_trimAll", "ss", trim_run, 0},
    {"sprig_trimPrefix", "ss", affix_trim_run, PREFIX},
    {"sprig_trimSuffix", "ss", affix_trim_run, SUFFIX},
    {"sprig_trunc", "is", trunc_run, 0},
    {"sprig_upper", "s", recase_run, UPPER},
    {0},
};
