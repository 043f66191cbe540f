/* Sprig's choices between values. */
#include "sched/template/builtin.h"

enum { ALL, ANY };

static struct datum default_run(struct invocation *call)
{
    return call->args[call->n_args > 1 && datum_is_true(call->args[1])];
}

static struct datum empty_run(struct invocation *call)
{
    return datum_bool(!datum_is_true(call->args[0]));
}

static struct datum coalesce_run(struct invocation *call)
{
    for (size_t i = 0; i < call->n_args; i++)
        if (datum_is_true(call->args[i]))
            return call->args[i];
    return NO_DATUM;
}

static struct datum quantify_run(struct invocation *call)
{
    for (size_t i = 0; i < call->n_args; i++)
        if (datum_is_true(call->args[i]) == (call->variant == ANY))
            return datum_bool(call->variant == ANY);
    return datum_bool(call->variant == ALL);
}

static struct datum ternary_run(struct invocation *call)
{
    return call->args[!call->args[2].truth];
}

static struct datum fail_run(struct invocation *call)
{
    return builtin_fail(call, "was called; its reason is not shown, since it may hold a secret");
}

const struct builtin builtins_for_choices[] = {
    {"sprig_all", "A*", quantify_run, ALL},    {"sprig_any", "A*", quantify_run, ANY},
    {"sprig_coalesce", "A*", coalesce_run, 0}, {"sprig_default", "AA*", default_run, 0},
    {"sprig_empty", "A", empty_run, 0},        {"sprig_fail", "s", fail_run, 0},
    {"sprig_ternary", "AAb", ternary_run, 0},  {0},
};
