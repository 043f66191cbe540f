/* The functions that every Go template has. */
#include <string.h>

#include "sched/base/encoding.h"
#include "sched/base/unicode.h"
#include "sched/template/builtin.h"
#include "sched/template/print.h"
#include "sched/template/spelling.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4 };
enum { PRINT, PRINTLN, PRINTF };
enum { FOR_HTML, FOR_JS, FOR_URL };

static struct datum not_run(struct invocation *call)
{
    return datum_bool(!datum_is_true(call->args[0]));
}

static struct datum len_run(struct invocation *call)
{
    struct datum of = call->args[0];

    if (of.kind == DATUM_STRING)
        return datum_integer((int64_t)of.string.length);
    if (of.kind == DATUM_LIST)
        return datum_integer((int64_t)of.list.count);
    if (of.kind == DATUM_MAP)
        return datum_integer((int64_t)of.map->count);
    return builtin_fail(call, "needs a string, a list or a map, not %s", datum_describe(of));
}

/* Of a list or a string. SIZE_MAX for anything else. */
static size_t extent_of(struct datum of)
{
    return of.kind == DATUM_LIST     ? of.list.count
           : of.kind == DATUM_STRING ? of.string.length
                                     : SIZE_MAX;
}

static bool position_check(struct invocation *call, struct datum position, size_t limit)
{
    if (position.kind != DATUM_INTEGER)
        builtin_fail(call, "needs an integer as a position, not %s", datum_describe(position));
    else if (position.integer < 0 || (size_t)position.integer >= limit)
        builtin_fail(call, "got a position that is out of range; check with len first");
    return work_is_sound(call->work);
}

static struct datum index_once(struct invocation *call, struct datum of, struct datum key)
{
    if (of.kind == DATUM_MAP && key.kind != DATUM_STRING && key.kind != DATUM_INTEGER)
        return builtin_fail(call, "needs a string as a map's key, not %s", datum_describe(key));
    if (of.kind == DATUM_MAP) {
        const struct datum *found = map_find(call->work, of.map, key);

        return found ? *found : map_zero(call->work, of.map);
    }
    if (extent_of(of) == SIZE_MAX)
        return builtin_fail(call, "needs a list, a map or a string, not %s", datum_describe(of));
    if (!position_check(call, key, extent_of(of)))
        return NO_DATUM;
    return of.kind == DATUM_LIST ? of.list.items[key.integer]
                                 : datum_integer((uint8_t)of.string.data[key.integer]);
}

static struct datum index_run(struct invocation *call)
{
    struct datum value = call->args[0];

    for (size_t i = 1; i < call->n_args; i++)
        value = index_once(call, datum_plain(value), call->args[i]);
    return value;
}

static struct datum slice_run(struct invocation *call)
{
    struct datum of = call->args[0];
    size_t bounds[] = {0, extent_of(of), extent_of(of)};

    if (extent_of(of) == SIZE_MAX)
        return builtin_fail(call, "needs a list or a string, not %s", datum_describe(of));
    if (call->n_args > (of.kind == DATUM_LIST ? 4 : 3))
        return builtin_fail(call, "got too many positions");
    for (size_t i = 1; i < call->n_args; i++) {
        if (!position_check(call, call->args[i], extent_of(of) + 1))
            return NO_DATUM;
        bounds[i - 1] = (size_t)call->args[i].integer;
    }
    if (bounds[0] > bounds[1] || bounds[1] > bounds[2])
        return builtin_fail(call, "needs its positions in rising order");
    if (of.kind == DATUM_STRING)
        return datum_bytes(bytes_between(of.string, bounds[0], bounds[1]));
    if (bounds[0] > 0)
        of.list.items += bounds[0];
    of.list.count = bounds[1] - bounds[0];
    return of;
}

static struct datum mismatch_fail(struct invocation *call, struct datum a, struct datum b)
{
    return builtin_fail(call, "cannot compare %s with %s%s", datum_describe(a), datum_describe(b),
                        a.kind != b.kind ? "; convert one with parseInt, parseFloat or print" : "");
}

static struct datum eq_run(struct invocation *call)
{
    struct datum a = call->args[0];

    for (size_t i = 1; i < call->n_args; i++) {
        struct datum b = call->args[i];

        if (a.kind != DATUM_NIL && b.kind != DATUM_NIL &&
            (a.kind != b.kind || a.kind == DATUM_LIST || a.kind == DATUM_MAP))
            return mismatch_fail(call, a, b);
        if (datum_equal(call->work, a, b))
            return datum_bool(call->variant == EQUAL);
    }
    return datum_bool(call->variant != EQUAL);
}

