#include "sched/spec/hcl/number.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define EXPONENT_MAX 100
#define QUOTIENT_DIGITS 155

/* Worth its digits, the least significant first, over ten to the power of `scale`. */
struct decimal {
    bool is_negative;
    int scale;
    int n_digits; /* Those above are zero. */
    uint8_t digits[4 * NUMBER_DIGITS_MAX];
};

/* Changes `digits`, whose first `length` bytes are digits and at most one point. */
static const char *normalize(struct arena *arena, bool is_negative, char *digits, long length,
                             long exponent)
{
    const char *dot = memchr(digits, '.', (size_t)length);
    long point = dot ? dot - digits : length;

    if (dot)
        memmove(digits + point, dot + 1, (size_t)(--length - point));
    point += exponent;
    for (; length > 0 && digits[0] == '0'; length--, point--)
        digits++;
    while (length > 0 && digits[length - 1] == '0')
        length--;
    if (length == 0)
        return "0";

    long first = MIN(point - 1, 0);
    char *number = arena_alloc(arena, (size_t)(MAX(length, point) - first) + 3, 1);
    char *end = number;
    if (is_negative)
        *end++ = '-';
    for (long i = first; i < MAX(length, point); i++) {
        if (i == point)
            *end++ = '.';
        *end++ = (char)(i >= 0 && i < length ? digits[i] : '0');
    }
    return number;
}

const char *number_parse_decimal(struct arena *arena, struct bytes text)
{
    char *copy = arena_strndup(arena, text.data, text.length);
    char *digits = copy + (*copy == '-' || *copy == '+');
    size_t n_whole = strspn(digits, "0123456789");
    size_t n_fraction = digits[n_whole] == '.' ? strspn(digits + n_whole + 1, "0123456789") : 0;
    size_t length = n_whole + (digits[n_whole] == '.') + n_fraction;
    char *end = digits + length;
    long exponent = 0;

    if (n_whole == text.length && n_whole > 0 && (*copy != '0' || n_whole == 1))
        return copy;
    if ((*end == 'e' || *end == 'E') && isdigit((uint8_t)end[1 + (end[1] == '-' || end[1] == '+')]))
        exponent = strtol(end + 1, &end, 10);
    if (n_whole + n_fraction == 0 || end != copy + text.length || exponent > EXPONENT_MAX ||
        exponent < -EXPONENT_MAX)
        return NULL;
    return normalize(arena, *copy == '-', digits, (long)length, exponent);
}

const char *number_of_double(struct arena *arena, double real)
{
    char text[32];

    for (int n_digits = 15; n_digits <= 17; n_digits++) {
        snprintf(text, sizeof text, "%.*g", n_digits, real);
        if (strtod(text, NULL) == real)
            break;
    }
    return isfinite(real) ? number_parse_decimal(arena, bytes_of(text)) : NULL;
}

bool number_to_integer(const char *number, int64_t *integer)
{
    char *end = NULL;

    errno = 0;
    *integer = strtoll(number, &end, 10);
    return *end == '\0' && errno == 0;
}

int number_compare(const char *a, const char *b)
{
    size_t a_whole = strcspn(a, ".");
    size_t b_whole = strcspn(b, ".");

    if ((*a == '-') != (*b == '-'))
        return *a == '-' ? -1 : 1;

    int order = a_whole == b_whole ? strcmp(a, b) : a_whole < b_whole ? -1 : 1;
    return (*a == '-' ? -1 : 1) * ((order > 0) - (order < 0));
}

static void decimal_trim(struct decimal *decimal)
{
    while (decimal->n_digits > 0 && decimal->digits[decimal->n_digits - 1] == 0)
        decimal->n_digits--;
}

static struct decimal decimal_of(const char *number)
{
    struct decimal decimal = {.is_negative = *number == '-'};

    for (size_t i = strlen(number); i-- > (size_t)decimal.is_negative;) {
        if (number[i] == '.')
            decimal.scale = decimal.n_digits;
        else
            decimal.digits[decimal.n_digits++] = (uint8_t)(number[i] - '0');
    }
    decimal_trim(&decimal);
    return decimal;
}

/* More digits for the same value. */
static void decimal_extend(struct decimal *decimal, int n_more)
{
    memmove(decimal->digits + n_more, decimal->digits, (size_t)decimal->n_digits);
    memset(decimal->digits, 0, (size_t)n_more);
    decimal->scale += n_more;
    decimal->n_digits += decimal->n_digits ? n_more : 0;
}

static bool digits_are_less(const struct decimal *a, const struct decimal *b)
{
    int i = MAX(a->n_digits, b->n_digits);

    while (i > 0 && a->digits[i] == b->digits[i])
        i--;
    return a->digits[i] < b->digits[i];
}

