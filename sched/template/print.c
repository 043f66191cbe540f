#include "sched/template/print.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "sched/base/unicode.h"
#include "sched/template/spelling.h"

#define WIDTH_MAX 1000000

struct verb {
    struct work *work;
    struct text *out;
    uint32_t letter;
    bool plus, minus, sharp, space, zero;
    bool names_fields; /* %+v */
    size_t width;
    int precision; /* Negative if there is none. */
};

static void value_print(const struct verb *verb, struct datum datum, unsigned depth);

static bool verb_is(const struct verb *verb, const char *letters)
{
    return verb->letter > 0 && verb->letter < 0x80 && strchr(letters, (int)verb->letter);
}

/* Zeros go between the sign and the body. */
static void padded_print(const struct verb *verb, const char *sign, struct bytes body)
{
    size_t length = strlen(sign);
    bool has_zeros = verb->zero && !verb->minus;

    for (size_t at = 0; at < body.length && length < verb->width; length++)
        code_read(body, &at);

    size_t gap = verb->width > length ? verb->width - length : 0;
    if (verb->width > 0 && work_spend(verb->work, 4 * length) && !verb->minus && !has_zeros)
        work_repeat(verb->work, verb->out, ' ', gap);
    text_puts(verb->out, sign);
    if (gap > 0 && has_zeros)
        work_repeat(verb->work, verb->out, '0', gap);
    work_append(verb->work, verb->out, body);
    if (verb->minus)
        work_repeat(verb->work, verb->out, ' ', gap);
}

static const char *sign_of(const struct verb *verb, bool is_negative)
{
    return is_negative ? "-" : verb->plus ? "+" : verb->space ? " " : "";
}

static const char *type_name(struct datum datum)
{
    static const char *const names[] = {
        [DATUM_NIL] = "<nil>",
        [DATUM_BOOL] = "bool",
        [DATUM_INTEGER] = "int",
        [DATUM_FLOAT] = "float64",
        [DATUM_COMPLEX] = "complex128",
        [DATUM_STRING] = "string",
        [DATUM_ITEM] = "string",
        [DATUM_LIST] = "[]interface {}",
        [DATUM_COUNTER] = "<-chan int64",
        [DATUM_MAP] = "map[string]interface {}",
        [DATUM_RECORD] = "struct",
    };

    return names[datum.kind];
}

static void character_print(const struct verb *verb, int64_t integer)
{
    bool is_code = integer >= 0 && integer <= 0x10ffff && !code_is_surrogate((uint32_t)integer);
    SCOPED_TEXT character = {0};
    SCOPED_TEXT body = {0};

    work_spend(verb->work, 8 * STEP_COST);
    utf8_append(&character, is_code ? (unsigned long)integer : CODE_REPLACEMENT);
    if (verb->letter == 'q')
        spelling_quote(verb->work, &body, text_bytes(&character), '\'', verb->plus);
    if (verb->letter == 'U')
        text_printf(&body, "U+%04llX", (unsigned long long)integer);
    if (verb->letter == 'U' && verb->sharp && is_code && spelling_is_printable((uint32_t)integer))
        text_printf(&body, " '%s'", character.data);
    padded_print(verb, "", text_bytes(verb->letter == 'c' ? &character : &body));
}

static const char *base_prefix(const struct verb *verb, char first_digit)
{
    if (verb->letter == 'O')
        return "0o";
    if (!verb->sharp || verb_is(verb, "dv"))
        return "";
    if (verb->letter == 'o')
        return first_digit == '0' ? "" : "0";
    return verb->letter == 'b' ? "0b" : verb->letter == 'x' ? "0x" : "0X";
}