static struct datum order_run(struct invocation *call)
{
    struct datum a = call->args[0];
    struct datum b = call->args[1];
    int order = 0;

    if (a.kind != b.kind ||
        (a.kind != DATUM_INTEGER && a.kind != DATUM_FLOAT && a.kind != DATUM_STRING))
        return mismatch_fail(call, a, b);
    work_spend(call->work, a.kind == DATUM_STRING ? a.string.length : 0);
    if (a.kind == DATUM_FLOAT)
        order = a.real < b.real ? -1 : a.real != b.real;
    else
        order = datum_order(a, b);
    return datum_bool(call->variant & (order < 0 ? LESS : order > 0 ? GREATER : EQUAL));
}

static struct datum print_run(struct invocation *call)
{
    SCOPED_TEXT out = {0};

    if (call->variant == PRINTF)
        print_formatted(call->work, &out, call->args[0].string,
                        (struct list){call->args + 1, call->n_args - 1});
    else
        print_list(call->work, &out, (struct list){call->args, call->n_args},
                   call->variant == PRINTLN);
    text_puts(&out, call->variant == PRINTLN ? "\n" : "");
    return datum_text(call->work, &out);
}

static void html_append(struct work *work, struct text *out, struct bytes text)
{
    static const char special[] = "\"'&<>";
    static const char *const entities[] = {"&#34;", "&#39;", "&amp;",
                                           "&lt;",  "&gt;",  "\xef\xbf\xbd"};

    for (size_t i = 0; i < text.length && work_is_sound(work); i++) {
        const char *found = strchr(special, text.data[i]);

        work_append(work, out,
                    found ? bytes_of(entities[found - special]) : bytes_between(text, i, i + 1));
    }
}

static void js_append(struct work *work, struct text *out, struct bytes text)
{
    for (size_t at = 0; at < text.length && work_has_room(work, out, 0);) {
        size_t start = at;
        uint32_t code = code_read(text, &at);
        bool is_ascii = code < 0x80;

        work_spend(work, is_ascii ? 0 : CODE_CLASS_COST);
        if (code == '\\' || code == '\'' || code == '"')
            text_append(out, (char[]){'\\', (char)code}, 2);
        else if (is_ascii ? code >= ' ' && !strchr("<>&=", (int)code) : spelling_is_printable(code))
            text_append(out, text.data + start, at - start);
        else if (work_spend(work, 4 * STEP_COST))
            text_printf(out, "\\u%04X", code);
    }
}

static struct datum escape_run(struct invocation *call)
{
    SCOPED_TEXT plain = {0};
    SCOPED_TEXT out = {0};

    for (size_t i = 0; i < call->n_args; i++)
        if (call->args[i].kind == DATUM_NIL)
            call->args[i] = datum_string("<no value>");
    print_list(call->work, &plain, (struct list){call->args, call->n_args}, false);
    if (call->variant == FOR_HTML)
        html_append(call->work, &out, text_bytes(&plain));
    else if (call->variant == FOR_JS)
        js_append(call->work, &out, text_bytes(&plain));
    else if (work_spend(call->work, 20 * plain.length))
        url_query_append(&out, text_bytes(&plain));
    return datum_text(call->work, &out);
}

const struct builtin builtins_of_go[] = {
    {"and", "", NULL, false},
    {"eq", "aaa*", eq_run, EQUAL},
    {"ge", "aa", order_run, GREATER | EQUAL},
    {"gt", "aa", order_run, GREATER},
    {"html", "A*", escape_run, FOR_HTML},
    {"index", "aa*", index_run, 0},
    {"js", "A*", escape_run, FOR_JS},
    {"le", "aa", order_run, LESS | EQUAL},
    {"len", "a", len_run, 0},
    {"lt", "aa", order_run, LESS},
    {"ne", "aa", eq_run, LESS | GREATER},
    {"not", "A", not_run, 0},
    {"or", "", NULL, true},
    {"print", "A*", print_run, PRINT},
    {"printf", "sA*", print_run, PRINTF},
    {"println", "A*", print_run, PRINTLN},
    {"slice", "aa*", slice_run, 0},
    {"urlquery", "A*", escape_run, FOR_URL},
    {0},
};
