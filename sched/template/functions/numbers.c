#include <math.h>

#include "sched/template/builtin.h"
#include "sched/template/spelling.h"

static int64_t truncated(double real)
{
    return real >= -0x1p63 && real < 0x1p63 ? (int64_t)real : INT64_MIN;
}

int64_t loose_integer(struct work *work, struct datum datum)
{
    int64_t integer = 0;

    if (datum.kind == DATUM_STRING && work_spend(work, 16 * datum.string.length)) {
        struct bytes digits = datum.string;
        size_t end = digits.length;

        while (end > 0 && digits.data[end - 1] == '0')
            end--;
        if (end > 0 && end < digits.length && digits.data[end - 1] == '.')
            digits.length = end - 1;
        return spelling_read_integer(digits, 0, &integer) ? integer : 0;
    }
    if (datum.kind == DATUM_FLOAT)
        return truncated(datum.real);
    return datum.kind == DATUM_INTEGER ? datum.integer : datum.kind == DATUM_BOOL && datum.truth;
}

double loose_float(struct work *work, struct datum datum)
{
    double real = 0;

    if (datum.kind == DATUM_STRING)
        return work_spend(work, 1000) && spelling_read_float(datum.string, &real) ? real : 0;
    return datum.kind == DATUM_FLOAT ? datum.real : (double)loose_integer(work, datum);
}

static double floats_combine(double a, int symbol, double b)
{
    switch (symbol) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    default:
        return a / b;
    }
}

/* They wrap around, as in Go. */
static struct datum integers_combine(struct invocation *call, int64_t a, int symbol, int64_t b)
{
    if (symbol == '+' || symbol == '-')
        return datum_integer((int64_t)((uint64_t)a + (symbol == '+' ? (uint64_t)b : -(uint64_t)b)));
    if (symbol == '*')
        return datum_integer((int64_t)((uint64_t)a * (uint64_t)b));
    if (b == 0)
        return builtin_fail(call, "cannot divide by zero");
    if (b == -1)
        return datum_integer(symbol == '/' ? (int64_t) - (uint64_t)a : 0);
    return datum_integer(symbol == '/' ? a / b : a % b);
}

/* The variant is one of + - * / %, or < and > for the smaller and the greater. */
static struct datum numbers_combine(struct invocation *call, struct datum a, struct datum b)
{
    int symbol = call->variant;
    struct datum odd = a.kind == DATUM_INTEGER || a.kind == DATUM_FLOAT ? b : a;
    bool are_integers = a.kind == DATUM_INTEGER && b.kind == DATUM_INTEGER;

    if (odd.kind != DATUM_INTEGER && odd.kind != DATUM_FLOAT)
        return builtin_fail(call, "needs numbers, not %s%s", datum_describe(odd),
                            odd.kind == DATUM_STRING ? "; convert it with parseInt" : "");

    double x = loose_float(call->work, a);
    double y = loose_float(call->work, b);
    if (symbol == '<' || symbol == '>')
        return (are_integers ? a.integer < b.integer : x < y) == (symbol == '<') ? a : b;
    if (are_integers)
        return integers_combine(call, a.integer, symbol, b.integer);
    if (symbol == '%')
        return builtin_fail(call, "needs integers, not a float");
    return datum_float(floats_combine(x, symbol, y));
}

/* What is piped in comes first: 5 | subtract 2 is 3. */
static struct datum piped_run(struct invocation *call)
{
    return numbers_combine(call, call->args[1], call->args[0]);
}

static struct datum fold_run(struct invocation *call)
{
    struct datum result = call->n_args > 0 ? call->args[0] : datum_integer(0);

    for (size_t i = 1; i < call->n_args; i++)
        result = numbers_combine(call, result, call->args[i]);
    return result;
}

static struct datum add1_run(struct invocation *call)
{
    return integers_combine(call, call->args[0].integer, '+', 1);
}

static struct datum whole_run(struct invocation *call)
{
    return datum_float(call->variant == '<' ? floor(call->args[0].real) : ceil(call->args[0].real));
}

