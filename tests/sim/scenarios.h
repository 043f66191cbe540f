/* tests/sim/scenarios.h: scripted histories, by topic. Each table ends with an empty row. */
#pragma once

struct scenario {
    const char *name;
    const char *script; /* See script.c. Unless it adds nodes, it begins with one called a. */
};

extern const struct scenario batch_scenarios[];
extern const struct scenario dispatch_scenarios[];
extern const struct scenario node_scenarios[];
extern const struct scenario order_scenarios[];
extern const struct scenario owner_scenarios[];
extern const struct scenario pause_scenarios[];
extern const struct scenario periodic_scenarios[];
extern const struct scenario placement_scenarios[];
extern const struct scenario port_scenarios[];
extern const struct scenario refresh_scenarios[];
extern const struct scenario registry_scenarios[];
extern const struct scenario rollout_scenarios[];
extern const struct scenario service_scenarios[];
