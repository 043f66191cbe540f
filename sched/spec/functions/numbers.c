#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sched/spec/functions/call.h"
#include "sched/spec/hcl/eval.h"
#include "sched/spec/hcl/number.h"

static struct value abs_run(struct call *call)
{
    const char *number = call->args[0].text;

    return value_scalar(call->at, VALUE_NUMBER, number + (*number == '-'));
}

static struct value round_run(struct call *call)
{
    const char *number = call->args[0].text;
    size_t n_whole = strcspn(number, ".");
    bool goes_up = call_is(call, "ceil");

    if (!number[n_whole])
        return call->args[0];
    return value_compute(call->evaluator, call->at,
                         number_parse_decimal(call->arena, (struct bytes){number, n_whole}),
                         goes_up ? '+' : '-', goes_up == (*number == '-') ? "0" : "1");
}

static struct value real_run(struct call *call)
{
    double a = strtod(call->args[0].text, NULL);
    double b = strtod(call->args[1].text, NULL);
    const char *number =
        number_of_double(call->arena, call_is(call, "pow") ? pow(a, b) : log(a) / log(b));

    call_spend(call, 512);
    return number ? value_scalar(call->at, VALUE_NUMBER, number)
                  : call_fail(call, "has no result from 1e-100 to 1e100 for these numbers");
}

static struct value extreme_run(struct call *call)
{
    struct value best = call->args[0];

    for (size_t i = 1; i < call->n_args; i++)
        if ((value_compare(&call->args[i], &best) > 0) == call_is(call, "max"))
            best = call->args[i];
    return best;
}

static struct value signum_run(struct call *call)
{
    return value_integer(call->arena, call->at, number_compare(call->args[0].text, "0"));
}

static struct value parseint_run(struct call *call)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *text = call->args[0].text;
    int64_t base = call_integer(call, 1);
    struct value sum = value_integer(call->arena, call->at, 0);

    if (call->args[0].type != VALUE_STRING || base < 2 || base > 62)
        return call_fail(call, "takes a string, and a base from 2 to 62");

    const char *next = text + (*text == '-' || *text == '+');
    do {
        const char *digit = strchr(digits, base <= 36 ? tolower((unsigned char)*next) : *next);

        if (!digit || digit - digits >= base)
            return call_fail(call, "needs a whole number in the given base");
        sum = value_compute(call->evaluator, call->at, sum.text, '*', call->args[1].text);
        if (sum.text)
            sum = value_compute(call->evaluator, call->at, sum.text, *text == '-' ? '-' : '+',
                                value_integer(call->arena, call->at, digit - digits).text);
    } while (sum.text && *++next);
    return sum;
}

const struct function number_functions[] = {
    {"abs", "n", abs_run, PURE},
    {"ceil", "n", round_run, PURE},
    {"floor", "n", round_run, PURE},
    {"log", "nn", real_run, PURE},
    {"max", "nn*", extreme_run, PURE},
    {"min", "nn*", extreme_run, PURE},
    {"parseint", "ai", parseint_run, PURE},
    {"pow", "nn", real_run, PURE},
    {"signum", "i", signum_run, PURE},
    {0},
};