static struct datum round_run(struct invocation *call)
{
    double scale = pow(10, (double)call->args[1].integer);
    double scaled = scale * call->args[0].real;
    double threshold = call->n_args > 2 ? call->args[2].real : 0.5;

    return datum_float((scaled - trunc(scaled) >= threshold ? ceil(scaled) : floor(scaled)) /
                       scale);
}

static struct datum atoi_run(struct invocation *call)
{
    int64_t integer = 0;

    work_spend(call->work, 12 * call->args[0].string.length);
    return datum_integer(spelling_read_integer(call->args[0].string, 10, &integer) ? integer : 0);
}

static struct datum integer_parse(struct invocation *call, struct bytes text)
{
    int64_t integer = 0;

    work_spend(call->work, 12 * text.length);
    if (text.length > 0 && !spelling_read_integer(text, 10, &integer))
        return builtin_fail(call, "needs the digits of an integer, without spaces");
    return datum_integer(integer);
}

static struct datum parse_int_run(struct invocation *call)
{
    struct bytes text = call->args[0].string;

    if (call->variant == 'u' && text.length > 0 && (text.data[0] == '-' || text.data[0] == '+'))
        return builtin_fail(call, "needs digits without a sign");
    return integer_parse(call, text);
}

static struct datum parse_float_run(struct invocation *call)
{
    double real = 0;

    work_spend(call->work, 1000);
    if (call->args[0].string.length > 0 && !spelling_read_float(call->args[0].string, &real))
        return builtin_fail(call, "needs the digits of a number, without spaces");
    return datum_float(real);
}

static struct datum parse_bool_run(struct invocation *call)
{
    static const char *const words[] = {"1", "t", "T", "true",  "True",  "TRUE", "",
                                        "0", "f", "F", "false", "False", "FALSE"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (bytes_equal(call->args[0].string, bytes_of(words[i])))
            return datum_bool(i < COUNT_OF(words) / 2);
    return builtin_fail(call, "needs true, false, 1 or 0");
}

static struct datum loop_run(struct invocation *call)
{
    int64_t bounds[2] = {0};

    for (size_t i = 0; i < call->n_args; i++) {
        struct datum bound = call->args[i];

        if (bound.kind == DATUM_STRING)
            bound = integer_parse(call, bound.string);
        if (bound.kind != DATUM_INTEGER)
            return builtin_fail(call, "needs integers, not %s", datum_describe(bound));
        bounds[i + 2 - call->n_args] = bound.integer;
    }
    return (struct datum){DATUM_COUNTER, .counter = {bounds[0], bounds[1]}};
}

const struct builtin builtins_for_numbers[] = {
    {"add", "aa", piped_run, '+'},
    {"divide", "aa", piped_run, '/'},
    {"loop", "aa?", loop_run, 0},
    {"maximum", "aa", piped_run, '>'},
    {"minimum", "aa", piped_run, '<'},
    {"modulo", "aa", piped_run, '%'},
    {"multiply", "aa", piped_run, '*'},
    {"parseBool", "s", parse_bool_run, 0},
    {"parseFloat", "s", parse_float_run, 0},
    {"parseInt", "s", parse_int_run, 'i'},
    {"parseUint", "s", parse_int_run, 'u'},
    {"subtract", "aa", piped_run, '-'},
    {"sprig_add", "I*", fold_run, '+'},
    {"sprig_add1", "I", add1_run, 0},
    {"sprig_atoi", "s", atoi_run, 0},
    {"sprig_ceil", "F", whole_run, '>'},
    {"sprig_div", "II", fold_run, '/'},
    {"sprig_float64", "F", fold_run, 0},
    {"sprig_floor", "F", whole_run, '<'},
    {"sprig_int", "I", fold_run, 0},
    {"sprig_int64", "I", fold_run, 0},
    {"sprig_max", "II*", fold_run, '>'},
    {"sprig_min", "II*", fold_run, '<'},
    {"sprig_mod", "II", fold_run, '%'},
    {"sprig_mul", "II*", fold_run, '*'},
    {"sprig_round", "FiF?", round_run, 0},
    {"sprig_sub", "II", fold_run, '-'},
    {0},
};