static void integer_print(struct verb verb, int64_t integer)
{
    unsigned base = verb_is(&verb, "dv") ? 10 : verb_is(&verb, "xX") ? 16 : 8;
    const char *figures = verb.letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    const char *sign = sign_of(&verb, integer < 0);
    size_t wanted = verb.precision >= 0 ? (size_t)verb.precision : 1;
    SCOPED_TEXT body = {0};
    char digits[65] = {0};
    size_t count = 0;

    base = verb.letter == 'b' ? 2 : base;
    for (uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer; rest; rest /= base)
        digits[63 - count++] = figures[rest % base];
    if (verb.precision < 0 && verb.zero && !verb.minus && verb.width > strlen(sign))
        wanted = verb.width - strlen(sign);
    text_puts(&body, base_prefix(&verb, wanted > count ? '0' : '1'));
    work_spend(verb.work, 2 * STEP_COST + 8 * count);
    work_repeat(verb.work, &body, '0', wanted > count ? wanted - count : 0);
    text_puts(&body, digits + 64 - count);
    verb.zero = false;
    padded_print(&verb, sign, text_bytes(&body));
}

static void float_print(struct verb verb, double real)
{
    char letter = (char)(verb.letter == 'v' ? 'g' : tolower((int)verb.letter));
    SCOPED_TEXT body = {0};

    if (isinf(real))
        text_puts(&body, "Inf");
    else
        spelling_float(verb.work, &body, fabs(real), letter,
                       verb.precision < 0 && letter != 'g' ? 6 : verb.precision);
    if (verb_is(&verb, "EG") && strchr(text_string(&body), 'e'))
        *strchr(body.data, 'e') = 'E';
    verb.zero &= isfinite(real);
    verb.plus |= isinf(real) && !verb.space;
    padded_print(&verb, sign_of(&verb, signbit(real) && !isnan(real)), text_bytes(&body));
}

static void complex_print(struct verb verb, struct datum number)
{
    text_puts(verb.out, "(");
    float_print(verb, number.parts.real);
    verb.plus = true;
    float_print(verb, number.parts.imaginary);
    text_puts(verb.out, "i)");
}

static bool may_backquote(struct bytes string)
{
    for (size_t i = 0; i < string.length; i++)
        if (string.data[i] == '`' || (iscntrl((uint8_t)string.data[i]) && string.data[i] != '\t'))
            return false;
    return bytes_are_utf8(string);
}

static void hex_append(const struct verb *verb, struct text *body, struct bytes string)
{
    for (size_t i = 0; i < string.length && work_has_room(verb->work, body, 4 * STEP_COST); i++) {
        text_puts(body, i > 0 && verb->space ? " " : "");
        text_puts(body, i == 0 || verb->space ? base_prefix(verb, '1') : "");
        text_printf(body, verb->letter == 'x' ? "%02x" : "%02X", (uint8_t)string.data[i]);
    }
}

static void string_print(const struct verb *verb, struct bytes string)
{
    bool is_hex = verb_is(verb, "xX");
    SCOPED_TEXT body = {0};

    if (verb->precision >= 0) {
        size_t end = 0;

        for (int i = 0; i < verb->precision && end < string.length; i++)
            is_hex ? end++ : code_read(string, &end);
        work_spend(verb->work, 4 * end);
        string.length = end;
    }
    if (verb->letter == 's' || (verb->letter == 'v' && !verb->sharp)) {
        padded_print(verb, "", string);
        return;
    }
    if (is_hex)
        hex_append(verb, &body, string);
    else if (verb->letter == 'q' && verb->sharp && work_spend(verb->work, 8 * string.length) &&
             may_backquote(string))
        text_printf(&body, "`%.*s`", (int)string.length, string.data);
    else
        spelling_quote(verb->work, &body, string, '"', verb->plus);
    padded_print(verb, "", text_bytes(&body));
}

static void map_print(const struct verb *verb, struct map *map, unsigned depth)
{
    const struct entry *const *entries = map_entries(verb->work, map);

    text_puts(verb->out, "map[");
    for (size_t i = 0; i < map->count && work_puts(verb->work, verb->out, i > 0 ? " " : ""); i++) {
        value_print(verb, entries[i]->key, depth + 1);
        text_puts(verb->out, ":");
        value_print(verb, entries[i]->value, depth + 1);
    }
    text_puts(verb->out, "]");
}