/* Adds `factor` times the digits of `b`, from the digit `place` up. The sum is not negative. */
static void digits_add(struct decimal *sum, const struct decimal *b, int factor, int place)
{
    int carry = 0;
    int i = 0;

    for (; i < b->n_digits || carry != 0; i++) {
        int digit = sum->digits[place + i] + carry + factor * b->digits[i];

        carry = digit < 0 ? -1 : digit / 10;
        sum->digits[place + i] = (uint8_t)(digit - 10 * carry);
    }
    sum->n_digits = MAX(sum->n_digits, place + i);
    decimal_trim(sum);
}

/* Of the digits alone. Leaves the remainder in `a`. */
static void digits_divide(struct decimal *a, const struct decimal *b, struct decimal *quotient)
{
    struct decimal rest = {.is_negative = a->is_negative};

    for (int i = a->n_digits; i-- > 0;) {
        decimal_extend(&rest, 1);
        rest.digits[0] = a->digits[i];
        rest.n_digits = MAX(rest.n_digits, 1);
        for (; !digits_are_less(&rest, b); quotient->digits[i]++)
            digits_add(&rest, b, -1, 0);
    }
    quotient->n_digits = a->n_digits;
    decimal_trim(quotient);
    rest.scale = a->scale;
    *a = rest;
}

/* Rounds a fraction to `precision` digits in all. */
static const char *decimal_print(struct arena *arena, struct decimal *decimal, int precision)
{
    static const struct decimal one = {.n_digits = 1, .digits = {1}};
    int n_dropped = MAX(MIN(decimal->n_digits - precision, decimal->scale), 0);
    char text[sizeof decimal->digits];
    long length = 0;

    if (n_dropped > 0 && decimal->digits[n_dropped - 1] >= 5)
        digits_add(decimal, &one, 1, n_dropped);
    for (int i = decimal->n_digits; i-- > n_dropped;)
        text[length++] = (char)('0' + decimal->digits[i]);

    const char *number =
        normalize(arena, decimal->is_negative, text, length, n_dropped - decimal->scale);
    return strlen(number) <= NUMBER_DIGITS_MAX ? number : NULL;
}

static const char *decimal_compute(struct arena *arena, struct decimal *a, char symbol,
                                   struct decimal *b)
{
    struct decimal result = {.is_negative = a->is_negative != b->is_negative};

    if (symbol == '/') {
        decimal_extend(a, MAX(QUOTIENT_DIGITS + 1 + b->n_digits - a->n_digits, b->scale));
        result.scale = a->scale - b->scale;
        digits_divide(a, b, &result);
        return decimal_print(arena, &result, QUOTIENT_DIGITS);
    }
    if (symbol == '*') {
        result.scale = a->scale + b->scale;
        for (int i = 0; i < a->n_digits; i++)
            digits_add(&result, b, a->digits[i], i);
        /* With a digit less than a quotient, so that 1 / 3 * 3 is 1. */
        return decimal_print(arena, &result, QUOTIENT_DIGITS - 2);
    }
    decimal_extend(a, MAX(b->scale - a->scale, 0));
    decimal_extend(b, a->scale - b->scale);
    b->is_negative ^= symbol == '-';

    struct decimal *larger = symbol != '%' && digits_are_less(a, b) ? b : a;
    if (symbol == '%')
        digits_divide(a, b, &result);
    else
        digits_add(larger, larger == a ? b : a, a->is_negative == b->is_negative ? 1 : -1, 0);
    return decimal_print(arena, larger, QUOTIENT_DIGITS - 2);
}

static bool integer_compute(int64_t a, char symbol, int64_t b, int64_t *result)
{
    if (symbol == '+')
        return !__builtin_add_overflow(a, b, result);
    if (symbol == '-')
        return !__builtin_sub_overflow(a, b, result);
    if (symbol == '*')
        return !__builtin_mul_overflow(a, b, result);
    if (b <= 0)
        return false;
    *result = symbol == '/' ? a / b : a % b;
    return symbol == '%' || a % b == 0;
}

const char *number_compute(struct arena *arena, const char *a, char symbol, const char *b,
                           size_t *cost)
{
    bool divides = symbol == '/' || symbol == '%';
    int64_t integers[3];
    char text[24];

    *cost += 64;
    if (strlen(a) > NUMBER_DIGITS_MAX || strlen(b) > NUMBER_DIGITS_MAX ||
        (divides && strcmp(b, "0") == 0))
        return NULL;
    if (number_to_integer(a, &integers[0]) && number_to_integer(b, &integers[1]) &&
        integer_compute(integers[0], symbol, integers[1], &integers[2])) {
        snprintf(text, sizeof text, "%" PRId64, integers[2]);
        return arena_strdup(arena, text);
    }

    struct decimal left = decimal_of(a);
    struct decimal right = decimal_of(b);
    *cost += 256 + (strlen(a) + (divides ? QUOTIENT_DIGITS + strlen(b) : 0)) * (strlen(b) + 2) *
                       (divides ? 4 : 1);
    return decimal_compute(arena, &left, symbol, &right);
}
