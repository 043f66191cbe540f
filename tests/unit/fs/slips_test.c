#include <string.h>

#include "fs/slips.h"
#include "tests/unit/unit.h"

static const char *const known[] = {"spec", "count", "paused", "ctl", "draft", "status", "groups"};

static const struct scenario {
    const char *name;
    const char *hint; /* A part of it; NULL for a scratch file. */
} scenarios[] = {
    {"pause", "`paused`"},     {"Paused", "`paused`"},
    {"pasue", "`paused`"},     {"cuont", "`count`"},
    {"SPEC", "`spec`"},        {"group", "`groups`"},
    {"scale", "`count`"},      {"stop", "touch paused"},
    {"Restart", "`ctl`"},      {"web.hcl", "`spec`"},
    {"spec.json", "`spec`"},   {"spec@", "`revision`"},
    {"count@x", "`revision`"}, {"4913", NULL},
    {".spec.swp", NULL},       {".web.hcl.Ab12Cd", NULL},
    {"spec~", NULL},           {"#count#", NULL},
    {"sedAb3xQz", NULL},       {"spec.new", NULL},
    {"paused.1", NULL},        {"spec20260131-77-1abcd.lock", NULL},
    {"tmpab12cd34", NULL},     {"out", NULL},
};

static struct arena arena;

static int teardown(void **state)
{
    (void)state;
    arena_release(&arena);
    return 0;
}

static void scenario_run(void **state)
{
    const struct scenario *scenario = *state;
    const char *hint = slip_hint(&arena, scenario->name, job_slips, known, COUNT_OF(known));

    if (scenario->hint ? !hint || !strstr(hint, scenario->hint) : hint != NULL)
        fail_msg("the hint is: %s", hint ? hint : "(none)");
}

int main(void)
{
    struct CMUnitTest tests[COUNT_OF(scenarios)];

    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        tests[i] = (struct CMUnitTest){scenarios[i].name, scenario_run, NULL, teardown,
                                       (void *)&scenarios[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