static void record_print(const struct verb *verb, struct datum record, unsigned depth)
{
    const struct record_type *type = record.record.type;

    if (type->printed) {
        value_print(verb, *record_field(record, bytes_of(type->printed)), depth + 1);
        return;
    }
    text_puts(verb->out, "{");
    for (size_t i = 0; type->fields[i] && work_puts(verb->work, verb->out, i > 0 ? " " : ""); i++) {
        if (verb->names_fields)
            text_printf(verb->out, "%s:", type->fields[i]);
        value_print(verb, record.record.fields[i], depth + 1);
    }
    text_puts(verb->out, "}");
}

/* "int=5" */
static void typed_print(struct verb verb, struct datum datum, unsigned depth)
{
    verb.letter = 'v';
    if (datum.kind != DATUM_NIL)
        text_printf(verb.out, "%s=", type_name(datum));
    value_print(&verb, datum, depth);
}

static void complaint_open(const struct verb *verb)
{
    work_spend(verb->work, 4 * STEP_COST);
    text_puts(verb->out, "%!");
    utf8_append(verb->out, verb->letter);
    text_puts(verb->out, "(");
}

static void value_print(const struct verb *verb, struct datum datum, unsigned depth)
{
    static const char *const fitting[DATUM_RECORD + 1] = {
        [DATUM_BOOL] = "tv",         [DATUM_INTEGER] = "vdbcoOqxXU", [DATUM_FLOAT] = "veEfFgG",
        [DATUM_COMPLEX] = "veEfFgG", [DATUM_STRING] = "vsqxX",
    };

    datum = datum_plain(datum);
    if (!datum_may_descend(verb->work, depth))
        return;

    const char *letters = datum.kind == DATUM_NIL && depth == 0 ? "v" : fitting[datum.kind];
    if (letters && !verb_is(verb, letters)) {
        complaint_open(verb);
        typed_print(*verb, datum, depth);
        text_puts(verb->out, ")");
        return;
    }
    switch (datum.kind) {
    case DATUM_NIL:
    case DATUM_ITEM:
    case DATUM_COUNTER:
        padded_print(verb, "", bytes_of(type_name(datum)));
        break;
    case DATUM_BOOL:
        padded_print(verb, "", bytes_of(datum.truth ? "true" : "false"));
        break;
    case DATUM_INTEGER:
        if (verb_is(verb, "cqU"))
            character_print(verb, datum.integer);
        else
            integer_print(*verb, datum.integer);
        break;
    case DATUM_FLOAT:
        float_print(*verb, datum.real);
        break;
    case DATUM_COMPLEX:
        complex_print(*verb, datum);
        break;
    case DATUM_STRING:
        string_print(verb, datum.string);
        break;
    case DATUM_LIST:
        text_puts(verb->out, "[");
        for (size_t i = 0;
             i < datum.list.count && work_puts(verb->work, verb->out, i > 0 ? " " : ""); i++)
            value_print(verb, datum.list.items[i], depth + 1);
        text_puts(verb->out, "]");
        break;
    case DATUM_MAP:
        map_print(verb, datum.map, depth);
        break;
    case DATUM_RECORD:
        record_print(verb, datum, depth);
        break;
    }
}

void print_datum(struct work *work, struct text *out, struct datum datum)
{
    value_print(&(struct verb){work, out, 'v', .precision = -1}, datum, 0);
}

struct datum print_to_string(struct work *work, struct datum datum)
{
    SCOPED_TEXT out = {0};

    if (datum.kind == DATUM_STRING)
        return datum;
    print_datum(work, &out, datum);
    return datum_text(work, &out);
}

void print_list(struct work *work, struct text *out, struct list values, bool always_spaced)
{
    for (size_t i = 0; i < values.count; i++) {
        if (i > 0 && (always_spaced || (values.items[i].kind != DATUM_STRING &&
                                        values.items[i - 1].kind != DATUM_STRING)))
            work_puts(work, out, " ");
        print_datum(work, out, values.items[i]);
    }
}

struct formatter {
    struct bytes format;
    size_t at;
    struct list values;
    size_t next; /* Of the values. */
    bool is_reordered;
    bool has_bad_index;
};

static bool format_skip(struct formatter *formatter, char c)
{
    bool is_there =
        formatter->at < formatter->format.length && formatter->format.data[formatter->at] == c;

    formatter->at += is_there;
    return is_there;
}

