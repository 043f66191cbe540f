#include "tests/sim/scenarios.h"

#include <stdio.h>
#include <string.h>

#include "tests/sim/world.h"
#include "tests/unit/unit.h"

#define SCENARIOS_MAX 512

static void scenario_run(void **state)
{
    const struct scenario *scenario = *state;
    struct world *world = world_new(1);

    if (strncmp(scenario->script, "node ", strlen("node ")) != 0)
        script_run(world, "node a memory=100000");
    script_run(world, scenario->script);

    bool has_failed = world->failure != NULL;
    if (has_failed)
        (void)fputs(text_string(&world->trace), stderr);
    world_free(world);
    assert_false(has_failed);
}

int main(void)
{
    const struct scenario *tables[] = {service_scenarios,  rollout_scenarios,   batch_scenarios,
                                       pause_scenarios,    placement_scenarios, node_scenarios,
                                       port_scenarios,     refresh_scenarios,   registry_scenarios,
                                       periodic_scenarios, dispatch_scenarios,  order_scenarios,
                                       owner_scenarios};
    static struct CMUnitTest tests[SCENARIOS_MAX];
    size_t n_tests = 0;

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct scenario *scenario = tables[i]; scenario->name; scenario++) {
            assert_true(n_tests < SCENARIOS_MAX);
            tests[n_tests++] = (struct CMUnitTest){.name = scenario->name,
                                                   .test_func = scenario_run,
                                                   .initial_state = (void *)scenario};
        }
    }
    return _cmocka_run_group_tests("scenarios", tests, n_tests, NULL, NULL);
}
