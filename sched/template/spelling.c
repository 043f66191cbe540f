#include "sched/template/spelling.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/unicode.h"

static const char escape_letters[] = "abfnrtv\\";
static const char escape_bytes[] = "\a\b\f\n\r\t\v\\";

static unsigned digit_value(char c)
{
    if (isdigit((unsigned char)c))
        return (unsigned)(c - '0');
    return isalpha((unsigned char)c) ? (unsigned)((c | 0x20) - 'a' + 10) : 36;
}

/* `*at` is behind the backslash. */
static bool escape_read(struct text *out, struct bytes body, size_t *at, char quote)
{
    char letter = body.data[*at];
    const char *known = letter ? strchr(escape_letters, letter) : NULL;

    if (known || letter == quote) {
        text_append(out, known ? escape_bytes + (known - escape_letters) : &quote, 1);
        ++*at;
        return true;
    }

    bool is_byte = letter != 'u' && letter != 'U';
    unsigned base = is_byte && letter != 'x' ? 8 : 16;
    size_t n_digits = base == 8 ? 3 : is_byte ? 2 : letter == 'u' ? 4 : 8;
    uint32_t code = 0;

    for (*at += base == 16; n_digits > 0; n_digits--, ++*at) {
        if (*at >= body.length || digit_value(body.data[*at]) >= base)
            return false;
        code = code * base + digit_value(body.data[*at]);
    }
    if (code > (is_byte ? 0xff : 0x10ffff) || code_is_surrogate(code))
        return false;
    if (is_byte && quote == '"')
        text_append(out, &(char){(char)code}, 1);
    else
        utf8_append(out, code);
    return true;
}

bool spelling_unquote(struct text *out, struct bytes body, char quote)
{
    for (size_t at = 0; at < body.length;) {
        char c = body.data[at++];

        if (c == '\\' && quote != '`') {
            if (at == body.length || !escape_read(out, body, &at, quote))
                return false;
        } else if (c != '\r' || quote != '`') {
            text_append(out, &c, 1);
        }
    }
    return true;
}

bool spelling_is_printable(uint32_t code)
{
    if (code < 0x80)
        return isprint((int)code);

    bool is_invisible = code == 0xad || code == 0xfeff ||
                        (code >= 0x200b && code <= 0x202e && (code < 0x2010 || code > 0x2027));
    return !is_invisible && !code_is_space(code) && code_is(code, "print");
}

void spelling_quote(struct work *work, struct text *out, struct bytes string, char quote,
                    bool only_ascii)
{
    text_append(out, &quote, 1);
    for (size_t at = 0; at < string.length && work_has_room(work, out, 0);) {
        uint32_t code = 0;
        size_t length = utf8_decode(string, at, &code);
        const char *known = length == 1 && code ? strchr(escape_bytes, (int)code) : NULL;

        work_spend(work, length > 1 ? CODE_CLASS_COST : 0);
        if (known || (length == 1 && string.data[at] == quote))
            text_append(
                out, (char[]){'\\', (char)(known ? escape_letters[known - escape_bytes] : quote)},
                2);
        else if (length > 0 && spelling_is_printable(code) && (length == 1 || !only_ascii))
            text_append(out, string.data + at, length);
        else if (!work_spend(work, 4 * STEP_COST))
            break;
        else if (length <= 1)
            text_printf(out, "\\x%02x", (uint8_t)string.data[at]);
        else
            text_printf(out, code < 0x10000 ? "\\u%04x" : "\\U%08x", code);
        at += length > 0 ? length : 1;
    }
    text_append(out, &quote, 1);
}

/* Moves `*at` past a prefix. */
static unsigned base_read(struct bytes text, size_t *at)
{
    if (*at + 1 >= text.length || text.data[*at] != '0')
        return 10;

    int letter = tolower((unsigned char)text.data[*at + 1]);
    *at += isalpha(letter) && strchr("xob", letter) ? 2 : 0;
    return letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
}

bool spelling_read_integer(struct bytes text, unsigned base, int64_t *integer)
{
    bool is_negative = text.length > 0 && text.data[0] == '-';
    size_t start = is_negative || (text.length > 0 && text.data[0] == '+');
    size_t at = start;
    bool is_literal = base == 0;
    uint64_t size = 0;

    if (is_literal)
        base = base_read(text, &at);
    if (at == text.length)
        return false;
    for (; at < text.length; at++) {
        unsigned digit = digit_value(text.data[at]);

        if (is_literal && text.data[at] == '_' && at > start && at + 1 < text.length &&
            text.data[at + 1] != '_')
            continue;
        if (digit >= base || size > ((uint64_t)INT64_MAX + is_negative - digit) / base)
            return false;
        size = size * base + digit;
    }
    *integer = (int64_t)(is_negative ? -size : size);
    return true;
}

bool spelling_read_float(struct bytes text, double *real)
{
    char string[512] = {0};
    char *end = NULL;

    if (text.length == 0 || text.length >= sizeof string || isspace((unsigned char)text.data[0]))
        return false;
    memcpy(string, text.data, text.length);
    errno = 0;
    *real = strtod(string, &end);
    return end == string + text.length && !(errno == ERANGE && isinf(*real));
}

/* The fewest digits of `size`, which is not negative, and the exponent of the first. */
static int digits_find(double size, char digits[static 32])
{
    for (int count = size < DBL_MIN ? 1 : DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        snprintf(digits, 32, "%#.*e", count - 1, size);
        if (strtod(digits, NULL) == size)
            break;
    }

    char *end = digits + strcspn(digits, "e");
    int exponent = (int)strtol(end + 1, NULL, 10);
    while (end[-1] == '0')
        end--;
    *end = '\0';
    memmove(digits + 1, digits + 2, (size_t)(end - digits) - 1);
    return exponent;
}

static void shortest_append(struct text *out, double size, char verb)
{
    char digits[32];
    int exponent = digits_find(size, digits);
    int count = (int)strlen(digits);

    if (verb == 'e' || (verb == 'g' && (exponent < -4 || exponent >= 6))) {
        text_printf(out, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, exponent);
        return;
    }
    for (int i = exponent < 0 ? exponent : 0; i < count || i <= exponent; i++) {
        text_puts(out, i == exponent + 1 ? "." : "");
        text_append(out, i >= 0 && i < count ? digits + i : "0", 1);
    }
}

void spelling_float(struct work *work, struct text *out, double real, char verb, int precision)
{
    bool is_extreme = real != 0 && (fabs(real) > 1e30 || fabs(real) < 1e-30);

    if (!work_spend(work,
                    (is_extreme ? 30000 : 1500) + (precision > 0 ? 16 * (size_t)precision : 0)))
        return;
    if (!isfinite(real)) {
        text_puts(out, isnan(real) ? "NaN" : real < 0 ? "-Inf" : "+Inf");
    } else if (precision < 0) {
        text_puts(out, signbit(real) ? "-" : "");
        shortest_append(out, fabs(real), verb);
    } else {
        text_printf(out, verb == 'e' ? "%.*e" : verb == 'f' ? "%.*f" : "%.*g", precision, real);
    }
}