static bool flag_read(struct formatter *formatter, char c, bool *flag)
{
    return format_skip(formatter, c) && (*flag = true);
}

static int64_t digits_read(struct formatter *formatter)
{
    struct bytes format = formatter->format;
    int64_t number = 0;

    for (; formatter->at < format.length && isdigit((uint8_t)format.data[formatter->at]);
         formatter->at++)
        if (number <= WIDTH_MAX)
            number = number * 10 + format.data[formatter->at] - '0';
    return number;
}

/* [2] chooses the second value. */
static void index_read(struct formatter *formatter)
{
    if (!format_skip(formatter, '['))
        return;

    size_t index = (size_t)digits_read(formatter);
    formatter->is_reordered = true;
    if (format_skip(formatter, ']') && index >= 1 && index <= formatter->values.count)
        formatter->next = index - 1;
    else
        formatter->has_bad_index = true;
}

/* Digits, or a star for the next value. */
static int64_t size_read(struct formatter *formatter, struct text *out, const char *complaint)
{
    index_read(formatter);
    if (!format_skip(formatter, '*'))
        return digits_read(formatter);
    if (formatter->next < formatter->values.count) {
        struct datum size = formatter->values.items[formatter->next++];

        if (size.kind == DATUM_INTEGER && size.integer >= -WIDTH_MAX && size.integer <= WIDTH_MAX)
            return size.integer;
    }
    text_puts(out, complaint);
    return 0;
}

/* False if the format ends first. */
static bool verb_read(struct formatter *formatter, struct verb *verb)
{
    while (flag_read(formatter, '+', &verb->plus) || flag_read(formatter, '-', &verb->minus) ||
           flag_read(formatter, '#', &verb->sharp) || flag_read(formatter, ' ', &verb->space) ||
           flag_read(formatter, '0', &verb->zero))
        continue;

    int64_t width = size_read(formatter, verb->out, "%!(BADWIDTH)");
    verb->minus |= width < 0;
    verb->width = (size_t)(width < 0 ? -width : width);
    if (format_skip(formatter, '.'))
        verb->precision = (int)size_read(formatter, verb->out, "%!(BADPREC)");
    index_read(formatter);
    if (formatter->at == formatter->format.length)
        return false;
    verb->letter = code_read(formatter->format, &formatter->at);
    verb->names_fields = verb->letter == 'v' && verb->plus;
    verb->plus &= !verb->names_fields;
    return true;
}

static void verb_print(struct formatter *formatter, struct verb verb)
{
    formatter->has_bad_index = false;
    if (!verb_read(formatter, &verb)) {
        text_puts(verb.out, "%!(NOVERB)");
    } else if (verb.letter == '%') {
        text_puts(verb.out, "%");
    } else if (formatter->has_bad_index || formatter->next == formatter->values.count) {
        complaint_open(&verb);
        text_puts(verb.out, formatter->has_bad_index ? "BADINDEX)" : "MISSING)");
    } else if (verb.letter == 'T') {
        padded_print(&verb, "", bytes_of(type_name(formatter->values.items[formatter->next++])));
    } else {
        value_print(&verb, formatter->values.items[formatter->next++], 0);
    }
}

void print_formatted(struct work *work, struct text *out, struct bytes format, struct list values)
{
    struct formatter formatter = {.format = format, .values = values};
    struct verb verb = {work, out, 'v', .precision = -1};

    while (formatter.at < format.length && work_spend(work, 2 * STEP_COST)) {
        size_t end = bytes_search(format, formatter.at, bytes_of("%"));

        work_append(work, out, bytes_between(format, formatter.at, end));
        formatter.at = end;
        if (format_skip(&formatter, '%'))
            verb_print(&formatter, verb);
    }
    if (formatter.is_reordered || formatter.next == values.count)
        return;
    for (size_t i = formatter.next; i < values.count; i++) {
        work_puts(work, out, i == formatter.next ? "%!(EXTRA " : ", ");
        typed_print(verb, values.items[i], 0);
    }
    text_puts(out, ")");
}
