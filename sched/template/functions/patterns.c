#include "sched/base/regexp.h"
#include "sched/template/builtin.h"

enum { MATCH, FIND, FIND_ALL };

static bool pay(void *work, size_t cost)
{
    return work_spend(work, 3 * cost);
}

void session_release(struct session *session)
{
    for (size_t i = 0; i < KEPT_PATTERNS_MAX; i++)
        regexp_free(session->patterns[i].regexp);
}

/* Of the first argument, for use on `text`. NULL after a failure. */
static struct regexp *pattern_get(struct invocation *call, struct bytes text)
{
    struct session *session = call->session;
    struct bytes source = call->args[0].string;

    if (!bytes_are_utf8(text)) {
        builtin_fail(call, "needs text in UTF-8");
        return NULL;
    }
    for (size_t i = 0; i < KEPT_PATTERNS_MAX; i++)
        if (session->patterns[i].regexp && bytes_equal(session->patterns[i].source, source))
            return session->patterns[i].regexp;

    struct kept_pattern *kept = &session->patterns[session->n_compiled++ % KEPT_PATTERNS_MAX];
    regexp_free(kept->regexp);
    *kept = (struct kept_pattern){source,
                                  regexp_compile(source, (struct regexp_payer){pay, call->work})};
    if (!kept->regexp)
        builtin_fail(call, "needs a regular expression, without back references");
    return kept->regexp;
}

static struct datum find_run(struct invocation *call)
{
    struct regexp_search search = {.text = call->args[1].string};
    struct regexp *regexp = pattern_get(call, search.text);
    size_t wanted = call->variant == FIND_ALL ? (size_t)call->args[2].integer : 1;
    struct data found = {0};
    int rc = 0;

    while (regexp && found.count < wanted && (rc = regexp_next(regexp, &search)) > 0)
        data_add(call->work, &found,
                 datum_bytes(bytes_between(search.text, search.start, search.end)));
    if (rc < 0)
        work_exhaust(call->work);
    if (call->variant == FIND)
        return found.count > 0 ? found.items[0] : datum_string("");
    return call->variant == MATCH ? datum_bool(found.count > 0) : datum_list(found);
}

/* The variant is the position of the text; the replacement has the other. */
static struct datum replace_run(struct invocation *call)
{
    struct bytes text = call->args[call->variant].string;
    struct regexp *regexp = pattern_get(call, text);
    SCOPED_TEXT out = {0};

    if (regexp && regexp_replace(regexp, text, call->args[3 - call->variant].string, &out) < 0)
        work_exhaust(call->work);
    return datum_text(call->work, &out);
}

const struct builtin builtins_for_patterns[] = {
    {"regexMatch", "ss", find_run, MATCH},
    {"regexReplaceAll", "sss", replace_run, 2},
    {"sprig_regexFind", "ss", find_run, FIND},
    {"sprig_regexFindAll", "ssi", find_run, FIND_ALL},
    {"sprig_regexMatch", "ss", find_run, MATCH},
    {"sprig_regexReplaceAll", "sss", replace_run, 1},
    {0},
};
