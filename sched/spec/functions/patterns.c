#include "sched/base/regexp.h"
#include "sched/spec/functions/call.h"

static bool pay(void *call, size_t cost)
{
    return call_spend(call, cost);
}

static struct value regex_replace_run(struct call *call)
{
    struct regexp *regexp =
        regexp_compile(bytes_of(call->args[1].text), (struct regexp_payer){pay, call});
    SCOPED_TEXT out = {0};

    if (!regexp && !call_spend(call, 0))
        return value_failed(call->at);
    if (!regexp)
        return call_fail(call, "needs a regular expression, without back references");

    int rc =
        regexp_replace(regexp, bytes_of(call->args[0].text), bytes_of(call->args[2].text), &out);
    regexp_free(regexp);
    return rc < 0 ? evaluator_exhaust(call->evaluator, call->at)
                  : call_string(call, text_bytes(&out));
}

const struct function pattern_functions[] = {
    {"regex_replace", "sss", regex_replace_run, PURE},
    {0},
};
