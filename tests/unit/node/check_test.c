/* One health check, on a virtual clock. */
#include <inttypes.h>

#include "sched/base/times.h"
#include "sched/node/machine/check_machine.h"
#include "tests/unit/unit.h"

#define INTERVAL_MS 200

/* A letter of `results` is a result, taken the moment that it is due: p passes, w warns, f fails,
 * u finds nothing listening. The trace has the time and the state after each, in capitals where a
 * rollout would go on, and ! where check_restart strikes. */
static const struct scenario {
    const char *name;
    const char *results;
    const char *trace;
    struct check_spec spec;
} scenarios[] = {
    {"each result counts at once", "pfwp", .trace = "0P 200c 400w 600P"},
    {"a rollout may ignore warnings", "wf", "0W 200c", {.on_update = ON_UPDATE_IGNORE_WARNINGS}},
    {"successes must come in a row",
     "pfppp",
     "0n 200c 400c 600P 800P",
     {.success_before_passing = 2}},
    {"and so must failures",
     "pffpfff",
     "0P 200P 400w 600P 800P 1000w 1200c",
     {.failures_before_warning = 2, .failures_before_critical = 3}},
    {"an initial state holds until enough fail",
     "ff",
     "0P 200c",
     {.initial_state = CHECK_PASSING, .failures_before_critical = 2}},
    {"a task that does not listen yet is asked sooner", "uuuuuu",
     .trace = "0c 50c 125c 237c 405c 605c"},
    {"but not once it has answered", "ufuu", .trace = "0c 50c 250c 450c"},
    {"a restart takes `limit` failures", "fff", "0c 200c 400c!", {.restart = {.limit = 3}}},
    {"which early ones do not hasten", "uuuu", "0c 50c 125c 237c!", {.restart = {.limit = 2}}},
    {"and a success undoes", "fpff", "0c 200P 400c 600c!", {.restart = {.limit = 2}}},
    {"none counts within the grace", "fff", "0c 200c 400c!", {.restart = {1, 400, false}}},
    {"a warning counts", "w", "0w!", {.restart = {.limit = 1}}},
    {"unless it is ignored", "wf", "0w 200c!", {.restart = {1, 0, true}}},
};

static void scenario_run(void **state)
{
    const struct scenario *scenario = *state;
    struct check_machine check = {.spec = scenario->spec};
    SCOPED_TEXT trace = {0};

    check.spec.interval_ms = INTERVAL_MS;
    check_machine_begin(&check, 0, 0);
    for (const char *letter = scenario->results; *letter; letter++) {
        int64_t now_ms = check.next_at_ms;
        struct check_result result = {*letter == 'p'   ? CHECK_PASSING
                                      : *letter == 'w' ? CHECK_WARNING
                                                       : CHECK_CRITICAL,
                                      "why", *letter == 'u', NULL};
        bool restarts = check_machine_take(&check, &result, now_ms);

        text_printf(&trace, "%s%" PRId64 "%c%s", trace.length > 0 ? " " : "", now_ms,
                    (check.good_since_ms == TIME_NEVER ? "npwc" : "NPWC")[check.state],
                    restarts ? "!" : "");
    }
    assert_string_equal(text_string(&trace), scenario->trace);
}

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(scenarios)];

    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        tests[i] = (struct CMUnitTest){.name = scenarios[i].name,
                                       .test_func = scenario_run,
                                       .initial_state = (void *)&scenarios[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
